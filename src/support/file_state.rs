//! Spares reading a file again, where the file system shows that nothing wrote to it.

use std::fs::Metadata;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::digest;

/// File systems round times, so a second write within such a step may leave the same time.
const WHOLE_SECONDS_STEP: Duration = Duration::from_secs(2);
const FINE_STEP: Duration = Duration::from_millis(50);

/// A number that any later write to the file is sure to change. A file that was written just now has none yet.
pub fn marks(path: &Path) -> Option<u64> {
    let metadata = path.metadata().ok().filter(Metadata::is_file)?;
    let (device, inode, changed) = identity(&metadata)?;
    let step = if changed.subsec_nanos() == 0 { WHOLE_SECONDS_STEP } else { FINE_STEP };
    let is_settled = SystemTime::UNIX_EPOCH.checked_add(changed)?.elapsed().ok()? > step;
    is_settled.then(|| digest::of((metadata.len(), metadata.modified().ok(), device, inode, changed)) as u64)
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

/// The device, the inode, and the time of the last change of any kind, which `touch` and `cp -p` cannot set.
#[cfg(unix)]
fn identity(metadata: &Metadata) -> Option<(u64, u64, Duration)> {
    use std::os::unix::fs::MetadataExt;
    let since_epoch = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    Some((metadata.dev(), metadata.ino(), since_epoch))
}

#[cfg(not(unix))]
fn identity(_: &Metadata) -> Option<(u64, u64, Duration)> {
    None
}
