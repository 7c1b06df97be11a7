//! The rules for types.

use super::{Component, Parser};

const BUILT_IN: &[&str] = &["Da", "Dc", "Dd", "De", "Df", "Dh", "Di", "Dn", "Ds", "Du"];
const FUNCTION_STARTS: &[&str] = &["F", "Do", "DO", "Dw", "Dx"];

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Option<String> {
        if let Some(built_in) = self.built_in_type() {
            return Some(built_in);
        }
        // A constrained `auto`.
        if let Some(kind) = self.eat_any(&["Dk", "DK"]) {
            self.name()?;
            return Some(if kind == "Dk" { "Da" } else { "Dc" }.to_owned());
        }
        let component = if self.rest.starts_with('S') && !self.rest.starts_with("St") {
            let (before, mut component) = (self.rest, self.back_reference()?);
            if component.is_empty() {
                // It was a module, and a name in it follows.
                self.rest = before;
                component = self.name()?;
            } else if self.rest.starts_with('I') {
                component.text += &self.template_arguments_if_any()?;
            } else {
                return Some(component.spelled());
            }
            component
        } else if self.starts_with_digit()
            || self.rest.starts_with(['N', 'Z', 'S', 'W', 'L'])
            || self.eat_any(&["Ts", "Tu", "Te"]).is_some()
        {
            self.name()?
        } else {
            Component::plain(self.deeper(Self::compound_type)?)
        };
        self.remember(&component)?;
        Some(component.spelled())
    }

    fn built_in_type(&mut self) -> Option<String> {
        if self.rest.starts_with(|c: char| c.is_ascii_lowercase() && c != 'r' && c != 'u') {
            return self.take(1).map(str::to_owned);
        }
        // `_Float16`, `std::bfloat16_t`, `_BitInt(24)` and the like.
        if matches!(self.rest.as_bytes(), [b'D', b'F' | b'B' | b'U', b'0'..=b'9', ..]) {
            return Some([self.take(2)?, self.digits(), self.take(1)?].concat());
        }
        self.eat_any(BUILT_IN).map(str::to_owned)
    }

    fn compound_type(&mut self) -> Option<String> {
        let mut qualifiers = String::new();
        while self.eat("U") {
            qualifiers = [&qualifiers, "U", &self.source_name()?, &self.template_arguments_if_any()?].concat();
        }
        qualifiers += self.take_while(|byte| b"rVK".contains(&byte));
        if self.starts_with_any(FUNCTION_STARTS) {
            return Some(qualifiers + &self.function_type()?);
        }
        if !qualifiers.is_empty() {
            return Some(qualifiers + &self.ty()?);
        }
        if self.starts_with_any(&["Dt", "DT"]) {
            return self.decltype();
        }
        if self.rest.starts_with('T') {
            let parameter = self.template_parameter()?;
            if self.rest.starts_with('I') {
                self.remember(&Component::plain(parameter.clone()))?;
            }
            return Some(parameter + &self.template_arguments_if_any()?);
        }
        let kind = self.eat_any(&["P", "R", "O", "C", "G", "Dp", "M", "A", "Dv", "u"])?;
        let before_element = match kind {
            // A compiler's own type, such as `__decay(T)`, reads well as a class template.
            "u" => return Some(self.source_name()? + &self.template_arguments_if_any()?),
            "M" => self.ty()?,
            "A" | "Dv" => self.dimension()?,
            _ => String::new(),
        };
        Some([kind, &before_element, &self.ty()?].concat())
    }

    fn dimension(&mut self) -> Option<String> {
        let is_number = self.starts_with_digit() || self.rest.starts_with('_');
        let size = if is_number { self.digits().to_owned() } else { self.expression()? };
        Some(size + self.expect("_")?)
    }

    fn function_type(&mut self) -> Option<String> {
        let mut out = match self.eat_any(&["Do", "DO", "Dw"]) {
            Some("DO") => ["DO", &self.expression()?, self.expect("E")?].concat(),
            Some("Dw") => ["Dw", &self.until("E", Self::ty)?].concat(),
            other => other.unwrap_or_default().to_owned(),
        };
        out += self.eat_any(&["DxFY", "DxF", "FY", "F"])?;
        loop {
            if let Some(end) = self.eat_any(&["E", "RE", "OE"]) {
                return Some(out + end);
            }
            out += &self.ty()?;
        }
    }

    pub(super) fn decltype(&mut self) -> Option<String> {
        Some([self.eat_any(&["Dt", "DT"])?, &self.expression()?, self.expect("E")?].concat())
    }
}
