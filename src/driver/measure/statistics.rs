//! From the ratios of paired runs to a speedup and a verdict. One slow run on a busy machine moves neither.

use itertools::Itertools;

use crate::analysis::measured::{Pace, Speedup};

/// With fewer, not even the smallest and the largest ratio make a 95% interval.
pub const FEWEST_ROUNDS: usize = 6;
/// Where the code and the data happen to lie moves the time by this much.
pub const LAYOUT_NOISE: f64 = 0.02;

/// The median, with the interval of the sign test, which assumes nothing about the noise.
pub fn speedup(ratios: &[f64]) -> Option<Speedup> {
    let (sorted, rounds) = (ratios.iter().copied().sorted_by(f64::total_cmp).collect_vec(), ratios.len());
    if rounds < FEWEST_ROUNDS {
        return None;
    }
    // `chance` is that of `outside` ratios below the true median, and `tail` that of as many or fewer.
    let (mut outside, mut chance) = (0, 0.5_f64.powi(rounds as i32));
    let mut tail = chance;
    loop {
        chance *= (rounds - outside) as f64 / (outside + 1) as f64;
        tail += chance;
        if tail > 0.025 {
            break;
        }
        outside += 1;
    }
    let ratio = (sorted[(rounds - 1) / 2] * sorted[rounds / 2]).sqrt();
    Some(Speedup { ratio, low: sorted[outside], high: sorted[rounds - 1 - outside], rounds })
}

/// `control` is that of an unchanged copy in the same rounds. A change must do more than that did.
pub fn pace(speedup: Speedup, control: Speedup) -> Pace {
    let noise = control.ratio.ln().abs().max(LAYOUT_NOISE);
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
    fn the_interval_has_the_ranks_of_the_sign_test() {
        for (rounds, low, high) in [(6, 1, 6), (8, 1, 8), (9, 2, 8), (12, 3, 10), (20, 6, 15), (30, 10, 21)] {
            let found = speedup(&(1..=rounds).rev().map(f64::from).collect_vec()).unwrap();
            assert_eq!((found.low, found.high), (f64::from(low), f64::from(high)), "{rounds} rounds");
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
            (of(1.05, 0.01), 0.94, Pace::Same),
        ] {
            assert_eq!(pace(change, of(control, 0.01)), wanted, "{change:?} beside {control}");
        }
    }
}
