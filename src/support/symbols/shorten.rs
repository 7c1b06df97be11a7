//! Cuts a demangled C++ or Rust name down to what tells it apart in a table cell.

use crate::support::wording::clipped;

/// A name up to this long is shown whole.
const WHOLE_BYTES: usize = 40;
/// Template arguments are kept while the name is no longer than this.
const WITH_ARGUMENTS_BYTES: usize = 52;
/// Outer scopes are dropped while the name is longer than this.
const LONGEST_BYTES: usize = 64;
/// A name that is still longer than this without those is cut off.
const CLIPPED_BYTES: usize = 2 * LONGEST_BYTES;

/// Scopes that every reader skips.
const SILENT_SCOPES: &[&str] =
    &["(anonymous namespace)::", "{anonymous}::", "`anonymous namespace'::", "__cxx11::", "__1::", "__ndk1::"];

const TYPE_OPERATORS: &[&str] = &["decltype (", "decltype("];

/// Names run to thousands of bytes, and one look here passes over most of them.
const IS_BRACKET: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < table.len() {
        table[byte] = matches!(byte as u8, b'<' | b'(' | b'[' | b'{' | b'>' | b')' | b']' | b'}');
        byte += 1;
    }
    table
};

/// The short form of `full`, if it is too long as it is.
pub fn shorten(full: &str) -> Option<String> {
    if full.len() <= WHOLE_BYTES {
        return None;
    }
    let path = QualifiedName::of(full);
    let length: usize = path.0.iter().map(|(Segment::Word(text) | Segment::Arguments(text))| text.len()).sum();
    let name = path.spell(|arguments| if length <= WITH_ARGUMENTS_BYTES { arguments } else { "<…>" });
    let mut tail = name.as_str();
    while let Some(rest) = after_first_scope(tail).filter(|_| tail.len() > LONGEST_BYTES) {
        if after_first_scope(rest).is_none() {
            break;
        }
        tail = rest;
    }
    let short = if tail.is_empty() { full } else { tail };
    Some(clipped(short, CLIPPED_BYTES).into_owned())
}

/// What follows the first `::` that is in no bracket.
fn after_first_scope(name: &str) -> Option<&str> {
    let mut rest = name;
    loop {
        rest = &rest[rest.find([':', '<', '(', '[', '{'])?..];
        match rest.strip_prefix("::") {
            Some(after) => return Some(after),
            None => rest = &rest[if rest.starts_with(':') { 1 } else { group_length(rest) }..],
        }
    }
}

/// The qualified name alone: the same for every instance of a template and every overload.
pub fn bare_name(full: &str) -> String {
    Some(QualifiedName::of(full).spell(|_| "")).filter(|name| !name.is_empty()).unwrap_or_else(|| full.to_owned())
}

/// A qualified name without return type and parameters.
struct QualifiedName<'a>(Vec<Segment<'a>>);

