//! Combines the changes that help, drops those that add nothing, and measures the whole with new runs.

use std::fs;
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::builder::Variant;
use super::candidates;
use super::instructions::{self, BuildFileAddition};
use super::recipe::Recipe;
use super::rounds::Timing;
use super::search::{Search, is_promising};
use super::training::Training;
use crate::analysis::measured::{Likeness, Measured, PLAN_PATCH, Pace, Scope, Step};
use crate::session::trials::MEASUREMENTS_FILE;
use crate::sources::short_path;
use crate::workspace::{PATCHES_FOLDER, empty, replace_file};

/// The folder of `.optlens` with the programs that were measured.
const PROGRAMS_FOLDER: &str = "plan";

/// Some of the changes, by their positions, built together.
struct Combination {
    members: Vec<usize>,
    variant: Rc<Variant>,
}

impl Search<'_> {
    /// `changes` are in the order of the candidates. Marks those of the plan, and may add one beside it.
    /// `is_kept`: its files take the place of the last plan's in `.optlens`.
    pub fn plan(&mut self, changes: &mut Vec<Measured>, is_kept: bool) -> Result<Measured> {
        if is_kept {
            self.remove_earlier_plan()?;
        }
        let nothing = Measured {
            scope: Scope::Plan,
            pace: Some(Pace::Same),
            output: Some(Likeness::Same),
            ..Measured::default()
        };
        let Some(Combination { members, variant }) = self.combine(changes)? else { return Ok(nothing) };
        let mut plan = together(changes, &members);
        self.log.say(&format!("measuring the plan: {}", plan.change));
        // The lines for the build files are yet to be tried.
        let until = self.rounds.deadline - self.build_time.min(self.rounds.time_left());
        let timing = self.rounds.time_for_claim(&self.base, &variant, until)?;
        self.note_timing(&mut plan, timing)?;
        let (members, variant) = match plan.pace {
            Some(Pace::Faster) if plan.output <= Some(Likeness::Same) => (members, variant),
            // Without the time for new runs, only a change that was measured by itself has a figure.
            None if !plan.has_failed && changes[members[0]].pace == Some(Pace::Faster) => {
                plan = Measured { scope: Scope::Plan, findings: Vec::new(), ..changes[members[0]].clone() };
                (vec![members[0]], self.build(&Recipe::of([&plan]))?)
            }
            _ => return Ok(nothing),
        };
        members.iter().for_each(|&member| changes[member].is_in_plan = true);
        self.add_steps_to_apply(&mut plan, &variant)?;
        if is_kept {
            self.keep_programs(&variant)?;
        }
        changes.extend(self.with_rounding(changes, &members)?);
        Ok(plan)
    }

    /// Adds one change after another, and keeps each that makes the whole faster. Then leaves each out in turn.
    fn combine(&mut self, changes: &[Measured]) -> Result<Option<Combination>> {
        let promising = in_order_of_merit(changes);
        let members = Vec::from_iter(promising.first().copied());
        let variant = self.build(&recipe_of(changes, &members))?;
        let mut plan = Combination { members, variant };
        for &next in promising.iter().skip(1) {
            let members = [&plan.members[..], &[next]].concat();
            let is_second_fix = |member: &usize| {
                let are_edits = changes[*member].patch.is_some() && changes[next].patch.is_some();
                are_edits && changes[*member].findings == changes[next].findings
            };
            if !plan.members.iter().any(is_second_fix)
                && let Some((larger, Pace::Faster)) = self.compare_with_plan(&plan, changes, members)?
            {
                plan = larger;
            }
        }
        // The last member was measured to add something to all the others.
        let mut unproven = plan.members.len().saturating_sub(1);

        // Wider vectors gain nothing until a loop is vector code, and a profile gains most with LTO.
        let idle = idle_settings(changes, &plan.members);
        let is_tried = matches!(idle[..], [only] if plan.members.is_empty() || promising.contains(&only));
        if !idle.is_empty()
            && !is_tried
            && let Some((larger, Pace::Faster)) =
                self.compare_with_plan(&plan, changes, [&plan.members[..], &idle].concat())?
        {
            unproven = larger.members.len() - usize::from(idle.len() == 1);
            plan = larger;
        }
        for member in plan.members.clone().into_iter().take(unproven).rev() {
            let members = plan.members.iter().copied().filter(|other| *other != member).collect_vec();
            if !members.is_empty()
                && let Some((smaller, Pace::Same | Pace::Faster)) = self.compare_with_plan(&plan, changes, members)?
            {
                plan = smaller;
            }
        }
        Ok(Some(plan).filter(|plan| !plan.members.is_empty()))
    }

    /// How `members` together fare against `plan`. None if they cannot be built or timed, or change the output.
    fn compare_with_plan(
        &mut self,
        plan: &Combination,
        changes: &[Measured],
        members: Vec<usize>,
    ) -> Result<Option<(Combination, Pace)>> {
        let recipe = recipe_of(changes, &members);
        let until = self.rounds.deadline - (self.cost_of_claim() + self.build_time).min(self.rounds.time_left());
        if recipe.is_at_odds() || Instant::now() + self.cost(Some(&recipe), 1) > until {
            return Ok(None);
        }
        let is_smaller = members.len() < plan.members.len();
        self.log.say(&format!("combining {}", together(changes, &members).change));
        let timing = match self.build(&recipe) {
            Ok(variant) if self.has_same_code(&plan.variant, &variant) => {
                return Ok(Some((Combination { members, variant }, Pace::Same)));
            }
            Ok(variant) => {
                let now = Instant::now();
                let timing = self
                    .rounds
                    .time(&plan.variant, &[&variant], now + until.saturating_duration_since(now) / 2)?
                    .remove(0);
                timing.map(|timing| timing.map(|timing| (variant, timing)))
            }
            Err(error) => Err(error),
        };
        let (variant, Timing { speedup, pace, agreement, .. }) = match timing {
            Ok(Some(timed)) => timed,
            Ok(None) => return Ok(None),
            Err(error) => {
                self.log.say(&format!("fails: {}", self.builder.stage.relocation.restored(&format!("{error:#}"))));
                return Ok(None);
            }
        };
        let has_same_output = agreement.is_none_or(|agreement| agreement.likeness == Likeness::Same);
        let output = if has_same_output { "" } else { ", but the output changes" };
        self.log.say(&format!("against the plan so far: {}{output}", speedup.text(pace)));
        // Each member was measured to help. So it stays if the plan looks slower without it, even within the noise.
        let is_in_doubt = is_smaller && speedup.ratio < 1.0 - super::statistics::LAYOUT_NOISE;
        Ok((has_same_output && !is_in_doubt).then_some((Combination { members, variant }, pace)))
    }

    /// The plan with the best of the changes that alter rounding, for a user who can accept that.
    fn with_rounding(&mut self, changes: &[Measured], members: &[usize]) -> Result<Option<Measured>> {
        let is_offered = |change: &Measured| change.helps() && change.output == Some(Likeness::Close);
        let offered = changes.iter().positions(is_offered);
        let Some(best) = offered.min_by(|&one, &other| changes[one].best_first(&changes[other])) else {
            return Ok(None);
        };
        let members = members_with_rounding(changes, members, best);
        let recipe = recipe_of(changes, &members);
        if members.len() == 1 || recipe.is_at_odds() || self.cost(Some(&recipe), 1) > self.rounds.time_left() {
            return Ok(None);
        }
        let change = format!("the plan with {}", changes[best].change);
        let mut both = Measured {
            scope: Scope::Build,
            change,
            caveat: changes[best].caveat.clone(),
            ..together(changes, &members)
        };
        self.log.say(&format!("building {}", both.change));
        let timing = match self.build(&recipe) {
            Ok(variant) => self.rounds.time(&self.base, &[&variant], self.rounds.deadline)?.remove(0),
            Err(error) => Err(error),
        };
        self.note_timing(&mut both, timing)?;
        Ok(both.speedup.is_some().then_some(both))
    }

    /// Writes what the user needs to apply the plan, and tells how.
    fn add_steps_to_apply(&mut self, plan: &mut Measured, variant: &Variant) -> Result<()> {
        let (project, training) = (self.builder.project, Training(self.builder.project));
        plan.steps = instructions::steps(project, &plan.flags);
        if let Some(addition) = BuildFileAddition::of(project, &plan.flags).filter(|_| !plan.flags.is_empty()) {
            self.log.say("building the plan from its lines for the build files");
            match self.build_from(&addition, variant) {
                Ok(built) if self.has_same_code(variant, &built) => {}
                _ if self.rounds.time_left().is_zero() => {
                    plan.steps[0].text += " (the budget ended before this was tried)"
                }
                _ => plan.steps = vec![instructions::for_each_command(project, &plan.flags)],
            }
        }
        if training.flags_to_record(&plan.flags).is_some() {
            plan.steps.push(training.step(training.keep(&self.builder.stage, &variant.tree)?));
        }
        if let Some((patch, bytes)) = variant.recipe.patch()? {
            let folder = project.workspace.folder(PATCHES_FOLDER)?;
            replace_file(&folder.join(PLAN_PATCH), &bytes)?;
            plan.steps.push(Step { text: "Run".to_owned(), lines: vec![patch.apply_command(&folder)] });
            plan.patch = Some(patch);
        }
        Ok(())
    }

    fn keep_programs(&self, variant: &Variant) -> Result<()> {
        let folder = self.builder.project.workspace.folder(PROGRAMS_FOLDER)?;
        for program in self.rounds.runner.used.iter().filter(|program| variant.programs.contains(program)) {
            let copy = folder.join(program.file_name().unwrap_or_default());
            fs::copy(variant.tree.path_of(program), &copy)
                .with_context(|| format!("cannot write {}", short_path(&copy).display()))?;
        }
        Ok(())
    }

    /// Builds `variant` again as the user would, with its flags in the build files.
    fn build_from(&self, addition: &BuildFileAddition, variant: &Variant) -> Result<Variant> {
        let stage = &self.builder.stage;
        let tree = stage.duplicate(&stage.pristine, true)?;
        Training(self.builder.project).copy(&variant.tree, &tree)?;
        let entered = stage.enter(&tree)?;
        for file in &addition.files {
            entered.write(file, &addition.added_to(&fs::read(stage.path_of(file))?))?;
        }
        drop(entered);
        self.builder.build(tree, &Recipe { flags: Vec::new(), ..variant.recipe.clone() }, self.rounds.time_left())
    }

    /// An earlier plan's files must not pass for this one's. The PGO profile stays, since the user's build may use it.
    fn remove_earlier_plan(&self) -> Result<()> {
        let workspace = &self.builder.project.workspace;
        let _ = fs::remove_file(workspace.path(MEASUREMENTS_FILE));
        let _ = fs::remove_file(workspace.folder(PATCHES_FOLDER)?.join(PLAN_PATCH));
        empty(&workspace.folder(PROGRAMS_FOLDER)?)
    }
}

