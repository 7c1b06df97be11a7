//! A remark is what the compiler said; a finding is the one verdict on a site, with its cause.

mod advice;
mod calls;
mod describe;
mod loops;
mod memory;
mod registers;
mod repeated_loads;
mod stakes;

use std::cmp::Reverse;

use itertools::Itertools;
use rayon::prelude::*;

pub use loops::{Distance, Form, LoopState, Obstacle};

use super::Evidence;
use super::compilers::Compilers;
use super::facts::Facts;
use super::filter::FunctionMatches;
use super::inlining::Inlining;
use super::library::{CheckKind, Library};
use super::reasons::{Circumstance, Reason};
use super::sites::{
    self, CheckPosition, Fate, KeyParts, NameHashes, Seen, Site, SiteCopy, SiteKey, Subject, Trace, verdict,
};
use crate::index::Index;
use crate::model::{Basis, FileId, Frame, FunctionId, Hotness, Location, RemarkId, Topic, named_enum};
use crate::support::sorted;
use crate::support::symbols::is_local_function;

named_enum! {
    Verdict { Missed = "missed", Partial = "partial", Done = "done" }
}

/// Why one instance came out as it did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The number of a site of the inlining model.
    Call(u32),
    Loop(LoopState),
    PragmaIgnored,
    Clobbered {
        is_call: bool,
    },
    NotHoisted,
    Spills,
    Check {
        kind: CheckKind,
        position: CheckPosition,
    },
}

/// One copy of a site, with its verdict and the cause of that.
#[derive(Debug, Clone)]
pub struct Instance {
    pub function: FunctionId,
    pub said: Fate,
    pub seen: Seen,
    pub is_done: bool,
    pub cause: Cause,
    /// Boxed, since a large build has millions of instances, and most are calls, which have none.
    hindrance: Option<Box<Hindrance>>,
    /// The remark that best states the cause. What only the machine code shows has none.
    pub remark: Option<RemarkId>,
    pub hotness: Hotness,
    pub fixability: Fixability,
    /// A fact that only the machine code shows, and that the advice depends on.
    pub circumstance: Option<Circumstance>,
    /// For a loop, and for whatever came from a library.
    pub trace: Option<Box<Trace>>,
}

/// What in the code makes an instance a miss.
#[derive(Debug, Clone)]
struct Hindrance {
    /// The call, access or check, or nowhere.
    culprit: Location,
    callee: Option<FunctionId>,
    obstacles: Box<[Obstacle]>,
}

/// How far a missed optimization deserves attention, whatever its heat.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fixability {
    Normal,
    /// Nothing short of a rewrite would change it, such as a loop that walks a list.
    NeedsRewrite,
    /// A call into a library or the compiler's runtime. It is never listed, and only a diff looks at it.
    None,
}

#[derive(Debug)]
pub struct Finding {
    pub subject: Subject,
    pub topic: Topic,
    pub verdict: Verdict,
    pub location: Location,
    /// Never empty. Missed ones first, hottest first.
    pub instances: Box<[Instance]>,
    /// In order.
    pub evidence: Box<[RemarkId]>,
    /// The samples of all the copies. A compiler's counts do not add up, so with those it is the first copy's count.
    pub hotness: Option<u64>,
    pub fixability: Fixability,
    /// A helper's loop is a finding both in the helper and at each call of it. One of the two is the echo.
    pub is_echo: bool,
    /// The finding's position in [`Findings::all`].
    pub number: u32,
}

pub struct Findings {
    /// By location.
    all: Vec<Finding>,
    keys: Vec<SiteKey>,
    pub names: NameHashes,
    /// By position in `Loops::all`, the number of the finding that counts it.
    by_loop: Vec<Option<u32>>,
    /// Each place in a library from which a finding was traced to the project's code, with its number. In order.
    by_origin: Vec<(Location, u32)>,
}

