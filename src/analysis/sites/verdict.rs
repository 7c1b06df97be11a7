//! The verdict on one copy of a site, from what the compiler said and what the code shows. All of it is plain data.

use crate::analysis::reasons::Circumstance;
use crate::model::Basis;
use crate::program::Unread;

/// What became of one copy of a loop, call or check.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Fate {
    Unknown,
    Scalar,
    /// With its width in bits, which LLVM's records do not give.
    Vector(Option<u16>),
    /// The loop became a call of `memset` or the like.
    Replaced,
    /// The records call the loop unrolled, and do not say into what.
    Unrolled,
    UnrolledScalar,
    UnrolledVector(u16),
    /// Nothing of the loop is left.
    Gone,
    Inlined,
    /// The call, check, reload or spill is in the program.
    Remains,
    /// The call was not inlined, but neither is it in the program.
    Vanished,
}

/// What the machine code shows of one copy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Seen {
    NoCode,
    /// `number` is its position in `Loops::all`.
    Loop {
        number: u32,
        vector_bits: Option<u16>,
    },
    /// No loop, but the instructions of its rounds, one after the other.
    Unrolled {
        vector_bits: Option<u16>,
    },
    LibraryCall,
    Call,
    InlinedBody,
    /// `in_loop` is the position in `Loops::all` of the innermost loop around it.
    Check {
        position: CheckPosition,
        in_loop: Option<u32>,
        circumstance: Option<Circumstance>,
    },
    /// The code was followed, and does not have the copy.
    Absent,
    /// The copy was not found, and that proves nothing.
    Unmatched(Obscured),
}

/// The hottest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CheckPosition {
    InLoop,
    /// Only in the scalar iterations beside a vector loop.
    InRemainder,
    OutsideLoops,
}

/// Why the code cannot tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Obscured {
    Unread(Unread),
    /// The loop's instructions may be part of another machine loop, as when the two start with the same block.
    ByOtherLoop,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CopyVerdict {
    pub fate: Fate,
    pub basis: Basis,
}

/// The code overrules the records wherever it shows anything.
pub fn verdict(said: Fate, seen: Seen) -> CopyVerdict {
    let fate = match (seen, said) {
        (Seen::NoCode | Seen::Unmatched(_), _) => return CopyVerdict { fate: said, basis: Basis::Records },
        (Seen::Loop { vector_bits: None, .. }, _) => Fate::Scalar,
        (Seen::Loop { vector_bits, .. }, _) => Fate::Vector(vector_bits),
        (Seen::Unrolled { vector_bits }, _) => vector_bits.map_or(Fate::UnrolledScalar, Fate::UnrolledVector),
        (Seen::LibraryCall, _) => Fate::Replaced,
        (Seen::Call | Seen::Check { .. }, _) => Fate::Remains,
        // An inlined body that was optimized away leaves no trace.
        (Seen::InlinedBody, _) | (Seen::Absent, Fate::Inlined) => Fate::Inlined,
        (Seen::Absent, Fate::Remains | Fate::Vanished) => Fate::Vanished,
        (Seen::Absent, _) => Fate::Gone,
    };
    CopyVerdict { fate, basis: Basis::Code }
}

/// What a function's code has in the place of a loop of its records that no machine loop stands for.
#[derive(Debug, Clone, Copy, Default)]
pub struct Surroundings {
    pub unread: Option<Unread>,
    /// Whether the compiler also said that it unrolled, replaced or deleted the loop.
    pub was_removed: bool,
    /// Whether some machine loop may hold its code.
    pub may_be_in_loop: bool,
    pub has_library_call: bool,
    /// The loop's repeated instructions, if it has any: the width of their vectors, or none for scalar ones.
    pub remains: Option<Option<u16>>,
}

/// That a loop is gone takes a proof: all of the function was followed, and either the compiler said that it removed
/// the loop, or none of the loop's code is on a cycle.
pub fn seen_without_loop(said: Fate, around: Surroundings) -> Seen {
    // A wrong guess about a callee can break a loop's cycle, but not after the compiler has removed the loop.
    if let Some(unread) = around.unread.filter(|unread| !(around.was_removed && *unread == Unread::Return)) {
        return Seen::Unmatched(Obscured::Unread(unread));
    }
    match (said, around.remains) {
        // Vector code for exactly one round loses its loop without a word.
        (Fate::Vector(_), Some(Some(bits))) => Seen::Unrolled { vector_bits: Some(bits) },
        _ if around.may_be_in_loop && !around.was_removed => Seen::Unmatched(Obscured::ByOtherLoop),
        _ if around.has_library_call => Seen::LibraryCall,
        (Fate::Gone | Fate::Replaced, _) | (_, None) => Seen::Absent,
        (_, Some(vector_bits)) => Seen::Unrolled { vector_bits },
    }
}

