//! A remark and its parts.

use serde::{Deserialize, Serialize};

use super::{ArgsId, Detail, FileId, FunctionId, Hotness, Role, Text, Topic, TypeId, UnitId, UnitSet, named_enum};

named_enum! {
    /// The tag of a record.
    Kind {
        Passed = "passed",
        Missed = "missed",
        Analysis = "analysis",
        AnalysisFpCommute = "analysis-fp-commute",
        AnalysisAliasing = "analysis-aliasing",
        Failure = "failure",
        Unknown = "unknown",
    }
}

impl Kind {
    /// LLVM's name for the kind.
    pub fn tag(self) -> &'static str {
        match self {
            Kind::Passed => "Passed",
            Kind::Missed => "Missed",
            Kind::Analysis => "Analysis",
            Kind::AnalysisFpCommute => "AnalysisFPCommute",
            Kind::AnalysisAliasing => "AnalysisAliasing",
            Kind::Failure => "Failure",
            Kind::Unknown => "Unknown",
        }
    }

    pub fn from_tag(tag: &[u8]) -> Kind {
        Kind::ALL.iter().copied().find(|kind| kind.tag().as_bytes() == tag).unwrap_or(Kind::Unknown)
    }

    /// The nearest of `Passed`, `Missed` and `Analysis`.
    pub fn broad(self) -> Kind {
        match self {
            Kind::Passed => Kind::Passed,
            Kind::Missed | Kind::Failure => Kind::Missed,
            _ => Kind::Analysis,
        }
    }
}

/// A place in the source. Line 0 is code that the compiler made; column 0 is the whole line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
}

impl Location {
    pub const NONE: Location = Location { file: FileId::NONE, line: 0, column: 0 };

    pub fn has_file(self) -> bool {
        self.file != FileId::NONE
    }

    pub fn has_line(self) -> bool {
        self.has_file() && self.line > 0
    }

    pub fn whole_line(self) -> Location {
        Location { column: 0, ..self }
    }
}

/// One piece of a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Arg {
    pub key: Text,
    pub value: Text,
    pub location: Location,
    /// Whether the value is a symbol.
    pub names_function: bool,
}

impl Arg {
    /// Whether its piece of a message is the same in every remark: neither a function nor a link.
    pub fn is_mere_text(&self) -> bool {
        !self.names_function && !self.location.has_file()
    }
}

/// What remarks of one kind, pass and name have in common.
#[derive(Debug, Clone)]
pub struct RemarkType {
    pub kind: Kind,
    pub pass: String,
    pub name: String,
    pub role: Role,
    pub topic: Topic,
    pub detail: Detail,
    /// Whether a remark without a chain of frames is known to be in its function's own text.
    pub states_stack: bool,
}

named_enum! {
    /// What a verdict rests on.
    Basis { Code = "code", Records = "records" }
}

named_enum! {
    /// When a record was written. A twin is a second compile of a crate, which tells more and does not ship.
    Stage { Twin = "twin", Compile = "compile", Link = "link" }
}

named_enum! {
    /// What the rest of its record file says about a record.
    Standing {
        /// A later record judged the same call.
        Superseded = "superseded",
        /// The file lists the functions that became machine code, and this record's is not among them.
        Dropped = "dropped",
        /// The file does not say which functions became machine code.
        Open = "open",
        /// The record's function became machine code.
        Emitted = "emitted",
    }
}

/// How much a record says about the finished program. It is all that outlives a record file's order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Provenance {
    pub stage: Stage,
    pub standing: Standing,
}

impl Provenance {
    /// Of two records about one call, the one with more authority is the verdict.
    pub fn authority(self) -> u8 {
        match (self.standing, self.stage) {
            (Standing::Superseded, _) => 0,
            (Standing::Dropped, Stage::Twin | Stage::Compile) => 1,
            (Standing::Open, Stage::Twin | Stage::Compile) => 2,
            (Standing::Dropped, Stage::Link) => 3,
            (Standing::Open, Stage::Link) => 4,
            (Standing::Emitted, _) => 5,
        }
    }

    pub fn strongest(self, other: Provenance) -> Provenance {
        std::cmp::max_by_key(self, other, |provenance| (provenance.authority(), provenance.stage))
    }
}

/// Where remarks' hotness came from.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct HotnessSources {
    pub compiler: bool,
    pub samples: bool,
}

/// All the records that agree in kind, pass, name, location, function and args.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Remark {
    pub location: Location,
    pub ty: TypeId,
    /// The function's symbol as written, with any `.llvm.N`.
    pub symbol: Text,
    pub function: FunctionId,
    pub args: ArgsId,
    /// The number of records.
    pub count: u32,
    pub units: UnitSet,
    pub provenance: Provenance,
    /// opt-diff.py's flag.
    pub added: Option<bool>,
    pub hotness: Hotness,
}

impl Remark {
    /// One record without hotness, whose function and provenance are not settled yet.
    pub fn new(ty: TypeId, location: Location, symbol: Text, args: ArgsId) -> Self {
        let provenance = Provenance { stage: Stage::Compile, standing: Standing::Open };
        let (function, units) = (FunctionId(0), UnitSet::of(UnitId(0)));
        Self {
            location,
            ty,
            symbol,
            function,
            args,
            count: 1,
            units,
            provenance,
            added: None,
            hotness: Hotness::default(),
        }
    }

    /// Takes in a copy, but not its units. The result is the same in any order.
    pub fn absorb(&mut self, copy: &Remark) {
        self.count = self.count.saturating_add(copy.count);
        self.provenance = self.provenance.strongest(copy.provenance);
        self.hotness = self.hotness.get().max(copy.hotness.get()).into();
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_remark_stays_small() {
        assert_eq!(size_of::<super::Remark>(), 48);
    }
}
