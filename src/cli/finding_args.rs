//! The flags that narrow `list --findings`.

use crate::analysis::View;
use crate::analysis::findings::{Finding, Verdict};
use crate::analysis::rank::RankedEntry;
use crate::model::Topic;

use super::source_line::SourceLine;

#[derive(clap::Args)]
pub struct FindingArgs {
    /// Only these topics: loop, inline, checks, memory, registers
    #[arg(long, value_name = "TOPIC", value_delimiter = ',', requires = "findings", value_parser = topic, help_heading = "Findings")]
    topic: Vec<Topic>,
    /// Only these verdicts: missed, partial, done. As text, successes inside library code need `done`
    #[arg(long, value_name = "VERDICT", value_delimiter = ',', requires = "findings", value_parser = verdict, help_heading = "Findings")]
    verdict: Vec<Verdict>,
    /// Only the first N
    #[arg(long, value_name = "N", requires = "findings", help_heading = "Findings")]
    top: Option<usize>,
    /// Only those on this line
    #[arg(long, value_name = "FILE:LINE", requires = "findings", help_heading = "Findings")]
    at: Option<SourceLine>,
}

fn topic(text: &str) -> Result<Topic, &'static str> {
    Topic::parse(&text.to_lowercase()).ok_or("expected loop, inline, checks, memory or registers")
}

fn verdict(text: &str) -> Result<Verdict, &'static str> {
    Verdict::parse(&text.to_lowercase()).ok_or("expected missed, partial or done")
}

impl FindingArgs {
    pub fn wants_misses(&self) -> bool {
        self.verdict != [Verdict::Done]
    }

    pub fn entries<'a>(&self, view: &'a View<'a>, is_text: bool) -> anyhow::Result<Vec<RankedEntry<'a>>> {
        let index = &view.index;
        let lines = self.at.as_ref().map(|at| at.resolve(index)).transpose()?;
        let hides_library_successes = is_text && self.verdict.is_empty() && self.at.is_none() && !view.names_files();
        let is_library_success = |finding: &Finding| {
            let is_library_call = finding.topic == Topic::Inline && !finding.via().is_empty();
            finding.verdict == Verdict::Done && (is_library_call || index[finding.location.file].is_external())
        };
        let mut entries = view.entries_among(|finding| {
            view.shows_finding(finding)
                && (self.topic.is_empty() || self.topic.contains(&finding.topic))
                && (self.verdict.is_empty() || self.verdict.contains(&finding.verdict))
                && lines.as_ref().is_none_or(|lines| lines.contains(&finding.location.whole_line()))
                && !(hides_library_successes && is_library_success(finding))
        });
        entries.truncate(self.top.unwrap_or(usize::MAX));
        Ok(entries)
    }
}
