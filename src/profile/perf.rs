//! Reads `perf.data` into counts by object file and offset.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use foldhash::HashMap;
use linux_perf_data::linux_perf_event_reader::constants::PERF_CONTEXT_MAX;
use linux_perf_data::linux_perf_event_reader::{EventRecord, Mmap2FileId, SampleRecord};
use linux_perf_data::{PerfFileReader, PerfFileRecord};

use crate::warnings::Warnings;

const MAGIC: &[u8; 8] = b"PERFILE2";
const PIPE_HEADER_BYTES: u64 = 16;

#[derive(Default)]
pub struct Recording {
    pub samples: u64,
    pub objects: Vec<MappedObject>,
}

#[derive(Default)]
pub struct MappedObject {
    pub path: PathBuf,
    pub build_id: Option<Vec<u8>>,
    /// By offset in the file.
    pub hits: HashMap<u64, Hits>,
}

#[derive(Default, Clone, Copy)]
pub struct Hits {
    pub own: u64,
    /// Samples in the function that the instruction here had called.
    pub in_callee: u64,
}

#[derive(Clone, Copy)]
struct Mapping {
    end: u64,
    offset: u64,
    object: usize,
}

#[derive(Default)]
struct Replay {
    recording: Recording,
    objects_by_path: HashMap<Vec<u8>, usize>,
    /// Each process's mappings, by start address.
    processes: HashMap<i32, BTreeMap<u64, Mapping>>,
}

pub fn is_perf_data(path: &Path) -> io::Result<bool> {
    let mut magic = Vec::new();
    // A pipe can be read only once, and is a table.
    if path.metadata()?.is_file() {
        File::open(path)?.take(8).read_to_end(&mut magic)?;
    }
    Ok(magic == MAGIC)
}

pub fn read(path: &Path, warnings: &mut Warnings) -> Result<Recording> {
    let mut file = File::open(path)?;
    let is_piped = check_header(&mut file)?;
    file.rewind()?;
    let replay = AssertUnwindSafe(|| replay(BufReader::with_capacity(1 << 20, file), is_piped, path, warnings));
    // The crate trusts some of the file's numbers.
    panic::catch_unwind(replay).unwrap_or_else(|_| Err(anyhow!("it is damaged")))
}

/// The crate reserves memory by the sizes in the header, so they are held against the file's first.
/// Returns whether the file is the stream that `perf record -o -` writes.
fn check_header(file: &mut File) -> Result<bool> {
    let length = file.metadata()?.len();
    let mut words = |offset: u64, count: usize| -> Result<Vec<u64>> {
        let mut bytes = vec![0; count * 8];
        let read = file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut bytes));
        read.map_err(|_| anyhow!("it is cut short; was `perf record` stopped before it finished?"))?;
        Ok(bytes.as_chunks::<8>().0.iter().map(|word| u64::from_le_bytes(*word)).collect())
    };
    if words(8, 1)? == [PIPE_HEADER_BYTES] {
        return Ok(true);
    }
    let header = words(24, 10)?;
    let (sections, features) = header.split_at(6);
    ensure!(sections[3] > 0, "it holds no samples; was `perf record` stopped before it finished?");
    let feature_count: u32 = features.iter().map(|word| word.count_ones()).sum();
    let table = words(sections[2].saturating_add(sections[3]), feature_count as usize * 2)?;
    let fits = |section: &[u64]| section[0].saturating_add(section[1]) <= length;
    ensure!(sections.chunks(2).chain(table.chunks(2)).all(fits), "it is cut short or damaged");
    Ok(false)
}

