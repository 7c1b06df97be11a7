//! A message as pieces of text, functions and places, which each output spells in its own way.

use std::borrow::Cow;

use super::Index;
use crate::model::{Arg, FunctionId, Location, Remark, Text};
use crate::support::redact::{without_home, without_strings};
use crate::support::symbols::bare_name;

#[derive(Debug, Clone)]
pub enum Piece<'a> {
    Text(Cow<'a, str>),
    /// A function's name, linked to a place: usually its definition.
    Function(FunctionId, Location),
    Link(Cow<'a, str>, Location),
}

/// A sentence under construction.
#[derive(Debug, Clone)]
pub struct Phrase<'a>(pub Vec<Piece<'a>>);

impl Default for Phrase<'_> {
    fn default() -> Self {
        Self(Vec::with_capacity(8))
    }
}

impl<'a> Phrase<'a> {
    pub fn text(mut self, text: impl Into<Cow<'a, str>>) -> Self {
        self.0.push(Piece::Text(text.into()));
        self
    }

    pub fn function(mut self, index: &Index, function: FunctionId) -> Self {
        self.0.push(Piece::Function(function, index[function].definition));
        self
    }

    /// A function's name without template arguments.
    pub fn bare_function(mut self, index: &Index, function: FunctionId) -> Self {
        self.0.push(Piece::Link(bare_name(index.name(function).short()).into(), index[function].definition));
        self
    }

    /// `file:line`, with as little of the file's name as tells it apart.
    pub fn place(mut self, index: &Index, location: Location) -> Self {
        let name = index.short_file_names[location.file.index()].as_str();
        self.0.push(Piece::Link([name, ":", &location.line.to_string()].concat().into(), location));
        self
    }

    /// With short function names.
    pub fn to_text(&self, index: &Index) -> String {
        let mut text = String::new();
        for piece in &self.0 {
            text.push_str(match piece {
                Piece::Text(piece) | Piece::Link(piece, _) => piece,
                Piece::Function(function, _) => index.name(*function).short(),
            });
        }
        text
    }
}

impl Index {
    /// The message as it may be published.
    pub fn pieces<'a>(&'a self, remark: &'a Remark) -> impl Iterator<Item = Piece<'a>> {
        self.args(remark).map(|arg| self.published_piece(remark, arg))
    }

    /// The same without its ` at callsite` chain, which says again what the place and context say.
    pub fn leading_pieces<'a>(&'a self, remark: &'a Remark) -> impl Iterator<Item = Piece<'a>> {
        self.args(remark).take_while(|arg| arg.value != Text::AT_CALLSITE).map(|arg| self.published_piece(remark, arg))
    }

    /// The whole message, with functions demangled.
    pub fn message(&self, remark: &Remark) -> String {
        let mut message = String::new();
        for arg in self.args(remark) {
            message.push_str(match &self.piece(remark, arg) {
                Piece::Text(text) | Piece::Link(text, _) => text,
                Piece::Function(function, _) => self.name(*function).full(),
            });
        }
        message
    }

    #[inline]
    fn published_piece<'a>(&'a self, remark: &Remark, arg: &Arg) -> Piece<'a> {
        let mut piece = self.piece(remark, arg);
        if let Piece::Text(text) | Piece::Link(text, _) = &mut piece {
            // GCC's reader takes the strings out, but a saved listing may have them.
            let redact = if arg.key == Text::CODE { without_strings } else { without_home };
            if let Cow::Owned(redacted) = redact(text) {
                *text = redacted.into();
            }
        }
        piece
    }

    /// The function that `arg` names, if it names one.
    #[inline]
    pub fn function_in(&self, remark: &Remark, arg: &Arg) -> Option<FunctionId> {
        if !arg.names_function {
            return None;
        }
        let is_context = arg.value == remark.symbol && arg.key != Text::CALLEE;
        let files = [arg.location.file, remark.location.file, self[remark.function].definition.file];
        if is_context { Some(remark.function) } else { self.functions.resolve(arg.value, &files) }
    }

    #[inline]
    pub fn piece<'a>(&'a self, remark: &Remark, arg: &Arg) -> Piece<'a> {
        if let Some(function) = self.function_in(remark, arg) {
            // A definition that another unit saw is worth more than a declaration.
            let definition = self[function].definition;
            let is_own_place = arg.key == Text::FRAME || !definition.has_line();
            return Piece::Function(function, if is_own_place { arg.location } else { definition });
        }
        let text = match arg.key {
            // Swift's side note has no space before it.
            Text::INFERRED_VALUE => Cow::Owned(format!(" {}", &self[arg.value])),
            _ => Cow::Borrowed(&self[arg.value]),
        };
        if arg.location.has_file() { Piece::Link(text, arg.location) } else { Piece::Text(text) }
    }
}
