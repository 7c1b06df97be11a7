//! Hotness as the largest tables store it.

use serde::{Deserialize, Serialize};

/// An `Option<u64>` in 9 bytes and not 16. Compilers write every `u64`, so none is free to mean "unknown".
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[repr(C, packed)]
pub struct Hotness {
    count: u64,
    is_known: bool,
}

impl Hotness {
    pub fn get(self) -> Option<u64> {
        self.is_known.then_some(self.count)
    }
}

impl From<Option<u64>> for Hotness {
    fn from(count: Option<u64>) -> Self {
        Self { count: count.unwrap_or(0), is_known: count.is_some() }
    }
}
