//! The formats that CI services read. `diff` and `check` both speak through them.

mod github;
mod gitlab;
mod markdown;
mod sarif;

pub use github::write_github;
pub use gitlab::write_gitlab;
pub use markdown::{MarkdownTable, write_markdown};
pub use sarif::write_sarif;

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
    /// File, line and column.
    pub place: Option<(String, u32, u32)>,
    pub message: String,
    pub advice: Option<&'static str>,
    /// The same from build to build, and unique in a list.
    pub fingerprint: String,
    pub url: Option<String>,
}

impl Annotation {
    /// The message, the advice and the link as one text.
    fn full_text(&self) -> String {
        let advice = self.advice.map(|advice| format!(" Try: {advice}")).unwrap_or_default();
        let url = self.url.as_ref().map(|url| format!(" {url}")).unwrap_or_default();
        format!("{}.{advice}{url}", crate::wording::clipped(&self.message, 2000))
    }
}

#[cfg(test)]
mod tests;
