//! x86-64 instructions as text.

use std::cell::RefCell;

use iced_x86::{
    Decoder, DecoderOptions, Formatter, GasFormatter, Instruction, IntelFormatter, MemorySizeOptions, Mnemonic, OpKind,
};

use crate::program::Syntax;
use crate::program::data::Datum;

/// `datum` takes the place of the address in the instruction's operand.
pub fn of(syntax: Syntax, bytes: &[u8], address: u64, without_target: bool, datum: Option<&Datum>) -> String {
    thread_local! {
        static FORMATTERS: RefCell<[Box<dyn Formatter>; 2]> = RefCell::new([Syntax::Intel, Syntax::Att].map(formatter));
    }
    let raw = Decoder::with_ip(64, bytes, address, DecoderOptions::NONE).decode();
    let mut text = String::with_capacity(48);
    FORMATTERS.with_borrow_mut(|[intel, att]| {
        let formatter = if syntax == Syntax::Att { att } else { intel };
        formatter.options_mut().set_signed_immediate_operands(has_signed_immediate(&raw));
        formatter.options_mut().set_rip_relative_addresses(datum.is_none());
        if without_target { formatter.format_mnemonic(&raw, &mut text) } else { formatter.format(&raw, &mut text) }
    });
    let Some(datum) = datum else { return text };
    let is_relative = raw.is_ip_rel_memory_operand() && !matches!(datum, Datum::Number(_));
    let number = format!("{:#x}", raw.memory_displacement64());
    // An immediate can have the same digits. Intel's syntax has it after the address, and AT&T's before.
    let (start, operand) = match syntax {
        Syntax::Intel => (text.find(&number), format!("{}{datum}", if is_relative { "rip+" } else { "" })),
        Syntax::Att => (text.rfind(&number), format!("{datum}{}", if is_relative { "(%rip)" } else { "" })),
    };
    if let Some(start) = start {
        text.replace_range(start..start + number.len(), &operand);
    }
    text
}

/// A mask, a shuffle's control and a byte are patterns of bits, in which a minus sign hides what is set.
fn has_signed_immediate(raw: &Instruction) -> bool {
    use OpKind::{Immediate8to16, Immediate8to32, Immediate8to64, Immediate32to64};
    match raw.mnemonic() {
        Mnemonic::Add | Mnemonic::Sub | Mnemonic::Adc | Mnemonic::Sbb => true,
        Mnemonic::And | Mnemonic::Or | Mnemonic::Xor | Mnemonic::Test => false,
        // No `mov` has the short form that marks a small amount.
        Mnemonic::Mov if raw.op1_kind() == OpKind::Immediate32 => i8::try_from(raw.immediate32().cast_signed()).is_ok(),
        _ => raw.op_kinds().any(|it| matches!(it, Immediate8to16 | Immediate8to32 | Immediate8to64 | Immediate32to64)),
    }
}

fn formatter(syntax: Syntax) -> Box<dyn Formatter> {
    let mut formatter: Box<dyn Formatter> = match syntax {
        Syntax::Intel => Box::new(IntelFormatter::new()),
        Syntax::Att => Box::new(GasFormatter::new()),
    };
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_add_leading_zero_to_hex_numbers(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_space_after_operand_separator(true);
    options.set_memory_size_options(MemorySizeOptions::Always);
    formatter
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_amounts_have_a_sign() {
        let cases: [(&[u8], &str); 7] = [
            (&[0xbe, 0xfd, 0xff, 0xff, 0xff], "mov esi, -3"),
            (&[0x66, 0x0f, 0x70, 0xc1, 0xee], "pshufd xmm0, xmm1, 0xee"),
            (&[0x83, 0xe0, 0xf8], "and eax, 0xfffffff8"),
            (&[0x3c, 0xc3], "cmp al, 0xc3"),
            (&[0xb8, 0xcd, 0xcc, 0xcc, 0xcc], "mov eax, 0xcccccccd"),
            (&[0x48, 0x83, 0xc0, 0xf8], "add rax, -8"),
            (&[0x83, 0xf8, 0xff], "cmp eax, -1"),
        ];
        for (bytes, text) in cases {
            assert_eq!(of(Syntax::Intel, bytes, 0, false, None), text);
        }
    }
}
