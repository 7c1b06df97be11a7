//! The formats that CI services read. `diff` and `check` both write them.

mod github;
mod gitlab;
mod line_hash;
mod markdown;
mod repository;
mod sarif;

pub use github::write_github;
pub use gitlab::write_gitlab;
pub use markdown::{MarkdownTable, write_markdown};
pub use repository::{AnnotationPlace, Repository};
pub use sarif::write_sarif;

use crate::support::doubt::Doubt;
use crate::support::redact::without_home;
use crate::support::wording::clipped;

/// A template's name must not push the advice and the link out of what a service shows.
const LONGEST_MESSAGE_BYTES: usize = 2000;

/// What the formats for CI services are made from.
#[derive(Default)]
pub struct Results {
    pub summary: String,
    pub notes: Vec<String>,
    pub annotations: Vec<Annotation>,
    pub table: Option<MarkdownTable>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Error,
    Warning,
    Note,
}

/// One thing to tell, most important first in a list.
pub struct Annotation {
    /// Such as `inline/regressed` or `must-inline`.
    pub rule: String,
    pub level: Level,
    pub place: Option<AnnotationPlace>,
    pub message: String,
    pub advice: Option<String>,
    /// The same from build to build, and unique in a list.
    pub fingerprint: String,
    pub url: Option<String>,
}

impl Annotation {
    /// A doubt's place is a record or an object, which no service can show, so it is part of the message.
    pub fn of_doubt(doubt: &Doubt, level: Level) -> Self {
        let message = format!("Cannot tell: {}", without_home(&doubt.to_string()));
        let fingerprint = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(message.as_bytes()));
        let (rule, advice) = ("cannot-tell".to_owned(), Some(without_home(&doubt.remedy).into_owned()));
        Self { rule, level, place: None, message, advice, fingerprint, url: None }
    }

    /// The message, the advice and the link as one text.
    fn full_text(&self) -> String {
        let advice = self.advice.as_ref().map(|advice| format!(" Try: {advice}")).unwrap_or_default();
        let url = self.url.as_ref().map(|url| format!(" {url}")).unwrap_or_default();
        format!("{}.{advice}{url}", clipped(&self.message, LONGEST_MESSAGE_BYTES))
    }
}

#[cfg(test)]
mod tests;