/// The positions of the promising changes, best first. Of those that cannot be told from the best, the earliest
/// candidate goes first, since it asks least of the program.
fn in_order_of_merit(changes: &[Measured]) -> Vec<usize> {
    let (mut left, mut order) = (changes.iter().positions(is_promising).collect_vec(), Vec::new());
    while let Some(best) = left.iter().map(|&position| &changes[position]).min_by(|one, other| one.best_first(other)) {
        let is_as_good = |change: &Measured| {
            change.pace == best.pace
                && change.speedup.zip(best.speedup).is_some_and(|(own, best)| own.high >= best.ratio)
        };
        order.push(left.remove(left.iter().position(|&position| is_as_good(&changes[position])).unwrap_or(0)));
    }
    order
}

/// The general settings that did no harm by themselves, one of each kind that `members` lack.
fn idle_settings(changes: &[Measured], members: &[usize]) -> Vec<usize> {
    let kind = |position: &usize| candidates::general_kind(&changes[*position]);
    let is_harmless =
        |it: &Measured| it.pace.is_some_and(|pace| pace != Pace::Slower) && it.output <= Some(Likeness::Same);
    let is_lacking = |position: &usize| kind(position).is_some() && !members.iter().map(kind).contains(&kind(position));
    changes.iter().positions(is_harmless).filter(is_lacking).unique_by(kind).collect()
}

