//! One line of source, cut into the tokens that get a colour or a mark.

use askama::Template;

use super::escaped::Escaped;
use super::highlight::Span;
use crate::limits;

#[derive(Template)]
#[template(path = "parts/code.html", whitespace = "suppress")]
pub struct Code<'a> {
    tokens: Vec<Token<'a>>,
    is_cut: bool,
}

impl askama::filters::HtmlSafe for Code<'_> {}

struct Token<'a> {
    text: Escaped<'a>,
    class: Option<&'static str>,
    is_marked: bool,
}

impl<'a> Code<'a> {
    /// `marks` are the offsets that remarks point at, in order. Each marks the word or sign that starts there.
    pub fn new(whole: &'a str, spans: &[Span], marks: &[usize]) -> Self {
        let line = &whole[..whole.floor_char_boundary(limits::SHOWN_LINE_BYTES)];
        let mut tokens = Vec::with_capacity(2 * (spans.len() + marks.len()) + 1);
        let (mut spans, mut marks) = (spans.iter().peekable(), marks.iter().copied().peekable());
        let mut start = 0;
        while start < line.len() {
            while spans.next_if(|span| span.range().end <= start).is_some() {}
            while marks.next_if(|&mark| mark < start).is_some() {}
            let (class, span_end) = match spans.peek() {
                Some(span) if span.range().start <= start => (Some(span.class.as_str()), span.range().end),
                next => (None, next.map_or(line.len(), |span| span.range().start)),
            };
            let is_marked = marks.peek() == Some(&start);
            let mark_end = if is_marked {
                start + word_length(&line[start..])
            } else {
                marks.peek().copied().unwrap_or(line.len())
            };
            let end = span_end.min(mark_end).min(line.len());
            tokens.push(Token { text: Escaped(&line[start..end]), class, is_marked });
            start = end;
        }
        Self { tokens, is_cut: line.len() < whole.len() }
    }
}

fn word_length(text: &str) -> usize {
    let word = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    word.max(text.ceil_char_boundary(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_takes_one_word_or_sign_and_text_stays_text() {
        assert_eq!(Code::new("a<b(é_1)", &[], &[1, 4]).to_string(), "a<u>&#60;</u>b(<u>é_1</u>)");
    }
}
