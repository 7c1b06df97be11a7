//! What an instruction does, for readers who know no assembly. Where it is not sure, it says nothing.

use std::sync::LazyLock;

use dashmap::DashMap;

use crate::program::name_fits;

/// `text` is in Intel's syntax or in Arm's.
pub fn of(text: &str, packed_bits: u16, is_arm: bool) -> String {
    let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
    // x86 writes a prefix before the mnemonic.
    match mnemonic {
        "lock" => return format!("atomic {}", of(operands, packed_bits, is_arm)).trim_end().to_owned(),
        "rep" if operands.starts_with("movs") => return "copy a block of memory".to_owned(),
        "rep" if operands.starts_with("stos") => return "fill a block of memory".to_owned(),
        "notrack" | "bnd" | "rep" => return of(operands, packed_bits, is_arm),
        _ => {}
    }
    if let Some(condition) = condition(mnemonic, is_arm) {
        return format!("jump if {condition}");
    }
    let action = if is_arm { look_up(mnemonic, true) } else { x86_action(mnemonic, operands) };
    if action.is_empty() || packed_bits == 0 || action == ZERO {
        return action.to_owned();
    }
    match lane(mnemonic, operands, is_arm) {
        Some((bits, noun)) if packed_bits > bits => format!("{action}, {} {noun} at once", packed_bits / bits),
        _ => format!("{action}, {packed_bits} bits at once"),
    }
}

const ZERO: &str = "set to zero";

fn condition(mnemonic: &str, is_arm: bool) -> Option<&'static str> {
    Some(match mnemonic.strip_prefix(if is_arm { "b." } else { "j" })? {
        "e" | "eq" => "equal, or zero",
        "ne" => "not equal",
        "l" | "b" | "lt" | "lo" | "cc" => "less",
        "le" | "be" | "ls" => "less or equal",
        "g" | "a" | "gt" | "hi" => "greater",
        "ge" | "ae" | "hs" | "cs" => "greater or equal",
        "s" | "mi" => "negative",
        "ns" | "pl" => "not negative",
        "o" | "vs" => "it overflowed",
        "no" | "vc" => "it did not overflow",
        "p" => "NaN",
        "np" => "not NaN",
        _ => return None,
    })
}

/// The first row with a pattern that fits the mnemonic decides. AVX's `v` is left out.
type Actions = [(&'static str, &'static str)];

const X86_ACTIONS: &Actions = &[
    ("call", "call a function"),
    ("jmp", "jump"),
    ("ret", "return"),
    ("leave", "give up the stack frame"),
    ("lea", "work out an address or a sum"),
    ("push", "save on the stack"),
    ("popcnt", "count the bits that are set"),
    ("pop", "take back from the stack"),
    ("cmpxchg*", "compare and exchange"),
    ("cmp* pcmp* ucomi* comi*", "compare"),
    ("test testp* ptest* bt", "test bits"),
    ("bts", "set a bit"),
    ("btr", "clear a bit"),
    ("btc", "flip a bit"),
    ("addsub*", "add and subtract"),
    ("add* adc padd* xadd", "add"),
    ("sub* sbb psub*", "subtract"),
    ("inc", "add 1"),
    ("dec", "subtract 1"),
    ("neg", "negate"),
    ("imul mul* pmul*", "multiply"),
    ("fmaddsub* fmsubadd*", "multiply, and add or subtract"),
    ("fmadd* fnmadd* pmadd*", "multiply and add"),
    ("fmsub* fnmsub*", "multiply and subtract"),
    ("div* idiv", "divide"),
    ("sqrt*", "square root"),
    ("min* pmin*", "minimum"),
    ("max* pmax*", "maximum"),
    ("pabs*", "absolute value"),
    ("round*", "round"),
    ("andn* pandn*", "bitwise and-not"),
    ("and* pand*", "bitwise and"),
    ("or orp* por*", "bitwise or"),
    ("xor* pxor*", "bitwise exclusive or"),
    ("not", "flip all bits"),
    ("shl* sal psll*", "shift left"),
    ("shr* sar* psrl* psra*", "shift right"),
    ("rol ror rorx", "rotate bits"),
    ("cmov*", "copy if the condition holds"),
    ("seta* setb* sete setg* setl* setn* seto setp sets", "1 if the condition holds, else 0"),
    ("cvt*", "convert"),
    ("cdq* cqo cwd* pmovsx* pmovzx*", "widen"),
    ("pack*", "narrow"),
    ("broadcast* pbroadcast*", "copy to every lane"),
    ("shuf* pshuf* perm* unpck* punpck* palignr movhlps movlhps movshdup movsldup movddup", "rearrange lanes"),
    ("blend* pblend*", "choose between lanes"),
    ("extract* pextr*", "take lanes out"),
    ("insert* pinsr*", "put lanes in"),
    ("gather* pgather*", "load from scattered places"),
    ("pmovmskb movmsk*", "collect each lane's sign"),
    ("xchg", "exchange"),
    ("bswap", "reverse the bytes"),
    ("zeroupper", "clear the vector registers' upper halves"),
    ("ud1 ud2 int3", "stop the program"),
    ("nop endbr*", "do nothing"),
];

