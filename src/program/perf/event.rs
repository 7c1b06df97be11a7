//! The records of `perf.data` that tell where a sample fell.

use linux_perf_data::linux_perf_event_reader::constants::PERF_CONTEXT_MAX;
use linux_perf_data::linux_perf_event_reader::{CpuMode, EventRecord, Mmap2FileId, SampleRecord};

use super::unwind::UserStack;
use crate::program::recording::MOST_CALLERS;

pub enum Event {
    Sample(Sample),
    Map(Box<Map>),
    Fork {
        parent: i32,
        child: i32,
    },
    /// A process starts another program, or perf tells of one that was running already.
    Name {
        pid: i32,
        name: String,
        is_exec: bool,
    },
    /// Records that the kernel had no room for.
    Lost(u64),
}

#[derive(Default)]
pub struct Sample {
    pub pid: Option<i32>,
    pub address: Option<u64>,
    pub is_in_kernel: bool,
    /// An address inside each call that led here, innermost first, as far as frame pointers tell.
    pub callers: Vec<u64>,
    pub stack: Option<UserStack>,
    /// How many events the sample stands for. With `-F`, the kernel changes this from sample to sample.
    pub period: u64,
}

pub struct Map {
    pub pid: i32,
    pub start: u64,
    pub length: u64,
    pub offset: u64,
    pub path: Vec<u8>,
    pub build_id: Option<Vec<u8>>,
}

impl Event {
    pub fn of(record: EventRecord<'_>) -> Option<Self> {
        Some(match record {
            EventRecord::Sample(sample) => Self::Sample(Sample::of(&sample)),
            EventRecord::Mmap(map) if map.is_executable => Self::Map(Box::new(Map {
                pid: map.pid,
                start: map.address,
                length: map.length,
                offset: map.page_offset,
                path: map.path.as_slice().into_owned(),
                build_id: None,
            })),
            EventRecord::Mmap2(map) => Self::Map(Box::new(Map {
                pid: map.pid,
                start: map.address,
                length: map.length,
                offset: map.page_offset,
                path: map.path.as_slice().into_owned(),
                build_id: if let Mmap2FileId::BuildId(id) = map.file_id { Some(id) } else { None },
            })),
            EventRecord::Fork(fork) if fork.pid != fork.ppid => Self::Fork { parent: fork.ppid, child: fork.pid },
            EventRecord::Comm(comm) if comm.pid == comm.tid => {
                let name = String::from_utf8_lossy(&comm.name.as_slice()).into_owned();
                Self::Name { pid: comm.pid, name, is_exec: comm.is_execve }
            }
            EventRecord::Lost(lost) => Self::Lost(lost.count),
            _ => return None,
        })
    }
}

impl Sample {
    fn of(sample: &SampleRecord<'_>) -> Self {
        let chain = sample.callchain.iter().flat_map(|chain| (0..chain.len()).filter_map(|at| chain.get(at)));
        // The chain starts with the sampled address. One byte before a return address is inside the call.
        let return_addresses = chain.filter(|address| *address < PERF_CONTEXT_MAX).skip(1).take(MOST_CALLERS);
        Self {
            pid: sample.pid,
            address: sample.ip,
            is_in_kernel: sample.cpu_mode == CpuMode::Kernel,
            callers: return_addresses.map(|address| address.wrapping_sub(1)).collect(),
            stack: UserStack::of(sample),
            // With `-c`, all periods are equal and none is recorded.
            period: sample.period.unwrap_or(1),
        }
    }
}
