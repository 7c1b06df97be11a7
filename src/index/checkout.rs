//! Lets two builds be compared though they were made in different folders.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::{Index, OpenIndex};
use crate::sources::last_part;

/// Files of one last name that are tried against each other. Beyond it they are `mod.rs` and the like.
const MOST_NAMESAKES: usize = 50;

impl OpenIndex {
    /// Renames this build's files, so that as many as can be are `other`'s.
    pub fn move_to_checkout_of(&mut self, other: &Index) {
        let Some((from, to)) = self.folder_swap_to(other) else { return };
        let theirs = other.file_names();
        for file in self.0.files.iter_mut().skip(1).filter(|file| !theirs.contains(file.name.as_str())) {
            if let Some(rest) = file.name.strip_prefix(&from).filter(|rest| !rest.starts_with('/')) {
                file.name = format!("{to}{rest}");
            }
        }
    }
}

impl Index {
    /// The one swap of leading folders that makes most of this build's files `other`'s, if any file needs one.
    pub fn folder_swap_to(&self, other: &Index) -> Option<(String, String)> {
        let mut by_last_part: HashMap<&str, Vec<&str>> = HashMap::default();
        for file in other.files.iter().skip(1) {
            by_last_part.entry(last_part(&file.name)).or_default().push(&file.name);
        }
        let (ours, theirs) = (self.file_names(), other.file_names());
        let mut votes: BTreeMap<(String, String), usize> = BTreeMap::new();
        for file in self.files.iter().filter(|file| !theirs.contains(file.name.as_str())) {
            let namesakes = by_last_part.get(last_part(&file.name));
            for name in namesakes.into_iter().flatten().take(MOST_NAMESAKES).filter(|name| !ours.contains(**name)) {
                *votes.entry(differing_folders(&file.name, name)).or_default() += 1;
            }
        }
        votes.into_iter().max_by_key(|(_, votes)| *votes).map(|(swap, _)| swap)
    }

    fn file_names(&self) -> HashSet<&str> {
        self.files.iter().map(|file| file.name.as_str()).collect()
    }
}

/// What is left of each path without the parts that both end in.
fn differing_folders(a: &str, b: &str) -> (String, String) {
    let shared: usize =
        a.rsplit('/').zip(b.rsplit('/')).take_while(|(a, b)| a == b).map(|(part, _)| part.len() + 1).sum();
    let front = |path: &str| path[..path.len() + 1 - shared].to_owned();
    (front(a), front(b))
}
