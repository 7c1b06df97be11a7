//! For each reason: what it means, what to do, and examples. The text is data, in `entries/`; backticks mark code.

use std::sync::LazyLock;

use itertools::Itertools;
use serde::Deserialize;

use super::situation::{Audience, Circumstance, Situation};
use super::{Compiler, ObstacleKind, Platform, Reason, caution_for};
use crate::sources::Language;

const SOURCES: &[&str] = &[
    include_str!("entries/arithmetic.toml"),
    include_str!("entries/instructions.toml"),
    include_str!("entries/memory.toml"),
    include_str!("entries/layout.toml"),
    include_str!("entries/control.toml"),
    include_str!("entries/checks.toml"),
    include_str!("entries/settings.toml"),
    include_str!("entries/calls.toml"),
];

/// Several reasons have a fix with this edit.
const RESTRICT_CAVEAT: &str = "You must know that nothing which is written through one of these parameters is also \
    reached in another way during the call. If it is, the results are wrong, with no warning.";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Guide {
    #[serde(skip)]
    pub word: &'static str,
    /// The guide's id on the page of explanations.
    #[serde(skip)]
    pub anchor: String,
    pub title: String,
    pub meaning: String,
    /// The first advice that fits is given.
    pub(super) advice: Vec<Advice>,
    /// Narrowest first.
    #[serde(default, rename = "fix")]
    fixes: Vec<Fix>,
    #[serde(default, rename = "example")]
    examples: Vec<Example>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Advice {
    #[serde(default, rename = "for")]
    audience: Audience,
    #[serde(default)]
    when: Vec<Circumstance>,
    #[serde(default)]
    unless: Vec<Circumstance>,
    #[serde(default)]
    changes: ChangeTarget,
    pub text: String,
    /// The name of the fix that does what the text says. The advice takes that fix's flags and caveat.
    pub fix: Option<String>,
    /// What the advice asks of the build, as the compiler spells it.
    #[serde(default)]
    pub flags: Vec<String>,
    /// How following the advice changes what the program computes, apart from what its flags do.
    pub caveat: Option<String>,
}

/// What following advice would change.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum ChangeTarget {
    /// The source at the finding.
    #[default]
    Place,
    Callee,
    Build,
    /// Nothing that is the user's.
    Nothing,
}

/// A change that a program can make: flags for the unit, an edit, or both.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fix {
    /// Unique within its reason.
    pub name: String,
    #[serde(rename = "for")]
    audience: Audience,
    #[serde(default)]
    when: Vec<Circumstance>,
    #[serde(default)]
    unless: Vec<Circumstance>,
    /// The flags to put after the unit's own.
    #[serde(default)]
    pub flags: Vec<String>,
    pub edit: Option<Edit>,
    /// How its edit changes what the program computes, or what the user must know to be true.
    pub caveat: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Edit {
    /// A line to put above the loop's first.
    AboveLoop(String),
    /// A line to put above the loop's first, with the names of the loop's sums in place of `sum`.
    AboveSum(String),
    /// A line to put above the callee's definition.
    OnCallee(String),
    /// A keyword for each pointer parameter of the function that the finding is written in.
    OnPointers(String),
    /// A statement like this one for each slice that the loop's counter indexes.
    CutSlices(String),
    /// On the finding's line. It does not apply where `from` is not there.
    Replace { from: String, to: String },
}

/// Code that has the reason, and how to be rid of it. A test compiles it with each compiler that it is for.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    #[serde(rename = "for")]
    audience: Audience,
    pub flags: String,
    pub before: String,
    /// Where absent, the code stays and the first of `fixes` gives flags.
    after: Option<String>,
    /// The names of the fixes that mend `before`.
    #[serde(default)]
    fixes: Vec<String>,
    /// A second file of the program.
    pub other_unit: Option<String>,
}

/// An example as a reader sees it.
pub struct Shown {
    pub label: &'static str,
    pub example: &'static Example,
    pub after: &'static str,
    pub after_flags: String,
}

