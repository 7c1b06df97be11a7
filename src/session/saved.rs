//! What a saved baseline keeps of a build's machine code, and how that is used again.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use foldhash::HashSet;
use itertools::Itertools;
use rayon::prelude::*;

use super::Snapshot;
use super::load::Reading;
use crate::analysis::code::{Body, Candidate, Code};
use crate::index::Index;
use crate::model::FunctionId;
use crate::program::recording::Hits;
use crate::program::{Architecture, Module};
use crate::records::saved::{CodeEntry, FORMAT_VERSION, Header, Saved};
use crate::sources::{Owner, normalize, strip_folder};
use crate::support::cache::Cache;
use crate::support::warnings::Warnings;

/// The number of samples, where the build is one baseline that was saved with a profile.
pub(super) fn whole_run(reading: &Reading) -> Option<u64> {
    reading.saved.first().filter(|_| reading.contents.files.len() == 1)?.1.header.samples
}

/// Saved code fitted the records when it was saved, and neither can have changed since. A new profile replaces its samples.
pub(super) fn code_in(reading: &Reading, has_profile: bool, cache: &Cache, warnings: &mut Warnings) -> Vec<Candidate> {
    let (mut candidates, has_own_samples) = (Vec::new(), !has_profile && whole_run(reading).is_some());
    for (unit, Saved { header, code }) in &reading.saved {
        let open = |bytes: &Arc<[u8]>| cache.value(bytes, || Module::from_memory(bytes).map_err(|it| it.to_string()));
        let opened: Vec<_> = code.par_iter().map(open).collect();
        for (entry, opened) in header.code.iter().zip(opened) {
            let path = reading.contents.files[unit.index()].path.join(&entry.name);
            match opened {
                Ok(modules) => candidates.extend(modules.into_iter().map(|mut module| {
                    module.path.clone_from(&path);
                    module.debug.files.iter_mut().for_each(|file| make_relative(file, &header.source_dirs));
                    module.decode_at(entry.samples.iter().flatten().map(|(address, _)| *address));
                    let hits = |&(address, own): &(u64, u64)| (address, Hits { own, ..Hits::default() });
                    let samples = entry.samples.as_ref().map(|all| all.iter().sorted().map(hits).collect());
                    Candidate { samples: samples.filter(|_| has_own_samples), ..Candidate::new(module, Some(*unit)) }
                })),
                Err(cause) => warnings.add("cannot use the saved machine code", path.display(), None, cause),
            }
        }
    }
    candidates
}

/// Debug information names the checkout that was built, which may be anywhere by now.
fn make_relative(file: &mut String, source_dirs: &[String]) {
    let normal = normalize(file);
    if let Some(name) = source_dirs.iter().find_map(|folder| strip_folder(&normal, folder)) {
        name.clone_into(file);
    }
}

pub(super) fn restore_unknown_functions(reading: &Reading, index: &Index, code: &mut Code) {
    let symbols = reading.saved.iter().flat_map(|(_, saved)| &saved.header.without_code);
    let symbols: HashSet<&str> = symbols.map(String::as_str).collect();
    if !symbols.is_empty() {
        let unknown = index.functions().ids().filter(|&function| symbols.contains(index.symbol(function)));
        unknown.for_each(|function| code.leave_unknown(function));
    }
}

