//! The languages with grammars of our own. syntect's stock ones take ten times as long.

use std::sync::LazyLock;

use crate::sources::Language;
use foldhash::HashSet;
use syntect::parsing::{SyntaxDefinition, SyntaxSet, SyntaxSetBuilder};

pub struct LanguageRules {
    pub syntaxes: SyntaxSet,
    keywords: HashSet<&'static str>,
    /// For each first byte, a bit for each length that a keyword has. Most words are ruled out without hashing.
    keyword_lengths: [u32; 256],
    ignores_case: bool,
    /// Whether comments start with `//` or `/*`, and all else that the grammar matches holds a quote or `#`.
    pub has_c_comments: bool,
}

static C_FAMILY: LazyLock<LanguageRules> = LazyLock::new(|| {
    let keywords = "alignas alignof asm auto bool break case catch char class co_await co_return co_yield concept \
        const const_cast consteval constexpr constinit continue decltype default delete do double dynamic_cast else \
        enum explicit extern false final float for friend goto if inline int long mutable namespace new noexcept \
        nullptr operator override private protected public register reinterpret_cast requires restrict return short \
        signed sizeof static static_assert static_cast struct switch template this thread_local throw true try \
        typedef typeid typename union unsigned using virtual void volatile while __attribute__ __restrict \
        __restrict__ __kernel __global __local __constant __private __global__ __device__ __host__ __shared__";
    LanguageRules::new(include_str!("grammars/c.sublime-syntax"), keywords)
});

static RUST: LazyLock<LanguageRules> = LazyLock::new(|| {
    let keywords = "as async await break const continue crate dyn else enum extern false fn for if impl in let loop \
        match mod move mut pub ref return self Self static struct super trait true type unsafe use where while bool \
        char str u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64";
    LanguageRules::new(include_str!("grammars/rust.sublime-syntax"), keywords)
});

static SWIFT: LazyLock<LanguageRules> = LazyLock::new(|| {
    let keywords = "as async await break case catch class continue default defer do else enum extension false final \
        for func guard if import in init inout is let mutating nil private protocol public repeat return self static \
        struct switch throw throws true try typealias var where while";
    LanguageRules::new(include_str!("grammars/swift.sublime-syntax"), keywords)
});

static FORTRAN: LazyLock<LanguageRules> = LazyLock::new(|| {
    let keywords = "allocatable allocate call case character complex concurrent contains continue cycle deallocate \
        dimension do double elemental else elseif end enddo endif exit function if implicit in inout integer intent \
        interface logical module none only out parameter pointer precision print program pure read real recursive \
        result return select stop subroutine then type use where while write";
    LanguageRules {
        ignores_case: true,
        has_c_comments: false,
        ..LanguageRules::new(include_str!("grammars/fortran.sublime-syntax"), keywords)
    }
});

impl LanguageRules {
    pub fn of(language: Language) -> Option<&'static LanguageRules> {
        match language {
            Language::C | Language::Cpp => Some(&C_FAMILY),
            Language::Rust => Some(&RUST),
            Language::Swift => Some(&SWIFT),
            Language::Fortran => Some(&FORTRAN),
            Language::Other => None,
        }
    }

    #[inline]
    pub fn is_keyword(&self, word: &str) -> bool {
        if self.ignores_case {
            return self.keywords.contains(&*word.to_lowercase());
        }
        let lengths = word.bytes().next().map_or(0, |first| self.keyword_lengths[usize::from(first)]);
        lengths & length_bit(word) != 0 && self.keywords.contains(word)
    }

    fn new(grammar: &str, keywords: &'static str) -> Self {
        let mut builder = SyntaxSetBuilder::new();
        builder.add(SyntaxDefinition::load_from_str(grammar, true, None).expect("the built-in grammars are valid"));
        let keywords: HashSet<&str> = keywords.split_whitespace().collect();
        let mut keyword_lengths = [0; 256];
        keywords.iter().for_each(|word| keyword_lengths[usize::from(word.as_bytes()[0])] |= length_bit(word));
        Self { syntaxes: builder.build(), keywords, keyword_lengths, ignores_case: false, has_c_comments: true }
    }
}

fn length_bit(word: &str) -> u32 {
    1 << word.len().min(31)
}