fn replay(reader: BufReader<File>, is_piped: bool, path: &Path, warnings: &mut Warnings) -> Result<Recording> {
    let PerfFileReader { mut perf_file, mut record_iter } =
        if is_piped { PerfFileReader::parse_pipe(reader)? } else { PerfFileReader::parse_file(reader)? };
    let mut replay = Replay::default();
    // Hybrid processors list one event once for each kind of core, as `cpu_core/cycles/`.
    let event_name = |name: &str| name.split('/').nth(1).unwrap_or(name).to_owned();
    let events: Vec<Option<String>> =
        perf_file.event_attributes().iter().map(|event| event.name().map(event_name)).collect();
    let mut other_samples = 0u64;
    loop {
        let (event, record) = match record_iter.next_record(&mut perf_file) {
            Ok(Some(PerfFileRecord::EventRecord { attr_index, record })) => (attr_index, record),
            Ok(Some(PerfFileRecord::UserRecord(_))) => continue,
            Ok(None) => break,
            Err(error) => {
                warnings.add("cannot read the whole file", path.display(), None, error);
                break;
            }
        };
        match record.parse() {
            Ok(EventRecord::Sample(_)) if events.get(event) != events.first() => other_samples += 1,
            Ok(record) => replay.take_in(record),
            Err(error) => warnings.add("skipped a damaged record", path.display(), None, error),
        }
    }
    if other_samples > 0 {
        let detail = format!("{other_samples} samples of other events are left out");
        warnings.add("only the profile's first event is used", path.display(), None, detail);
    }
    for object in perf_file.build_ids().unwrap_or_default().into_values() {
        if let Some(&number) = replay.objects_by_path.get(&object.path) {
            replay.recording.objects[number].build_id = Some(object.build_id);
        }
    }
    Ok(replay.recording)
}

impl Replay {
    fn take_in(&mut self, record: EventRecord<'_>) {
        match record {
            EventRecord::Sample(sample) => self.sample(&sample),
            EventRecord::Mmap(map) if map.is_executable => {
                self.map(map.pid, map.address, map.length, map.page_offset, &map.path.as_slice());
            }
            EventRecord::Mmap2(map) => {
                let object = self.map(map.pid, map.address, map.length, map.page_offset, &map.path.as_slice());
                if let Mmap2FileId::BuildId(id) = map.file_id {
                    self.recording.objects[object].build_id = Some(id);
                }
            }
            EventRecord::Fork(fork) if fork.pid != fork.ppid => {
                let inherited = self.processes.get(&fork.ppid).cloned().unwrap_or_default();
                self.processes.insert(fork.pid, inherited);
            }
            EventRecord::Comm(comm) if comm.is_execve => drop(self.processes.remove(&comm.pid)),
            _ => {}
        }
    }

    fn map(&mut self, pid: i32, start: u64, length: u64, offset: u64, path: &[u8]) -> usize {
        let objects = &mut self.recording.objects;
        let object = *self.objects_by_path.entry(path.to_vec()).or_insert_with(|| {
            objects
                .push(MappedObject { path: String::from_utf8_lossy(path).into_owned().into(), ..Default::default() });
            objects.len() - 1
        });
        let (mappings, end) = (self.processes.entry(pid).or_default(), start.saturating_add(length));
        while let Some((&covered, _)) = mappings.range(start..end).next() {
            mappings.remove(&covered);
        }
        mappings.insert(start, Mapping { end, offset, object });
        object
    }

    fn sample(&mut self, sample: &SampleRecord<'_>) {
        self.recording.samples += 1;
        let Some(hits) = sample.ip.and_then(|address| self.hits(sample.pid?, address)) else { return };
        hits.own += 1;
        let chain = sample.callchain.iter().flat_map(|chain| (0..chain.len()).filter_map(|at| chain.get(at)));
        // The chain starts with the sampled address. One byte before a return address is inside the call.
        let caller = chain.filter(|address| *address < PERF_CONTEXT_MAX).nth(1);
        if let Some(hits) = caller.and_then(|address| self.hits(sample.pid?, address.checked_sub(1)?)) {
            hits.in_callee += 1;
        }
    }

    fn hits(&mut self, pid: i32, address: u64) -> Option<&mut Hits> {
        let (start, mapping) =
            self.processes.get(&pid)?.range(..=address).next_back().filter(|(_, mapping)| address < mapping.end)?;
        Some(
            self.recording.objects[mapping.object]
                .hits
                .entry((address - start).checked_add(mapping.offset)?)
                .or_default(),
        )
    }
}
