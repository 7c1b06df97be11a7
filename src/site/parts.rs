//! Text with links in it, ready for a template. Users' text only ever reaches HTML through Askama's escaping.

use std::borrow::Cow;

use askama::Template;

use super::Site;
use super::escaped::Escaped;
use super::page_names::{FUNCTION, Href};
use crate::index::Piece;
use crate::model::{FunctionId, Location};
use crate::wording::clipped;

/// A longer full name is not worth repeating in every row; scripts fetch it when it is pointed at.
const LONGEST_TITLE: usize = 100;
const LONGEST_MESSAGE: usize = 4000;
const LONGEST_FILE_NAME: usize = 400;

#[derive(Template, Clone)]
#[template(path = "parts/part.html", whitespace = "suppress")]
pub enum Part<'a> {
    Text(Cow<'a, str>),
    Code(&'a str),
    Link { text: Cow<'a, str>, href: Href<'a>, column: u32 },
    Function { name: &'a str, title: Option<&'a str>, id: u32, href: Option<Href<'a>> },
}

impl askama::filters::HtmlSafe for Part<'_> {}

impl Part<'_> {
    pub fn text(&self) -> &str {
        match self {
            Part::Text(text) | Part::Link { text, .. } => text,
            Part::Code(text) | Part::Function { name: text, .. } => text,
        }
    }
}

/// Our own prose, in which backticks mark code.
pub fn prose(text: &str) -> Vec<Part<'_>> {
    let part = |(position, text)| if position % 2 == 0 { Part::Text(Cow::Borrowed(text)) } else { Part::Code(text) };
    text.split('`').enumerate().map(part).collect()
}

/// Makes the parts of one page.
#[derive(Clone, Copy)]
pub(super) struct Linker<'a> {
    pub site: &'a Site<'a>,
    pub here: Option<Href<'a>>,
}

impl<'a> Linker<'a> {
    fn href(&self, location: Location) -> Option<Href<'a>> {
        self.site.layout.href(location).filter(|_| location.has_file()).map(|href| href.seen_from(self.here))
    }

    pub fn function(&self, function: FunctionId) -> Part<'a> {
        self.function_at(function, self.site.index[function].definition)
    }

    fn function_at(&self, function: FunctionId, location: Location) -> Part<'a> {
        let name = self.site.index.name(function);
        let title = Some(name.full()).filter(|full| full.len() <= LONGEST_TITLE && *full != name.short());
        Part::Function {
            name: name.short(),
            title,
            id: function.0,
            href: self.href(location).filter(|_| location.has_line()),
        }
    }

    pub fn link(&self, text: Cow<'a, str>, location: Location) -> Part<'a> {
        match self.href(location).filter(|_| !text.trim().is_empty()) {
            Some(href) => Part::Link { text, href, column: location.column },
            None => Part::Text(text),
        }
    }

    /// `file:line`, linked.
    pub fn place(&self, location: Location) -> Part<'a> {
        let name = self.file_name(location);
        let text = if location.has_line() { format!("{name}:{}", location.line).into() } else { name };
        self.site.layout.href(location).map_or(Part::Text(text.clone()), |href| Part::Link { text, href, column: 0 })
    }

    pub fn file_name(&self, location: Location) -> Cow<'a, str> {
        self.site.index.file_name(location).map_or("No location".into(), |name| clipped(name, LONGEST_FILE_NAME))
    }

    /// The address of a function's own page. The number is a shortcut; the hash outlives this build.
    pub fn function_page(&self, function: FunctionId) -> String {
        format!("{FUNCTION}.html?f={}&n={}", super::data::function_hash(self.site.index, function), function.0)
    }

    pub fn message(&self, pieces: impl Iterator<Item = Piece<'a>>) -> Vec<Part<'a>> {
        let (mut parts, mut length) = (Vec::with_capacity(8), 0);
        for piece in pieces {
            let part = match piece {
                Piece::Text(text) => Part::Text(text),
                Piece::Function(function, location) => self.function_at(function, location),
                Piece::Link(text, location) => self.link(text, location),
            };
            let room = LONGEST_MESSAGE.saturating_sub(length);
            length += part.text().len() + if matches!(part, Part::Text(_)) { 1 } else { 100 };
            if length > LONGEST_MESSAGE {
                parts.push(Part::Text(format!("{}…", &part.text()[..part.text().floor_char_boundary(room)]).into()));
                break;
            }
            parts.push(part);
        }
        parts
    }
}
