//! A workload and its scripts name `target/release/NAME`, but optlens builds in `.optlens/target`. So while it runs,
//! that name is a link to the program that optlens built.
//!
//! Cargo makes that name anew in every build, from the file in `deps`. So nothing is lost if optlens is killed meanwhile.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::support::file_state::modified;

/// Puts everything back when it is dropped.
#[derive(Default)]
pub struct Links {
    links: Vec<PathBuf>,
    /// Each folder that holds a link or leads to one, with its time if it was there before. Outer ones come first.
    folders: Vec<(PathBuf, Option<SystemTime>)>,
}

impl Links {
    pub fn add(&mut self, link: &Path, program: &Path) -> Result<()> {
        let missing = link.ancestors().skip(1).take_while(|folder| !folder.exists()).count();
        let folders: Vec<&Path> = link.ancestors().skip(1).take(missing + 1).collect();
        self.folders.extend(folders.iter().rev().map(|folder| (folder.to_path_buf(), modified(folder))));
        let mut make = || {
            fs::create_dir_all(folders[0])?;
            if fs::read_link(link).is_ok_and(|target| target == program) {
                // An optlens that was killed left it, and has put the user's file aside.
                fs::remove_file(link)?;
            } else if link.symlink_metadata().is_ok() {
                fs::rename(link, aside(link))?;
            }
            self.links.push(link.to_owned());
            #[cfg(unix)]
            std::os::unix::fs::symlink(program, link)?;
            std::io::Result::Ok(())
        };
        make().with_context(|| format!("cannot lead {} to the program that optlens built", link.display()))
    }
}

impl Drop for Links {
    fn drop(&mut self) {
        for link in &self.links {
            if link.is_symlink() {
                let _ = fs::remove_file(link);
            }
            // A build of the user's own may have put a newer program there meanwhile.
            let _ = if link.exists() { fs::remove_file(aside(link)) } else { fs::rename(aside(link), link) };
        }
        for (folder, time) in self.folders.iter().rev() {
            let _ = match time {
                Some(time) => File::open(folder).and_then(|folder| folder.set_modified(*time)),
                None => fs::remove_dir(folder),
            };
        }
    }
}

fn aside(link: &Path) -> PathBuf {
    link.with_added_extension("before-optlens")
}
