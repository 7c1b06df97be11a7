//! The flags that every command which reads records shares. They are also the `[input]` table of the settings.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::values::{Pattern, Spelled, one_or_many};
use crate::analysis::{Filter, MinHotness};
use crate::model::Kind;
use crate::session::InputOptions;
use crate::sources::{PathMap, PublishOptions};
use crate::support::cache::Cache;

#[derive(Debug, Clone, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct InputArgs {
    /// A folder that holds sources; may be repeated [default: the working directory]
    #[arg(short, long, value_name = "DIR", help_heading = "Input")]
    #[serde(deserialize_with = "one_or_many")]
    pub source_dir: Vec<PathBuf>,

    /// Also show the text of files with this extension, or with none for ''; may be repeated
    #[arg(long, value_name = "EXT", value_delimiter = ',', help_heading = "Input")]
    #[serde(skip)] // Settings come with a checkout, and must not be able to publish private files.
    source_extension: Vec<String>,

    /// Publish this file, or the sources in this folder, though ignored, generated or outside the project; may be repeated
    #[arg(long, value_name = "PATH", help_heading = "Input")]
    #[serde(skip)]
    include_source: Vec<PathBuf>,

    #[arg(skip)]
    #[serde(skip)]
    foreign_dirs: Vec<PathBuf>,

    /// Where a folder that the records name is now; may be repeated
    #[arg(long, value_name = "FROM=TO", help_heading = "Input")]
    #[serde(deserialize_with = "one_or_many")]
    path_map: Vec<Spelled<PathMap>>,

    /// A compile_commands.json, for the folder that each unit was compiled in [default: any above the records]
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    compile_commands: Option<PathBuf>,

    /// Take hotness from a perf.data, from Callgrind's output, or from a table of file:line and count [default: that of `optlens build --run`]
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    profile: Option<PathBuf>,

    /// Read machine code from this program, library, object or folder of objects; may be repeated
    #[arg(long, value_name = "PROGRAM", help_heading = "Input")]
    #[serde(deserialize_with = "one_or_many")]
    binary: Vec<PathBuf>,

    /// Use the records alone, though objects lie beside them
    #[arg(long, help_heading = "Input")]
    no_code: bool,

    /// Demangle with this command, which reads and writes one name a line [default: built in]
    #[arg(long, value_name = "COMMAND", help_heading = "Input")]
    #[serde(skip)] // Settings come with a checkout, and must not be able to run a program.
    demangler: Option<String>,

    /// Exit with 1 after a warning, unless it is a mild one such as an unusable cache
    #[arg(long, help_heading = "Input")]
    pub strict: bool,

    /// Read settings from this file [default: optlens.toml, here or where the last build ran]
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    #[serde(skip)]
    pub config: Option<PathBuf>,

    /// Only passes that match
    #[arg(long, value_name = "RE", help_heading = "Filters")]
    filter: Option<Pattern>,

    /// Only these kinds: passed, missed, analysis, analysis-fp-commute, analysis-aliasing, failure, unknown
    #[arg(long, value_name = "KIND", value_delimiter = ',', help_heading = "Filters")]
    #[serde(deserialize_with = "one_or_many")]
    kind: Vec<Spelled<Kind>>,

    /// Only remarks whose name matches
    #[arg(long, value_name = "RE", help_heading = "Filters")]
    name: Option<Pattern>,

    /// Only remarks made in a function that matches, mangled or not
    #[arg(long, value_name = "RE", help_heading = "Filters")]
    function: Option<Pattern>,

    /// Only remarks in a file that matches
    #[arg(long, value_name = "RE", help_heading = "Filters")]
    file: Option<Pattern>,

    /// Leave out remarks whose name matches
    #[arg(long, value_name = "RE", help_heading = "Filters")]
    exclude_name: Option<Pattern>,

    /// Leave out remarks whose message matches
    #[arg(long, value_name = "RE", help_heading = "Filters")]
    exclude_text: Option<Pattern>,

    /// Only remarks at least this hot: a count, or a share of the hottest such as 1%
    #[arg(long, value_name = "N", help_heading = "Filters")]
    min_hotness: Option<Spelled<MinHotness>>,

    /// Leave out system headers and dependencies
    #[arg(long, help_heading = "Filters")]
    no_external: bool,

    /// The number of threads [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=1024), help_heading = "Running")]
    #[serde(skip)]
    pub jobs: Option<u16>,

    /// Keep what was read in this folder, so that the next run is faster [default: .optlens/cache after `optlens build`]
    #[arg(long, value_name = "DIR", help_heading = "Running")]
    #[serde(skip)] // Settings come with a checkout, and must not be able to write to other folders.
    pub cache: Option<PathBuf>,

    /// Show no progress bars
    #[arg(long, help_heading = "Running")]
    #[serde(skip)]
    pub no_progress_indicator: bool,

    /// Say how long each stage took
    #[arg(long, help_heading = "Running")]
    #[serde(skip)]
    pub timings: bool,
}

