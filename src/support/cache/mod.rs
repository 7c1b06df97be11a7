//! Keeps costly results between runs. Each is stored under a digest of all that it was made from, so none can be
//! stale. Whatever goes wrong with the folder costs only time.

mod store;

use std::any::type_name;
use std::hash::Hash;
use std::io;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{digest, file_state};
use store::Store;

/// The default keeps nothing.
#[derive(Debug, Clone, Default)]
pub struct Cache(Option<Arc<Store>>);

impl Cache {
    pub fn open(folder: &Path) -> io::Result<Self> {
        Ok(Self(Some(Arc::new(Store::open(folder)?))))
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// What `make` gives. That must follow from `inputs` alone.
    pub fn value<T: Serialize + DeserializeOwned>(&self, inputs: impl Hash, make: impl FnOnce() -> T) -> T {
        if !self.is_on() {
            return make();
        }
        let inputs = digest::of(inputs);
        self.get(inputs).unwrap_or_else(|| {
            let value = make();
            self.put(inputs, &value);
            value
        })
    }

    pub fn get<T: DeserializeOwned>(&self, inputs: impl Hash) -> Option<T> {
        self.0.as_ref()?.get((type_name::<T>(), inputs))
    }

    /// `value` must follow from `inputs` alone.
    pub fn put<T: Serialize>(&self, inputs: impl Hash, value: &T) {
        if let Some(store) = &self.0 {
            store.put((type_name::<T>(), inputs), value);
        }
    }

    /// What `read` gives. Where `may_keep` says so, that must follow from the file's name and content alone.
    pub fn of_file<T: Serialize + DeserializeOwned>(
        &self,
        path: &Path,
        read: impl FnOnce() -> T,
        may_keep: impl FnOnce(&T) -> bool,
    ) -> T {
        let Some(store) = &self.0 else { return read() };
        let marks = file_state::marks(path);
        let is_untouched = || marks.is_some() && marks == file_state::marks(path);
        let read_digest = || {
            let content = digest::of_file(path).ok()?;
            is_untouched().then(|| store.put(marks, &content));
            Some(content)
        };
        let Some(content) = marks.and_then(|_| store.get(marks)).or_else(read_digest) else { return read() };
        let key = (type_name::<T>(), path, content);
        store.get(key).unwrap_or_else(|| {
            let value = read();
            if may_keep(&value) && (is_untouched() || digest::of_file(path).ok() == Some(content)) {
                store.put(key, &value);
            }
            value
        })
    }

    /// Removes what has gone unused the longest, until the folder is within its bound.
    pub fn trim(&self) {
        if let Some(store) = &self.0 {
            store.trim(super::limits::CACHE_FLOOR_BYTES);
        }
    }
}

#[cfg(test)]
mod tests;
