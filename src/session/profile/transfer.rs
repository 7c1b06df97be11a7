//! A program may lack the line tables of a unit that was built without optlens, or be older than its objects. Where
//! an object has the same function, the samples belong there.

use itertools::Itertools;

use crate::analysis::code::Candidate;
use crate::program::MachineFunction;
use crate::support::warnings::Warnings;
use crate::support::wording::percent;

pub fn move_samples(candidates: &mut [Candidate], warnings: &mut Warnings) {
    let shape = |function: &MachineFunction| {
        let sizes = function.parts.iter().map(|part| part.end - part.start).collect_vec();
        (function.symbol.clone(), function.instruction_count, sizes)
    };
    let is_object = |it: &Candidate| it.is_trusted && !it.module.is_linked && !it.is_of_twin();
    let objects = candidates.iter().enumerate().filter(|(_, it)| is_object(it));
    let functions = objects.flat_map(|(number, it)| it.module.functions.iter().map(move |function| (number, function)));
    let homes = functions.map(|(number, function)| (shape(function), (number, function))).into_group_map();

    let (mut moved, mut kept) = (Vec::new(), Vec::new());
    for (number, Candidate { module, samples, is_trusted, .. }) in candidates.iter().enumerate() {
        let Some(samples) = samples else { continue };
        let (is_stale, mut lost) = (!is_trusted && module.has_code && module.debug.has_lines(), 0);
        kept.push((number, Vec::new()));
        for &(address, hits) in samples {
            let function = module.function_at(address).map(|position| &module.functions[position]);
            let is_placed = !is_stale && module.debug.location_at(address).has_file();
            let home = function.filter(|_| !is_placed).and_then(|function| {
                // Static functions of several units can look alike.
                let homes = homes.get(&shape(function)).filter(|homes| homes.len() == 1 || function.is_weak)?;
                let (from, to) = function.parts.iter().zip(&homes[0].1.parts).find(|it| it.0.contains(&address))?;
                Some((homes[0].0, address - from.start + to.start))
            });
            match home {
                Some((object, address)) => moved.push((object, address, hits)),
                None if is_stale && !homes.is_empty() => lost += hits.own,
                None => kept.last_mut().into_iter().for_each(|(_, kept)| kept.push((address, hits))),
            }
        }
        if lost > 0 {
            let share = percent(100.0 * lost as f64 / samples.iter().map(|(_, hits)| hits.own).sum::<u64>() as f64);
            let detail = format!("{share} of the program's; link it and record it again");
            warnings.add("left out the samples of functions that have changed", module.path.display(), None, detail);
        }
    }
    for (number, samples) in kept {
        candidates[number].samples = Some(samples);
    }
    moved.sort_unstable_by_key(|&(object, address, _)| (object, address));
    for (object, address, hits) in moved {
        candidates[object].samples.get_or_insert_default().push((address, hits));
    }
}
