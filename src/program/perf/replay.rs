//! Follows each process's mappings through a run, and adds every sample to the file that it fell in.

use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::HashMap;
use itertools::Itertools;

use super::event::{Event, Map, Sample};
use super::unwind::{ObjectOffset, Unwinder};
use crate::model::Interner;
use crate::program::recording::{KERNEL, ProfiledObject, Recording, Rounder, Stack};
use crate::program::symbols;

/// The path of the object for addresses that no mapping holds, and the name of a process that perf did not tell of.
const UNKNOWN: &str = "[unknown]";

#[derive(Clone, Copy)]
struct Mapping {
    end: u64,
    offset: u64,
    object: usize,
}

#[derive(Default, Clone)]
struct Process {
    name: Option<usize>,
    /// By start address.
    mappings: BTreeMap<u64, Mapping>,
    is_ignored: bool,
}

impl Process {
    fn locate(&self, address: u64) -> Option<ObjectOffset> {
        let (start, mapping) = self.mappings.range(..=address).next_back().filter(|(_, it)| address < it.end)?;
        Some((mapping.object, (address - start).checked_add(mapping.offset)?))
    }
}

/// Until `finish`, `in_callee` counts events and `own` is unset.
#[derive(Default)]
pub struct Replay {
    /// The build-ids in the file's header, by path.
    pub build_ids: HashMap<Vec<u8>, Vec<u8>>,
    /// A program that is left out, with all that it starts.
    pub ignored: Option<PathBuf>,
    pub lost: u64,
    recording: Recording,
    names: Interner<String>,
    objects_by_path: HashMap<Vec<u8>, usize>,
    processes: HashMap<i32, Process>,
    unwinder: Unwinder,
    /// The events of each stack, by its process's name and its points.
    stacks: HashMap<(usize, Vec<u32>), u64>,
}

impl Replay {
    pub fn take_in(&mut self, event: Event) {
        match event {
            Event::Sample(sample) => self.sample(&sample),
            Event::Map(map) => self.map(*map),
            Event::Fork { parent, child } => {
                let inherited = self.processes.get(&parent).cloned().unwrap_or_default();
                self.processes.insert(child, inherited);
            }
            Event::Name { pid, name, is_exec } => {
                let process = self.processes.entry(pid).or_default();
                process.name = Some(self.names.intern(name) as usize);
                if is_exec {
                    process.mappings.clear();
                }
            }
            Event::Lost(count) => self.lost = self.lost.saturating_add(count),
        }
    }

    /// Turns events into samples of the average weight, so that hotness has one scale whatever the event.
    pub fn finish(mut self) -> Recording {
        let total = self.recording.total;
        for object in self.recording.objects.iter_mut().filter(|object| !object.hits.is_empty()) {
            let (mut own, mut in_callee) = (Rounder::new(total), Rounder::new(total));
            for (_, hits) in object.hits.iter_mut().sorted_unstable_by_key(|(offset, _)| **offset) {
                hits.own = own.samples_for(hits.events);
                hits.in_callee = in_callee.samples_for(hits.in_callee);
            }
            for (offset, symbol) in symbols::at_hits(object).into_iter().flatten().sorted_unstable() {
                let Some(point) = object.hits[&offset].point else { continue };
                self.recording.points[point as usize].function = Some(self.names.intern(symbol) as usize);
            }
        }
        let stacks = self.stacks.into_iter().map(|((process, points), events)| Stack { process, points, events });
        Recording { stacks: stacks.sorted_unstable().collect(), names: self.names.into_values(), ..self.recording }
    }

    fn object(&mut self, path: &[u8]) -> usize {
        let objects = &mut self.recording.objects;
        *self.objects_by_path.entry(path.to_owned()).or_insert_with(|| {
            let build_id = self.build_ids.get(path).cloned();
            let path = String::from_utf8_lossy(path).into_owned().into();
            objects.push(ProfiledObject { path, build_id, ..Default::default() });
            objects.len() - 1
        })
    }

    fn map(&mut self, map: Map) {
        let object = self.object(&map.path);
        let (profiled, process) = (&mut self.recording.objects[object], self.processes.entry(map.pid).or_default());
        profiled.build_id = profiled.build_id.take().or(map.build_id);
        process.is_ignored |= self.ignored.as_ref() == Some(&profiled.path);
        let end = map.start.saturating_add(map.length);
        while let Some((&covered, _)) = process.mappings.range(map.start..end).next() {
            process.mappings.remove(&covered);
        }
        process.mappings.insert(map.start, Mapping { end, offset: map.offset, object });
    }

    fn sample(&mut self, sample: &Sample) {
        let process = self.processes.entry(sample.pid.unwrap_or(0)).or_default();
        if process.is_ignored {
            return;
        }
        let name = *process.name.get_or_insert_with(|| self.names.intern(UNKNOWN.to_owned()) as usize);
        let sampled = sample.address.filter(|_| !sample.is_in_kernel).and_then(|address| process.locate(address));
        let callers = match (sampled, &sample.stack) {
            (Some(at), Some(stack)) => {
                self.unwinder.callers(at, stack, &self.recording.objects, |it| process.locate(it))
            }
            (Some(_), None) => sample.callers.iter().map_while(|&address| process.locate(address)).collect(),
            (None, _) => Vec::new(),
        };
        let nowhere = if sample.is_in_kernel { KERNEL } else { UNKNOWN };
        let sampled = sampled.unwrap_or_else(|| (self.object(nowhere.as_bytes()), 0));

        let total = &mut self.recording.total;
        // With the total in range, no part of it can overflow.
        let period = sample.period.min(u64::MAX - total.events);
        total.own += 1;
        total.events += period;
        let mut points = Vec::new();
        for (object, offset) in [sampled].into_iter().chain(callers) {
            let (point, hits) = self.recording.hits_at(object, offset, None);
            match points.len() {
                0 => hits.events += period,
                1 => hits.in_callee += period,
                _ => {}
            }
            points.push(point);
        }
        *self.stacks.entry((name, points)).or_default() += period;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each sample is an offset and a period.
    fn samples_by_offset(samples: &[(u64, u64)]) -> BTreeMap<u64, u64> {
        let mut replay = Replay::default();
        let map = Map { pid: 1, start: 0x1000, length: 0x1000, offset: 0, path: b"/app".to_vec(), build_id: None };
        replay.take_in(Event::Map(Box::new(map)));
        for &(offset, period) in samples {
            replay.take_in(Event::Sample(Sample {
                pid: Some(1),
                address: Some(0x1000 + offset),
                period,
                ..Sample::default()
            }));
        }
        replay.finish().objects[0].hits.iter().map(|(offset, hits)| (*offset, hits.own)).collect()
    }

    #[test]
    fn samples_weigh_as_much_as_their_periods() {
        assert_eq!(samples_by_offset(&[(1, 250), (2, 250), (2, 250)]), BTreeMap::from([(1, 1), (2, 2)]));
        let uneven = [vec![(1, 1); 90], vec![(2, 171); 10]].concat();
        assert_eq!(samples_by_offset(&uneven), BTreeMap::from([(1, 5), (2, 95)]));
    }

    #[test]
    fn many_light_addresses_are_not_rounded_away() {
        let samples: Vec<(u64, u64)> = (0..99).map(|offset| (offset, 1)).chain([(500, 297)]).collect();
        assert_eq!(samples_by_offset(&samples).range(..500).map(|(_, own)| own).sum::<u64>(), 25);
    }
}