impl Snapshot {
    /// All that a baseline holds beside the remarks.
    pub fn to_saved(&self, warnings: &mut Warnings) -> Result<Saved> {
        let (mut saved, mut kept) = (Saved::default(), HashSet::default());
        for (path, is_self_contained) in self.analysis.code.files() {
            if !is_self_contained {
                let cause = "machine code is not saved, so findings there rest on the records";
                warnings.add_mild(cause, path.display(), "its debug information or its members are in other files");
                continue;
            }
            let (bytes, name) = (self.bytes_of(path)?, path.file_name().unwrap_or_default().to_string_lossy());
            let (name, samples) = (format!("{}-{name}", kept.len()), self.analysis.code.samples_of(path));
            saved.header.code.push(CodeEntry { name, bytes: bytes.len() as u64, samples: samples.map(<[_]>::to_vec) });
            saved.code.push(bytes);
            kept.insert(path);
        }
        let earlier_dirs = self.reading.saved.iter().flat_map(|(_, saved)| saved.header.source_dirs.clone());
        let own_dirs = self.locator.roots().iter().map(|root| normalize(&root.to_string_lossy()));
        let files = self.analysis.index.files().iter();
        let system = files.filter(|it| it.owner == Owner::System && Owner::of(&it.name, true) != Owner::System);
        saved.header = Header {
            format_version: FORMAT_VERSION,
            saved_by: format!("optlens {}", env!("CARGO_PKG_VERSION")),
            compilers: self.compilers(),
            targets: self.targets(),
            incomplete: self.doubts_about_reading(),
            source_dirs: earlier_dirs.chain(own_dirs).collect(),
            system_files: system.map(|file| file.name.clone()).collect(),
            without_code: self.functions_without_code(&kept),
            samples: self.analysis.heat.whole_run,
            code: saved.header.code,
            sources: super::sources::digests(&self.analysis.index),
        };
        Ok(saved)
    }

    /// This build as a later one is compared with it, unless a saved copy would lack code or have doubts to pass on.
    pub fn into_baseline(self) -> Option<Self> {
        let is_whole = self.doubts_about_reading().is_empty()
            && self.analysis.code.files().values().all(|&is_self_contained| is_self_contained);
        // What was read is about files that the next build replaces.
        is_whole.then(|| Self { reading: Reading::default(), ..self })
    }

    /// Code may itself have come from a baseline, as when shards are joined.
    fn bytes_of(&self, path: &Path) -> Result<Arc<[u8]>> {
        for (unit, Saved { header, code }) in &self.reading.saved {
            if path.parent() == Some(&self.reading.contents.files[unit.index()].path)
                && let Some(position) = header.code.iter().position(|entry| path.ends_with(&entry.name))
            {
                return Ok(Arc::clone(&code[position]));
            }
        }
        Ok(fs::read(path).with_context(|| format!("cannot read {}", path.display()))?.into())
    }

    fn functions_without_code(&self, kept: &HashSet<&Path>) -> Vec<String> {
        let (index, code) = (&self.analysis.index, &self.analysis.code);
        let is_unknown = |&function: &FunctionId| {
            self.analysis.inlining.survival.was_compiled(function)
                && !code.lacks(function)
                && !code.bodies_of(function).any(|body| kept.contains(body.path()))
                && !kept.is_empty()
        };
        let symbols: BTreeSet<&str> = index.functions().ids().filter(is_unknown).map(|id| index.symbol(id)).collect();
        symbols.into_iter().map(str::to_owned).collect()
    }

    /// As they signed the project's code. GCC adds its flags.
    pub fn compilers(&self) -> Vec<String> {
        self.origins(|header| &header.compilers, |body| Some(body.producer()).filter(|name| !name.is_empty()))
    }

    pub fn targets(&self) -> Vec<String> {
        let name = |architecture| if architecture == Architecture::Aarch64 { "aarch64" } else { "x86-64" };
        self.origins(|header| &header.targets, |body| body.architecture().map(name))
    }

    fn origins(&self, stated: fn(&Header) -> &Vec<String>, of_body: impl Fn(Body<'_>) -> Option<&str>) -> Vec<String> {
        let mut names: BTreeSet<&str> =
            self.analysis.code.bodies().filter(Body::has_project_code).filter_map(of_body).collect();
        names.extend(self.reading.saved.iter().flat_map(|(_, saved)| stated(&saved.header)).map(String::as_str));
        names.into_iter().map(str::to_owned).collect()
    }
}
