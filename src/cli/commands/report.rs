//! `report` and `build`.

use anyhow::{Result, bail};
use clap::CommandFactory;

use crate::analysis::diff::Comparison;
use crate::build::Build;
use crate::cli::args::{BuildArgs, Cli, ReportArgs, SiteArgs};
use crate::cli::session::Session;
use crate::cli::{print, tell};
use crate::driver;
use crate::output::findings;
use crate::site::{self, SiteOptions};
use crate::wording::one_line;

pub fn run(ReportArgs { site, records }: ReportArgs) -> Result<u8> {
    if let Some(name) =
        records.paths.first().filter(|path| !path.exists() && Cli::command().find_subcommand(path).is_some())
    {
        bail!("there is no file `{0}`; to run the command, put it before any flag: optlens {0} ...", name.display());
    }
    Session::run(records.input, |session| {
        let build = session.read(&records.paths)?;
        write(session, build, site)
    })
}

pub fn build(BuildArgs { site, input, command }: BuildArgs) -> Result<u8> {
    Session::run(input, |session| {
        let built = match driver::build(&command, &session.options)? {
            Ok(built) => built,
            Err(status) => {
                tell("the build failed, so no report is written");
                return Ok(status);
            }
        };
        built.notes.iter().for_each(|note| tell(note));
        if session.options.source_dirs.is_empty() {
            session.options.source_dirs.extend(built.source_dir);
        }
        let build = session.read(&built.records)?;
        if !driver::looks_optimized(&build.analysis.index) {
            tell(driver::NOT_OPTIMIZED);
        }
        write(session, build, site)
    })
}

fn write(session: &mut Session, build: &Build, flags: SiteArgs) -> Result<u8> {
    let (settings, defaults) = (std::mem::take(&mut session.config.report), SiteOptions::default());
    let options = SiteOptions {
        title: flags.title.or(settings.title).unwrap_or(defaults.title),
        source_url: flags.source_url.or(settings.source_url).map(|url| url.0.0),
        highlight: !(flags.no_highlight || settings.no_highlight),
        hottest_remarks: flags
            .max_hottest_remarks_on_index
            .or(settings.max_hottest_remarks_on_index)
            .unwrap_or(defaults.hottest_remarks),
        single_file: flags.single_file || settings.single_file,
    };
    let output = flags.output_dir.or(settings.output_dir).unwrap_or_else(|| "html".into());
    let baseline = flags.baseline.map(|path| session.read_baseline(&path, build)).transpose()?;
    let comparison = baseline.map(|old| Comparison::of(&old.analysis, &build.analysis));

    let written = site::write(build, comparison.as_ref(), &options, &output, &session.progress)?;
    session.warnings.absorb(written.warnings);
    if flags.open
        && let Err(error) = opener::open_browser(&written.index)
    {
        session.warnings.add("cannot open a browser", written.index.display(), None, error);
    }
    session.tell_warnings();
    print(|out| {
        findings::text(&build.analysis, &written.top_findings, out)?;
        comparison.iter().try_for_each(|comparison| writeln!(out, "Since the baseline: {}.", comparison.summary()))?;
        writeln!(out, "Read {}. The report is {}", build.reading_summary(), one_line(&written.index.to_string_lossy()))
    })?;
    Ok(0)
}
