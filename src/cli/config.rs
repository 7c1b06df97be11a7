//! `optlens.toml`. Users store it, so a key that a release has accepted must be accepted for good.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;

use super::args::{RuleArgs, SiteArgs};
use super::input_args::InputArgs;
use super::values::{FindingId, Spelled};
use crate::sources::with_plain_line_ends;
use crate::workspace::Workspace;

const DEFAULT_NAME: &str = "optlens.toml";
const FORMAT_VERSION: u32 = 1;

/// Each table has the keys of the flags that it stands for.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    format_version: Option<u32>,
    pub input: InputArgs,
    pub report: SiteArgs,
    pub check: RuleArgs,
    pub diff: DiffSettings,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DiffSettings {
    pub accept: Vec<Spelled<FindingId>>,
}

impl Config {
    pub fn read(named: Option<&Path>, workspace: Option<&Workspace>) -> Result<Self> {
        let usual = [Some(DEFAULT_NAME.into()), workspace.map(|workspace| workspace.root.join(DEFAULT_NAME))];
        let usual = usual.into_iter().flatten().find(|path| path.exists());
        let Some(path) = named.or(usual.as_deref()) else {
            return Ok(Self::default());
        };
        let text = crate::records::read_text(path).with_context(|| format!("cannot read {}", path.display()))?;
        let text = with_plain_line_ends(&text);
        let mut config: Config = toml::from_str(&text).map_err(|error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            let line = 1 + before.filter(|byte| *byte == b'\n').count();
            anyhow!("{}:{line}: {}", path.display(), error.message())
        })?;
        ensure!(
            config.format_version <= Some(FORMAT_VERSION),
            "{}: its format-version needs a newer optlens",
            path.display()
        );
        let folder = path.parent().unwrap_or(path);
        config.input = config.input.based_at(folder);
        config.report.output_dir = config.report.output_dir.map(|output| folder.join(output));
        Ok(config)
    }
}
