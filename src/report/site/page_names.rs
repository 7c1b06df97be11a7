//! The one owner of page names. They are links that people share, so these rules must not change.

use std::fmt;

use askama::FastWritable;
use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::sources::last_part;

pub const INDEX: &str = "index";
pub const EXPLORE: &str = "explore";
pub const HOTTEST: &str = "hottest";
pub const INLINING: &str = "inlining";
pub const FUNCTION: &str = "function";
pub const FILES: &str = "files";
pub const EXPLAIN: &str = "explain";
pub const CHANGES: &str = "changes";
pub const NO_LOCATION: &str = "no-location";
/// A source file called `loops` has `loops.html`. No file's first part is numbered, and see [`could_be_generated`].
pub const LOOPS: &str = "loops.part1";
pub const HOT: &str = "hot.part1";

const RESERVED: &[&str] = &[INDEX, EXPLORE, HOTTEST, INLINING, FUNCTION, FILES, EXPLAIN, CHANGES, NO_LOCATION];
const WINDOWS_DEVICES: &[&str] = &["con", "prn", "aux", "nul", "com1", "com2", "com3", "com4", "lpt1", "lpt2", "lpt3"];
const LONGEST_STEM: usize = 120;

/// A page, or a line on it. Parts count from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Href<'a> {
    /// Empty for the page that holds the link.
    pub stem: &'a str,
    pub part: u32,
    pub line: Option<u32>,
}

impl<'a> Href<'a> {
    pub fn page(stem: &'a str, part: u32) -> Self {
        Self { stem, part, line: None }
    }

    /// The same target, as short as it can be spelled on the page `here`.
    pub fn seen_from(self, here: Option<Href<'_>>) -> Self {
        let is_here = here.is_some_and(|here| here.part == self.part && here.stem == self.stem);
        if is_here && self.line.is_some() { Self { stem: "", ..self } } else { self }
    }
}

impl fmt::Display for Href<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_into(out, askama::NO_VALUES).map_err(|_| fmt::Error)
    }
}

/// A site has hundreds of thousands of links, and this way is quicker than `write!`.
impl FastWritable for Href<'_> {
    fn write_into(&self, out: &mut dyn fmt::Write, values: &dyn askama::Values) -> askama::Result<()> {
        if !self.stem.is_empty() {
            out.write_str(self.stem)?;
            if self.part > 0 {
                out.write_str(".part")?;
                (self.part + 1).write_into(out, values)?;
            }
            out.write_str(".html")?;
        }
        self.line.map_or(Ok(()), |line| {
            out.write_str("#L")?;
            line.write_into(out, values)
        })
    }
}

/// Stems hold only the characters of [`is_safe_name`].
impl askama::filters::HtmlSafe for Href<'_> {}

/// For the misses that the source page `page` has no room for. It ends as [`LOOPS`] does, so no file can have it.
pub fn overflow_stem(page: Href<'_>) -> String {
    format!("{}.more{}.part1", page.stem, page.part + 1)
}

/// A name that every CI host and file system keeps.
pub fn is_safe_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(is_safe_char)
}

fn is_safe_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._+-".contains(c)
}

/// For each file, its page's name without `.html`: opt-viewer's where that is safe, else a stem and a hash.
pub fn stems<'a>(files: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
    let flat = |file: &str| file.replace(['/', '#'], "_");
    let mut claims: HashMap<String, usize> = RESERVED.iter().map(|name| ((*name).to_owned(), 1)).collect();
    for file in files.clone() {
        *claims.entry(flat(file).to_lowercase()).or_default() += 1;
    }
    let stem = |file: &str| {
        let (name, folded) = (flat(file), flat(file).to_lowercase());
        let is_free = claims[&folded] == 1 && !could_be_generated(&folded);
        if file.is_empty() {
            NO_LOCATION.to_owned()
        } else if is_free && is_safe_name(&name) && name.len() <= LONGEST_STEM {
            name
        } else {
            hashed(file)
        }
    };
    files.map(stem).collect()
}

/// Whether a name looks like a later part, a hashed name, or a device on Windows.
fn could_be_generated(name: &str) -> bool {
    let is_part = name.rsplit_once(".part").is_some_and(|(_, number)| number.parse::<u32>().is_ok());
    let is_hashed = name
        .rsplit_once('-')
        .is_some_and(|(_, hash)| hash.len() == 12 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()));
    is_part || is_hashed || is_device(name)
}

fn is_device(name: &str) -> bool {
    WINDOWS_DEVICES.iter().any(|device| name.split('.').next().is_some_and(|first| first.eq_ignore_ascii_case(device)))
}

fn hashed(file: &str) -> String {
    let readable: String = last_part(file)
        .chars()
        .filter(|&c| is_safe_char(c))
        .skip_while(|c| !c.is_ascii_alphanumeric())
        .take(40)
        .collect();
    let prefix = if readable.is_empty() || is_device(&readable) { "file" } else { "" };
    format!("{prefix}{readable}-{:012x}", xxh3_64(file.as_bytes()) >> 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_file_takes_the_name_of_the_loops_page() {
        let stems = stems(["loops", LOOPS].into_iter());
        assert!(stems[0] == "loops" && stems[1] != LOOPS);
    }

    #[test]
    fn safe_names_are_opt_viewers_and_the_rest_are_distinct() {
        let long = "x/".repeat(100) + "a.c";
        let files = [
            "src/lvm.c",
            "",
            "x/y.c",
            "x_y.c",
            "A.c",
            "a.c",
            "index",
            "/usr/vector",
            "_",
            "é",
            "aux.c",
            "b.c.part2",
            &long,
        ];
        let stems = stems(files.into_iter());
        assert_eq!(stems[..2], ["src_lvm.c", "no-location"]);
        assert_eq!(stems[7], format!("vector-{:012x}", xxh3_64(b"/usr/vector") >> 16));
        assert!(
            stems[2..]
                .iter()
                .all(|stem| is_safe_name(stem) && stem.len() < 60 && stem.contains('-') && !is_device(stem))
        );
        assert_eq!(stems.iter().map(|stem| stem.to_lowercase()).collect::<foldhash::HashSet<_>>().len(), files.len());
    }
}
