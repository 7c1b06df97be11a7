//! `--source-url`: links from the project's lines to its repository.

use percent_encoding::percent_decode_str;

use super::layout::Layout;
use crate::index::Index;
use crate::model::FileId;
use crate::sources::{SourceFile, git_checkout_of, is_absolute, name_within};
use crate::support::warnings::Warnings;
use crate::support::wording::{counted, url_path};

const PLACEHOLDERS: [&str; 2] = ["{path}", "{line}"];
/// A page repeats a file's address for each line that has remarks, so a long one would swell it.
const LONGEST_URL: usize = 400;

/// The address of a file, with `{line}` still in it. A repository holds only the project's own files.
pub fn of_file(template: &str, index: &Index, id: FileId) -> Option<String> {
    let path = is_own(index, id).then(|| path_for(template, &index[id]))??;
    Some(template.replace("{path}", &url_path(&path))).filter(|url| url.len() < LONGEST_URL)
}

fn is_own(index: &Index, id: FileId) -> bool {
    id != FileId::NONE && !index[id].is_external()
}

/// From the top of the checkout, as hosts want it, unless the address already leads down to the source directory. An
/// absolute name means nothing to a host.
fn path_for(template: &str, file: &SourceFile) -> Option<String> {
    if let Some(path) = &file.path_in_checkout {
        let start = percent_decode_str(template.split("{path}").next().unwrap_or_default()).decode_utf8_lossy();
        let before_folder = path.strip_suffix(&file.name).and_then(|folder| start.strip_suffix(folder));
        let names_folder = before_folder.is_some_and(|before| before.ends_with(['/', '=', ':']));
        return Some(if names_folder { &file.name } else { path }.clone());
    }
    if !is_absolute(&file.name) {
        return Some(file.name.clone());
    }
    let path = file.disk_path.as_deref()?;
    name_within(git_checkout_of(path.parent()?)?, path)
}

pub fn warn(template: &str, index: &Index, layout: &Layout, warnings: &mut Warnings) {
    let braced = template.match_indices('{').filter_map(|(start, _)| template[start..].split_inclusive('}').next());
    for unknown in braced.filter(|placeholder| !PLACEHOLDERS.contains(placeholder)) {
        warnings.add("--source-url has an unknown placeholder", unknown, None, "only {path} and {line} are filled in");
    }
    let own = layout.files().filter(|(id, _)| is_own(index, *id)).map(|(id, _)| &index[id]);
    let unplaced = own.filter(|file| path_for(template, file).is_none()).count();
    if unplaced > 0 {
        let remedy = "their paths in the repository are not known; name its top folder with --source-dir";
        warnings.add("--source-url cannot link to every file", counted(unplaced, "file"), None, remedy);
    }
}
