//! Compiles one unit with one change into a scratch folder, and reads the result.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

use super::TrialRunner;
use super::change::TrialChange;
use super::crates;
use super::edited_tree::EditedTree;
use super::units::TrialUnit;
use crate::analysis::Analysis;
use crate::driver::cargo::RustcArgs;
use crate::driver::recompile::Recompile;
use crate::session::commands::settings_of;
use crate::session::compiled::{self, CompiledUnit};
use crate::sources::CompileCommand;
use crate::workspace::entries;

/// Each of these flags is an error without link-time optimization.
const FLAGS_THAT_NEED_LTO: [&str; 3] = ["-fwhole-program-vtables", "-fvirtual-function-elimination", "-fsanitize=cfi"];

/// What all compiles of one run share.
pub struct TrialCompiler<'a> {
    pub lab: &'a TrialRunner<'a>,
    /// The folder that the compiles' own folders go in.
    pub scratch: PathBuf,
    pub bar: ProgressBar,
}

/// The result of one compile. Its files go when it is dropped.
pub struct TrialObject {
    folder: tempfile::TempDir,
    tree: Option<EditedTree>,
    /// Where the build runs the compiler, if its records' paths start there.
    compiler_folder: Option<PathBuf>,
    records: Vec<PathBuf>,
    command: CompileCommand,
    flags: Vec<String>,
    pub object: PathBuf,
    pub code_bytes: u64,
    /// The functions that the object defines for other units.
    pub exported: BTreeSet<String>,
}

impl TrialCompiler<'_> {
    /// `edited` is the new text of the file that the change edits.
    pub fn compile(&self, unit: &TrialUnit, change: &TrialChange, edited: Option<&[u8]>) -> Result<TrialObject> {
        let outcome = self.run_compiler(unit, change, edited);
        self.bar.inc(1);
        outcome
    }

    fn run_compiler(&self, unit: &TrialUnit, change: &TrialChange, edited: Option<&[u8]>) -> Result<TrialObject> {
        let folder = tempfile::tempdir_in(&self.scratch)
            .with_context(|| format!("cannot write to {}", self.scratch.display()))?;
        let (object, rules) = (folder.path().join("unit.o"), folder.path().join("unit.d"));
        let mut command = alone(&unit.command);
        let tree = change.edit.as_ref().zip(edited).map(|(edit, text)| {
            let readers = if command.is_rustc() { &self.lab.units.all[..] } else { std::slice::from_ref(unit) };
            let paths_to_original = readers.iter().flat_map(|reader| reader.paths_to(&edit.path)).cloned().collect();
            EditedTree::new(&command, &edit.path, paths_to_original, text)
        });
        let tree = tree.transpose()?;
        let mut flags: Vec<&str> = change.flags.iter().map(String::as_str).collect();
        let rules_name = rules.to_string_lossy();
        let mut libraries = Vec::new();
        if let Some(tree) = &tree {
            libraries = self.compile_libraries(unit, tree, folder.path())?;
            command = tree.command(&command);
            crates::use_libraries(&mut command, &libraries);
            flags.extend(["-MD", "-MF", &rules_name].into_iter().filter(|_| !command.is_rustc()));
        }
        if RustcArgs::of(&command).is_some_and(|args| args.is_library()) {
            // Otherwise a function that a change makes small is left to other crates, and has no code to judge.
            flags.push("-Zcross-crate-inline-threshold=never");
        } else if !command.is_rustc() && (has_lto(&command) || flags.iter().any(|flag| flag.starts_with("-flto"))) {
            flags.push("-fno-lto");
        }
        let recompile = Recompile { command: &command, extra_flags: &flags, object: &object };
        let records = recompile.run_in(tree.as_ref().map(|tree| &tree.mirror), self.lab.time_limit())?;
        if let Some(tree) = tree.as_ref().filter(|_| libraries.is_empty()) {
            let rules = entries(folder.path()).into_iter().find(|path| path.extension().is_some_and(|end| end == "d"));
            let rules = rules.and_then(|path| fs::read(path).ok()).unwrap_or_default();
            ensure!(
                tree.was_read(&String::from_utf8_lossy(&rules), &command.folder),
                "the unit does not read the edited file; it may be part of a precompiled header, or of a crate outside this build"
            );
        }
        let (code_bytes, exported) = measure(&object).context("the compiler wrote no object that can be read")?;
        // rustc's paths are relative to each package, whatever folder it ran in.
        let compiler_folder = (!command.is_rustc()).then(|| unit.command.folder.clone());
        let flags = change.flags.clone();
        Ok(TrialObject { folder, tree, compiler_folder, records, command, flags, object, code_bytes, exported })
    }

    /// Compiles the crates below `unit` that the edit changes into folders of `folder`, and returns their libraries.
    fn compile_libraries(&self, unit: &TrialUnit, tree: &EditedTree, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut libraries = Vec::new();
        for library in crates::changed_below(unit, &tree.original, &self.lab.units.all) {
            let own_folder = folder.join(libraries.len().to_string());
            fs::create_dir(&own_folder)?;
            let mut command = tree.command(&library.command);
            crates::use_libraries(&mut command, &libraries);
            let object = own_folder.join("unit.o");
            let recompile = Recompile { command: &command, extra_flags: &["--emit=link"], object: &object };
            recompile.run_in(Some(&tree.mirror), self.lab.time_limit())?;
            libraries.extend(library.object.file_name().map(|name| own_folder.join(name)));
        }
        Ok(libraries)
    }

    /// Reads several compiles as one build, whose source files have the names that they have in the real build.
    pub fn analyse(&self, compiles: &[&TrialObject]) -> Result<Analysis> {
        let mut locator = self.lab.options.locator()?;
        locator.published.clone_from(&self.lab.published);
        locator.system.clone_from(&self.lab.system);
        let tree = compiles.iter().find_map(|compiled| compiled.tree.as_ref());
        locator.edited_copy = tree.map(|tree| (tree.original.clone(), tree.copy.clone()));
        let units = compiles.iter().map(|compiled| CompiledUnit {
            records: &compiled.records,
            object: &compiled.object,
            command: &compiled.command,
            flags: &compiled.flags,
            // The folder is taken for a record's path, so all compiles search from its parent, and share the answers.
            search: locator
                .search_from(compiled.folder.path(), compiled.compiler_folder.as_deref())
                .with_folders_of([compiled.command.source_path()]),
        });
        compiled::analyse(&units.collect::<Vec<_>>(), &locator)
    }
}

