//! One line of source, cut into the tokens that get a colour or a mark.

use askama::Template;

use super::escaped::Escaped;
use crate::sources::highlight::Span;
use crate::support::limits;

#[derive(Template, Hash)]
#[template(path = "parts/code.html", whitespace = "suppress")]
pub struct Code<'a> {
    line: &'a str,
    spans: &'a [Span],
    marks: Vec<usize>,
    is_cut: bool,
}

impl askama::filters::HtmlSafe for Code<'_> {}

struct Token<'a> {
    text: Escaped<'a>,
    class: Option<&'static str>,
    is_marked: bool,
}

impl<'a> Code<'a> {
    /// `marks` are the offsets that remarks point at. Each marks the word or sign that starts there.
    pub fn new(whole: &'a str, spans: &'a [Span], mut marks: Vec<usize>) -> Self {
        let line = &whole[..whole.floor_char_boundary(limits::SHOWN_LINE_BYTES)];
        marks.sort_unstable();
        Self { line, spans, marks, is_cut: line.len() < whole.len() }
    }

    fn tokens(&self) -> impl Iterator<Item = Token<'a>> {
        let (line, mut spans, mut marks, mut end) = (self.line, self.spans, self.marks.as_slice(), 0);
        std::iter::from_fn(move || {
            let start = Some(end).filter(|&start| start < line.len())?;
            spans = &spans[spans.iter().take_while(|span| span.range().end <= start).count()..];
            marks = &marks[marks.iter().take_while(|&&mark| mark < start).count()..];
            let (class, span_end) = match spans.first() {
                Some(span) if span.range().start <= start => (Some(span.class.as_str()), span.range().end),
                next => (None, next.map_or(line.len(), |span| span.range().start)),
            };
            let next_mark = marks.first().copied().unwrap_or(line.len());
            let is_marked = next_mark == start;
            let mark_end = if is_marked { start + word_length(&line[start..]) } else { next_mark };
            end = span_end.min(mark_end).min(line.len());
            Some(Token { text: Escaped(&line[start..end]), class, is_marked })
        })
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
        assert_eq!(Code::new("a<b(é_1)", &[], vec![4, 1]).to_string(), "a<u>&#60;</u>b(<u>é_1</u>)");
    }
}