static GUIDES: LazyLock<Vec<Guide>> = LazyLock::new(|| {
    let parse = |source: &&str| {
        toml::from_str::<foldhash::HashMap<String, Guide>>(source).expect("the built-in advice is valid")
    };
    let mut by_word: foldhash::HashMap<String, Guide> = SOURCES.iter().flat_map(parse).collect();
    let take = |reason: &Reason| {
        let mut guide = by_word.remove(reason.as_str()).expect("each reason has a guide");
        for fix in guide.fixes.iter_mut().filter(|fix| matches!(fix.edit, Some(Edit::OnPointers(_)))) {
            fix.caveat = Some(RESTRICT_CAVEAT.to_owned());
        }
        for advice in guide.advice.iter_mut().filter(|advice| advice.fix.is_some()) {
            let fix = guide.fixes.iter().find(|fix| Some(&fix.name) == advice.fix.as_ref());
            let fix = fix.expect("the built-in advice names its fixes");
            (advice.flags, advice.caveat) = (fix.flags.clone(), advice.caveat.take().or(fix.caveat.clone()));
        }
        Guide { word: reason.as_str(), anchor: format!("reason.{}", reason.as_str()), ..guide }
    };
    Reason::ALL.iter().map(take).collect()
});

static OTHERS_CODE: LazyLock<Advice> = LazyLock::new(|| {
    Advice::to_leave("This is a library's or a generator's code. If it is hot, use it less, or tell its authors.")
});
static OTHERS_CALLEE: LazyLock<Advice> = LazyLock::new(|| {
    Advice::to_leave(
        "The callee is a library's, a generator's or the compiler's. If the call is hot, make it less often.",
    )
});

impl Reason {
    pub fn guide(self) -> &'static Guide {
        &GUIDES[self as usize]
    }
}

impl ChangeTarget {
    fn is_users(self, situation: &Situation<impl Fn(Circumstance) -> bool>) -> bool {
        match self {
            Self::Place => !(situation.holds)(Circumstance::OthersCode),
            Self::Callee => !(situation.holds)(Circumstance::OthersCallee),
            Self::Build | Self::Nothing => true,
        }
    }
}

impl Advice {
    fn to_leave(text: &str) -> Self {
        Self { changes: ChangeTarget::Nothing, text: text.to_owned(), ..Self::default() }
    }

    pub fn caution(&self) -> Option<String> {
        caution_for(self.caveat.as_deref(), &self.flags)
    }

    fn obstacle(&self) -> Option<ObstacleKind> {
        self.when.iter().find_map(|it| if let Circumstance::Obstacle(kind) = it { Some(*kind) } else { None })
    }

    pub fn changes_build(&self) -> bool {
        self.changes == ChangeTarget::Build
    }

    pub fn can_be_followed(&self) -> bool {
        self.changes != ChangeTarget::Nothing
    }
}

impl Fix {
    fn target(&self) -> ChangeTarget {
        match self.edit {
            None => ChangeTarget::Build,
            Some(Edit::OnCallee(_)) => ChangeTarget::Callee,
            Some(_) => ChangeTarget::Place,
        }
    }

    pub fn caution(&self) -> Option<String> {
        caution_for(self.caveat.as_deref(), &self.flags)
    }

    pub fn label(&self) -> &'static str {
        self.audience.label()
    }

    pub fn description(&self) -> String {
        let edit = self.edit.as_ref().map(|edit| match edit {
            Edit::AboveLoop(line) | Edit::AboveSum(line) | Edit::CutSlices(line) => format!("`{line}` above the loop"),
            Edit::OnPointers(keyword) => format!("`{keyword}` on the function's pointer parameters"),
            Edit::OnCallee(line) => format!("`{line}` on the callee"),
            Edit::Replace { from, to } => format!("`{}` in place of `{from}`", to.trim_end()),
        });
        let flags = (!self.flags.is_empty()).then(|| format!("`{}`", self.flags.join(" ")));
        edit.into_iter().chain(flags).join(", with ")
    }
}

impl Guide {
    pub fn advice_for(&'static self, situation: &Situation<impl Fn(Circumstance) -> bool>) -> &'static Advice {
        let mut fitting = self
            .advice
            .iter()
            .filter(|it| situation.fits(it.audience, &it.when, &it.unless) && situation.takes(&it.flags));
        fitting
            .find(|advice| advice.changes.is_users(situation))
            .unwrap_or_else(|| if (situation.holds)(Circumstance::OthersCode) { &OTHERS_CODE } else { &OTHERS_CALLEE })
    }

    pub fn fixes_for(
        &'static self,
        situation: &Situation<impl Fn(Circumstance) -> bool>,
    ) -> impl Iterator<Item = &'static Fix> {
        // Above a call of `std::accumulate` there is no loop for a pragma to apply to.
        let has_no_loop = |fix: &Fix| {
            matches!(fix.edit, Some(Edit::AboveLoop(_) | Edit::AboveSum(_)))
                && (situation.holds)(Circumstance::InLibrary)
        };
        self.fixes.iter().filter(move |fix| {
            situation.fits(fix.audience, &fix.when, &fix.unless)
                && situation.takes(&fix.flags)
                && fix.target().is_users(situation)
                && !has_no_loop(fix)
        })
    }

