//! The words for what became of a loop. One cause reads the same under every compiler.

use super::{at_place, in_compilers_words};
use crate::analysis::Analysis;
use crate::analysis::code::loops::{PartKind, SourceLoop};
use crate::analysis::findings::{Finding, Form, Instance, LoopState, Obstacle};
use crate::analysis::reasons::Reason;
use crate::analysis::sites::Fate;
use crate::index::{Index, Phrase};
use crate::model::Role;
use crate::support::wording::{counted, percent};

pub fn describe<'a>(analysis: &'a Analysis, finding: &Finding, instance: &Instance, state: LoopState) -> Phrase<'a> {
    let (index, start) = (&analysis.index, Phrase::default());
    let number = |key: &str| index.number::<usize>(&index[instance.remark?], key);
    let phrase = match (state.form, state.obstacle, state.vector_bits) {
        (Form::Vector, Some(_), _) => start.text(idle(state, analysis.loops.of_seen(instance.seen))),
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
        (Form::Scalar, obstacle, _) => {
            let opening = if state.was_requested {
                "Loop not vectorized, though a pragma asks for it: "
            } else {
                "Loop not vectorized: "
            };
            let obstacle = obstacle.filter(|obstacle| obstacle.reason != Reason::Unknown);
            match obstacle {
                Some(obstacle) => because(start.text(opening), index, finding, obstacle),
                None => unknown(start.text(opening), index, instance),
            }
        }
    };
    match (state.is_contradicted, state.form) {
        (true, Form::Scalar) => phrase.text("; the compiler calls it vectorized, but its arithmetic is scalar"),
        (true, _) => phrase.text("; the loop vectorizer refused it, but its body is packed"),
        _ => phrase,
    }
}

fn idle(state: LoopState, in_code: Option<&SourceLoop>) -> String {
    let opening = format!("Loop is vector code, {} bits, but", state.vector_bits.unwrap_or_default());
    let Some((found, all)) = in_code.and_then(|found| Some((found, found.samples?))) else {
        return format!("{opening} most of its time goes to scalar code beside that");
    };
    let in_parts =
        |kind: PartKind| found.parts.iter().filter(|part| part.kind == kind).map(|part| part.samples).sum::<u64>();
    let places = [
        (in_parts(PartKind::Remainder), "the scalar loop that takes leftover iterations and overlapping arrays"),
        (in_parts(PartKind::Fallback), "the scalar fallback"),
        (found.samples_around, "the tests before it and the iterations after it"),
    ];
    let place = places.into_iter().max().unwrap_or_default().1;
    let share = percent(100.0 * (all - found.vector_samples().min(all)) as f64 / all.max(1) as f64);
    format!("{opening} {share} of its time is spent outside that, mostly in {place}")
}

fn unknown<'a>(phrase: Phrase<'a>, index: &'a Index, instance: &Instance) -> Phrase<'a> {
    match instance.remark.filter(|&id| index.role(id) == Role::LoopObstacle) {
        Some(reason) if !index.type_of(reason).states_stack => {
            in_compilers_words(phrase.text("the cause is not known; the compiler says \""), index, reason).text("\"")
        }
        Some(_) => phrase.text("the cause is not known; the compiler's remarks do not settle it"),
        None => phrase.text("the cause is not known; the compiler gave no reason"),
    }
}

fn because<'a>(phrase: Phrase<'a>, index: &Index, finding: &Finding, obstacle: Obstacle) -> Phrase<'a> {
    let at = |phrase: Phrase<'a>| {
        if obstacle.culprit.whole_line() == finding.location.whole_line() {
            phrase
        } else {
            at_place(phrase, index, obstacle.culprit)
        }
    };
    let calls = |phrase: Phrase<'a>| match obstacle.callee {
        Some(callee) => at(phrase.text("it calls ").function(index, callee)),
        None => at(phrase.text("it calls a function")),
    };
    match obstacle.reason {
        Reason::FloatOrder => {
            at(phrase.text("vector code would reorder floating-point arithmetic")).text(", which changes rounding")
        }
        Reason::FloatNan => {
            at(phrase.text("a floating-point minimum or maximum")).text(" must honour NaN and signed zeros")
        }
        Reason::FloatTrap => at(phrase.text("floating-point arithmetic under a condition"))
            .text(" may trap, so the branch around it stays"),
        Reason::MathErrno => calls(phrase).text(", which may set errno"),
        Reason::MathLibrary => calls(phrase).text(", which has no vector version at hand"),
        Reason::AliasedBound => {
            at_place(phrase.text("its bound is reloaded in every iteration, because a store"), index, obstacle.culprit)
                .text(" may alias it")
        }
        Reason::Overlap => {
            at(phrase.text("its arrays may overlap")).text(", and that cannot be tested before the loop")
        }
        Reason::Dependence => at(phrase.text("an iteration needs what an earlier one made")),
        Reason::IndirectStore => {
            at(phrase.text("it stores through an index that it loaded")).text(", so iterations may collide")
        }
        Reason::IndirectLoad => {
            at(phrase.text("it loads through an index that it loaded")).text(", which is done one element at a time")
        }
        Reason::PointerChase => at(phrase.text("it follows links")).text(", so each address waits for the one before"),
        Reason::EarlyExit => at(phrase.text("it can leave early")).text(", depending on its data"),
        Reason::Call => calls(phrase).text(", which was not inlined"),
        Reason::IndirectCall => at(phrase.text("it calls a function through a pointer")),
        Reason::Allocation => match obstacle.callee {
            Some(callee) => at(phrase.text("it may allocate, in ").bare_function(index, callee)),
            None => at(phrase.text("it may allocate")),
        },
        Reason::BoundsCheck => {
            at_place(phrase.text("a bounds check"), index, obstacle.culprit).text(" may end it early")
        }
        Reason::OverflowCheck => {
            at_place(phrase.text("an overflow check"), index, obstacle.culprit).text(" may end it early")
        }
        Reason::Assertion => at_place(phrase.text("an assertion"), index, obstacle.culprit).text(" may end it early"),
        Reason::Sanitizer => at(phrase.text("a sanitizer checks each iteration")),
        Reason::InclusiveRange => {
            phrase.text("an inclusive range (..=) tests twice in each iteration, which hides their number")
        }
        Reason::UnevenChunks => phrase.text("the last of its chunks may be shorter, so each chunk's length is tested"),
        Reason::IndexWrap => at(phrase.text("an unsigned 32-bit index"))
            .text(" may wrap, so its accesses are not known to be consecutive"),
        Reason::TargetFeature => {
            calls(phrase).text(", which is an instruction only with a processor feature that this function lacks")
        }
        Reason::Level => phrase.text("the compiler does not vectorize such a loop at this optimization level"),
        Reason::CodegenUnits => {
            let phrase = phrase.text("rustc vectorizes it with codegen-units = 1, but not with this build's settings");
            obstacle
                .callee
                .into_iter()
                .fold(phrase, |phrase, callee| phrase.text(", where it calls ").function(index, callee))
        }
        Reason::Disabled => phrase.text("a flag or a pragma switches vectorization off"),
        Reason::Cost => phrase.text("the compiler estimated that vector code would be no faster"),
        Reason::Branches => at(phrase.text("it has branches that vector code cannot take both sides of")),
        Reason::Atomic => at(phrase.text("it has an atomic or volatile access")),
        Reason::OuterLoop => phrase.text("it holds other loops, and compilers vectorize the innermost"),
        other => phrase.text(other.as_str()),
    }
}
