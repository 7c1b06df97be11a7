//! A unified diff of one file, as `git apply` and `patch -p1` take it.

use diffy::{DiffOptions, PatchFormatter};

pub fn unified(name: &str, old: &[u8], new: &[u8]) -> Vec<u8> {
    // Without a tab after it, `patch` ends a name at its first space.
    let name = if name.contains(' ') { format!("{name}\t") } else { name.to_owned() };
    let mut written = Vec::new();
    let formatter = PatchFormatter::new().suppress_blank_empty(false);
    let patch = DiffOptions::new().create_patch_bytes(old, new);
    formatter.write_patch_into(&patch, &mut written).expect("a vector takes every byte");
    let hunks = written.splitn(3, |byte| *byte == b'\n').nth(2).unwrap_or_default();
    [format!("--- a/{name}\n+++ b/{name}\n").as_bytes(), hunks].concat()
}
