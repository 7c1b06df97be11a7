//! `report`, and the writing of the site that `build` shares with it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::CommandFactory;
use itertools::Itertools;

use super::gate::about_filters;
use super::history;
use crate::analysis::diff::{Change, ChangeKind, Comparison};
use crate::analysis::rank::Setback;
use crate::cli::args::{Cli, ReportArgs, SiteArgs};
use crate::cli::run::Run;
use crate::cli::values::Spelled;
use crate::cli::{print, tell};
use crate::report::site::{self, Baseline, SiteOptions};
use crate::report::text::{doubts, findings, hot};
use crate::session::Snapshot;
use crate::support::wording::{counted, one_line, some_of};

const DEFAULT_FOLDER: &str = "html";
/// Of each kind, in the terminal.
const CHANGES_TOLD: usize = 5;
const HOT_ROWS_TOLD: usize = 5;
const FINDINGS_TOLD: usize = 5;

pub fn run(ReportArgs { site, records }: ReportArgs) -> Result<u8> {
    if let Some(name) =
        records.paths.first().filter(|path| !path.exists() && Cli::command().find_subcommand(path).is_some())
    {
        bail!("there is no file `{0}`; to run the command, put it before any flag: optlens {0} ...", name.display());
    }
    Run::reading(&records.paths, records.input, |run| {
        let destination = Destination::new(site, run);
        let snapshot = run.load(&records.paths)?;
        tell_units_without_records(&snapshot);
        let earlier = destination.earlier_build(run, &snapshot, &records.paths)?;
        write(run, &snapshot, earlier.as_ref().ok(), &destination, None)
    })
}

fn tell_units_without_records(snapshot: &Snapshot) {
    let count = snapshot.reading.contents.unrecorded.len();
    if count > 0 {
        let units = counted(count, "unit");
        tell(&format!(
            "the report leaves out {units} of compile_commands.json without records; `optlens build` makes them"
        ));
    }
}

/// The site's flags, with the settings filled in.
pub struct Destination {
    options: SiteOptions,
    output: Option<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub open: bool,
    /// Whether the command profiles, and so starts with where the run goes. Any other starts with its findings.
    pub has_workload: bool,
}

impl Destination {
    pub fn new(flags: SiteArgs, run: &mut Run) -> Self {
        let (settings, defaults) = (std::mem::take(&mut run.config.report), SiteOptions::default());
        let options = SiteOptions {
            title: flags.title.or(settings.title).unwrap_or(defaults.title),
            source_url: flags.source_url.or(settings.source_url).map(|url| url.0.0),
            highlight: !(flags.no_highlight || settings.no_highlight),
            hottest_remarks: flags
                .max_hottest_remarks_on_index
                .or(settings.max_hottest_remarks_on_index)
                .unwrap_or(defaults.hottest_remarks),
            single_file: flags.single_file || settings.single_file,
            packed: flags.packed || settings.packed,
            ..defaults
        };
        run.options.other_builds.extend(flags.baseline.clone());
        let output = flags.output_dir.or(settings.output_dir);
        Self { options, output, baseline: flags.baseline, open: flags.open, has_workload: false }
    }

    /// The baseline that was named, or else the build before the last one, or why there is none.
    pub fn earlier_build(
        &self,
        run: &mut Run,
        new: &Snapshot,
        paths: &[PathBuf],
    ) -> Result<Result<Snapshot, &'static str>> {
        Ok(match &self.baseline {
            Some(path) => Ok(run.load_baseline(path, new, paths)?),
            None => history::load_previous(run, new),
        })
    }

    /// The folder, unless the user chose it.
    pub fn default_folder(&self) -> Option<&Path> {
        self.output.is_none().then_some(Path::new(DEFAULT_FOLDER))
    }
}

