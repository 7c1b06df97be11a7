//! Prints what a gate found, or why it could not judge, in the format that was asked for.

use std::io::{self, Write};

use anyhow::Result;

use crate::analysis::View;
use crate::cli::args::{GateFormat, GateOutput};
use crate::cli::{COULD_NOT, print, tell};
use crate::model::Location;
use crate::report::ci::{self, Annotation, Level, Results};
use crate::report::site::Layout;
use crate::report::text::doubts;
use crate::support::doubt::Doubt;

const REFUSAL: &str = "nothing was judged, because the input cannot show whether the code is good";

impl GateOutput {
    /// `for_people_or_scripts` writes text or JSON Lines. `doubts` did not stop the gate.
    pub fn print(
        &self,
        doubts: &[Doubt],
        for_people_or_scripts: impl FnOnce(&mut dyn Write) -> io::Result<()>,
        for_ci: impl FnOnce() -> Results,
    ) -> Result<()> {
        doubts::lines(doubts).iter().for_each(|line| tell(line));
        if matches!(self.format, GateFormat::Text | GateFormat::Jsonl) {
            return print(for_people_or_scripts);
        }
        let mut results = for_ci();
        let errors = results.annotations.iter().take_while(|annotation| annotation.level == Level::Error).count();
        let warnings = doubts.iter().map(|doubt| Annotation::of_doubt(doubt, Level::Warning));
        results.annotations.splice(errors..errors, warnings);
        print(|out| self.write_for_ci(&results, true, out))
    }

    /// Returns the exit status.
    pub fn refuse(&self, doubts: &[Doubt]) -> Result<u8> {
        self.print_refusal(doubts)?;
        doubts::lines(doubts).iter().for_each(|line| tell(line));
        tell(&format!("error: {REFUSAL}; --allow-partial judges what is there"));
        Ok(COULD_NOT)
    }

    /// An error is told in the format too, since a service shows only that.
    pub fn telling_errors(&self, outcome: Result<u8>) -> Result<u8> {
        if let Err(error) = &outcome {
            let remedy = "Check the command's paths and flags, and that the build ran with `optlens build`.";
            let _ = self.print_refusal(&[Doubt::new("", format!("{error:#}"), remedy)]);
        }
        outcome
    }

    fn print_refusal(&self, doubts: &[Doubt]) -> Result<()> {
        let annotations = doubts.iter().map(|doubt| Annotation::of_doubt(doubt, Level::Error)).collect();
        let results = Results { summary: REFUSAL.to_owned(), annotations, ..Results::default() };
        print(|out| match self.format {
            GateFormat::Text => Ok(()),
            GateFormat::Jsonl => doubts::jsonl(doubts, out),
            _ => self.write_for_ci(&results, false, out),
        })
    }

    fn write_for_ci(&self, results: &Results, has_judged: bool, out: &mut dyn Write) -> io::Result<()> {
        match self.format {
            GateFormat::Sarif => ci::write_sarif(&results.annotations, has_judged, out),
            GateFormat::Github => ci::write_github(&results.annotations, out),
            GateFormat::Gitlab => ci::write_gitlab(&results.annotations, out),
            _ => ci::write_markdown(results, self.max_chars as usize, out),
        }
    }

    /// The address of a place in the published report. A one-file report has the page after its own `#`.
    pub fn site_links(&self, view: &View<'_>, is_single_file: bool) -> impl Fn(Location) -> Option<String> {
        let site = self.report_url.as_ref().map(|url| (url.0.as_str(), Layout::of(view)));
        move |location| {
            let (url, layout) = site.as_ref()?;
            let (folder, href) = (url.strip_suffix("/index.html").unwrap_or(url), layout.href(location)?.to_string());
            let names_file = folder.split('?').next().is_some_and(|path| path.ends_with(".html"));
            Some(if is_single_file || names_file || url.ends_with('#') {
                format!("{}#{}", url.trim_end_matches('#'), href.replace('#', "%23"))
            } else {
                format!("{}/{href}", folder.trim_end_matches('/'))
            })
        }
    }
}
