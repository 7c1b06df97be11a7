//! The commands and their own flags. Help, completions and the man page all come from here.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use serde::Deserialize;

use super::finding_args::FindingArgs;
use super::input_args::InputArgs;
use super::values::{FindingId, Limit, Pattern, Spelled, Url, one_or_many};
use crate::analysis::callees;
use crate::driver::workload::Profiler;

const EXAMPLES: &str = "\
Examples:
  optlens build --run ./app --open -- make        build, profile ./app, and open the report
  optlens build --watch -- cargo build --release  build on every save, and tell what changed
  optlens hot                                     where the profiled run goes
  optlens -s . -o html build                      write a report from the records under build/
  optlens list --findings build                   what was missed, most valuable first
  optlens try                                     test the advice on the top misses
  optlens try --run ./app                         measure each change, and get a plan
  optlens inline -v --callee parse build          where a function was not inlined, and why
  optlens diff --fail-on-regression old new       fail when an optimization is lost
  optlens check --must-vectorize '^dot$' build    fail unless a function's loops are vectorized

Exit status: 0 done, 1 a gate failed, 2 bad usage or the job could not be done.";

/// Turns a compiler's optimization records into a static website, ranked findings and CI gates
#[derive(Parser)]
#[command(name = "optlens", version, after_help = EXAMPLES, arg_required_else_help = true)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub report: ReportArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write the site (the default command)
    Report(ReportArgs),
    /// Print where a profiled run goes: its loops, functions and libraries, by share
    Hot(HotArgs),
    /// Print remarks, or the ranked findings
    List(ListArgs),
    /// Count remarks by kind, pass and name
    Stats(StatsArgs),
    /// Tell how often each function was inlined, and why not
    Inline(InlineArgs),
    /// Print machine code between its source lines, with loops and samples marked
    Asm(super::commands::asm::AsmArgs),
    /// Tell what a finding's reason or a remark means, and what to try
    Explain {
        /// REASON, REASON/LANGUAGE, PASS/NAME, a pass, or a name [default: list them all]
        remark: Option<String>,
    },
    /// Tell what got better or worse between two builds
    Diff(DiffArgs),
    /// Fail when a stated expectation does not hold
    Check(CheckArgs),
    /// Store a build as a baseline, with its remarks and its machine code
    Save(SaveArgs),
    /// Run a build with records switched on, profile it with --run, and write the site
    Build(BuildArgs),
    /// Compile again with a flag or a small edit, and tell what it mends, or with --run what it gains
    Try(super::commands::trial::TryArgs),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

#[derive(Args)]
pub struct Records {
    /// Record files, folders to search for them, saved baselines or JSON Lines [default: the last `optlens build` here]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub input: InputArgs,
}

#[derive(Args)]
#[command(mut_arg("no_progress_indicator", |arg| arg.short('n')))]
pub struct ReportArgs {
    #[command(flatten)]
    pub site: SiteArgs,
    #[command(flatten)]
    pub records: Records,
}

#[derive(Args)]
#[command(mut_arg("no_progress_indicator", |arg| arg.short('n')))]
pub struct BuildArgs {
    #[command(flatten)]
    pub site: SiteArgs,
    #[command(flatten)]
    pub input: InputArgs,
    /// After the build, profile this shell command; later commands use that profile
    #[arg(long = "run", value_name = "COMMAND", conflicts_with = "profile")]
    pub workload: Option<String>,
    /// The profiler for --run [default: perf where it may sample, and otherwise callgrind]
    #[arg(long, value_enum, requires = "workload")]
    pub profiler: Option<Profiler>,
    /// Build and report again whenever a source is saved
    #[arg(long)]
    pub watch: bool,
    /// Test the advice on the top misses, as `optlens try` does, and put the results in the report
    #[arg(long = "try")]
    pub tries: bool,
    /// The build command, such as `cargo build --release`, `make` or `clang -O2 a.c`
    #[arg(required = true, last = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
}

