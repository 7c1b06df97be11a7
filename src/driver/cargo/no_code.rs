//! Names a library's public functions that nothing in the build made code of, so that silence is not taken for praise.

use std::fs;
use std::path::Path;

use foldhash::HashSet;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};
use syn::visit::{self, Visit};
use syn::{Attribute, FnArg, Generics, Signature, Visibility};

use super::shelf::Crate;
use crate::records::is_object;
use crate::sources::short_path;
use crate::support::wording::{counted, some_of};
use crate::workspace::{entries, replace_file};

/// In the library's folder of records.
const LIST: &str = "no-code.txt";

/// A function that is compiled only where it is used.
#[derive(Debug, PartialEq)]
struct Deferred {
    name: String,
    line: usize,
}

pub fn notes(crates: &[Crate]) -> Vec<String> {
    let (mut notes, mut names) = (Vec::new(), None);
    for krate in crates {
        let root = short_path(&krate.unit.source().unwrap_or_default()).display().to_string();
        let lost = "has no records of its small public functions, and fewer of its loops";
        notes.extend(krate.twin_error.iter().map(|error| format!("{root} {lost}, because its twin failed: {error}")));
    }
    for library in crates.iter().filter(|krate| krate.is_library) {
        let mut absent = Vec::new();
        let sources = library.unit.inputs.iter().map(|source| &source.path);
        for source in sources.filter(|path| path.extension().is_some_and(|end| end == "rs")) {
            for Deferred { name, line } in deferred_in(&fs::read_to_string(source).unwrap_or_default()) {
                if !names.get_or_insert_with(|| names_with_code(crates)).contains(&name) {
                    absent.push(format!("{name} ({}:{line})", short_path(source).display()));
                }
            }
        }
        let list = library.folder.join(LIST);
        let is_listed =
            replace_file(&list, absent.iter().map(|line| format!("{line}\n")).collect::<String>().as_bytes()).is_ok();
        if !absent.is_empty() {
            let (count, some) = (counted(absent.len(), "public function"), some_of(&absent));
            let all = if is_listed && some.ends_with(" more") {
                format!(", all in {}", short_path(&list).display())
            } else {
                String::new()
            };
            notes.push(format!(
                "no code, and so no findings, for {count}: {some}{all}; a generic or #[inline] function is compiled \
                 only where it is used, so call it from a program, test or bench in this build"
            ));
        }
    }
    notes
}

/// The plain names of the functions that the user's crates hold, inlined or not, by their debug information.
fn names_with_code(crates: &[Crate]) -> HashSet<String> {
    let mut names = HashSet::default();
    for krate in crates.iter().filter(|krate| !krate.unit.inputs.is_empty()) {
        let objects = entries(&krate.folder).into_iter().filter(|path| is_object(path));
        let files = krate.outputs.iter().map(|output| output.path.clone()).chain(objects);
        files.for_each(|file| add_names(&file, &mut names));
    }
    names
}

fn add_names(file: &Path, names: &mut HashSet<String>) {
    let Ok(bytes) = fs::read(file) else { return };
    let parts: Vec<&[u8]> = match ArchiveFile::parse(&*bytes) {
        Ok(archive) => archive.members().flatten().filter_map(|member| member.data(&*bytes).ok()).collect(),
        Err(_) => vec![&bytes],
    };
    for object in parts.into_iter().filter_map(|part| object::File::parse(part).ok()) {
        let Some(strings) = object.section_by_name(".debug_str").and_then(|section| section.uncompressed_data().ok())
        else {
            continue;
        };
        let plain = strings.split(|byte| *byte == 0).filter_map(|text| str::from_utf8(text).ok()?.split('<').next());
        names.extend(plain.filter(|name| !name.starts_with("_ZN") && !name.starts_with("_R")).map(str::to_owned));
    }
}

fn deferred_in(source: &str) -> Vec<Deferred> {
    let mut finder = Finder::default();
    if let Ok(file) = syn::parse_file(source) {
        finder.visit_file(&file);
    }
    finder.found
}

#[derive(Default)]
struct Finder {
    is_in_generic_impl: bool,
    found: Vec<Deferred>,
}

impl Finder {
    fn consider(&mut self, attributes: &[Attribute], visibility: &Visibility, signature: &Signature) {
        let is_inline = attributes.iter().any(|attribute| {
            attribute.path().is_ident("inline")
                && !attribute.parse_args::<syn::Ident>().is_ok_and(|word| word == "never")
        });
        let mut takes_impl = TakesImpl(false);
        signature.inputs.iter().for_each(|input: &FnArg| takes_impl.visit_fn_arg(input));
        let is_deferred = is_inline || takes_impl.0 || self.is_in_generic_impl || is_generic(&signature.generics);
        if is_deferred && matches!(visibility, Visibility::Public(_)) && !is_conditional(attributes) {
            let name = signature.ident.to_string().trim_start_matches("r#").to_owned();
            self.found.push(Deferred { name, line: signature.ident.span().start().line });
        }
    }
}

impl Visit<'_> for Finder {
    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.consider(&function.attrs, &function.vis, &function.sig);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.consider(&function.attrs, &function.vis, &function.sig);
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        if !is_conditional(&block.attrs) {
            self.is_in_generic_impl = is_generic(&block.generics);
            visit::visit_item_impl(self, block);
            self.is_in_generic_impl = false;
        }
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if !is_conditional(&module.attrs) {
            visit::visit_item_mod(self, module);
        }
    }
}

struct TakesImpl(bool);

impl Visit<'_> for TakesImpl {
    fn visit_type_impl_trait(&mut self, _: &syn::TypeImplTrait) {
        self.0 = true;
    }
}

fn is_generic(generics: &Generics) -> bool {
    generics.type_params().next().is_some() || generics.const_params().next().is_some()
}

/// It may not be part of this build at all.
fn is_conditional(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident("cfg"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generic_and_inline_functions_wait_for_a_caller() {
        let source = "pub fn plain<'a>(x: &'a u8) {}\npub fn generic<T>() {}\nfn private<T>() {}\n\
            #[inline] pub fn hinted() {}\n#[inline(never)] pub fn kept() {}\npub fn takes(x: impl Copy) {}\n\
            impl<const N: usize> A<N> { pub fn method() {} }\n#[cfg(test)] mod tests { pub fn helper<T>() {} }";
        let found: Vec<_> =
            deferred_in(source).into_iter().map(|found| format!("{}:{}", found.name, found.line)).collect();
        assert_eq!(found, ["generic:2", "hinted:4", "takes:6", "method:7"]);
    }
}
