//! GCC's records have no names. This module tells the decisions that findings rest on by their wording.

use super::wire::{Item, Record};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    Inlined,
    AlwaysInline,
    /// The note that a call was replaced by its body. Such a note repeats a success, except for functions that are
    /// inlined because they are called once.
    Expanded,
    NotEarlyInlined,
    NoDefinition,
    TooCostly,
    NotInlined,
    Vectorized,
    NotVectorized,
    OpaqueCall,
    FullyUnrolled,
    ReplacedByCall,
}

impl Decision {
    pub fn of(record: &Record, pass: &str, text: &str) -> Option<Decision> {
        let names_two = record.message.iter().filter(|item| matches!(item, Item::Node { .. })).count() >= 2;
        let is_call = names_two && matches!(pass, "inline" | "einline");
        let mentions = |words: &[&str]| words.iter().any(|word| text.contains(word));
        Some(match record.kind.as_str() {
            "success" if is_call && mentions(&["(always_inline)"]) => Decision::AlwaysInline,
            "success" if is_call => Decision::Inlined,
            "note" if is_call && text.starts_with("Inlining ") && mentions(&[" with frequency "]) => Decision::Expanded,
            "failure" if is_call && pass == "einline" => Decision::NotEarlyInlined,
            "failure" if is_call && mentions(&["body not available"]) => Decision::NoDefinition,
            "failure" if is_call && mentions(&["limit reached", "would grow", "exceeds"]) => Decision::TooCostly,
            "failure" if is_call => Decision::NotInlined,
            "success" if pass == "vect" && text.starts_with("loop vectorized") => Decision::Vectorized,
            "failure" if pass == "vect" && text.starts_with("couldn't vectorize loop") => Decision::NotVectorized,
            "failure" if pass == "vect" && text.starts_with("statement clobbers memory") => Decision::OpaqueCall,
            "success" if pass.starts_with("cunroll") && mentions(&["completely unrolled"]) => Decision::FullyUnrolled,
            "success" if pass == "ldist" && mentions(&["split to 0 loops"]) => Decision::ReplacedByCall,
            _ => return None,
        })
    }

    /// LLVM's name where it has one, so that one table of roles and one catalogue serve both.
    pub fn name(self) -> &'static str {
        match self {
            Decision::Inlined | Decision::Expanded => "Inlined",
            Decision::AlwaysInline => "AlwaysInline",
            Decision::NotEarlyInlined => "NotEarlyInlined",
            Decision::NoDefinition => "NoDefinition",
            Decision::TooCostly => "TooCostly",
            Decision::NotInlined => "NotInlined",
            Decision::Vectorized => "Vectorized",
            Decision::NotVectorized => "NotVectorized",
            Decision::OpaqueCall => "CantVectorizeLibcall",
            Decision::FullyUnrolled => "FullyUnrolled",
            Decision::ReplacedByCall => "ReplacedByCall",
        }
    }

    pub fn is_inlining(self) -> bool {
        matches!(self, Decision::Inlined | Decision::AlwaysInline | Decision::Expanded)
    }

    pub fn is_refusal(self) -> bool {
        matches!(self, Decision::NotEarlyInlined | Decision::NoDefinition | Decision::TooCostly | Decision::NotInlined)
    }

    /// The keys of the functions that the message names, in its order.
    pub fn node_keys(self) -> &'static [&'static str] {
        match self {
            _ if self.is_inlining() => &["Callee", "Caller"],
            _ if self.is_refusal() => &["Caller", "Callee"],
            _ => &[],
        }
    }
}