impl InputArgs {
    /// Takes relative paths from `folder`, where the settings file is.
    pub fn based_at(mut self, folder: &Path) -> Self {
        let paths = self
            .source_dir
            .iter_mut()
            .chain(&mut self.binary)
            .chain(&mut self.profile)
            .chain(&mut self.compile_commands);
        paths.for_each(|path| *path = folder.join(&*path));
        // A checkout's settings may say where other sources are, but not that those are the project's to publish.
        let own = dunce::canonicalize(folder.join(".")).unwrap_or_else(|_| folder.to_owned());
        let source_dirs = self.source_dir.iter().flat_map(dunce::canonicalize);
        self.foreign_dirs = source_dirs.filter(|dir| !dir.starts_with(&own)).collect();
        Self { path_map: self.path_map.into_iter().map(|map| Spelled(map.0.based_at(folder))).collect(), ..self }
    }

    /// A flag wins over the settings.
    pub fn or(self, settings: InputArgs) -> Self {
        fn or<T>(flags: Vec<T>, settings: Vec<T>) -> Vec<T> {
            if flags.is_empty() { settings } else { flags }
        }
        Self {
            foreign_dirs: if self.source_dir.is_empty() { settings.foreign_dirs } else { Vec::new() },
            source_dir: or(self.source_dir, settings.source_dir),
            path_map: or(self.path_map, settings.path_map),
            compile_commands: self.compile_commands.or(settings.compile_commands),
            profile: self.profile.or(settings.profile),
            binary: or(self.binary, settings.binary),
            no_code: self.no_code || settings.no_code,
            strict: self.strict || settings.strict,
            filter: self.filter.or(settings.filter),
            kind: or(self.kind, settings.kind),
            name: self.name.or(settings.name),
            function: self.function.or(settings.function),
            file: self.file.or(settings.file),
            exclude_name: self.exclude_name.or(settings.exclude_name),
            exclude_text: self.exclude_text.or(settings.exclude_text),
            min_hotness: self.min_hotness.or(settings.min_hotness),
            no_external: self.no_external || settings.no_external,
            ..self
        }
    }

    pub fn into_options(self) -> InputOptions {
        let [pass, name, function, file, exclude_name, exclude_text] =
            [self.filter, self.name, self.function, self.file, self.exclude_name, self.exclude_text]
                .map(|pattern| Some(pattern?.0));
        let kinds = self.kind.into_iter().map(|kind| kind.0).collect();
        let min_hotness = self.min_hotness.map(|least| least.0);
        InputOptions {
            source_dirs: self.source_dir,
            publishing: PublishOptions {
                extensions: self.source_extension,
                included: self.include_source,
                foreign_dirs: self.foreign_dirs,
            },
            path_maps: self.path_map.into_iter().map(|map| map.0).collect(),
            compile_commands: self.compile_commands,
            filter: Filter {
                pass,
                kinds,
                name,
                function,
                file,
                exclude_name,
                exclude_text,
                min_hotness,
                no_external: self.no_external,
            },
            profile: self.profile,
            binaries: self.binary,
            no_code: self.no_code,
            demangler: self.demangler,
            cache: Cache::default(),
            other_builds: Vec::new(),
            workspace: None,
        }
    }
}