const ARM_ACTIONS: &Actions = &[
    ("b br", "jump"),
    ("bl blr", "call a function"),
    ("ret*", "return"),
    ("cbz tbz", "jump if zero"),
    ("cbnz tbnz", "jump if not zero"),
    ("ldr* ldur* ldp* ld1* ld2* ld3* ld4*", "load"),
    ("str* stur* stp st1 st2 st3 st4", "store"),
    ("movk", "set 16 of the bits"),
    ("mov* fmov", "copy"),
    ("adr adrp", "work out an address"),
    ("add* fadd*", "add"),
    ("sub* fsub", "subtract"),
    ("neg* fneg", "negate"),
    ("madd fmadd mla fmla*", "multiply and add"),
    ("msub fmsub mls fmls*", "multiply and subtract"),
    ("mul fmul* smul* umul*", "multiply"),
    ("sdiv udiv fdiv", "divide"),
    ("fsqrt", "square root"),
    ("fmin* smin* umin*", "minimum"),
    ("fmax* smax* umax*", "maximum"),
    ("cmp cmn cmeq cmg* cmh* cml* fcmp* fcmeq fcmg* fcmle fcmlt ccm*", "compare"),
    ("tst cmtst", "test bits"),
    ("and ands", "bitwise and"),
    ("orr", "bitwise or"),
    ("eor*", "bitwise exclusive or"),
    ("lsl* shl*", "shift left"),
    ("lsr* asr* ushr sshr", "shift right"),
    ("csel fcsel", "choose by the condition"),
    ("cset*", "set by the condition"),
    ("fcvt* scvtf ucvtf", "convert"),
    ("sxt* uxt*", "widen"),
    ("dup", "copy to every lane"),
    ("zip* uzp* trn* tbl", "rearrange lanes"),
    ("brk udf", "stop the program"),
    ("nop", "do nothing"),
];

/// A mnemonic's action. Answers are kept, since a program has few mnemonics and uses each many times.
fn look_up(mnemonic: &str, is_arm: bool) -> &'static str {
    static KNOWN: LazyLock<[DashMap<String, &str>; 2]> = LazyLock::new(Default::default);
    let (known, actions) = if is_arm { (&KNOWN[0], ARM_ACTIONS) } else { (&KNOWN[1], X86_ACTIONS) };
    let find = || actions.iter().find(|(patterns, _)| name_fits(mnemonic, patterns)).map_or("", |(_, action)| action);
    known.get(mnemonic).map(|action| *action).unwrap_or_else(|| *known.entry(mnemonic.to_owned()).or_insert_with(find))
}

fn x86_action(mnemonic: &str, operands: &str) -> &'static str {
    let mnemonic = mnemonic.strip_prefix('v').unwrap_or(mnemonic);
    let mut from_last = operands.rsplit(", ");
    match (look_up(mnemonic, false), operands.split_once(", ")) {
        _ if name_fits(mnemonic, "xor* pxor*") && from_last.next() == from_last.next() => ZERO,
        ("", Some((target, _))) if mnemonic.starts_with("mov") && target.contains('[') => "store",
        ("", Some((_, source))) if mnemonic.starts_with("mov") => match source {
            _ if source.contains('[') => "load",
            _ if source.starts_with(|c: char| c.is_ascii_digit() || c == '-') => "set to a constant",
            _ => "copy",
        },
        (action, _) => action,
    }
}

/// The bits of one element, and what such elements are. Moves and masks name a type that the data need not have.
fn lane(mnemonic: &str, operands: &str, is_arm: bool) -> Option<(u16, &'static str)> {
    let (is_float, size) = if is_arm {
        let size = operands.split(',').next()?.split_once('.')?.1.chars().last()?;
        let is_integer = name_fits(mnemonic, "add* sub* mul* mla* smin* smax* umin* umax*");
        (is_integer || mnemonic.starts_with('f')).then_some((!is_integer, "bhsd".find(size)?))?
    } else {
        let name = mnemonic.strip_prefix('v').unwrap_or(mnemonic);
        if name_fits(name, "padd* psub* pmull* pmin* pmax* pcmpeq* pcmpgt* pabs*") {
            (false, "bwdq".find(name.chars().last()?)?)
        } else if name_fits(name, "add* sub* mul* div* sqrt* min* max* cmp* fm* fnm*") {
            (true, 2 + ["ps", "pd"].iter().position(|suffix| name.ends_with(suffix))?)
        } else {
            return None;
        }
    };
    let noun = match (is_float, size) {
        (true, 3) => "doubles",
        (true, _) => "floats",
        (false, 0) => "bytes",
        (false, _) => "integers",
    };
    Some((8 << size, noun))
}

#[cfg(test)]
mod tests {
    use super::of;

    #[test]
    fn instructions_read_as_plain_words() {
        let cases = [
            ("vmulps ymm0, ymm1, ymm2", 256, false, "multiply, 8 floats at once"),
            ("paddq xmm0, xmm1", 128, false, "add, 2 integers at once"),
            ("movups xmmword ptr [rdi], xmm0", 128, false, "store, 128 bits at once"),
            ("movss xmm0, dword ptr [rsi]", 0, false, "load"),
            ("xor eax, eax", 0, false, "set to zero"),
            ("xor eax, ecx", 0, false, "bitwise exclusive or"),
            ("lock inc dword ptr [rdi]", 0, false, "atomic add 1"),
            ("jne", 0, false, "jump if not equal"),
            ("notrack jmp rax", 0, false, "jump"),
            ("not rax", 0, false, "flip all bits"),
            ("incsspq rcx", 0, false, ""),
            ("bts rax, rcx", 0, false, "set a bit"),
            ("rep stosq qword ptr [rdi]", 0, false, "fill a block of memory"),
            ("cpuid", 0, false, ""),
            ("fmla v0.2d, v1.2d, v2.2d", 128, true, "multiply and add, 2 doubles at once"),
            ("b.lo", 0, true, "jump if less"),
        ];
        for (text, bits, is_arm, words) in cases {
            assert_eq!(of(text, bits, is_arm), words, "{text}");
        }
    }
}
