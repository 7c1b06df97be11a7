//! The rules for names and their template arguments.

use super::{Component, Parser};

const PARAMETER_DECLARATIONS: &[&str] = &["Ty", "Tk", "Tn", "Tt", "Tp"];

impl Parser<'_> {
    pub(super) fn name(&mut self) -> Option<Component> {
        self.deeper(|parser| {
            if parser.eat("N") {
                parser.nested_name()
            } else if parser.eat("Z") {
                parser.local_name()
            } else {
                parser.unscoped_name()
            }
        })
    }

    fn unscoped_name(&mut self) -> Option<Component> {
        let scope = self.eat_any(&["St"]).unwrap_or_default();
        let mut component = if self.rest.starts_with('S') { self.back_reference()? } else { Component::default() };
        if component.is_empty() {
            component.text = [scope, &self.unqualified_name()?].concat();
            if self.rest.starts_with('I') {
                self.remember(&component)?;
            }
        }
        component.text += &self.template_arguments_if_any()?;
        Some(component)
    }

    fn nested_name(&mut self) -> Option<Component> {
        // `H` marks an explicit object parameter, which the list of parameters shows as well.
        self.eat("H");
        let qualifiers = self.take_while(|byte| b"rVKRO".contains(&byte));
        let mut component = Component::default();
        while !self.eat("E") {
            if self.eat("St") {
                component.text += "St";
                continue;
            } else if self.rest.starts_with('S') {
                let earlier = self.back_reference()?;
                if !earlier.is_empty() {
                    component = earlier;
                }
                continue;
            } else if self.rest.starts_with('I') {
                component.text += &self.template_arguments_if_any()?;
            } else if self.rest.starts_with('T') {
                component.text += &self.template_parameter()?;
            } else if self.starts_with_any(&["Dt", "DT"]) {
                component.text += &self.decltype()?;
            } else {
                component.is_nested = !matches!(component.text.as_str(), "" | "St");
                component.text += &self.unqualified_name()?;
            }
            if !self.rest.starts_with('E') {
                self.remember(&component)?;
            }
            // `M` ends the name of a variable whose initializer holds a lambda.
            component.text += self.eat_any(&["M"]).unwrap_or_default();
        }
        component.text.insert_str(0, qualifiers);
        Some(Component { is_nested: component.is_nested || !qualifiers.is_empty(), ..component })
    }

    fn local_name(&mut self) -> Option<Component> {
        let mut function = ["Z", &self.encoding()?, self.expect("E")?].concat();
        if self.eat("d") {
            function = [&function, "d", self.through_underscore()?].concat();
        }
        let first_inside = self.earlier.len();
        let mut component = if self.eat("s") { Component::plain("s".to_owned()) } else { self.name()? };
        // A discriminator tells apart local entities of one name. It is not printed.
        if self.eat("__") {
            self.through_underscore()?;
        } else if matches!(self.rest.as_bytes(), [b'_', b'0'..=b'9', ..]) {
            self.take(2)?;
        }
        if component.function.is_empty() {
            // The scopes of the name, such as a lambda's class, are local too.
            for position in first_inside..self.earlier.len() {
                let scope = &mut self.earlier[position];
                if !scope.is_empty()
                    && component.text.trim_start_matches(['r', 'V', 'K', 'R', 'O']).starts_with(&scope.text)
                {
                    self.bytes_left = self.bytes_left.checked_sub(function.len())?;
                    scope.function.clone_from(&function);
                }
            }
            component.function = function;
        }
        Some(component)
    }

    fn unqualified_name(&mut self) -> Option<String> {
        while self.eat_any(&["WP", "W"]).is_some() {
            self.source_name()?;
            self.remember(&Component::default())?;
        }
        // The marks of a constrained friend and of internal linkage.
        self.eat("F");
        self.eat("L");
        let mut out = if self.starts_with_digit() {
            self.source_name()?
        } else if self.eat("Ut") {
            ["Ut", self.through_underscore()?].concat()
        } else if self.eat("Ul") {
            self.lambda()?
        } else if self.eat("DC") {
            ["DC", &self.until("E", Self::source_name)?].concat()
        } else if let Some(inherited) = self.eat_any(&["CI1", "CI2", "CI5"]) {
            inherited.replace('5', "2") + &self.ty()?
        } else if self.rest.starts_with(['C', 'D']) {
            // GCC's `C5` and `D5` name the group of a constructor's or destructor's forms.
            self.take(2)?.replace('5', "2")
        } else {
            self.operator_name()?
        };
        while self.eat("B") {
            out = [&out, "B", &self.source_name()?].concat();
        }
        Some(out)
    }

    fn lambda(&mut self) -> Option<String> {
        while self.starts_with_any(PARAMETER_DECLARATIONS) {
            self.skip_parameter_declaration()?;
        }
        self.skip_requires_clause()?;
        let mut out = "Ul".to_owned();
        while !self.rest.starts_with(['E', 'Q']) {
            out += &self.ty()?;
        }
        self.skip_requires_clause()?;
        Some([&out, self.expect("E")?, self.through_underscore()?].concat())
    }

    pub(super) fn operator_name(&mut self) -> Option<String> {
        match self.take(2)? {
            "cv" => Some(["cv", &self.ty()?].concat()),
            "li" => Some(["li", &self.source_name()?].concat()),
            code => code.starts_with(|c: char| c.is_ascii_lowercase()).then(|| code.to_owned()),
        }
    }

    pub(super) fn source_name(&mut self) -> Option<String> {
        let length = self.digits();
        Some([length, self.take(length.parse().ok()?)?].concat())
    }

    pub(super) fn template_arguments_if_any(&mut self) -> Option<String> {
        if !self.eat("I") {
            return Some(String::new());
        }
        let mut out = "I".to_owned();
        while !self.rest.starts_with(['E', 'Q']) {
            out += &self.template_argument()?;
        }
        self.skip_requires_clause()?;
        Some(out + self.expect("E")?)
    }

    pub(super) fn template_argument(&mut self) -> Option<String> {
        if self.starts_with_any(PARAMETER_DECLARATIONS) {
            self.skip_parameter_declaration()?;
        }
        if self.eat("X") {
            Some(["X", &self.expression()?, self.expect("E")?].concat())
        } else if self.eat("J") {
            Some(["J", &self.deeper(|parser| parser.until("E", Self::template_argument))?].concat())
        } else if self.rest.starts_with('L') {
            self.expression()
        } else {
            self.ty()
        }
    }

    fn skip_parameter_declaration(&mut self) -> Option<()> {
        self.deeper(|parser| match parser.eat_any(PARAMETER_DECLARATIONS)? {
            "Tk" => parser.name().map(drop),
            "Tn" => parser.ty().map(drop),
            "Tp" => parser.skip_parameter_declaration(),
            "Tt" => {
                while !parser.rest.starts_with(['E', 'Q']) {
                    parser.skip_parameter_declaration()?;
                }
                parser.skip_requires_clause()?;
                parser.expect("E").map(drop)
            }
            _ => Some(()),
        })
    }

    /// Constraints also give a parameter's level, as in `TL0__`. Outside them, only the innermost level is named.
    pub(super) fn template_parameter(&mut self) -> Option<String> {
        self.expect("T")?;
        if self.eat("L") {
            self.through_underscore()?;
        }
        Some(["T", self.digits(), self.expect("_")?].concat())
    }
}
