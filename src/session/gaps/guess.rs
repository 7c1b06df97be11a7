//! Judges records that no manifest knows, by file times. In doubt a record counts as current.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use regex::Regex;

use crate::records::{Stream, object_beside};
use crate::session::stamp::modified;
use crate::sources::{CompileCommands, Locator, unit_of};

/// A checkout or an archive writes a record and its object moments apart, in any order.
const SAME_MOMENT: Duration = Duration::from_secs(2);
/// GCC's assembler runs after the record is written, and takes its time over a large object.
const ASSEMBLED_BYTES_PER_SECOND: u64 = 500_000;
/// A unit's own source is named early in its records, if at all.
const SAMPLED_BYTES: u64 = 128 << 10;

/// The object beside `record`, if it was made later.
pub fn newer_object(record: &Path) -> Option<PathBuf> {
    let object = object_beside(record)?;
    let mut allowed = SAME_MOMENT;
    if record.to_string_lossy().contains(".opt-record.") {
        allowed += Duration::from_secs(object.metadata().ok()?.len() / ASSEMBLED_BYTES_PER_SECOND);
    }
    (modified(&object)?.duration_since(modified(record)?).ok()? > allowed).then_some(object)
}

/// Finds the records that a renamed or deleted source left behind.
pub struct LeftBehind<'a> {
    /// The last record that was written beside an object, and when.
    newest: Option<(SystemTime, PathBuf)>,
    sources_are_here: OnceLock<bool>,
    commands: &'a CompileCommands,
    locator: &'a Locator,
}

impl<'a> LeftBehind<'a> {
    pub fn among(records: &[&Path], commands: &'a CompileCommands, locator: &'a Locator) -> Self {
        let with_objects = records.iter().filter(|record| object_beside(record).is_some());
        let newest = with_objects.filter_map(|record| Some((modified(record)?, record.to_path_buf()))).max();
        Self { newest, sources_are_here: OnceLock::new(), commands, locator }
    }

    /// The source of `record`, if it is gone and the build has run since.
    pub fn gone_source(&self, record: &Path) -> Option<PathBuf> {
        let (last_built, newest) = self.newest.as_ref()?;
        let is_dropped = self.commands.has_dropped(record);
        let is_old = last_built.duration_since(modified(record)?).is_ok_and(|age| age > SAME_MOMENT);
        if self.commands.directory_of(record).is_some() || !(is_old || is_dropped) {
            return None;
        }
        let source = missing_source(record, self.commands, self.locator)?;
        let is_found = || {
            let search = self.locator.search_from(newest, self.commands.directory_of(newest));
            own_sources(newest).iter().any(|path| self.locator.locate(&search, path).disk_path.is_some())
        };
        let has_run_since =
            || is_dropped || object_beside(record).is_none() || self.vanished_before(record, &source, *last_built);
        (*self.sources_are_here.get_or_init(is_found) && has_run_since()).then_some(source)
    }

    /// Removing a file sets its folder's time. So does writing an object, which leaves no way to tell.
    fn vanished_before(&self, record: &Path, source: &Path, time: SystemTime) -> bool {
        let search = self.locator.search_from(record, None);
        let mut folders = search.folders().iter().map(|folder| folder.join(source.parent().unwrap_or(source)));
        let folder = folders.find_map(|folder| dunce::canonicalize(folder).ok());
        folder.is_some_and(|folder| Some(&*folder) == record.parent() || modified(&folder) <= Some(time))
    }
}

/// The unit's own source as `record` names it, if that cannot be found.
pub fn missing_source(record: &Path, commands: &CompileCommands, locator: &Locator) -> Option<PathBuf> {
    let search = locator.search_from(record, commands.directory_of(record));
    let sources = own_sources(record);
    let is_found = sources.iter().any(|path| locator.locate(&search, path).disk_path.is_some());
    sources.first().filter(|_| !is_found).map(PathBuf::from)
}

/// The files that a record is named after, such as `parse.c` and `parse.y`, without headers.
fn own_sources(record: &Path) -> Vec<String> {
    static FILE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?:File: +'?|"file": ?")([^'",\n]+)['",]"#).expect("a valid pattern"));
    let mut sample = Vec::new();
    if let Ok(stream) = File::open(record).and_then(|reader| Stream::open(reader, 0)) {
        // Damage is for the reader to report.
        let _ = stream.into_text().and_then(|text| text.take(SAMPLED_BYTES).read_to_end(&mut sample));
    }
    let (sample, unit) = (String::from_utf8_lossy(&sample), unit_of(record));
    let is_header = |path: &Path| path.extension().is_some_and(|end| end.to_string_lossy().starts_with('h'));
    let is_own = |path: &Path| unit_of(path).file_name() == unit.file_name() && !is_header(path);
    let named = FILE.captures_iter(&sample).map(|found| found.extract::<1>().1[0]).sorted().dedup();
    named.filter(|path| is_own(Path::new(path))).map(str::to_owned).collect()
}
