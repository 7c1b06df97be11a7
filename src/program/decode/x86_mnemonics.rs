//! What each x86 mnemonic does, told from its name.

use std::sync::LazyLock;

use iced_x86::Mnemonic;

use super::{Costly, Operation};

#[derive(Clone, Copy)]
pub struct MnemonicClass {
    pub operation: Operation,
    pub is_float: bool,
    /// With vector registers, the instruction works on one lane only.
    pub is_one_lane: bool,
    /// The instruction keeps the other lanes or bits of a register. Compilers do not use those, so this is no read.
    pub keeps_other_bits: bool,
    /// The position of the operand that a multiply-add adds to.
    pub accumulator: u32,
    pub costly: Option<Costly>,
    pub lane_bytes: u8,
}

pub fn class_of(mnemonic: Mnemonic) -> MnemonicClass {
    static CLASSES: LazyLock<Vec<MnemonicClass>> = LazyLock::new(|| {
        Mnemonic::values().map(|mnemonic| classify(&format!("{mnemonic:?}").to_lowercase())).collect()
    });
    CLASSES[mnemonic as usize]
}

/// Patterns for [`super::name_fits`]. The first row that fits counts. AVX's `v` is left out.
const OPERATIONS: &[(Operation, &str)] = &[
    (Operation::Padding, "nop reservednop int3"),
    (Operation::Control, "endbr* prefetch* zeroupper pause lfence sfence push pop leave fxch"),
    (Operation::Atomic, "mfence"),
    (Operation::ZeroExtend, "movzx"),
    (Operation::SignExtend, "movsx movsxd cdqe cwde cbw"),
    (Operation::Other, "movmsk* pmovmskb"),
    (
        Operation::Shuffle,
        "shuf* pshuf* unpck* punpck* perm* pack* palignr align* broadcast* pbroadcast* insert* pinsr* extract* pextr* \
         pmov* movhl* movlh* movhp* movlp* movddup movshdup movsldup pslldq psrldq blendps blendpd pblendw pblendd \
         kunpck* kshift* xchg cdq cqo",
    ),
    (Operation::Move, "mov* kmov* lddqu maskmov* pmaskmov* fld fst fstp"),
    (Operation::Address, "lea"),
    (Operation::MultiplyAdd, "fmadd* fmsub* fnmadd* fnmsub*"),
    (Operation::Add, "add* sub* adc sbb inc dec padd* psub* fadd* fsub*"),
    (Operation::Multiply, "mul* imul pmul* fmul*"),
    (Operation::Divide, "div* idiv fdiv*"),
    (Operation::SquareRoot, "sqrt* fsqrt"),
    (Operation::MinMax, "min* max* pmin* pmax*"),
    (Operation::Bitwise, "and* or* xor* not test bt pand* por* pxor* pternlog* kand* kor* kxor* kxnor* knot*"),
    (Operation::Compare, "cmp* comis* ucomis* pcmp* fcomi* fucomi*"),
    (Operation::Select, "cmov* blend* pblend*"),
];

const COSTLY: &[(Costly, &str)] = &[
    (Costly::Division, "div idiv"),
    (Costly::FloatToInteger, "cvttss2* cvttsd2*"),
    (Costly::Rounding, "rounds* rndscales*"),
    (Costly::Shift, "shlx shrx sarx"),
];

/// Moves, shuffles and bitwise operations serve elements of any size.
fn lane_bytes(name: &str) -> u8 {
    let integer = |letter: Option<char>| "bwdq".find(letter.unwrap_or(' ')).map_or(0, |power| 1 << power);
    let fits_any = |patterns: &str| super::name_fits(name, patterns);
    match () {
        () if fits_any("punpckl* punpckh*") && !name.ends_with("qdq") => integer(name.chars().nth(7)),
        () if fits_any("pmovzx* pmovsx*") => integer(name.chars().nth(6)),
        () if fits_any("pmaddwd") => 2,
        () if fits_any("psadbw pmaddubsw") => 1,
        () if fits_any("pslldq psrldq") => 0,
        () if fits_any("padd* psub* pmul* pmin* pmax* pcmp* psll* psrl* psra* pabs* pavg* pack*") => {
            integer(name.chars().last())
        }
        () if fits_any("cvt*") => 4,
        () if !fits_any("add* sub* mul* div* sqrt* min* max* cmp* round* fm* fnm*") => 0,
        () if name.ends_with("ps") => 4,
        () if name.ends_with("pd") => 8,
        () => 0,
    }
}

fn classify(name: &str) -> MnemonicClass {
    let name = name.strip_prefix('v').unwrap_or(name);
    let fits_any = |patterns: &str| super::name_fits(name, patterns);
    let operation = OPERATIONS.iter().find(|(_, patterns)| fits_any(patterns)).map_or(Operation::Other, |(it, _)| *it);
    let ends_with = |endings: [&str; 3]| !name.starts_with('p') && endings.iter().any(|ending| name.ends_with(ending));
    let is_scalar_float = ends_with(["ss", "sd", "sh"]) && !name.starts_with("broadcast")
        || fits_any("cvtss2* cvtsd2* cvttss2* cvttsd2* cvtsh2* cvttsh2*");
    let is_x87 = fits_any("fadd* fsub* fmul* fdiv* fsqrt fcomi* fucomi*");
    let unimportant_bits = "cvtsi2* cvtusi2* cvtss2sd cvtsd2ss sqrtss sqrtsd rcpss rsqrtss roundss roundsd rndscaless \
                            rndscalesd set* bsf bsr movzx movsx mov";
    MnemonicClass {
        operation,
        is_float: is_scalar_float || is_x87 || ends_with(["ps", "pd", "ph"]),
        is_one_lane: is_scalar_float || fits_any("movd movq movw movlp* movhp* pextr* pinsr* extractps insertps"),
        costly: COSTLY.iter().find(|(_, patterns)| fits_any(patterns)).map(|(costly, _)| *costly),
        lane_bytes: lane_bytes(name),
        keeps_other_bits: fits_any(unimportant_bits),
        accumulator: match () {
            () if name.contains("231") => 0,
            () if name.contains("132") => 1,
            () => 2,
        },
    }
}