impl Hindrance {
    /// The decisive obstacle comes first.
    fn of_obstacles(obstacles: Vec<Obstacle>) -> Option<Box<Self>> {
        let &Obstacle { culprit, callee, .. } = obstacles.first()?;
        Some(Box::new(Self { culprit, callee, obstacles: obstacles.into() }))
    }
}

impl Instance {
    fn of(copy: SiteCopy, cause: Cause) -> Self {
        let SiteCopy { host: function, trace, said, seen, samples, .. } = copy;
        let (is_done, fixability) = (verdict(said, seen).fate.is_good(), Fixability::Normal);
        let (hindrance, remark, circumstance) = Default::default();
        let hotness = samples.into();
        Self { function, said, seen, is_done, cause, hindrance, remark, hotness, fixability, circumstance, trace }
    }

    /// A miss that is no site, and that only a remark tells of.
    fn of_remark(facts: Facts<'_>, id: RemarkId, cause: Cause) -> Self {
        let copy = SiteCopy::new(facts.index[id].function, None, Fate::Remains, Seen::NoCode);
        Self { remark: Some(id), hotness: facts.heat.of_remark(facts.index, id).into(), ..Self::of(copy, cause) }
    }

    pub fn fate(&self) -> Fate {
        verdict(self.said, self.seen).fate
    }

    pub fn basis(&self) -> Basis {
        verdict(self.said, self.seen).basis
    }

    fn order(&self) -> impl Ord + use<> {
        (self.is_done, Reverse(self.hotness.get()), self.fixability)
    }

    /// For a loop that is a miss, the decisive one first. For spills, the call that makes them.
    pub fn obstacles(&self) -> &[Obstacle] {
        self.hindrance.as_ref().map_or(&[], |hindrance| &hindrance.obstacles)
    }

    /// The call, access or check that is to blame, or nowhere.
    fn culprit(&self) -> Location {
        self.hindrance.as_ref().map_or(Location::NONE, |hindrance| hindrance.culprit)
    }

    fn blamed_callee(&self) -> Option<FunctionId> {
        self.hindrance.as_ref()?.callee
    }

    pub fn has(&self, reason: Reason) -> bool {
        self.obstacles().iter().any(|obstacle| obstacle.reason() == reason)
    }

    pub fn loop_state(&self) -> Option<&LoopState> {
        if let Cause::Loop(state) = &self.cause { Some(state) } else { None }
    }

    /// Whether the compiler did what was asked. Vector code that is seldom reached is a miss, but it is there.
    pub fn is_in_code(&self) -> bool {
        self.fate().is_good()
    }
}

impl Finding {
    /// `instances` are not empty.
    fn new(subject: Subject, location: Location, instances: Vec<Instance>, mut evidence: Vec<RemarkId>) -> Self {
        evidence.extend(instances.iter().filter_map(|instance| instance.remark));
        evidence.sort_unstable();
        evidence.dedup();
        let (instances, evidence) = (instances.into(), evidence.as_slice().into());
        let (topic, verdict, hotness, fixability) = (subject.topic(), Verdict::Done, None, Fixability::Normal);
        let (is_echo, number) = (false, 0);
        let mut finding =
            Self { subject, topic, verdict, location, instances, evidence, hotness, fixability, is_echo, number };
        finding.sum_up(|_| false);
        finding
    }

    fn of_site(facts: Facts<'_>, reloads: &loops::RecordedReloads, Site { subject, place, copies }: Site) -> Self {
        let evidence = copies.iter().flat_map(|copy| &copy.remarks).map(|note| note.id).collect();
        let instance = |copy: SiteCopy| match (copy.call, subject, copy.seen) {
            (Some(number), ..) => calls::instance(facts, number, copy),
            (_, Subject::Check(kind), Seen::Check { position, circumstance, .. }) => {
                let fixability =
                    if position == CheckPosition::InLoop { Fixability::Normal } else { Fixability::NeedsRewrite };
                Instance { fixability, circumstance, ..Instance::of(copy, Cause::Check { kind, position }) }
            }
            _ => loops::instance(facts, reloads, copy),
        };
        Self::new(subject, place, copies.into_iter().map(instance).collect(), evidence)
    }