impl Fate {
    /// Whether the compiler did what one would want.
    pub fn is_good(self) -> bool {
        !matches!(self, Self::Unknown | Self::Scalar | Self::UnrolledScalar | Self::Remains)
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector(_) | Self::UnrolledVector(_))
    }

    pub fn vector_bits(self) -> Option<u16> {
        match self {
            Self::Vector(bits) => bits,
            Self::UnrolledVector(bits) => Some(bits),
            _ => None,
        }
    }
}

impl Seen {
    pub fn loop_number(self) -> Option<u32> {
        if let Self::Loop { number, .. } = self { Some(number) } else { None }
    }
}

impl Obscured {
    /// Completes "the machine code ...".
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Unread(Unread::Bytes) => "has data or new instructions that optlens cannot decode",
            Self::Unread(Unread::Jump) => "has a jump that optlens cannot follow",
            Self::Unread(Unread::Return) => "has a call that may or may not return",
            Self::Unread(Unread::Depth) => "nests its loops too deeply",
            Self::ByOtherLoop => "does not tell this loop from the one around it",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAID_OF_LOOPS: [Fate; 6] =
        [Fate::Unknown, Fate::Scalar, Fate::Vector(None), Fate::Replaced, Fate::Unrolled, Fate::Gone];

    fn fate_without_loop(said: Fate, around: Surroundings) -> (Fate, Basis) {
        let CopyVerdict { fate, basis } = verdict(said, seen_without_loop(said, around));
        (fate, basis)
    }

    #[test]
    fn a_machine_loop_overrules_whatever_was_said() {
        for said in SAID_OF_LOOPS {
            assert_eq!(verdict(said, Seen::Loop { number: 0, vector_bits: None }).fate, Fate::Scalar);
            assert_eq!(verdict(said, Seen::Loop { number: 0, vector_bits: Some(256) }).fate, Fate::Vector(Some(256)));
        }
    }

    #[test]
    fn code_that_was_not_followed_leaves_the_records_verdict() {
        for said in SAID_OF_LOOPS {
            assert_eq!(verdict(said, Seen::NoCode), CopyVerdict { fate: said, basis: Basis::Records });
            for unread in [Unread::Bytes, Unread::Jump, Unread::Return, Unread::Depth] {
                let around = Surroundings { unread: Some(unread), remains: Some(Some(128)), ..Surroundings::default() };
                assert_eq!(fate_without_loop(said, around), (said, Basis::Records));
            }
        }
    }

    #[test]
    fn a_loop_is_gone_only_off_every_cycle_or_on_the_compilers_word() {
        let in_loop = Surroundings { may_be_in_loop: true, ..Surroundings::default() };
        assert_eq!(fate_without_loop(Fate::Scalar, in_loop), (Fate::Scalar, Basis::Records));
        assert_eq!(fate_without_loop(Fate::Scalar, Surroundings::default()), (Fate::Gone, Basis::Code));
        let removed = Surroundings { was_removed: true, unread: Some(Unread::Return), ..in_loop };
        assert_eq!(fate_without_loop(Fate::Unrolled, removed), (Fate::Gone, Basis::Code));
    }

    #[test]
    fn an_unrolled_loop_is_judged_by_what_remains() {
        let fate = |said, remains| fate_without_loop(said, Surroundings { remains, ..Surroundings::default() }).0;
        assert_eq!(fate(Fate::Unrolled, Some(Some(128))), Fate::UnrolledVector(128));
        assert_eq!(fate(Fate::Vector(None), Some(None)), Fate::UnrolledScalar);
        assert_eq!(fate(Fate::Gone, Some(None)), Fate::Gone);
        assert!(!Fate::UnrolledScalar.is_good() && !Fate::Unknown.is_good());
    }

    #[test]
    fn a_call_remains_exactly_where_the_code_has_it() {
        let fates = |seen| [Fate::Inlined, Fate::Remains, Fate::Vanished].map(|said| verdict(said, seen).fate);
        assert_eq!(fates(Seen::Call), [Fate::Remains; 3]);
        assert_eq!(fates(Seen::InlinedBody), [Fate::Inlined; 3]);
        assert_eq!(fates(Seen::Absent), [Fate::Inlined, Fate::Vanished, Fate::Vanished]);
    }
}
