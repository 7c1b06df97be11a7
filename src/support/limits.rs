//! Bounds on hostile or runaway input. Each is far above what compilers write; `docs/limits.md` lists them.

/// One YAML document or one line of JSON Lines, and what its YAML aliases expand to.
pub const RECORD_BYTES: usize = 16 << 20;
/// `[` and `{` in one YAML document outside LLVM's layout. libyaml's time grows with the square of their depth.
pub const YAML_BRACKETS: usize = 4096;
/// How many times its own size a compressed file may unpack to. Real records reach about 50.
pub const EXPANSION_RATIO: u64 = 500;
/// What any compressed file may unpack to, whatever its ratio.
const EXPANSION_FLOOR_BYTES: u64 = 256 << 20;
/// A symbol, before and after demangling.
pub const SYMBOL_BYTES: usize = 64 << 10;
/// A source file whose text is shown.
pub const SOURCE_BYTES: u64 = 256 << 20;
/// A source line that is highlighted.
pub const HIGHLIGHTED_LINE_BYTES: usize = 4 << 10;
/// A source line that is shown whole.
pub const SHOWN_LINE_BYTES: usize = 16 << 10;
/// What a cache may always hold. A larger build gets twice what it uses.
pub const CACHE_FLOOR_BYTES: u64 = 256 << 20;

pub fn most_unpacked_bytes(packed_bytes: u64) -> u64 {
    packed_bytes.saturating_mul(EXPANSION_RATIO).max(EXPANSION_FLOOR_BYTES)
}
