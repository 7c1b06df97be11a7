//! A second compile of a crate, with one codegen unit, which nothing links.
//!
//! It records what rustc leaves out under thin LTO. It also has the small `pub fn`s that rustc leaves for their
//! callers' crates to compile.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::Result;
use foldhash::HashSet;

use super::RustcArgs;
use crate::driver::recompile::Recompile;
use crate::records::{TWIN_OBJECT, TWIN_RECORDS, has_record_name};
use crate::sources::CompileCommand;
use crate::workspace::{empty, entries};

const OBJECT: &str = "all.o";

pub fn scratch_in(folder: &Path) -> PathBuf {
    folder.join("twin")
}

/// Returns the records of the whole crate.
pub fn compile(command: &CompileCommand, is_library: bool, folder: &Path) -> Result<Vec<PathBuf>> {
    let scratch = scratch_in(folder);
    empty(&scratch)?;
    // Only a library's twin has code that is kept. For bitcode, rustc would name values as it does not for an object.
    let (flag, output) =
        if is_library { ("-Zcross-crate-inline-threshold=never", OBJECT) } else { ("-Zfewer-names=yes", "all.bc") };
    Recompile { command, extra_flags: &[flag], object: &scratch.join(output) }.run()
}

/// Keeps the records of the small functions, with the twin's object beside them. Where the crate's own optimizer
/// has not told all, the twin's other records replace that one's. The records of the crate's back end stay,
/// since they tell of the code that ships.
pub fn keep(mut records: Vec<PathBuf>, args: &RustcArgs, folder: &Path) -> Result<()> {
    let is_of_back_end = |path: &PathBuf| path.to_string_lossy().ends_with(".codegen.opt.yaml");
    records.sort_by_key(is_of_back_end);
    let takes_over = !args.records_all();
    let own: Vec<PathBuf> = entries(folder).into_iter().filter(|path| has_record_name(path)).collect();
    let mut small = HashSet::default();
    if args.is_library() {
        for_each_record(&records, |function, text| {
            small.extend(text.contains(" asm-printer\n").then(|| function.to_owned()))
        })?;
        for_each_record(&own, |function, _| _ = small.remove(function))?;
    }
    let (mut of_small, mut of_others) = (String::new(), String::new());
    for file in &records {
        for_each_record(std::slice::from_ref(file), |function, text| match small.contains(function) {
            true => of_small.push_str(text),
            false if takes_over && !is_of_back_end(file) => of_others.push_str(text),
            false => {}
        })?;
    }
    let name = args.value("--crate-name").unwrap_or("crate");
    if !small.is_empty() {
        let object = folder.join(format!("{name}{TWIN_OBJECT}"));
        fs::write(object.with_extension("opt.yaml"), of_small)?;
        fs::rename(scratch_in(folder).join(OBJECT), object)?;
    }
    if takes_over {
        fs::write(folder.join(format!("{name}{TWIN_RECORDS}")), of_others)?;
        own.iter().filter(|path| !is_of_back_end(path)).try_for_each(fs::remove_file)?;
    }
    Ok(())
}

/// Gives each record's function and text. LLVM writes them in one layout, so lines are enough.
fn for_each_record(files: &[PathBuf], mut visit: impl FnMut(&str, &str)) -> io::Result<()> {
    for file in files {
        let mut reader = BufReader::new(File::open(file)?);
        let (mut record, mut line, mut function) = (String::new(), Vec::new(), String::new());
        while reader.read_until(b'\n', &mut line)? > 0 {
            let text = String::from_utf8_lossy(&line);
            record.push_str(&text);
            if let Some(name) = text.strip_prefix("Function:") {
                name.trim().clone_into(&mut function);
            } else if text.starts_with("...") {
                visit(&function, &record);
                record.clear();
            }
            line.clear();
        }
    }
    Ok(())
}
