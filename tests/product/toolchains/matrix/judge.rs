//! Reads from LLVM's disassembly, and from nothing of optlens's, which functions have vector code in a loop.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::support::Project;

static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^ +([0-9a-f]+): *\t(.*)$").unwrap());
static BRANCH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:j\w+|b|b\.\w+|[ct]bn?z)\t.*?0x([0-9a-f]+) <").unwrap());
/// On x86, arithmetic and moves of whole vectors, but not the masks that scalar code has too. On AArch64, a whole register of lanes.
static PACKED: LazyLock<Regex> = LazyLock::new(|| {
    let arithmetic =
        r"v?(?:add|sub|mul|div|min|max|sqrt|round|rndscale|cmp\w*|fn?m\w+)p[sd]|v?cvtt?u?(?:[dq]q|p[sd])2\w+";
    let integers = r"v?p(?:add|sub|mul|madd|cmp|min|max|s[lr][la]|sad|avg)\w+";
    let moves = r"vp?maskmov|v?movdq[au]\t\S*\(%r\w+,|v?mov(?:[au]p[sd]|dq[au]\d*)\t%[xyz]mm\d+, \S*\(%r(?:[^s]|si)";
    let on_arm = r"(?:[^m]\w+|m[^o]\w+)\tv\d+\.(?:16b|8h|[24]s|2d), v|st[rp]\tq\d+, (?:q\d+, )?\[x";
    Regex::new(&format!(r"^(?:(?:{arithmetic}|{integers})\t|{moves}|{on_arm})")).unwrap()
});

/// Their symbols.
pub fn with_vector_loops(project: &Project, object: &str) -> BTreeSet<String> {
    let listing = project.ok(&format!("llvm-objdump-22 -d --no-show-raw-insn {object}"));
    let of_function = |text: &str| {
        let (_, rest) = text.lines().next()?.split_once(" <")?;
        has_vector_loop(text).then(|| rest.trim_end_matches(">:").to_owned())
    };
    listing.split("\n\n").filter_map(of_function).collect()
}

/// A loop is a branch back, with all that lies between and no return. One that converts lane by lane is scalar,
/// however it stores.
fn has_vector_loop(function: &str) -> bool {
    let number = |text: &str| u64::from_str_radix(text, 16).unwrap();
    let code: Vec<(u64, &str)> = INSTRUCTION
        .captures_iter(function)
        .map(|it| it.extract::<2>().1)
        .map(|[at, text]| (number(at), text))
        .collect();
    let goes_back =
        |&(at, text): &(u64, &str)| Some(number(&BRANCH.captures(text)?[1])..=at).filter(|it| !it.is_empty());
    let spans: Vec<_> = code.iter().filter_map(goes_back).collect();
    spans.iter().any(|span| {
        let mut body = code.iter().filter(|(at, _)| span.contains(at)).map(|(_, text)| *text);
        !body.clone().any(|text| text.starts_with("ret") || text.starts_with("cvtsi2s"))
            && body.any(|text| PACKED.is_match(text))
    })
}

#[test]
fn packed_work_counts_only_in_a_loop() {
    let function =
        |work: &str, target: &str| format!("0 <f>:\n 0: \tnop\n 4: \t{work}\n 8: \tjne\t{target} <f>\n c: \tretq");
    assert!(has_vector_loop(&function("paddd\t%xmm1, %xmm0", "0x4")));
    assert!(has_vector_loop(&function("fadd\tv0.4s, v0.4s, v1.4s", "0x0")));
    assert!(!has_vector_loop(&function("paddd\t%xmm1, %xmm0", "0xc")));
    assert!(!has_vector_loop(&function("addss\t%xmm1, %xmm0", "0x4")));
}
