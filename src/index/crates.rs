//! Settles which crate's file a path such as `src/lib.rs` means. rustc records no directory, and code
//! inlined from a dependency keeps that dependency's relative path.
//!
//! A remark must never be shown on another crate's file, so in doubt the owner is said to be unknown.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::draft::{Draft, FileRef, VectorizerReason};
use crate::model::{Arg, FileId, Interner, Location, Meaning, Role, Text, Texts};
use crate::sources::{
    Locator, Package, SearchFolders, SourceFile, SourceText, locked_packages, normalize, read_private_source,
};
use crate::support::symbols::defining_crate;

/// How many functions to visit while asking what was inlined into one.
const INLINED_SEARCH_LIMIT: usize = 2000;

/// One file that a path may mean.
struct PossibleFile {
    file: SourceFile,
    source: Option<SourceText>,
    crates: Vec<String>,
    /// The lines on which this file's functions start.
    definitions: Vec<u32>,
}

struct Owners {
    /// For each unsettled file, what it may be, and the id of each with the id for "unknown" last.
    candidates: HashMap<FileId, (Vec<PossibleFile>, Vec<FileId>)>,
    /// What was inlined straight into each symbol.
    inlined: HashMap<Text, Vec<Text>>,
    /// The line on which a symbol starts in an unsettled file.
    definitions: HashMap<(Text, FileId), u32>,
}

pub fn settle_owners(draft: &mut Draft, locator: &Locator) {
    let Some(owners) = Owners::gather(draft, locator) else { return };
    let texts = &draft.texts;
    for (symbol, definition) in &mut draft.functions {
        *definition = owners.settle_definition(*definition, *symbol, texts);
    }
    let mut known: HashMap<(Location, Text), Location> = HashMap::default();
    let mut settle = |location: Location, context: Text| match owners.candidates.get(&location.file) {
        None => location,
        Some((candidates, ids)) if candidates.len() == 1 => Location { file: ids[0], ..location },
        Some(_) => *known.entry((location, context)).or_insert_with(|| owners.settle(location, context, texts)),
    };
    for VectorizerReason { remark, loops } in &mut draft.reasons {
        for location in loops.iter_mut().chain([&mut remark.location]) {
            *location = settle(*location, remark.symbol);
        }
    }
    let mut settled_args = Interner::default();
    for remark in &mut draft.remarks {
        remark.location = settle(remark.location, remark.symbol);
        for number in draft.arg_lists.get_mut(remark.args) {
            let arg = draft.args[*number as usize];
            if arg.location.has_file() && owners.candidates.contains_key(&arg.location.file) {
                let location = match arg.key.is_symbol_key() {
                    true => owners.settle_definition(arg.location, arg.value, texts),
                    false => settle(arg.location, remark.symbol),
                };
                *number = draft.args.len() as u32 + settled_args.intern(Arg { location, ..arg });
            }
        }
    }
    draft.args.extend(settled_args.into_values());
}

impl Owners {
    fn gather(draft: &mut Draft, locator: &Locator) -> Option<Self> {
        let unsettled = |(number, file): (usize, &FileRef)| match file {
            FileRef::InSomeCrate { path, search } => Some((FileId(number as u32), normalize(path), search.clone())),
            FileRef::Located(_) => None,
        };
        let unsettled: Vec<_> = draft.files.values().iter().enumerate().filter_map(unsettled).collect();
        if unsettled.is_empty() {
            return None;
        }
        let mut definitions = HashMap::default();
        let mut lines_by_crate: HashMap<FileId, BTreeMap<String, Vec<u32>>> = HashMap::default();
        for &(symbol, Location { file, line, .. }) in &draft.functions {
            if let Some(name) = defining_crate(&draft.texts[symbol]).filter(|_| file != FileId::NONE) {
                definitions
                    .entry((symbol, file))
                    .and_modify(|first: &mut u32| *first = line.min(*first))
                    .or_insert(line);
                lines_by_crate.entry(file).or_default().entry(name.to_owned()).or_default().push(line);
            }
        }
        let mut projects: HashMap<SearchFolders, Vec<Package>> = HashMap::default();
        let mut candidates = HashMap::default();
        for (file, path, search) in unsettled {
            let packages = projects.entry(search.clone()).or_insert_with(|| locked_packages(search.folders()));
            let found =
                candidates_for(&path, locator.locate(&search, &path), lines_by_crate.remove(&file), packages, locator);
            let unknown = locator.describe(format!("[unknown crate]/{path}"), None);
            let files = found.iter().map(|candidate| candidate.file.clone()).chain([unknown]);
            let ids = files.map(|file| FileId(draft.files.intern(FileRef::Located(file)))).collect();
            candidates.insert(file, (found, ids));
        }
        Some(Self { candidates, inlined: inlined_into(draft), definitions })
    }

    fn settle_definition(&self, location: Location, symbol: Text, texts: &Texts) -> Location {
        let Some((candidates, ids)) = self.candidates.get(&location.file) else { return location };
        let mut own = (0..candidates.len()).filter(|&at| candidates[at].defines(&texts[symbol]));
        match (own.next(), own.next()) {
            (Some(only), None) => Location { file: ids[only], ..location },
            _ => self.settle(location, symbol, texts),
        }
    }