/// A plan may hold `-march` with `-ffp-contract=off` because `-march` alone alters rounding. That member gives way.
fn members_with_rounding(changes: &[Measured], members: &[usize], rounding: usize) -> Vec<usize> {
    let flags = &changes[rounding].flags;
    let stays = |member: &usize| flags.is_empty() || !changes[*member].flags.starts_with(flags);
    members.iter().copied().filter(stays).chain([rounding]).collect()
}

fn recipe_of(changes: &[Measured], members: &[usize]) -> Recipe {
    Recipe::of(members.iter().map(|&member| &changes[member]))
}

fn together(changes: &[Measured], members: &[usize]) -> Measured {
    let members = members.iter().map(|&member| &changes[member]).collect_vec();
    let caveats = members.iter().filter_map(|member| member.caveat.as_deref()).unique().join(" ");
    Measured {
        scope: Scope::Plan,
        change: members.iter().map(|member| &member.change).join(" + "),
        flags: Recipe::of(members.iter().copied()).flags,
        caveat: Some(caveats).filter(|caveats| !caveats.is_empty()),
        ..Measured::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::measured::Speedup;

    #[test]
    fn of_two_changes_that_gain_alike_the_narrower_leads() {
        let changes = [1.2, 0.9, 3.0, 3.05].map(|ratio| Measured {
            speedup: Some(Speedup { ratio, low: ratio - 0.1, high: ratio + 0.1, rounds: 9 }),
            pace: Some(if ratio > 1.0 { Pace::Faster } else { Pace::Same }),
            ..Measured::default()
        });
        assert_eq!(in_order_of_merit(&changes), [2, 3, 0]);
    }

    #[test]
    fn a_change_that_alters_rounding_replaces_only_its_own_exact_form() {
        let changes = ["-flto", "-march=x86-64-v3 -ffp-contract=off", "-march=x86-64-v3", ""].map(|flags| Measured {
            flags: flags.split_whitespace().map(str::to_owned).collect(),
            ..Measured::default()
        });
        assert_eq!(members_with_rounding(&changes, &[0, 1], 2), [0, 2]);
        assert_eq!(members_with_rounding(&changes, &[0, 1], 3), [0, 1, 3], "an edit has no flags");
    }
}