// Also the `[report]` table of the settings.
#[derive(Default, Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SiteArgs {
    /// The folder to write to; with --single-file, a name ending in .html is the file itself [default: html]
    #[arg(short, long, value_name = "DIR")]
    pub output_dir: Option<PathBuf>,
    /// Open the report in a browser
    #[arg(long)]
    #[serde(skip)]
    pub open: bool,
    /// Write one self-contained HTML file
    #[arg(long)]
    pub single_file: bool,
    /// Compress the pages, for a host that limits a site's size; they then need scripts
    #[arg(long, conflicts_with = "single_file")]
    pub packed: bool,
    /// Lead with what changed since this build: a file from `optlens save`, a folder or a record file
    #[arg(long, value_name = "OLD")]
    #[serde(skip)]
    pub baseline: Option<PathBuf>,
    /// The report's name
    #[arg(long, value_name = "TEXT")]
    pub title: Option<String>,
    /// Link lines to a repository or an editor; {path} and {line} are filled in
    #[arg(long, value_name = "TEMPLATE")]
    pub source_url: Option<Spelled<Url>>,
    /// The length of the list of hottest remarks [default: 1000]
    #[arg(long, value_name = "N")]
    pub max_hottest_remarks_on_index: Option<usize>,
    /// Show source without syntax colours
    #[arg(long)]
    pub no_highlight: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ListFormat {
    Text,
    Jsonl,
    Csv,
    Yaml,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum TableFormat {
    Text,
    Jsonl,
    Csv,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum GateFormat {
    Text,
    Jsonl,
    Markdown,
    Sarif,
    Github,
    Gitlab,
}

#[derive(Args)]
pub struct ListArgs {
    /// Print findings, most valuable first, in place of remarks
    #[arg(long)]
    pub findings: bool,
    /// JSON Lines can be read back, plain or compressed
    #[arg(long, value_enum, default_value = "text")]
    pub format: ListFormat,
    #[command(flatten)]
    pub wanted: FindingArgs,
    #[command(flatten)]
    pub records: Records,
}

#[derive(Args)]
pub struct HotArgs {
    /// Only the first N rows
    #[arg(long, value_name = "N", default_value = "20")]
    pub top: usize,
    /// Every row, so that the shares add up to the run
    #[arg(long, conflicts_with = "top")]
    pub all: bool,
    /// How to print the rows
    #[arg(long, value_enum, default_value = "text")]
    pub format: TableFormat,
    #[command(flatten)]
    pub records: Records,
}

#[derive(Args)]
pub struct StatsArgs {
    /// How to print the counts
    #[arg(long, value_enum, default_value = "text")]
    pub format: TableFormat,
    #[command(flatten)]
    pub records: Records,
}

#[derive(Args)]
pub struct InlineArgs {
    /// Every callee with a visible definition, not only the project's own
    #[arg(short = 'n', long)]
    pub all: bool,
    /// Only callees defined in a file that matches
    #[arg(long, value_name = "RE")]
    pub defined_in: Option<Pattern>,
    /// Only callees that match, mangled or not
    #[arg(long, value_name = "RE")]
    pub callee: Option<Pattern>,
    /// Only callees inlined at most this often
    #[arg(short, long, value_name = "PCT", default_value = "100")]
    pub less_than: f64,
    /// Show each call site
    #[arg(short, long)]
    pub verbose: bool,
    /// The order of the callees
    #[arg(long, value_enum, default_value = "name")]
    pub sort: callees::Order,
    /// Count the inliner's records, and not final verdicts
    #[arg(long)]
    pub raw: bool,
    /// How to print the callees
    #[arg(long, value_enum, default_value = "text")]
    pub format: TableFormat,
    #[command(flatten)]
    pub records: Records,
}

#[derive(Args)]
pub struct GateOutput {
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    pub format: GateFormat,
    /// Where the report is published, so that entries can link into it: its folder, or a one-file report
    #[arg(long, value_name = "URL")]
    pub report_url: Option<Url>,
    /// Cut Markdown to this length; a comment on GitHub takes 65536
    #[arg(long, value_name = "N", default_value = "1000000", value_parser = clap::value_parser!(u32).range(1000..))]
    pub max_chars: u32,
    /// Judge what is there, though some input is damaged, stale or missing
    #[arg(long)]
    pub allow_partial: bool,
}

#[derive(Args)]
pub struct SaveArgs {
    /// The file to write, such as main.optlens. It replaces only an earlier baseline
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    #[command(flatten)]
    pub records: Records,
}

#[derive(Args)]
pub struct DiffArgs {
    /// The earlier build: a file from `optlens save`, a folder, a record file or saved JSON Lines
    pub old: PathBuf,
    /// The later build. --profile and --binary are about this one [default: the last `optlens build` here]
    pub new: Option<PathBuf>,
    /// Exit with 1 if an optimization was lost, and with 2 if the input cannot show that
    #[arg(long)]
    pub fail_on_regression: bool,
    /// Let the regression with this id pass, with those of the same cause; may be repeated
    #[arg(long, value_name = "ID")]
    pub accept: Vec<Spelled<FindingId>>,
    /// Compare remarks exactly, as opt-diff.py does, and print YAML
    #[arg(long, conflicts_with_all = ["format", "fail_on_regression"])]
    pub raw: bool,
    #[command(flatten)]
    pub output: GateOutput,
    #[command(flatten)]
    pub input: InputArgs,
}

#[derive(Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pub rules: RuleArgs,
    #[command(flatten)]
    pub output: GateOutput,
    #[command(flatten)]
    pub records: Records,
}

// Also the `[check]` table of the settings.
#[derive(Default, Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RuleArgs {
    /// No call to a matching function may remain
    #[arg(long, value_name = "RE")]
    #[serde(deserialize_with = "one_or_many")]
    pub must_inline: Vec<Pattern>,
    /// As --must-inline, and no copy of it may be emitted
    #[arg(long, value_name = "RE")]
    #[serde(deserialize_with = "one_or_many")]
    pub must_drop: Vec<Pattern>,
    /// No loop of a matching function may be scalar
    #[arg(long, value_name = "RE")]
    #[serde(deserialize_with = "one_or_many")]
    pub must_vectorize: Vec<Pattern>,
    /// As --must-vectorize, with vectors at least this wide
    #[arg(long, value_name = "RE=BITS")]
    #[serde(deserialize_with = "one_or_many")]
    pub min_vector_bits: Vec<Spelled<Limit>>,
    /// No bounds, overflow or sanitizer check may remain in a matching function
    #[arg(long, value_name = "RE")]
    #[serde(deserialize_with = "one_or_many")]
    pub no_checks: Vec<Pattern>,
    /// A matching function may use at most this many bytes of stack
    #[arg(long, value_name = "RE=BYTES")]
    #[serde(deserialize_with = "one_or_many")]
    pub max_stack: Vec<Spelled<Limit>>,
    /// A matching function may have at most this many instructions
    #[arg(long, value_name = "RE=COUNT")]
    #[serde(deserialize_with = "one_or_many")]
    pub max_instructions: Vec<Spelled<Limit>>,
}