    /// Works out what follows from the instances. `is_sampled` tells the functions whose code has its samples.
    fn sum_up(&mut self, is_sampled: impl Fn(FunctionId) -> bool) {
        self.instances.sort_by_key(Instance::order);
        let (first, last) = (&self.instances[0], &self.instances[self.instances.len() - 1]);
        self.verdict = match (first.is_done, last.is_done) {
            (true, _) => Verdict::Done,
            (false, true) => Verdict::Partial,
            (false, false) => Verdict::Missed,
        };
        let alike = || self.instances.iter().take_while(|instance| instance.is_done == first.is_done);
        self.fixability = match (self.topic, alike().map(|instance| instance.fixability).min()) {
            (Topic::Inline, Some(best)) if self.verdict == Verdict::Partial => best.min(Fixability::NeedsRewrite),
            (Topic::Inline, Some(best)) => best,
            _ => first.fixability,
        };
        let samples = |instance: &Instance| instance.hotness.get().filter(|_| is_sampled(instance.function));
        let sum = match self.subject {
            Subject::Loop | Subject::Check(_) => self.instances.iter().filter_map(samples).sum1(),
            // The others have the samples of their line, which the copies in one function share.
            _ => alike().unique_by(|instance| instance.function).filter_map(samples).sum1(),
        };
        self.hotness = sum.or(first.hotness.get());
    }

    /// The place that orders findings of one subject. For loads it is the culprit, which no profile can move.
    pub fn anchor(&self) -> Location {
        self.culprit().filter(|_| self.subject == Subject::Reload).unwrap_or(self.location)
    }

    /// The instance that the finding's cause is told from.
    pub fn lead(&self) -> &Instance {
        &self.instances[0]
    }

    /// The frames between the finding's line and its remark, outermost first.
    pub fn via(&self) -> &[Frame] {
        self.lead().trace.as_ref().map_or(&[], |trace| trace.via())
    }

    /// The function whose text holds the finding. For one in a lambda, it is the function around that.
    pub fn written_in(&self, index: &Index) -> Option<FunctionId> {
        let home = self.lead().trace.as_ref().and_then(|trace| trace.home_function());
        let stated = home.filter(|&function| !is_local_function(index.symbol(function)));
        stated.or_else(|| index.tree().owner_of(self.anchor()))
    }

    pub fn is_listed(&self) -> bool {
        self.fixability != Fixability::None
    }

    /// The inline contexts, each once, in the order of the instances.
    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        self.instances.iter().map(|instance| instance.function).unique()
    }

    /// The contexts in which the optimization was done, or missed. A context with two copies of the code can be both.
    pub fn functions_where(&self, is_done: bool) -> impl Iterator<Item = FunctionId> {
        self.instances
            .iter()
            .filter(move |instance| instance.is_done == is_done)
            .map(|instance| instance.function)
            .unique()
    }

    /// The function that was called, or that is to blame.
    pub fn callee(&self, inlining: &Inlining) -> Option<FunctionId> {
        match self.lead().cause {
            Cause::Call(site) => Some(inlining.sites()[site as usize].callee),
            _ => self.lead().blamed_callee(),
        }
    }

    /// The call or store that is to blame.
    pub fn culprit(&self) -> Option<Location> {
        Some(self.lead().culprit()).filter(|culprit| culprit.has_line())
    }
}

