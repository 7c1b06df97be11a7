//! A workload and its scripts name `target/release/NAME`, but optlens builds in `.optlens/target`. So while it runs,
//! that name is a link to the program that optlens built.
//!
//! Cargo makes that name anew in every build, from the file in `deps`, so nothing is lost if optlens is killed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Puts everything back when it is dropped.
#[derive(Default)]
pub struct Links {
    links: Vec<PathBuf>,
    /// The folders that were made for the links.
    folders: Vec<PathBuf>,
}

impl Links {
    pub fn add(&mut self, link: &Path, program: &Path) -> Result<()> {
        self.folders.extend(link.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned));
        let mut make = || {
            link.parent().map(fs::create_dir_all).transpose()?;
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
        // Inner ones come first, and one that the workload wrote to stays.
        self.folders.sort();
        self.folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}

fn aside(link: &Path) -> PathBuf {
    link.with_added_extension("before-optlens")
}
