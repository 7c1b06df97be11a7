//! The ways in which what was loaded may not be the whole, current and optimized build.

use std::path::Path;

use super::Snapshot;
use crate::analysis::code::Body;
use crate::model::{FileId, Location, Role};
use crate::program::Unusable;
use crate::program::binary::compiled_functions;
use crate::records::object_beside;
use crate::sources::{SourceFile, is_compiled_alone, short_path};
use crate::support::doubt::Doubt;
use crate::support::symbols::canonical_symbol;

const BUILD_AGAIN: &str = "Build again with `optlens build -- YOUR BUILD COMMAND`.";
const MAKE_AGAIN: &str = "Build again with `optlens build`; for a saved file, fetch or save it again.";

impl Snapshot {
    /// For the build that is judged. A baseline's sources may well have changed.
    pub fn doubts_about_sources(&self) -> Vec<Doubt> {
        let (index, mut doubts) = (&self.analysis.index, self.reading.edits().to_doubts(BUILD_AGAIN));
        // With flags of the user's own, nothing removes what a renamed source leaves behind.
        let is_unit = |file: &&SourceFile| !file.is_external() && is_compiled_alone(Path::new(&file.name));
        let units = index.file_ids().filter(|&id| index.in_file(id).next().is_some()).map(|id| &index[id]);
        let (found, gone): (Vec<_>, Vec<_>) = units.filter(is_unit).partition(|file| file.disk_path.is_some());
        let contents = &self.reading.contents;
        let is_unvouched =
            |file: usize| contents.unit(file).is_none() && object_beside(&contents.files[file].path).is_some();
        if !found.is_empty() && (0..contents.files.len()).any(is_unvouched) {
            let remedy = "Delete its records and its object, or say where it is with --source-dir or --path-map.";
            doubts.extend(gone.iter().map(|file| Doubt::new(&file.name, "this unit's source is gone", remedy)));
        }
        doubts
    }

    /// `name` is what the user called this build.
    pub fn doubts(&self, name: &str) -> Vec<Doubt> {
        let mut doubts = self.doubts_about_reading();
        let index = &self.analysis.index;
        if !self.has_code() && index.remark_ids().any(|id| index.is_of_twin(id)) {
            let problem = format!("{name} has no machine code, and its records are of a twin that does not ship");
            let remedy = "Use the build itself or a file from `optlens save`, or set codegen-units = 1 in Cargo.toml.";
            doubts.push(Doubt::new("", problem, remedy));
        }
        if index.remarks().is_empty() {
            doubts.push(Doubt::new("", format!("{name} has no remarks"), BUILD_AGAIN));
        } else if self.looks_unoptimized() {
            let remedy = "Build with -O2 or higher, with CMake's Release type, or with Cargo's --release.";
            doubts.push(Doubt::new("", format!("{name} was built without optimization"), remedy));
        }
        doubts
    }

    /// The doubts that cannot be told from the remarks and the code, so that a saved baseline has to remember them.
    pub(super) fn doubts_about_reading(&self) -> Vec<Doubt> {
        let reading = &self.reading;
        let mut doubts = reading.damage.to_doubts(MAKE_AGAIN);
        doubts.extend(reading.misfits.to_doubts(BUILD_AGAIN));
        doubts.extend(reading.contents.gaps.to_doubts(BUILD_AGAIN));
        for object in &reading.contents.unrecorded {
            let problem = "the build has this unit, but its records are missing";
            doubts.push(Doubt::new(short_path(object).display(), problem, BUILD_AGAIN));
        }
        for object in reading.contents.bare_objects.iter().filter(|object| self.lacks_records(object)) {
            let remedy = "Build with `optlens build`, or delete the object if the build no longer has it.";
            doubts.push(Doubt::new(short_path(object).display(), "this object has no records", remedy));
        }
        for record in reading.empty.iter().filter(|record| self.should_have_records(record)) {
            doubts.push(Doubt::new(record.display(), "it is empty, though its unit has functions", BUILD_AGAIN));
        }
        doubts
    }

    fn should_have_records(&self, path: &Path) -> bool {
        let types = self.analysis.index.types();
        // LLVM gives every function's size, unless the records were narrowed to some passes. GCC always writes a header.
        let is_never_empty = types.iter().any(|ty| ty.role == Role::InstructionCount);
        path.to_string_lossy().contains(".opt-record.")
            || (is_never_empty
                && object_beside(path).is_some_and(|object| functions_in(&object).is_none_or(|it| !it.is_empty())))
    }

    /// Code without a loop or a call leaves an optimizer nothing to tell, and has nothing to lose.
    fn looks_unoptimized(&self) -> bool {
        let (index, code) = (&self.analysis.index, &self.analysis.code);
        let has_work = code.bodies().any(|body| !body.machine.loops.is_empty() || !body.machine.calls.is_empty());
        // GCC says little at -Os, but it writes its flags down.
        let has_level = |body: Body<'_>| {
            let toolchain = self.analysis.compilers.toolchain(index, code, body.function, Location::NONE);
            toolchain.settings.level.is_some_and(|level| level != '0')
        };
        !index.looks_optimized() && !code.bodies().any(has_level) && (has_work || code.is_empty())
    }

    /// Records can lie anywhere under any name, as rustc's do, so an object is known by its functions.
    fn lacks_records(&self, object: &Path) -> bool {
        let is_in_rustcs_cache = object.ancestors().nth(3).is_some_and(|folder| folder.ends_with("incremental"));
        let index = &self.analysis.index;
        let is_recorded = |symbol: &&String| {
            let function = index.function_called(canonical_symbol(symbol), FileId::NONE);
            function.is_some_and(|function| self.analysis.inlining.survival.was_compiled(function))
        };
        !is_in_rustcs_cache
            && functions_in(object).is_none_or(|all| all.iter().filter(is_recorded).count() * 2 < all.len())
    }
}

/// `None` where they cannot be listed, as in bitcode.
fn functions_in(object: &Path) -> Option<Vec<String>> {
    match compiled_functions(object) {
        Err(Unusable::NotCode) => Some(Vec::new()),
        functions => functions.ok(),
    }
}