/// Whether the build leaves some of the unit's optimization to the linker.
pub fn has_lto(command: &CompileCommand) -> bool {
    settings_of(command, &[]).has_lto
}

/// The command for the unit alone. Response files are read, since those can name folders of headers too.
fn alone(command: &CompileCommand) -> CompileCommand {
    let mut command = command.with_response_files_read();
    command.words.retain(|word| !FLAGS_THAT_NEED_LTO.contains(&word.as_str()));
    command
}

fn measure(object: &Path) -> Result<(u64, BTreeSet<String>)> {
    let bytes = fs::read(object)?;
    let file = object::File::parse(&*bytes)?;
    let code = file.sections().filter(|section| section.kind() == SectionKind::Text);
    let functions = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition());
    let exported = functions.filter(|symbol| symbol.is_global() && !symbol.is_weak());
    let names = exported.filter_map(|symbol| symbol.name().ok().map(str::to_owned));
    Ok((code.map(|section| section.size()).sum(), names.collect()))
}

impl TrialObject {
    /// A function that `control` gives other units and this does not, which would break the link.
    pub fn lost_function<'a>(&self, control: &'a TrialObject) -> Option<&'a str> {
        let bytes = fs::read(&self.object).ok()?;
        let file = object::File::parse(&*bytes).ok()?;
        let is_defined = |name: &str| file.symbol_by_name(name).is_some_and(|symbol| !symbol.is_undefined());
        control.exported.iter().map(String::as_str).find(|name| !self.exported.contains(*name) && !is_defined(name))
    }
}