    /// Narrows the candidates down by ever dearer tests, until one is left.
    fn settle(&self, location: Location, context: Text, texts: &Texts) -> Location {
        let (candidates, ids) = &self.candidates[&location.file];
        let mut left: Vec<usize> = (0..candidates.len()).collect();
        if left.len() > 1 && location.line > 0 {
            left.retain(|&at| candidates[at].may_have_code_at(location));
        }
        if left.len() > 1 {
            let parts = self.parts_of(context);
            let is_part = |candidate: &PossibleFile, symbol: &Text| {
                let start = self.definitions.get(&(*symbol, location.file));
                let encloses = |start: &u32| location.line == 0 || candidate.start_above(location.line) == Some(*start);
                start.is_some_and(encloses) && candidate.defines(&texts[*symbol])
            };
            left.retain(|&at| parts.iter().any(|symbol| is_part(&candidates[at], symbol)));
        }
        Location { file: ids[if let [only] = left[..] { only } else { candidates.len() }], ..location }
    }

    /// `context` and the functions that were inlined into it, nearest first.
    fn parts_of(&self, context: Text) -> Vec<Text> {
        let (mut parts, mut seen) = (vec![context], HashSet::from_iter([context]));
        let mut next = 0;
        while next < parts.len() && parts.len() < INLINED_SEARCH_LIMIT {
            let inlined = self.inlined.get(&parts[next]).into_iter().flatten();
            parts.extend(inlined.filter(|symbol| seen.insert(**symbol)));
            next += 1;
        }
        parts
    }
}

/// The index's inline tree cannot serve here: it is made of functions, and those are told apart by their files.
fn inlined_into(draft: &Draft) -> HashMap<Text, Vec<Text>> {
    let texts = &draft.texts;
    let role = |&(kind, pass, name): &(_, Text, Text)| Meaning::of(kind, &texts[pass], &texts[name]).role;
    let roles: Vec<Role> = draft.types.iter().map(role).collect();
    let mut inlined: HashMap<Text, Vec<Text>> = HashMap::default();
    for remark in draft.remarks.iter().filter(|remark| roles[remark.ty.index()] == Role::CallInlined) {
        let args = draft.arg_lists.get(remark.args).iter().map(|&number| &draft.args[number as usize]);
        inlined
            .entry(remark.symbol)
            .or_default()
            .extend(args.filter(|arg| arg.key == Text::CALLEE).map(|arg| arg.value));
    }
    for callees in inlined.values_mut() {
        callees.sort_unstable_by_key(|&symbol| &texts[symbol]);
        callees.dedup();
    }
    inlined
}

/// The workspace's own file, each dependency's that exists, and one for each crate that is known only by
/// the functions it defines at this path.
fn candidates_for(
    path: &str,
    local: SourceFile,
    lines_by_crate: Option<BTreeMap<String, Vec<u32>>>,
    packages: &[Package],
    locator: &Locator,
) -> Vec<PossibleFile> {
    let candidate = |file: SourceFile, crates| PossibleFile {
        source: read_private_source(&file).ok(),
        file,
        crates,
        definitions: Vec::new(),
    };
    let mut local = candidate(local, Vec::new());
    let mut found = Vec::new();
    for package in packages {
        let file = package.folder.as_ref().and_then(|folder| locator.describe_found(&folder.join(path)));
        found.extend(file.map(|file| candidate(file, vec![package.crate_name.clone()])));
    }
    let is_sole_crate = lines_by_crate.as_ref().is_some_and(|crates| crates.len() == 1) && packages.is_empty();
    for (name, lines) in lines_by_crate.unwrap_or_default() {
        let is_local = match packages.iter().find(|package| package.crate_name == name) {
            Some(package) => !package.is_dependency,
            None if local.source.is_none() => is_sole_crate,
            None => local.starts_functions_on(&lines),
        };
        if is_local {
            local.crates.push(name.clone());
        } else if !found.iter().any(|candidate| candidate.crates.contains(&name)) {
            found.push(candidate(locator.describe(format!("[{name}]/{path}"), None), vec![name.clone()]));
        }
        for owner in found.iter_mut().chain([&mut local]).filter(|owner| owner.crates.contains(&name)) {
            owner.definitions.extend(&lines);
            owner.definitions.sort_unstable();
        }
    }
    if local.file.disk_path.is_some() || !local.crates.is_empty() || (found.is_empty() && packages.is_empty()) {
        found.push(local);
    }
    found
}

impl PossibleFile {
    fn defines(&self, symbol: &str) -> bool {
        defining_crate(symbol).is_some_and(|name| self.crates.iter().any(|own| own == name))
    }

    fn start_above(&self, line: u32) -> Option<u32> {
        self.definitions[..self.definitions.partition_point(|&start| start <= line)].last().copied()
    }

    /// A column is where a token starts, and rustc counts it in characters.
    fn may_have_code_at(&self, location: Location) -> bool {
        let Some(source) = &self.source else { return true };
        let Some(line) = source.line(location.line).map(str::trim_end) else { return false };
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let at = |column: u32| line.chars().nth((column as usize).checked_sub(1)?);
        // Drop code is placed just after a closing brace.
        let starts_token = match (at(location.column.saturating_sub(1)), at(location.column)) {
            (Some(before), Some(here)) => !(is_word(before) && is_word(here) || before == ' ' && here == ' '),
            (before, here) => location.column == 0 || before.or(here).is_some(),
        };
        !line.is_empty() && !line.trim_start().starts_with("//") && starts_token
    }

    /// Whether most of `lines` hold a function, a closure or a derive.
    fn starts_functions_on(&self, lines: &[u32]) -> bool {
        let starts_function = |line: &str| ["fn ", "|", "derive"].iter().any(|mark| line.contains(mark));
        let fits =
            |number: &&u32| self.source.as_ref().and_then(|source| source.line(**number)).is_some_and(starts_function);
        lines.iter().filter(fits).count() * 2 > lines.len()
    }
}
