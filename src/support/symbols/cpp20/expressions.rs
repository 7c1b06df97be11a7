//! The rules for expressions, which constraints, `decltype` and template arguments hold.

use super::{Component, Parser};

const WITH_ONE_OPERAND: &[&str] = &[
    "pp_", "mm_", "pp", "mm", "ps", "ng", "ad", "de", "co", "nt", "aw", "dl", "da", "sz", "az", "te", "nx", "tw", "sp",
    "sZ",
];
const WITH_TWO_OPERANDS: &[&str] = &[
    "pl", "mi", "ml", "dv", "rm", "an", "or", "eo", "aS", "pL", "mI", "mL", "dV", "rM", "aN", "oR", "eO", "ls", "rs",
    "lS", "rS", "eq", "ne", "lt", "gt", "le", "ge", "ss", "aa", "oo", "cm", "pm", "ix", "ds", "dt", "pt", "di", "dx",
];

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Option<String> {
        self.deeper(|parser| {
            let global = parser.eat_any(&["gs"]).unwrap_or_default();
            let body = match parser.rest.as_bytes() {
                [b'L', ..] => parser.literal(),
                [b'T', ..] => parser.template_parameter(),
                [b'f', b'p', ..] | [b'f', b'L', b'0'..=b'9', ..] => parser.function_parameter(),
                [b'r', b'q' | b'Q', ..] => parser.requires_expression(),
                [b'0'..=b'9', ..] | [b's', b'r', ..] | [b'o' | b'd', b'n', ..] => parser.unresolved_name(),
                _ => parser.operation(),
            };
            Some([global, &body?].concat())
        })
    }

    fn operation(&mut self) -> Option<String> {
        if let Some(code) = self.eat_any(WITH_ONE_OPERAND) {
            return Some([code, &self.expression()?].concat());
        }
        if let Some(code) = self.eat_any(WITH_TWO_OPERANDS) {
            return Some([code, &self.expression()?, &self.expression()?].concat());
        }
        if self.eat("u") {
            return Some(["u", &self.source_name()?, &self.until("E", Self::template_argument)?].concat());
        }
        let code = self.take(2)?;
        let operands = match code {
            "tr" => String::new(),
            "qu" | "dX" => self.expression()? + &self.expression()? + &self.expression()?,
            "cl" | "il" => self.until("E", Self::expression)?,
            "tl" => self.ty()? + &self.until("E", Self::expression)?,
            "st" | "at" | "ti" => self.ty()?,
            "dc" | "sc" | "cc" | "rc" => self.ty()? + &self.expression()?,
            "cv" => self.ty()? + &self.cast_operands()?,
            "sP" => self.until("E", Self::template_argument)?,
            "fl" | "fr" => [self.take(2)?, &self.expression()?].concat(),
            "fL" | "fR" => [self.take(2)?, &self.expression()?, &self.expression()?].concat(),
            "nw" | "na" => self.until("_", Self::expression)? + &self.ty()? + &self.initializer()?,
            _ => return None,
        };
        Some([code, &operands].concat())
    }

    fn cast_operands(&mut self) -> Option<String> {
        if self.eat("_") { Some(["_", &self.until("E", Self::expression)?].concat()) } else { self.expression() }
    }

    fn initializer(&mut self) -> Option<String> {
        let opening = self.eat_any(&["pi", "il"]).unwrap_or_default();
        Some([opening, &self.until("E", Self::expression)?].concat())
    }

    fn literal(&mut self) -> Option<String> {
        if self.eat_any(&["L_Z", "LZ"]).is_some() {
            return Some(["L_Z", &self.encoding()?, self.expect("E")?].concat());
        }
        Some([self.expect("L")?, &self.ty()?, self.take_while(|byte| byte != b'E'), self.expect("E")?].concat())
    }

    fn function_parameter(&mut self) -> Option<String> {
        self.eat_any(&["fpT"]).or_else(|| self.through_underscore()).map(str::to_owned)
    }

    /// The older grammar has no requires-expression. One in a symbol that exists has held, so it becomes `true`.
    fn requires_expression(&mut self) -> Option<String> {
        if self.take(2)? == "rQ" {
            self.until("_", Self::ty)?;
        }
        while !self.eat("E") {
            match self.take(1)? {
                "X" => {
                    self.expression()?;
                    self.eat("N");
                    if self.eat("R") {
                        self.name()?;
                    }
                }
                "T" => drop(self.ty()?),
                "Q" => drop(self.expression()?),
                _ => return None,
            }
        }
        Some("Lb1E".to_owned())
    }

    fn unresolved_name(&mut self) -> Option<String> {
        let mut out = String::new();
        if self.eat("srN") {
            out = ["srN", &self.unresolved_type()?, &self.until("E", Self::simple_name)?].concat();
        } else if self.eat("sr") {
            let scope =
                if self.starts_with_digit() { self.until("E", Self::simple_name)? } else { self.unresolved_type()? };
            out = ["sr", &scope].concat();
        }
        let name = match self.eat_any(&["dn", "on"]) {
            Some("dn") if self.starts_with_digit() => ["dn", &self.simple_name()?].concat(),
            Some("dn") => ["dn", &self.unresolved_type()?].concat(),
            None if self.starts_with_digit() => self.simple_name()?,
            _ => ["on", &self.operator_name()?, &self.template_arguments_if_any()?].concat(),
        };
        Some(out + &name)
    }

    fn unresolved_type(&mut self) -> Option<String> {
        if !self.rest.starts_with('T') {
            return self.ty();
        }
        // Unlike a type, a parameter with its arguments cannot be referred to later.
        let parameter = self.template_parameter()?;
        self.remember(&Component::plain(parameter.clone()))?;
        Some(parameter + &self.template_arguments_if_any()?)
    }

    fn simple_name(&mut self) -> Option<String> {
        Some(self.source_name()? + &self.template_arguments_if_any()?)
    }
}
