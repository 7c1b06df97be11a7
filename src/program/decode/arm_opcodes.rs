//! What each AArch64 opcode does, told from its name.

use std::cell::RefCell;
use std::mem::{Discriminant, discriminant};

use foldhash::HashMap;
use yaxpeax_arm::armv8::a64::Opcode;

use super::{Costly, Operation};

#[derive(Clone, Copy)]
pub struct OpcodeClass {
    pub operation: Operation,
    pub is_float: bool,
    pub loads: bool,
    pub stores: bool,
    /// The bytes that the opcode moves for each register, where that is less than the register.
    pub access_bytes: Option<u16>,
    pub reads_destination: bool,
    pub has_no_destination: bool,
    pub reads_flags: bool,
    pub writes_flags: bool,
    pub costly: Option<Costly>,
}

pub fn class_of(opcode: Opcode) -> OpcodeClass {
    thread_local! {
        static CLASSES: RefCell<HashMap<Discriminant<Opcode>, OpcodeClass>> = RefCell::default();
    }
    let classify = || classify(format!("{opcode:?}").to_lowercase().split('(').next().unwrap_or_default());
    CLASSES.with_borrow_mut(|classes| *classes.entry(discriminant(&opcode)).or_insert_with(classify))
}

const CONTROL: &str = "b br* bl* bcc cbz cbnz tbz tbnz ret* udf hlt hint prf* pac* aut* xpac* isb msr svc";

/// Patterns for [`super::name_fits`]. The first row that fits counts.
const OPERATIONS: &[(Operation, &str)] = &[
    (Operation::Control, CONTROL),
    (
        Operation::Atomic,
        "ldar* ldax* ldx* ldap* stl* stx* swp* cas* ldadd* ldclr* ldeor* ldset* ldsm* ldumax* ldumin* dmb dsb",
    ),
    (Operation::SignExtend, "ldrs* ldurs* ldpsw"),
    (Operation::Move, "ld* st* movz movn movi mvni fmov adr adrp"),
    (Operation::Shuffle, "ins ext dup uzp* trn* zip* smov umov tbl tbx xtn* rev64 movk"),
    (Operation::MultiplyAdd, "madd msub smaddl umaddl smsubl umsubl fmadd fmsub fnmadd fnmsub fmla fmls mla mls"),
    (Operation::Add, "add adds sub subs adc* sbc* fadd fsub"),
    (Operation::Multiply, "mul fmul fnmul"),
    (Operation::Divide, "udiv sdiv fdiv"),
    (Operation::SquareRoot, "fsqrt"),
    (Operation::MinMax, "fmax* fmin* smax* smin* umax* umin*"),
    (Operation::Bitwise, "and ands orr orn eor eon bic bics not"),
    (Operation::Compare, "ccmp ccmn fcmp* fccmp* fcmeq fcmg* fcmle fcmlt cm*"),
    (Operation::Select, "csel csinc csinv csneg fcsel bsl bit bif"),
];

fn classify(name: &str) -> OpcodeClass {
    let fits = |patterns: &str| super::name_fits(name, patterns);
    let updates = fits("swp* cas* ldadd* ldclr* ldeor* ldset* ldsm* ldumax* ldumin*");
    let operation = OPERATIONS.iter().find(|(_, patterns)| fits(patterns)).map_or(Operation::Other, |(it, _)| *it);
    OpcodeClass {
        operation,
        // Every AArch64 processor has vector instructions for the other kinds.
        costly: match operation {
            Operation::Divide if !fits("fdiv") => Some(Costly::Division),
            Operation::Atomic => Some(Costly::Atomic),
            _ => None,
        },
        is_float: fits("f* scvtf ucvtf"),
        loads: updates || fits("ld*"),
        stores: updates || fits("st*"),
        access_bytes: [("b", 1), ("h", 2), ("sw", 4)].iter().find(|(end, _)| name.ends_with(end)).map(|(_, it)| *it),
        reads_destination: fits(
            "movk bfm ins bsl bit bif tbx fmla* fmls* mla mls smlal* umlal* smlsl* umlsl* sdot udot ssra usra sli sri \
             sadalp uadalp saba* uaba* xtn2 fcvtn2 shrn2 cas*",
        ),
        has_no_destination: fits(CONTROL) || fits("ccmp ccmn fcmp* fccmp*") || fits("st*") && !fits("stx* stlx*"),
        reads_flags: fits("bcc csel csinc csinv csneg fcsel ccmp ccmn fccmp* adc* sbc*"),
        writes_flags: fits("adds subs ands bics adcs sbcs ccmp ccmn fcmp* fccmp*"),
    }
}