impl Findings {
    /// With `only_in`, a finding that has copies in those functions keeps no others.
    pub fn of(
        evidence: &Evidence,
        compilers: &Compilers,
        inlining: &Inlining,
        only_in: Option<&FunctionMatches>,
    ) -> Self {
        let Evidence { index, code, loops, heat, sources, .. } = evidence;
        let library = &Library::new(index);
        let holds_project_code = &sites::functions_with_project_code(index);
        let facts = Facts { index, heat, code, loops, compilers, library, inlining, sources, holds_project_code };
        let reloads = loops::RecordedReloads::of(facts);
        let ([mut all, mut loops_and_checks], [loads, spills]) = rayon::join(
            || sites::all(facts, |site| Finding::of_site(facts, &reloads, site)),
            || [memory::find(facts), registers::find(facts)],
        );
        let at_callers = loops::findings_at_callers(index, &mut loops_and_checks);
        let pragmas = loops::ignored_pragmas(facts, &loops_and_checks);
        let others = [loops_and_checks, loads, spills, at_callers, pragmas];
        all.reserve_exact(others.iter().map(Vec::len).sum());
        all.extend(others.into_iter().flatten());
        let has_samples = code.bodies().any(|body| body.is_sampled());
        if has_samples {
            stakes::weigh(&mut all, facts);
        } else if heat.is_sampled {
            calls::defer_to_hot_loops(&mut all, facts);
        }
        // A stable sort would need room for a copy of them all.
        all.iter_mut().zip(0..).for_each(|(finding, number)| finding.number = number);
        all.par_sort_unstable_by_key(|finding| (finding.location, finding.topic, finding.number));

        let parts = |finding: &Finding| KeyParts {
            subject: finding.subject,
            place: finding.anchor(),
            written_in: finding.written_in(index),
            brought_by: finding.via().first().and_then(|frame| frame.function),
            is_echo: finding.is_echo,
        };
        let names = NameHashes::of(index);
        let keys = sites::keys(index, &names, &all.par_iter().map(parts).collect::<Vec<_>>());
        if has_samples || only_in.is_some() {
            all.par_iter_mut().for_each(|finding| {
                only_in.into_iter().for_each(|functions| functions.narrow(index, code, finding));
                finding.sum_up(|function| code.is_sampled(function));
            });
        }
        let (mut by_origin, mut by_loop) = (Vec::new(), vec![None; loops.all().len()]);
        for (finding, number) in all.iter_mut().zip(0..) {
            finding.number = number;
            let origin = finding.via().last().map(|frame| frame.location).filter(|at| index[at.file].is_external());
            by_origin.extend(origin.map(|origin| (origin.whole_line(), number)));
            let counted = finding.instances.iter().filter(|it| !finding.is_echo && !code.was_merged(it.function));
            counted
                .filter_map(|it| it.seen.loop_number())
                .for_each(|position| by_loop[position as usize] = Some(number));
        }
        by_origin.par_sort_unstable();
        Self { all, keys, names, by_loop, by_origin }
    }

    pub fn key(&self, finding: &Finding) -> SiteKey {
        self.keys[finding.number as usize]
    }

    pub fn id(&self, finding: &Finding) -> String {
        self.key(finding).id_text()
    }

    /// `position` is a loop's in `Loops::all`.
    pub fn of_loop(&self, position: u32) -> Option<&Finding> {
        self.by_loop[position as usize].map(|number| &self.all[number as usize])
    }

    pub fn in_file(&self, file: FileId) -> &[Finding] {
        let start = Location { file, ..Location::NONE };
        self.between(start, Location { line: u32::MAX, ..start })
    }

    /// The findings in the project's code whose remarks stand on this line of a library.
    pub fn traced_from(&self, line: Location) -> impl Iterator<Item = &Finding> {
        let traced = sorted::with_key(&self.by_origin, line, |(origin, _)| *origin);
        traced.iter().map(|(_, number)| &self.all[*number as usize])
    }

    pub fn all(&self) -> &[Finding] {
        &self.all
    }

    /// The findings from line `first` to line `last` of a file.
    pub fn between(&self, first: Location, last: Location) -> &[Finding] {
        sorted::between(&self.all, first.whole_line(), last, |finding| finding.location.whole_line())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_instance_stays_small() {
        assert_eq!(size_of::<super::Instance>(), 64);
    }
}
