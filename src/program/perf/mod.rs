//! Reads `perf.data` into counts by object file and offset.

mod event;
mod header;
mod replay;
mod unwind;

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use linux_perf_data::linux_perf_event_reader::AttrFlags;
use linux_perf_data::{Feature, PerfFile, PerfFileReader, PerfFileRecord};

use super::recording::Recording;
use crate::support::warnings::Warnings;
use event::Event;
use replay::Replay;

const BUFFER_BYTES: usize = 1 << 20;
/// Shares can be off by as much as was lost, so a loss of more than this many percent gets a warning.
const MOST_LOST_PERCENT: u64 = 2;

pub fn is_perf_data(path: &Path) -> io::Result<bool> {
    let mut magic = Vec::new();
    // A pipe can be read only once, and is text.
    if path.metadata()?.is_file() {
        File::open(path)?.take(8).read_to_end(&mut magic)?;
    }
    Ok(magic == header::MAGIC)
}

/// `perf record --threads` and `--kcore` write a folder, which has the usual file inside.
pub fn main_file(path: &Path) -> Result<PathBuf> {
    if !path.is_dir() {
        return Ok(path.to_owned());
    }
    let file = path.join("data");
    ensure!(is_perf_data(&file).unwrap_or(false), "it is a folder, but not one that `perf record` wrote");
    Ok(file)
}

pub fn read(path: &Path, warnings: &mut Warnings) -> Result<Recording> {
    // `linux_perf_data` trusts some of the file's numbers, and can panic on them.
    panic::catch_unwind(AssertUnwindSafe(|| replay(path, warnings))).unwrap_or_else(|_| Err(anyhow!("it is damaged")))
}

fn replay(path: &Path, warnings: &mut Warnings) -> Result<Recording> {
    let mut file = File::open(path)?;
    let is_piped = header::check(&mut file)?;
    file.rewind()?;
    let file = BufReader::with_capacity(BUFFER_BYTES, file);
    let mut main = if is_piped { PerfFileReader::parse_pipe(file)? } else { PerfFileReader::parse_file(file)? };
    let (mut reader, mut replay) = (EventReader::new(&main.perf_file, warnings), Replay::default());
    let objects = main.perf_file.build_ids().unwrap_or_default().into_values();
    replay.build_ids = objects.map(|object| (object.path, object.build_id)).collect();
    if main.perf_file.features().has_feature(Feature::DIR_FORMAT) {
        let mut events = Vec::new();
        reader.read(&mut main, path, |time, event| events.push((time, event)));
        let opening = header::as_pipe_opening(&mut File::open(path)?)?;
        for part in parts_beside(path)? {
            let context = || format!("cannot read {}", part.display());
            let records = BufReader::with_capacity(BUFFER_BYTES, File::open(&part).with_context(context)?);
            let mut piped = PerfFileReader::parse_pipe(Cursor::new(&opening).chain(records)).with_context(context)?;
            reader.read(&mut piped, &part, |time, event| events.push((time, event)));
        }
        // One processor's part may have the mappings that another's samples need.
        events.sort_by_key(|(time, _)| *time);
        events.into_iter().for_each(|(_, event)| replay.take_in(event));
    } else {
        reader.read(&mut main, path, |_, event| replay.take_in(event));
    }
    Ok(reader.finish(replay, path))
}

/// Reads what `perf record -o -` writes, while it runs. The program `ignored` and all that it starts are left out.
pub fn follow(stream: impl Read, ignored: PathBuf, warnings: &mut Warnings) -> Result<Recording> {
    let mut piped = PerfFileReader::parse_pipe(BufReader::with_capacity(BUFFER_BYTES, stream))?;
    let (mut reader, mut replay) = (EventReader::new(&piped.perf_file, warnings), Replay::default());
    replay.ignored = Some(ignored);
    reader.read(&mut piped, Path::new("perf"), |_, event| replay.take_in(event));
    Ok(reader.finish(replay, Path::new("perf")))
}

/// `data.0`, `data.1` and so on, in which `--threads` keeps bare records.
fn parts_beside(main: &Path) -> Result<Vec<PathBuf>> {
    let numbered = (0..).map(|number| main.with_file_name(format!("data.{number}")));
    let parts: Vec<PathBuf> = numbered.take_while(|part| part.is_file()).collect();
    ensure!(!parts.is_empty(), "it was recorded with --threads, and its samples, in data.0 beside it, are missing");
    Ok(parts)
}

/// For each event, whether it is the first. Hybrid processors list one event once for each kind of core, as
/// `cpu_core/cycles/`.
fn is_first_event(file: &PerfFile) -> Vec<bool> {
    let names = file.event_attributes().iter().map(|event| event.name());
    let names: Vec<Option<&str>> = names.map(|name| name.map(|name| name.split('/').nth(1).unwrap_or(name))).collect();
    names.iter().map(|name| *name == names[0]).collect()
}

struct EventReader<'a> {
    is_first_event: Vec<bool>,
    omits_kernel: bool,
    other_samples: u64,
    warnings: &'a mut Warnings,
}

impl<'a> EventReader<'a> {
    fn new(file: &PerfFile, warnings: &'a mut Warnings) -> Self {
        let first = file.event_attributes().first();
        let omits_kernel = first.is_some_and(|event| event.attr.flags.contains(AttrFlags::EXCLUDE_KERNEL));
        Self { is_first_event: is_first_event(file), omits_kernel, other_samples: 0, warnings }
    }

    fn finish(self, replay: Replay, path: &Path) -> Recording {
        if self.other_samples > 0 {
            let detail = format!("{} samples of other events are left out", self.other_samples);
            self.warnings.add("only the profile's first event is used", path.display(), None, detail);
        }
        let (lost, recording) = (replay.lost, replay.finish());
        if lost.saturating_mul(100) > MOST_LOST_PERCENT * recording.total.own {
            let detail = format!("it lost {lost} and kept {}; the machine was too busy", recording.total.own);
            self.warnings.add("samples were lost, so shares may be off", path.display(), None, detail);
        }
        Recording { omits_kernel: self.omits_kernel, ..recording }
    }

    fn read(&mut self, file: &mut PerfFileReader<impl Read>, path: &Path, mut take: impl FnMut(Option<u64>, Event)) {
        loop {
            let (attribute, record) = match file.record_iter.next_record(&mut file.perf_file) {
                Ok(Some(PerfFileRecord::EventRecord { attr_index, record })) => (attr_index, record),
                Ok(Some(PerfFileRecord::UserRecord(_))) => continue,
                Ok(None) => return,
                Err(error) => return self.warnings.add("cannot read the whole file", path.display(), None, error),
            };
            match record.parse().map(Event::of) {
                Ok(Some(Event::Sample(_))) if self.is_first_event.get(attribute) != Some(&true) => {
                    self.other_samples += 1
                }
                Ok(Some(event)) => take(record.timestamp(), event),
                Ok(None) => {}
                Err(error) => self.warnings.add("skipped a damaged record", path.display(), None, error),
            }
        }
    }
}
