//! GitHub Actions' workflow commands.

use std::io::{self, Write};

use super::{Annotation, AnnotationPlace, Level};
use crate::support::wording::one_line;

/// GitHub shows this many annotations of each level for a step.
const SHOWN_PER_LEVEL: usize = 10;

pub fn write_github(annotations: &[Annotation], out: &mut dyn Write) -> io::Result<()> {
    let mut shown = 0;
    for (level, command) in [(Level::Error, "error"), (Level::Warning, "warning"), (Level::Note, "notice")] {
        for annotation in annotations.iter().filter(|annotation| annotation.level == level).take(SHOWN_PER_LEVEL) {
            write!(out, "::{command} ")?;
            if let Some(AnnotationPlace { path, line, column, .. }) = &annotation.place {
                write!(out, "file={},line={},col={},", property(path), line.max(&1), column.max(&1))?;
            }
            writeln!(
                out,
                "title={}::{}",
                property(&format!("optlens {}", annotation.rule)),
                data(&annotation.full_text())
            )?;
            shown += 1;
        }
    }
    if shown < annotations.len() {
        let left_out = annotations.len() - shown;
        writeln!(
            out,
            "optlens: {left_out} of {} left out; GitHub shows {SHOWN_PER_LEVEL} of each level",
            annotations.len()
        )?;
    }
    Ok(())
}

fn data(text: &str) -> String {
    one_line(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
