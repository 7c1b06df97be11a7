//! Writes remarks as YAML that LLVM's tools and opt-viewer.py read.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use crate::analysis::RemarkView;
use crate::index::Index;
use crate::model::{Location, RemarkId};

pub fn write_remark(
    out: &mut (impl Write + ?Sized),
    view: &RemarkView<'_>,
    id: RemarkId,
    added: Option<bool>,
) -> io::Result<()> {
    let (index, remark) = (view.index, &view.index[id]);
    let ty = &index[remark.ty];
    writeln!(out, "--- !{}", ty.kind.tag())?;
    writeln!(out, "Pass:            {}", Scalar(&ty.pass))?;
    writeln!(out, "Name:            {}", Scalar(&ty.name))?;
    write_location(out, "", index, remark.location)?;
    writeln!(out, "Function:        {}", Scalar(&index[remark.symbol]))?;
    if let Some(hotness) = view.heat.own(index, id) {
        writeln!(out, "Hotness:         {hotness}")?;
    }
    if let Some(added) = added {
        writeln!(out, "Added:           {added}")?;
    }
    // A diff has the key even without args, since opt-viewer.py needs it.
    if index.args(remark).next().is_some() {
        writeln!(out, "Args:")?;
    } else if added.is_some() {
        writeln!(out, "Args:            []")?;
    }
    for arg in index.args(remark) {
        writeln!(out, "  - {}: {}", Scalar(&index[arg.key]), Scalar(&index[arg.value]))?;
        write_location(out, "    ", index, arg.location)?;
    }
    writeln!(out, "...")
}

fn write_location(out: &mut (impl Write + ?Sized), indent: &str, index: &Index, location: Location) -> io::Result<()> {
    let Some(file) = index.file_name(location) else { return Ok(()) };
    let Location { line, column, .. } = location;
    writeln!(out, "{indent}DebugLoc:        {{ File: {}, Line: {line}, Column: {column} }}", Scalar(file))
}

/// Text that every YAML version reads back as the same text.
struct Scalar<'a>(&'a str);

impl fmt::Display for Scalar<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NOT_TEXT: &[&str] = &["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
        let text = self.0;
        let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
        if is_word && !NOT_TEXT.iter().any(|word| text.eq_ignore_ascii_case(word)) {
            return out.write_str(text);
        }
        let is_printable = |c: char| matches!(c, ' '..='~');
        if text.chars().all(is_printable) {
            return write!(out, "'{}'", text.replace('\'', "''"));
        }
        out.write_char('"')?;
        for c in text.chars() {
            match c {
                '"' | '\\' => write!(out, "\\{c}")?,
                '\n' => out.write_str("\\n")?,
                _ if is_printable(c) => out.write_char(c)?,
                '\0'..='\u{ffff}' => write!(out, "\\u{:04X}", u32::from(c))?,
                _ => write!(out, "\\U{:08X}", u32::from(c))?,
            }
        }
        out.write_char('"')
    }
}
