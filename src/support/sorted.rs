//! Searches in a slice that is in order of some key.

/// The last item whose key is no greater than `limit`.
pub fn last_up_to<T, Key: Ord>(items: &[T], limit: Key, key: impl Fn(&T) -> Key) -> Option<&T> {
    items[..items.partition_point(|item| key(item) <= limit)].last()
}

pub fn with_key<T, Key: Ord + Copy>(items: &[T], wanted: Key, key: impl Fn(&T) -> Key) -> &[T] {
    between(items, wanted, wanted, key)
}

/// Both ends are included.
pub fn between<T, Key: Ord>(items: &[T], first: Key, last: Key, key: impl Fn(&T) -> Key) -> &[T] {
    let rest = &items[items.partition_point(|item| key(item) < first)..];
    &rest[..rest.partition_point(|item| key(item) <= last)]
}
