//! Names a library's public functions that nothing in the build made code of, so that silence is not taken for praise.

use std::fs;
use std::path::Path;

use foldhash::HashSet;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::crate_folders::Crate;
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
            let tokens = fs::read_to_string(source).ok().and_then(|text| text.parse().ok()).unwrap_or_default();
            for Deferred { name, line } in deferred_in(tokens, false) {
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

fn deferred_in(items: TokenStream, is_in_generic_impl: bool) -> Vec<Deferred> {
    let is_body = |token: &TokenTree| matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Brace);
    let (tokens, mut found) = (Vec::from_iter(items), Vec::new());
    for item in tokens.split_inclusive(|token| is_body(token) || token.to_string() == ";") {
        let [head @ .., TokenTree::Group(body)] = item else { continue };
        // An attribute or a list of arguments is one word.
        let words: Vec<String> = head.iter().map(ToString::to_string).collect();
        let has = |start: &str| words.iter().any(|word| word.replace(' ', "").starts_with(start));
        let after = |keyword: &str| Some(words.iter().position(|word| word == keyword)? + 1);
        match after("fn").and_then(|position| Some((head.get(position)?, &words[position + 1..]))) {
            // The item may not be part of this build at all.
            _ if has("[cfg(") => {}
            Some((TokenTree::Ident(name), rest)) => {
                let takes_impl = rest.iter().any(|word| word.starts_with('(') && word.contains("impl "));
                let is_deferred = has("[inline]") || has("[inline(always") || takes_impl || starts_with_types(rest);
                let is_public = after("pub").and_then(|next| words.get(next)).is_some_and(|it| !it.starts_with('('));
                let (name, line) = (name.to_string().replace("r#", ""), name.span().start().line);
                found.extend((is_public && (is_deferred || is_in_generic_impl)).then_some(Deferred { name, line }));
            }
            _ => {
                let is_generic = after("impl").or(after("mod")).map(|next| starts_with_types(&words[next..]));
                found.extend(is_generic.into_iter().flat_map(|is_generic| deferred_in(body.stream(), is_generic)));
            }
        }
    }
    found
}

/// Whether `words` start with generic parameters other than lifetimes.
fn starts_with_types(words: &[String]) -> bool {
    let mut pairs = words.windows(2).take_while(|pair| words[0] == "<" && pair[0] != ">");
    pairs.any(|pair| ["<", ","].contains(&&*pair[0]) && !["'", ">"].contains(&&*pair[1]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generic_and_inline_functions_wait_for_a_caller() {
        let source = "pub fn plain<'a>(x: &'a u8) {}\npub fn generic<T>() {}\nfn private<T>() {}\n\
            #[inline] pub fn hinted() {}\n#[inline(never)] pub fn kept() {}\npub fn takes(x: impl Copy) {}\n\
            impl<const N: usize> A<N> { pub fn method() {} }\n#[cfg(test)] mod tests { pub fn helper<T>() {} }\n\
            /// #[cfg(x)] pub fn quoted<T>() {}\nmod inner { pub(crate) fn near<T>() {} pub const fn r#far<'a, T>() {} }";
        let found: Vec<_> = deferred_in(source.parse().unwrap(), false)
            .into_iter()
            .map(|found| format!("{}:{}", found.name, found.line))
            .collect();
        assert_eq!(found, ["generic:2", "hinted:4", "takes:6", "method:7", "far:10"]);
    }
}
