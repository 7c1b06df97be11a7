//! Spells a C++20 symbol in the older grammar that `cpp_demangle` reads.
//!
//! Constraints, declarations of template parameters and module names are left out, since a reader needs none of them.
//! Later parts of a symbol may refer back into those, so every back-reference is replaced by the text that it stands
//! for. The grammar is that of the Itanium C++ ABI, section 5.1, with the additions that clang 17 to 22 emit.

mod expressions;
mod names;
#[cfg(test)]
mod tests;
mod types;

use crate::support::limits;

/// Deep enough for nested range adaptors, and shallow enough for a worker's stack.
const DEEPEST_NESTING: u32 = 200;
/// Back-references let a short symbol spell a huge name, so all copying is counted.
const MOST_COPIED_BYTES: usize = 64 * limits::SYMBOL_BYTES;

pub fn respell(symbol: &str) -> Option<String> {
    let rest = symbol.strip_prefix("_Z").filter(|rest| rest.is_ascii())?;
    let mut parser = Parser::new(rest);
    let encoding = parser.encoding()?;
    Some(["_Z", &encoding, parser.rest].concat())
}

/// `geo.core:part` for `W3geoW4coreWP4part`.
pub fn module_name(mangled: &str) -> Option<String> {
    let (mut parser, mut name) = (Parser::new(mangled), String::new());
    while !parser.rest.is_empty() {
        let separator = if parser.eat_any(&["WP", "W"])? == "WP" { ":" } else { "." };
        name += if name.is_empty() { "" } else { separator };
        name += parser.source_name()?.trim_start_matches(|c: char| c.is_ascii_digit());
    }
    Some(name)
}

/// Each rule reads its part of the symbol and returns the older spelling, or `None` if the part is malformed.
struct Parser<'a> {
    rest: &'a str,
    /// What back-references can name, in order.
    earlier: Vec<Component>,
    depth: u32,
    bytes_left: usize,
}

/// A name, the start of one, or a type. A module is an empty one.
#[derive(Clone, Default)]
struct Component {
    /// `Z…E`, for something that is local to a function.
    function: String,
    text: String,
    /// Whether `text` must stand between `N` and `E`.
    is_nested: bool,
}

impl Component {
    fn plain(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    fn spelled(&self) -> String {
        let (open, close) = if self.is_nested { ("N", "E") } else { ("", "") };
        [&self.function, open, &self.text, close].concat()
    }
}

impl<'a> Parser<'a> {
    fn new(rest: &'a str) -> Self {
        Self { rest, earlier: Vec::new(), depth: 0, bytes_left: MOST_COPIED_BYTES }
    }

    fn encoding(&mut self) -> Option<String> {
        if let Some(kind) = self.eat_any(&["TV", "TT", "TI", "TS"]) {
            return Some([kind, &self.ty()?].concat());
        }
        if let Some(kind) = self.eat_any(&["GV", "TH", "TW"]) {
            return Some([kind, &self.name()?.spelled()].concat());
        }
        let mut out = String::new();
        // A thunk has one offset or two before its function.
        if let Some(kind) = self.eat_any(&["Th", "Tv"]) {
            out = [kind, self.through_underscore()?].concat();
            if kind == "Tv" {
                out += self.through_underscore()?;
            }
        }
        out += &self.name()?.spelled();
        if self.eat("Ua9enable_if") {
            self.template_arguments_if_any()?;
        }
        while !self.rest.is_empty() && !self.rest.starts_with(['E', '.', 'Q']) {
            out += &self.ty()?;
        }
        self.skip_requires_clause()?;
        Some(out)
    }

    fn skip_requires_clause(&mut self) -> Option<()> {
        if self.eat("Q") {
            self.expression()?;
        }
        Some(())
    }

    /// `S_`, `S0_`, or an abbreviation such as `Sa`.
    fn back_reference(&mut self) -> Option<Component> {
        if let Some(abbreviation) = self.eat_any(&["Sa", "Sb", "Ss", "Si", "So", "Sd"]) {
            return Some(Component::plain(abbreviation.to_owned()));
        }
        self.expect("S")?;
        let position = match self.through_underscore()?.trim_end_matches('_') {
            "" => 0,
            digits => usize::from_str_radix(digits, 36).ok()?.checked_add(1)?,
        };
        let component = self.earlier.get(position)?.clone();
        self.count_copy(&component)?;
        Some(component)
    }

    fn remember(&mut self, component: &Component) -> Option<()> {
        self.count_copy(component)?;
        self.earlier.push(component.clone());
        Some(())
    }

    fn count_copy(&mut self, component: &Component) -> Option<()> {
        self.bytes_left = self.bytes_left.checked_sub(component.function.len() + component.text.len())?;
        Some(())
    }

    /// Every cycle of rules passes through this.
    fn deeper<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == DEEPEST_NESTING {
            return None;
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    /// Any number of `rule`, and the `end` that follows them.
    fn until(&mut self, end: &str, rule: impl Fn(&mut Self) -> Option<String>) -> Option<String> {
        let mut out = String::new();
        while !self.eat(end) {
            out += &rule(self)?;
        }
        Some(out + end)
    }

    fn eat(&mut self, start: &str) -> bool {
        self.eat_any(&[start]).is_some()
    }

    fn expect(&mut self, start: &str) -> Option<&'a str> {
        self.eat_any(&[start])
    }

    fn eat_any(&mut self, starts: &[&str]) -> Option<&'a str> {
        let start = starts.iter().find(|start| self.rest.starts_with(**start))?;
        self.take(start.len())
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    fn take_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> &'a str {
        let length = self.rest.bytes().take_while(|&byte| is_wanted(byte)).count();
        self.take(length).unwrap_or_default()
    }

    fn digits(&mut self) -> &'a str {
        self.take_while(|byte| byte.is_ascii_digit())
    }

    fn through_underscore(&mut self) -> Option<&'a str> {
        self.take(self.rest.find('_')? + 1)
    }

    fn starts_with_digit(&self) -> bool {
        self.rest.starts_with(|c: char| c.is_ascii_digit())
    }

    fn starts_with_any(&self, starts: &[&str]) -> bool {
        starts.iter().any(|start| self.rest.starts_with(start))
    }
}
