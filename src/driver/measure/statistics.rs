//! From the ratios of paired runs to a speedup and a verdict. One slow run on a busy machine moves neither.

use itertools::Itertools;

use crate::analysis::measured::{Pace, Speedup};

/// With fewer rounds, not even the smallest and the largest ratio make a 95% interval.
pub const FEWEST_ROUNDS: usize = 6;
/// Where the code and the data happen to lie moves the time by this much.
pub const LAYOUT_NOISE: f64 = 0.02;
/// What a 95% interval leaves out on each side.
const CHANCE_OF_TAIL: f64 = 0.025;

/// The estimate of Hodges and Lehmann, with the interval of Wilcoxon's signed ranks. They need only that noise hits
/// either run of a pair alike, which the shuffling sees to.
pub fn speedup(ratios: &[f64]) -> Option<Speedup> {
    let rounds = ratios.len();
    if rounds < FEWEST_ROUNDS {
        return None;
    }
    let pairs = (0..rounds).flat_map(|first| ratios[first..].iter().map(move |second| (ratios[first] * second).sqrt()));
    let means = pairs.sorted_by(f64::total_cmp).collect_vec();
    // By sum: its chance, when each rank from 1 to `rounds` is taken or left by the toss of a coin.
    let mut chances = vec![0.0; means.len() + 1];
    chances[0] = 0.5_f64.powi(rounds as i32);
    for rank in 1..=rounds {
        (rank..chances.len()).rev().for_each(|sum| chances[sum] += chances[sum - rank]);
    }
    let tails = chances.iter().scan(0.0, |tail, chance| {
        *tail += chance;
        Some(*tail)
    });
    let (outside, last) = (tails.take_while(|tail| *tail <= CHANCE_OF_TAIL).count() - 1, means.len() - 1);
    let ratio = (means[last / 2] * means[last.div_ceil(2)]).sqrt();
    Some(Speedup { ratio, low: means[outside], high: means[last - outside], rounds })
}

/// `control` is that of an unchanged copy in the same rounds. What that seems to gain or lose for sure is noise too.
pub fn pace(speedup: Speedup, control: Speedup) -> Pace {
    let noise = LAYOUT_NOISE + control.low.ln().max(-control.high.ln()).max(0.0);
    match speedup.ratio.ln() {
        gain if gain > noise && speedup.low > 1.0 => Pace::Faster,
        gain if gain < -noise && speedup.high < 1.0 => Pace::Slower,
        _ => Pace::Same,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_has_the_ranks_of_the_tables() {
        for (rounds, outside) in [(6, 0), (7, 2), (10, 8), (15, 25), (20, 52)] {
            // No two pairs of these have the same mean.
            let ratios = (0..rounds).map(|power| (3.0_f64.powi(power) / 3.0_f64.powi(rounds)).exp()).collect_vec();
            let means = ratios.iter().combinations_with_replacement(2).map(|pair| (pair[0] * pair[1]).sqrt());
            let found = speedup(&ratios).unwrap();
            let counts =
                (means.clone().filter(|it| *it < found.low).count(), means.filter(|it| *it > found.high).count());
            assert_eq!(counts, (outside, outside), "{rounds} rounds");
        }
        assert_eq!(speedup(&[2.0; 5]), None);
        assert_eq!(speedup(&[0.1, 2.0, 2.0, 2.0, 2.0, 90.0]).unwrap().ratio, 2.0);
    }

    #[test]
    fn a_verdict_needs_more_than_the_interval_the_layout_and_the_control_allow() {
        let of = |ratio: f64, spread: f64| Speedup { ratio, low: ratio - spread, high: ratio + spread, rounds: 9 };
        for (change, control, wanted) in [
            (of(1.05, 0.01), 1.0, Pace::Faster),
            (of(0.95, 0.01), 1.0, Pace::Slower),
            (of(1.05, 0.06), 1.0, Pace::Same),
            (of(1.015, 0.001), 1.0, Pace::Same),
            (of(1.05, 0.01), 0.95, Pace::Same),
        ] {
            assert_eq!(pace(change, of(control, 0.01)), wanted, "{change:?} beside {control}");
        }
    }
}