enum Segment<'a> {
    Word(&'a str),
    Arguments(&'a str),
}

impl<'a> QualifiedName<'a> {
    fn of(full: &'a str) -> Self {
        let gcc_template_arguments = full.contains('[').then(|| full.find(" [with ")).flatten();
        let full = &full[..gcc_template_arguments.unwrap_or(full.len())];
        let mut path = QualifiedName(Vec::new());
        if full.starts_with(['-', '+']) {
            path.0.push(Segment::Word(full)); // An Objective-C method.
        } else if full.starts_with('<') {
            let (implementation, rest) = full.split_at(group_length(full));
            path.read(implementing_type(implementation));
            path.read(rest);
        } else {
            path.read(full);
        }
        path
    }

    fn read(&mut self, mut rest: &'a str) {
        while let Some(&first) = rest.as_bytes().first() {
            let mut length = 1;
            if let Some(scope) =
                SILENT_SCOPES.iter().find(|scope| scope.as_bytes()[0] == first && rest.starts_with(**scope))
            {
                length = scope.len();
            } else if let Some(keyword) = TYPE_OPERATORS.iter().find(|keyword| rest.starts_with(**keyword)) {
                // A return type. Its brackets hold no parameters, and the name comes after them.
                length = keyword.len() - 1 + group_length(&rest[keyword.len() - 1..]);
            } else if let Some(operator) = operator_length(rest) {
                length = operator;
                // A conversion operator is named after a type, which may have arguments of its own.
                let arguments = rest[..length].find('<').filter(|_| rest.starts_with("operator ")).unwrap_or(length);
                self.0.push(Segment::Word(rest[..arguments].trim_end()));
                self.0.extend((arguments < length).then(|| Segment::Arguments(&rest[arguments..length])));
            } else if rest.starts_with("::<") {
                length = 2; // Rust's turbofish.
            } else if matches!(first, b'<' | b'(' | b'[' | b'{') {
                length = group_length(rest);
                match first {
                    b'<' => self.0.push(Segment::Arguments(&rest[..length])),
                    b'{' if rest.starts_with("{lambda") => self.0.push(Segment::Word("{lambda}")),
                    b'[' if rest.starts_with("[abi:") => {}
                    // After parameters come qualifiers, and perhaps a local entity's name.
                    b'(' => length += qualifiers_length(&rest[length..]),
                    _ => self.0.push(Segment::Word(&rest[..length])),
                }
            } else if first == b' ' {
                self.0.clear(); // What came before was the return type.
            } else {
                length =
                    if first == b':' { 1 } else { rest.find([':', '<', '(', '[', '{', ' ']).unwrap_or(rest.len()) };
                self.0.push(Segment::Word(&rest[..length]));
            }
            rest = &rest[length..];
        }
    }

    fn spell(&self, arguments: impl Fn(&'a str) -> &'a str) -> String {
        let spelled = |segment: &Segment<'a>| match *segment {
            Segment::Word(word) => word,
            Segment::Arguments(text) => arguments(text),
        };
        self.0.iter().map(spelled).collect()
    }
}

/// The length of the bracketed group that `text` starts with, or of all of it if the group never closes.
fn group_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut depth = 0usize;
    for (position, &byte) in bytes.iter().enumerate().filter(|(_, byte)| IS_BRACKET[usize::from(**byte)]) {
        match byte {
            b'<' | b'>' if is_operator_sign(&bytes[..position]) => {}
            b'<' | b'(' | b'[' | b'{' => depth += 1,
            b'>' | b')' | b']' | b'}' if depth <= 1 => return position + 1,
            b'>' | b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

/// Whether an angle bracket after `before` belongs to `->` or to an operator's name.
fn is_operator_sign(before: &[u8]) -> bool {
    matches!(before.last(), Some(b'-' | b'r' | b'<' | b'>'))
        && [&b"-"[..], b"operator", b"operator<", b"operator>"].iter().any(|end| before.ends_with(end))
}

/// The length of `operator<<`, `operator()` or `operator bool` at the start of `text`.
fn operator_length(text: &str) -> Option<usize> {
    let rest = text.strip_prefix("operator")?;
    let sign = if rest.starts_with("()") {
        2
    } else if rest.starts_with(' ') {
        let mut end = 0;
        while end < rest.len() && !rest[end..].starts_with('(') {
            end += if rest[end..].starts_with('<') {
                group_length(&rest[end..])
            } else {
                rest.ceil_char_boundary(end + 1) - end
            };
        }
        end
    } else {
        const SIGNS: &[&str] = &["<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "[]", "<", ">"];
        let known = SIGNS.iter().find(|sign| rest.starts_with(**sign)).map(|sign| sign.len());
        let sign = known.unwrap_or_else(|| rest.bytes().take_while(|byte| b"+-*/%^&|~!=,".contains(byte)).count());
        // A space parts `operator<` from its template arguments.
        sign + usize::from(sign > 0 && rest[sign..].starts_with(" <"))
    };
    (sign > 0).then_some("operator".len() + sign)
}

/// The length of what follows parameters, up to a local entity's name. The parameters of a function pointer that is
/// the return type are followed by the function's own name instead.
fn qualifiers_length(text: &str) -> usize {
    let Some((before_scope, _)) = text.split_once("::") else { return text.len() };
    let last_word = before_scope.rsplit(' ').next().unwrap_or_default().trim_matches('&');
    if before_scope.contains(" requires ") {
        text.len()
    } else if before_scope.contains(' ') && !["", "const", "volatile", "restrict", "noexcept"].contains(&last_word) {
        before_scope.rfind(' ').unwrap_or(0)
    } else {
        before_scope.len()
    }
}

/// `Type` of Rust's `<Type as Trait>`; `Trait` where the type is a mere parameter, slice or tuple.
fn implementing_type(group: &str) -> &str {
    let inner = group[1..].strip_suffix('>').unwrap_or(&group[1..]);
    let mut position = 0;
    while let Some(offset) = inner[position..].find(['<', '(', '[', ' ']) {
        position += offset;
        if let Some(implemented) = inner[position..].strip_prefix(" as ") {
            let ty = &inner[..position];
            return if ty.contains("::") && !ty.starts_with(['(', '[', '&', '*']) { ty } else { implemented };
        }
        position += if inner[position..].starts_with(' ') { 1 } else { group_length(&inner[position..]) };
    }
    inner
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_keep_what_tells_them_apart() {
        for (full, short) in [
            ("void kernels::scale<float>(std::vector<float, std::allocator<float> >&, float)", "kernels::scale<float>"),
            (
                "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >::size() const",
                "std::basic_string<…>::size",
            ),
            (
                "std::ostream& std::operator<< <std::char_traits<char> >(std::ostream&, char const*)",
                "std::operator<<<std::char_traits<char> >",
            ),
            (
                "app::(anonymous namespace)::Run(int) const::{lambda(int)#1}::operator()(int) const",
                "app::Run::{lambda}::operator()",
            ),
            (
                "testing::AssertionResult::operator bool[abi:cxx11]() const",
                "testing::AssertionResult::operator bool[abi:cxx11]",
            ),
            (
                "Poly<Impl>::operator Matcher<std::function<void (int)> const&><int>() const",
                "Poly<…>::operator Matcher<…>",
            ),
            ("<alloc::vec::Vec<u8> as core::ops::drop::Drop>::drop", "alloc::vec::Vec<u8>::drop"),
            ("<&mut F as core::ops::function::FnMut<A>>::call_mut", "core::ops::function::FnMut<A>::call_mut"),
            (
                "<[regex_automata::nfa::thompson::range_trie::Transition]>::binary_search_by::<Closure>",
                "[regex_automata::nfa::thompson::range_trie::Transition]::binary_search_by<…>",
            ),
            (
                "decltype ((forward<int>)({parm#1})) std::plus<void>::operator()<int, int>(int&&, int&&) const",
                "std::plus<void>::operator()<int, int>",
            ),
            ("decltype ({parm#1}.begin()) first_of<Sequence<int> >(Sequence<int>&)", "first_of<Sequence<int> >"),
            (
                "int (*&)(int, char) std::_Any_data::_M_access<int (*)(int)>()",
                "std::_Any_data::_M_access<int (*)(int)>",
            ),
            ("core::ptr::drop_in_place::<alloc::boxed::Box<dyn Fn(u8) -> u8>>", "core::ptr::drop_in_place<…>"),
        ] {
            assert_eq!(shorten(full).as_deref(), Some(short));
        }
        assert_eq!(shorten("Buf<int>::add(int const&)"), None);
    }

    #[test]
    fn instances_share_a_bare_name() {
        assert_eq!(bare_name("void Buf<int>::add<long>(long) (.cold.1)"), "Buf::add");
        assert_eq!(bare_name("void Buf<T>::add(U) [with T = int; U = std::vector<int>].isra.0"), "Buf::add");
        assert_eq!(bare_name("main"), "main");
    }

    proptest::proptest! {
        #[test]
        fn any_text_can_be_shortened(name in "([<>(){}\\[\\]: é-]|operator| as |::|[a-z]{1,9}){0,40}") {
            let short = shorten(&name).unwrap_or_else(|| name.clone());
            proptest::prop_assert!(short.len() <= CLIPPED_BYTES + '…'.len_utf8());
            proptest::prop_assert_eq!(bare_name(&name).is_empty(), name.is_empty());
        }
    }
}
