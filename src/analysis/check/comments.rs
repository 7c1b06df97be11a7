//! Expectations written in the source, such as `// optlens: vectorized`.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{FileId, Location};
use crate::sources::SourceText;

#[derive(Debug, PartialEq, Eq)]
pub struct Comment {
    /// The line that it is about.
    pub location: Location,
    pub word: String,
}

static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?://+|/\*+|!)\s*optlens\s*:\s*([\w-]*(?:\s*,\s*[\w-]+)*)").expect("a valid pattern")
});

/// A comment on a line of its own is about the next line of code; pragmas and attributes may stand between.
pub fn comments_in(file: FileId, source: &SourceText) -> Vec<Comment> {
    let mut comments = Vec::new();
    let lines =
        |first: u32| (first..=source.line_count()).filter_map(|number| Some((number, source.line(number)?.trim())));
    for (number, line) in lines(1).filter(|(_, line)| line.contains("optlens")) {
        let Some(found) = COMMENT.captures(line) else { continue };
        let before = &line[..found.get_match().start()];
        // In a string, or quoted in another comment.
        if before.matches('"').count() % 2 == 1 || before.ends_with('`') {
            continue;
        }
        let is_code = |(_, line): &(u32, &str)| {
            !line.is_empty() && !["//", "/*", "#", "!"].iter().any(|start| line.starts_with(start))
        };
        let line =
            if before.is_empty() { lines(number + 1).find(is_code).map_or(number, |next| next.0) } else { number };
        let comment =
            |word: &str| Comment { location: Location { file, line, column: 0 }, word: word.trim().to_owned() };
        comments.extend(found[1].split(',').map(comment));
    }
    comments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_is_about_its_own_line_or_the_next_line_of_code() {
        let text = "f(); // optlens: inlined\n/* optlens: vectorized, inlined */\n#pragma x\nfor (;;) g();\ns = \"// optlens: no\";\n";
        let comments = comments_in(FileId(1), &SourceText::decode(text.into()));
        let found: Vec<_> = comments.iter().map(|comment| (comment.location.line, comment.word.as_str())).collect();
        assert_eq!(found, [(1, "inlined"), (4, "vectorized"), (4, "inlined")]);
    }
}
