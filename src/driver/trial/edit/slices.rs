//! Cuts Rust's slices to the length of a counting loop, ahead of it, so that its indexes need no checks.

use std::str::FromStr;

use itertools::Itertools;
use proc_macro2::{Delimiter, Group, Spacing, TokenStream, TokenTree};

use super::{SourceText, Splice, indentation};

/// `for counter in START..end { body }`, as a statement.
struct CountingLoop {
    line: u32,
    counter: String,
    end: Vec<TokenTree>,
    body: Group,
    /// What follows the loop in its block.
    rest: Vec<TokenTree>,
}

/// One `path[counter]`.
struct Access {
    /// Such as `a` or `self.rows`.
    path: String,
    is_write: bool,
}

pub fn cut(text: &SourceText<'_>, line: u32) -> Option<Splice> {
    let source = str::from_utf8(text.bytes).ok()?;
    let found = loop_around(TokenStream::from_str(source).ok()?, line)?;
    let (first, last) = (found.end.first()?.span().byte_range(), found.end.last()?.span().byte_range());
    let end = source.trim_start_matches('\u{feff}').get(first.start..last.end)?;
    let body = Vec::from_iter(found.body.stream());
    let accesses = accesses_in(&body, &found.counter);

    let mut statements = Vec::new();
    for path in accesses.iter().map(|access| &access.path).unique().filter(|path| end != format!("{path}.len()")) {
        let own = accesses.iter().filter(|access| access.path == *path).collect_vec();
        // A shorter slice under the same name would change what any other use of that name means.
        let is_only_indexed = mentions(&body, path) == own.len() && !path.contains('.');
        statements.push(if is_only_indexed && mentions(&found.rest, path) + mentions(&found.end, path) == 0 {
            let borrow = if own.iter().any(|access| access.is_write) { "&mut " } else { "&" };
            format!("let {path} = {borrow}{path}[..{end}];")
        } else {
            format!("assert!({path}.len() >= {end});")
        });
    }
    let (start, head) = text.line(found.line)?;
    let lines = statements.iter().map(|it| [indentation(head), it.as_bytes(), text.line_break()].concat());
    let splice = Splice { range: start..start, with: lines.concat(), shown: statements.join(" ") };
    (!statements.is_empty() && head.trim_ascii_start().starts_with(b"for ")).then_some(splice)
}

/// The innermost counting loop that holds `line`.
fn loop_around(block: TokenStream, line: u32) -> Option<CountingLoop> {
    let tokens = Vec::from_iter(block);
    let holds_line = |first: &TokenTree, last: &Group| {
        (first.span().start().line..=last.span().end().line).contains(&(line as usize))
    };
    let inner = tokens.iter().find_map(|token| match token {
        TokenTree::Group(group) if holds_line(token, group) => loop_around(group.stream(), line),
        _ => None,
    });
    let own = |start: usize| counting_loop(&tokens[start..]).filter(|it| holds_line(&tokens[start], &it.body));
    inner.or_else(|| (0..tokens.len()).find_map(own))
}

fn counting_loop(tokens: &[TokenTree]) -> Option<CountingLoop> {
    let [TokenTree::Ident(keyword), TokenTree::Ident(counter), TokenTree::Ident(is_in), after @ ..] = tokens else {
        return None;
    };
    if keyword != "for" || is_in != "in" {
        return None;
    }
    let (length, body) = after.iter().enumerate().find_map(|(position, token)| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some((position, group.clone())),
        _ => None,
    })?;
    let dots = after[..length].windows(2).position(|pair| is_punct(&pair[0], ".") && is_punct(&pair[1], "."))?;
    let end = after[dots + 2..length].to_vec();
    // The end is worked out once more, so it may call nothing but `len`.
    let is_call = |(name, token): (&TokenTree, &TokenTree)| matches!((name, token), (TokenTree::Ident(name), TokenTree::Group(_)) if name != "len");
    if is_punct(end.first()?, "=") || end.iter().tuple_windows().any(is_call) {
        return None;
    }
    let (line, rest) = (keyword.span().start().line as u32, after[length + 1..].to_vec());
    Some(CountingLoop { line, counter: counter.to_string(), end, body, rest })
}

fn accesses_in(tokens: &[TokenTree], counter: &str) -> Vec<Access> {
    let mut accesses = Vec::new();
    for (position, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else { continue };
        accesses.extend(accesses_in(&Vec::from_iter(group.stream()), counter));
        if group.delimiter() != Delimiter::Bracket || group.stream().to_string() != counter {
            continue;
        }
        let Some(start) = start_of_path(&tokens[..position]) else { continue };
        let is_borrowed = start > 0 && tokens[start - 1].to_string() == "mut";
        let is_write = is_borrowed || is_assignment(&tokens[position + 1..]);
        accesses.push(Access { path: tokens[start..position].iter().join(""), is_write });
    }
    accesses
}

/// Where the names and dots at the end of `tokens` begin, unless they go on from a call or an index.
fn start_of_path(tokens: &[TokenTree]) -> Option<usize> {
    match tokens {
        [before @ .., dot, TokenTree::Ident(_)] if is_punct(dot, ".") => start_of_path(before),
        [before @ .., TokenTree::Ident(_)] => Some(before.len()),
        _ => None,
    }
}

/// Whether `tokens` go on with `=`, `+=` or the like, maybe after fields and indexes.
fn is_assignment(tokens: &[TokenTree]) -> bool {
    let is_part_of_place = |token: &&TokenTree| !matches!(token, TokenTree::Punct(it) if it.as_char() != '.');
    let mut operator = String::new();
    for token in tokens.iter().skip_while(is_part_of_place) {
        let TokenTree::Punct(punct) = token else { break };
        operator.push(punct.as_char());
        if punct.spacing() == Spacing::Alone {
            break;
        }
    }
    operator.ends_with('=') && !["==", "!=", "<=", ">="].contains(&operator.as_str())
}

fn mentions(tokens: &[TokenTree], name: &str) -> usize {
    let count = |token: &TokenTree| match token {
        TokenTree::Group(group) => mentions(&Vec::from_iter(group.stream()), name),
        TokenTree::Ident(ident) => usize::from(ident == name),
        // A format string can name a variable.
        TokenTree::Literal(literal) => usize::from(literal.to_string().contains(&format!("{{{name}"))),
        TokenTree::Punct(_) => 0,
    };
    tokens.iter().map(count).sum()
}

fn is_punct(token: &TokenTree, text: &str) -> bool {
    matches!(token, TokenTree::Punct(punct) if text.starts_with(punct.as_char()))
}