    /// What each of `readers` is told about their own code for each of its obstacles, where nothing more is known.
    pub fn usual_advice(&'static self, readers: &[Reader]) -> Vec<(String, &'static Advice)> {
        let is_own = |kind: &ObstacleKind| kind.reason().as_str() == self.word;
        let kinds = ObstacleKind::all().filter(is_own).map(Some).collect_vec();
        let advice = |(kind, reader): (&Option<ObstacleKind>, &Reader)| self.advice_for(&reader.situation(*kind));
        let cases = if kinds.is_empty() { &[None] } else { &kinds[..] }.iter().cartesian_product(readers);
        let mut all: Vec<&Advice> = cases.map(advice).unique_by(|advice| &advice.text).collect();
        all.sort_by_key(|advice| (advice.obstacle().is_some(), advice.audience == Audience::Any));
        let label = |advice: &Advice| match advice.obstacle() {
            Some(kind) => format!("{}, where {}", advice.audience.label(), kind.general_words()),
            None => advice.audience.label().to_owned(),
        };
        all.iter().map(|advice| (label(advice), *advice)).collect()
    }

    pub fn fixes_shown_to(&'static self, readers: &[Reader]) -> Vec<&'static Fix> {
        let suits = |fix: &'static Fix, it: &Reader| {
            fix.audience.includes(it.compiler, it.language) && it.situation(None).takes(&fix.flags)
        };
        self.fixes.iter().filter(|fix| readers.iter().any(|reader| suits(fix, reader))).collect()
    }

    /// The first example that fits each of `readers`.
    pub fn examples_shown_to(&'static self, readers: &[Reader]) -> Vec<Shown> {
        let suits = |example: &'static Example, it: &Reader| {
            let shown = self.show(example);
            let mut flags = shown.after_flags.split(' ');
            example.audience.includes(it.compiler, it.language)
                && flags.all(|flag| it.platform.takes(it.compiler, flag))
        };
        let own = |it: &Reader| self.examples.iter().position(|example| suits(example, it));
        readers.iter().filter_map(own).unique().map(|position| self.show(&self.examples[position])).collect()
    }

    fn show(&self, example: &'static Example) -> Shown {
        let fix = self.fixes.iter().find(|fix| example.after.is_none() && example.fixes.first() == Some(&fix.name));
        Shown {
            label: example.audience.label(),
            example,
            after: example.after.as_deref().unwrap_or(&example.before),
            after_flags: [&example.flags].into_iter().chain(fix.iter().flat_map(|fix| &fix.flags)).join(" "),
        }
    }
}

/// Someone that an explanation is written for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Reader {
    pub compiler: Compiler,
    pub language: Language,
    pub platform: Platform,
}

impl Reader {
    pub const ALL: [Reader; 7] = [
        Reader::of(Compiler::Clang, Language::C),
        Reader::of(Compiler::Gcc, Language::C),
        Reader::of(Compiler::Clang, Language::Cpp),
        Reader::of(Compiler::Gcc, Language::Cpp),
        Reader::of(Compiler::Rustc, Language::Rust),
        Reader::of(Compiler::Gcc, Language::Fortran),
        Reader::of(Compiler::Flang, Language::Fortran),
    ];

    pub const fn of(compiler: Compiler, language: Language) -> Self {
        Self { compiler, language, platform: Platform { version: None, processor: None, system: None } }
    }

    fn situation(self, kind: Option<ObstacleKind>) -> Situation<impl Fn(Circumstance) -> bool> {
        let holds = move |it| self.platform.has(it) || Some(it) == kind.map(Circumstance::Obstacle);
        Situation { compiler: self.compiler, language: self.language, platform: self.platform, holds }
    }
}