/// `no_news` is told in place of the changes since the `earlier` build.
pub fn write(
    run: &mut Run,
    snapshot: &Snapshot,
    earlier: Option<&Snapshot>,
    destination: &Destination,
    no_news: Option<&str>,
) -> Result<u8> {
    let view = snapshot.view(&run.options.filter);
    let old = earlier.map(|old| old.view(&run.baseline_options().filter));
    let baseline = earlier.zip(old.as_ref()).map(|(earlier, old)| {
        let name = destination.baseline.as_ref().map(|path| path.display().to_string());
        let mut comparison = Comparison::of_hot(old, &view, run.options.filter.min_hotness);
        comparison.accept(&run.config.diff.accept.iter().map(|Spelled(id)| id.0.clone()).collect_vec());
        let mut doubts =
            snapshot.doubts_with_baseline("the build", earlier, name.as_deref().unwrap_or("the last build"));
        doubts.extend(about_filters(&[old, &view]).into_iter().chain(comparison.doubts.iter().cloned()));
        Baseline { name, comparison, notes: snapshot.notes_on_baseline(earlier), doubts }
    });
    let mut changes = Vec::new();
    match (&baseline, no_news) {
        (Some(Baseline { name: Some(_), comparison, doubts, .. }), _) => {
            doubts::lines(doubts).iter().for_each(|line| tell(line));
            writeln!(changes, "Since the baseline: {}.", comparison.summary())?
        }
        (_, Some(why)) => writeln!(changes, "Since the last build: {why}.")?,
        (Some(baseline), None) => tell_changes(&baseline.comparison, &mut changes)?,
        (None, None) => {}
    }

    let output = destination.output.as_deref().unwrap_or(Path::new(DEFAULT_FOLDER));
    let options = SiteOptions { cache: run.options.cache.clone(), ..destination.options.clone() };
    let written = site::write(snapshot, &view, baseline.as_ref(), &options, output, &run.progress)?;
    run.warnings.absorb(written.warnings);
    if destination.open
        && let Err(error) = opener::open_browser(&written.index)
    {
        run.warnings.add("cannot open a browser", written.index.display(), None, error);
    }
    run.tell_warnings();
    let withheld = (!written.withheld.is_empty()).then(|| {
        let (files, names) = (counted(written.withheld.len(), "file"), some_of(&written.withheld));
        format!("The text of {files} is withheld as private ({}); --include-source adds it.", one_line(&names))
    });
    let withheld = withheld.filter(|note| run.is_news(note));
    let footnote = findings::footnote(&view, &written.entries).filter(|note| run.is_news(note));
    let hot_rows = view.hot_rows();
    // The hot rows already name what is hard to mend.
    let last_told = hot_rows.is_empty().then_some(Setback::TriedInVain);
    let to_try = written.entries.iter().take(FINDINGS_TOLD).take_while(|entry| entry.setback <= last_told).count();
    print(|out| {
        let tell_hot_rows = |out: &mut dyn Write| match hot_rows.is_empty() {
            true => Ok(()),
            false => hot::text(&view, snapshot.profile.as_ref(), hot_rows, HOT_ROWS_TOLD, out),
        };
        if destination.has_workload {
            tell_hot_rows(out)?;
            if !hot_rows.is_empty() && to_try > 0 {
                writeln!(out, "What to try, by the share of the run at stake:")?;
            }
        }
        findings::text(&view, &written.entries[..to_try], out)?;
        if !destination.has_workload {
            tell_hot_rows(out)?;
        }
        footnote.iter().try_for_each(|note| writeln!(out, "{note}"))?;
        out.write_all(&changes)?;
        withheld.iter().try_for_each(|note| writeln!(out, "{note}"))?;
        writeln!(
            out,
            "Read {}. The report is {}",
            snapshot.reading_summary(&view),
            one_line(&written.index.to_string_lossy())
        )
    })?;
    Ok(0)
}

/// `1 improved: mix.cc:21: Loop vectorized`, for what got worse and what got better.
fn tell_changes(comparison: &Comparison<'_>, out: &mut dyn Write) -> io::Result<()> {
    let counts = ChangeKind::ALL.iter().map(|&kind| (comparison.count(kind), kind)).filter(|(count, _)| *count > 0);
    let counts: Vec<String> = counts.map(|(count, kind)| format!("{count} {}", kind.as_str())).collect();
    let summary = if counts.is_empty() { "no changes".to_owned() } else { counts.join(", ") };
    if let [only] = &comparison.changes[..] {
        return writeln!(out, "Since the last build: {summary}: {}", describe(only));
    }
    writeln!(out, "Since the last build: {summary}.")?;
    for kind in [ChangeKind::Regressed, ChangeKind::Improved] {
        let lines = comparison.changes.iter().filter(|it| it.kind == kind && it.follows.is_none()).map(describe);
        lines.take(CHANGES_TOLD).try_for_each(|line| writeln!(out, "  {}: {line}", kind.as_str()))?;
    }
    Ok(())
}

fn describe(change: &Change<'_>) -> String {
    let (index, at) = (&change.view.index, change.finding.location);
    let place = if at.has_file() { format!("{}:{}: ", index[at.file].shown_name(), at.line) } else { String::new() };
    one_line(&(place + &change.cause())).into_owned()
}
