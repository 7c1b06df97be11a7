//! Keeps `clang -o /dev/null` working. clang fails where the record cannot be written beside the output.

use std::fs;
use std::path::{Path, PathBuf};

/// A probe writes to these devices, and clang would put the record beside them.
const DEVICES: &[&str] = &["null", "stdout", "stderr"];
/// ThinLTO writes a record for each module of a link, and a probe links very few.
const MOST_THIN_LTO_TASKS: usize = 4;

pub struct Devices {
    /// A folder of links that take the devices' place. It is read-only, because a linker that fails deletes its output.
    folder: Option<PathBuf>,
    /// Root can write to `/dev` and needs no links. These records were not there before, and are removed afterwards.
    stray_records: Vec<PathBuf>,
}

impl Devices {
    fn record_names() -> impl Iterator<Item = String> {
        let of_links = ["-opt.ld.yaml", ".opt.ld.yaml"].into_iter().flat_map(|end| {
            (0..MOST_THIN_LTO_TASKS).map(move |task| format!("{end}.thin.{task}.yaml")).chain([end.to_owned()])
        });
        let ends: Vec<String> = of_links.chain([".opt.yaml".to_owned()]).collect();
        DEVICES.iter().flat_map(move |device| ends.clone().into_iter().map(move |end| format!("{device}{end}")))
    }

    #[cfg(unix)]
    pub fn prepare(scratch: &Path) -> std::io::Result<Self> {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let real = Path::new("/dev");
        if rustix::fs::access(real, rustix::fs::Access::WRITE_OK).is_ok() {
            let stray_records =
                Self::record_names().map(|name| real.join(name)).filter(|path| !path.exists()).collect();
            return Ok(Self { folder: None, stray_records });
        }
        let folder = crate::sources::real_path(&scratch.join("dev"));
        fs::create_dir(&folder)?;
        DEVICES.iter().try_for_each(|name| symlink(real.join(name), folder.join(name)))?;
        Self::record_names().try_for_each(|name| symlink(real.join("null"), folder.join(name)))?;
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o555))?;
        Ok(Self { folder: Some(folder), stray_records: Vec::new() })
    }

    #[cfg(not(unix))]
    pub fn prepare(_: &Path) -> std::io::Result<Self> {
        Ok(Self { folder: None, stray_records: Vec::new() })
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.parent().is_some_and(|folder| folder == Path::new("/dev") || Some(folder) == self.folder.as_deref())
    }

    /// The edits for `CCC_OVERRIDE_OPTIONS` that put each link in the place of its device.
    pub fn edits(&self) -> Vec<String> {
        // A pattern cannot hold a slash, so this is every other printable character, negated.
        const SLASH: &str = "[^!-.0-~]";
        let edit =
            |folder: &PathBuf| format!(r"s/^(-o)?{SLASH}dev{SLASH}({})$/\1{}/\2/", DEVICES.join("|"), folder.display());
        self.folder.iter().map(edit).collect()
    }
}

impl Drop for Devices {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(folder) = &self.folder {
            let _ = fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o755));
        }
        self.stray_records.iter().for_each(|path| drop(fs::remove_file(path)));
    }
}
