//! The words for what became of a loop. One cause reads the same under every compiler.

use super::{at_place, in_compilers_words};
use crate::analysis::Analysis;
use crate::analysis::code::loops::{PartKind, SourceLoop};
use crate::analysis::findings::{Distance, Finding, Form, Instance, LoopState, Obstacle};
use crate::analysis::reasons::{ObstacleKind, Reason};
use crate::analysis::sites::Fate;
use crate::index::{Index, Phrase};
use crate::model::Role;
use crate::support::wording::{counted, grouped, percent};

/// Obstacles beyond these are only counted, to keep the sentence short. JSON has them all.
const MOST_FURTHER_OBSTACLES: usize = 3;

pub fn describe<'a>(analysis: &'a Analysis, finding: &Finding, instance: &Instance, state: LoopState) -> Phrase<'a> {
    let (index, start) = (&analysis.index, Phrase::default());
    let number = |key: &str| index.number::<usize>(&index[instance.remark?], key);
    let obstacles = instance.obstacles();
    let phrase = match (state.form, obstacles.first(), state.vector_bits) {
        (Form::Vector, Some(first), bits) => {
            let phrase = start.text(format!("Loop is vector code, {} bits, but ", bits.unwrap_or_default()));
            let phrase = match analysis.loops.of_seen(instance.seen).and_then(where_time_goes) {
                Some(words) if first.kind == ObstacleKind::IdleVectors => phrase.text(words),
                _ => with_obstacle(phrase, index, finding, first),
            };
            with_further(phrase, index, finding, &obstacles[1..])
        }
        (Form::Vector, None, Some(bits)) => start.text(format!("Loop is vector code, {bits} bits")),
        (Form::Vector, None, None) => match (number("VectorizationFactor"), number("InterleaveCount")) {
            (Some(width), Some(interleave)) => {
                start.text(format!("Loop vectorized: width {width}, interleave {interleave}"))
            }
            _ => start.text("Loop vectorized"),
        },
        (Form::Call, ..) => start.text("Loop replaced by a call to memset, memcpy or the like"),
        (Form::Gone, ..) if instance.fate() == Fate::Gone && instance.said != Fate::Unrolled => {
            start.text("Loop removed: no loop is left in the code")
        }
        (Form::Gone, obstacle, bits) => {
            let rounds = number("UnrollCount").map(|count| format!(": {}", counted(count, "iteration")));
            let scalar = obstacle.map(|_| ", and the code that is left is scalar".to_owned());
            let left = bits.map(|bits| format!(", and the code that is left is vector code, {bits} bits")).or(scalar);
            start.text("Loop completely unrolled").text(rounds.unwrap_or_default()).text(left.unwrap_or_default())
        }
        (Form::Scalar, first, _) => {
            let is_outer = instance.has(Reason::OuterLoop);
            let phrase = start.text(match first {
                Some(first) if is_outer && first.reason() != Reason::OuterLoop => "Outer loop: ",
                _ if state.was_requested => "Loop not vectorized, though a pragma asks for it: ",
                _ => "Loop not vectorized: ",
            });
            match first.filter(|first| first.kind != ObstacleKind::Unknown) {
                Some(first) => {
                    with_further(with_obstacle(phrase, index, finding, first), index, finding, &obstacles[1..])
                }
                None => with_unknown_cause(phrase, index, instance),
            }
        }
    };
    match (state.is_contradicted, state.form) {
        (true, Form::Scalar) => phrase.text("; the compiler calls it vectorized, but its arithmetic is scalar"),
        (true, _) => phrase.text("; the loop vectorizer refused it, but its body is packed"),
        _ => phrase,
    }
}

fn where_time_goes(found: &SourceLoop) -> Option<String> {
    let all = found.samples?;
    let in_parts =
        |kind: PartKind| found.parts.iter().filter(|part| part.kind == kind).map(|part| part.samples).sum::<u64>();
    let places = [
        (in_parts(PartKind::Remainder), "the scalar loop that takes leftover iterations and overlapping arrays"),
        (in_parts(PartKind::Fallback), "the scalar fallback"),
        (found.samples_around, "the tests before it and the iterations after it"),
    ];
    let place = places.into_iter().max().unwrap_or_default().1;
    let share = percent(100.0 * (all - found.vector_samples().min(all)) as f64 / all.max(1) as f64);
    Some(format!("{share} of its time is spent outside that, mostly in {place}"))
}

fn with_unknown_cause<'a>(phrase: Phrase<'a>, index: &'a Index, instance: &Instance) -> Phrase<'a> {
    match instance.remark.filter(|&id| index.role(id) == Role::LoopObstacle) {
        Some(reason) if !index.type_of(reason).states_stack => {
            in_compilers_words(phrase.text("the cause is not known; the compiler says \""), index, reason).text("\"")
        }
        Some(_) => phrase.text("the cause is not known; the compiler's remarks do not settle it"),
        None => phrase.text("the cause is not known; the compiler gave no reason"),
    }
}

fn with_further<'a>(mut phrase: Phrase<'a>, index: &Index, finding: &Finding, further: &[Obstacle]) -> Phrase<'a> {
    let further = further.iter().filter(|it| it.reason() != Reason::OuterLoop).collect::<Vec<_>>();
    for (position, obstacle) in further.iter().take(MOST_FURTHER_OBSTACLES).enumerate() {
        phrase =
            with_obstacle(phrase.text(if position == 0 { "; besides, " } else { "; and " }), index, finding, obstacle);
    }
    match further.len().saturating_sub(MOST_FURTHER_OBSTACLES) {
        0 => phrase,
        more => phrase.text(format!("; and {}", counted(more, "more obstacle"))),
    }
}

/// Fills in the words that the table has for the obstacle.
fn with_obstacle<'a>(mut phrase: Phrase<'a>, index: &Index, finding: &Finding, obstacle: &Obstacle) -> Phrase<'a> {
    let is_on_own_line = obstacle.culprit.whole_line() == finding.location.whole_line();
    for (position, part) in obstacle.kind.words().split(['{', '}']).enumerate() {
        phrase = match (part, obstacle.callee, obstacle.distance) {
            _ if position % 2 == 0 => phrase.text(part),
            ("at", ..) if is_on_own_line => phrase,
            ("at" | "place", ..) => at_place(phrase, index, obstacle.culprit),
            ("outer", ..) => at_place(phrase, index, obstacle.outer),
            ("callee", Some(callee), _) => phrase.function(index, callee),
            ("callee", None, _) => phrase.text("a function"),
            ("in", Some(callee), _) => phrase.text(", in ").bare_function(index, callee),
            ("number", _, Some(Distance::Bytes(1))) => phrase.text("1 byte"),
            ("number", _, Some(Distance::Bytes(bytes))) => phrase.text(format!("{} bytes", grouped(bytes))),
            ("number", _, Some(Distance::Variable)) => phrase.text("by a variable stride"),
            ("number", _, Some(Distance::VariableUnlessOne)) => {
                phrase.text("by a variable stride (the vector code runs only where that is 1)")
            }
            ("number", _, Some(Distance::Row)) => phrase.text("to another row"),
            _ => phrase,
        };
    }
    phrase
}
