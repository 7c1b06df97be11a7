//! Tells the user of sources that are missing or withheld.

use std::fmt::Display;

use super::layout::Layout;
use crate::model::FileId;
use crate::session::Snapshot;
use crate::sources::{Language, Privacy, SourceFile, Withheld};
use crate::support::limits;
use crate::support::warnings::Warnings;
use crate::support::wording::counted;

/// Each try at a `--path-map` to suggest searches the disk.
const FILES_TRIED_FOR_MAP: usize = 20;

pub fn missing_or_withheld(snapshot: &Snapshot, layout: &Layout, warnings: &mut Warnings) {
    let mut missing = Vec::new();
    for (id, page) in layout.files().filter(|(id, _)| *id != FileId::NONE && !layout.is_for_code_alone(*id)) {
        let file = &snapshot.analysis.index[id];
        let mut withhold =
            |detail: &dyn Display| warnings.add("a page shows remarks without their source", &file.name, None, detail);
        match &page.source {
            Ok(_) => {}
            Err(Withheld::Missing) => missing.push(file),
            Err(Withheld::Private(Privacy::NotSource)) => withhold(
                &"it does not look like source code, and reports get published; if it is, allow it with --source-extension",
            ),
            Err(Withheld::Private(privacy @ Privacy::Unchecked(cause))) => {
                withhold(&format_args!("{privacy}: {cause}"))
            }
            // An ordinary build has private files, so the summary counts them. An edit was told when it was found.
            Err(Withheld::Private(_) | Withheld::Edited) => {}
            Err(Withheld::TooLarge) => withhold(&format_args!("it is larger than {} MiB", limits::SOURCE_BYTES >> 20)),
            Err(Withheld::Unreadable(error)) => withhold(error),
        }
    }
    // The project's own files tell more about what went wrong.
    missing.sort_by_key(|file| file.is_external());
    if let Some(first) = missing.first() {
        let cause = format!("{} not found", counted(missing.len(), "source file"));
        let place = if missing.len() > 1 { format!("{} and others", first.name) } else { first.name.clone() };
        warnings.add(&cause, place, None, remedy(snapshot, &missing));
    }
}

fn remedy(snapshot: &Snapshot, missing: &[&SourceFile]) -> String {
    let is_rust_dependency = |file: &&SourceFile| file.is_external() && file.language == Language::Rust;
    if missing.iter().all(is_rust_dependency) {
        return "for Rust's library run `rustup component add rust-src`; for dependencies, `cargo fetch`".to_owned();
    }
    let mut tried = missing.iter().take(FILES_TRIED_FOR_MAP).filter(|file| !is_rust_dependency(file));
    match tried.find_map(|file| snapshot.locator.suggest_map(&file.name)) {
        Some(map) => format!("try --path-map '{map}', or another --source-dir"),
        None => "name the folder that the compiler ran in with --source-dir, or a moved one with --path-map FROM=TO"
            .to_owned(),
    }
}
