//! `save`.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use anyhow::{Context, Result};

use crate::analysis::{Filter, View};
use crate::cli::args::SaveArgs;
use crate::cli::run::Run;
use crate::cli::{print, tell};
use crate::records::saved::Saved;
use crate::records::{Format, Stream};
use crate::report::text::{doubts, remarks};
use crate::support::named_file::FileKind;
use crate::support::wording::{counted, one_line};

pub fn run(SaveArgs { output, records }: SaveArgs) -> Result<u8> {
    Run::reading(&records.paths, records.input, |run| {
        // Verdicts need every remark.
        if !std::mem::take(&mut run.options.filter).is_empty() {
            tell("note: a baseline holds the whole build, so the filters do not apply; give them to `optlens diff`");
        }
        run.options.other_builds.push(output.clone());
        let snapshot = run.load(&records.paths)?;
        let saved = snapshot.to_saved(&mut run.warnings)?;
        let view = snapshot.view(&Filter::default());
        write_baseline(&output, |file| write(&saved, &view, file))?;

        let doubts = snapshot.doubts("the build");
        if !doubts.is_empty() {
            doubts::lines(&doubts).iter().for_each(|line| tell(line));
            let cause = "the baseline is incomplete, and a gate will refuse it without --allow-partial";
            run.warnings.add(cause, output.display(), None, "");
        }
        let code = match saved.code.len() {
            0 => "no machine code".to_owned(),
            count => format!("the machine code of {}", counted(count, "file")),
        };
        let (remarks, name) = (counted(view.index.remarks().len(), "remark"), output.to_string_lossy());
        print(|out| writeln!(out, "Saved {remarks} and {code} to {}", one_line(&name)))?;
        Ok(0)
    })
}

/// `view` is of all the remarks.
pub fn write(saved: &Saved, view: &View<'_>, file: &File) -> io::Result<()> {
    saved.write(BufWriter::new(file), |out| remarks::jsonl(&view.remarks, out))
}

/// A pipe or a device is written as it is.
fn write_baseline(path: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> Result<()> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        let written = File::create(path).and_then(|file| write(&file));
        return written.with_context(|| format!("cannot write {}", path.display()));
    }
    let is_baseline = |file: File| Stream::open(file, 0).is_ok_and(|stream| stream.format == Format::Saved);
    FileKind { name: "a baseline", matches: is_baseline }.write(path, write)
}
