//! Tells apart the instances of a template, which share a short name and a definition.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::index::Index;
use crate::model::{FunctionId, Location};

/// Beyond this many differences, a number is easier to read.
const MOST_WORDS: usize = 4;
const LONGEST_WORD: usize = 48;

struct Instance<'a> {
    definition: Location,
    short: &'a str,
    full: &'a str,
}

pub fn of_functions(index: &Index) -> Vec<Box<str>> {
    let instance = |id: FunctionId| {
        let name = index.name(id);
        Instance { definition: index[id].definition, short: name.short(), full: name.full() }
    };
    of(&index.functions().ids().map(instance).collect::<Vec<_>>())
}

/// For each instance, the words of its full name in which it differs from its namesakes. Empty where it has none.
fn of(instances: &[Instance<'_>]) -> Vec<Box<str>> {
    let look = |position: usize| (instances[position].definition, instances[position].short);
    let mut order: Vec<usize> = (0..instances.len()).collect();
    order.par_sort_by_key(|&position| (look(position), instances[position].full));
    let label_namesakes = |namesakes: &[usize]| {
        let names: Vec<&str> = namesakes.iter().map(|&position| instances[position].full).collect();
        let mut labels = vec![String::new(); names.len()];
        add_differences(&names, &mut labels, MOST_WORDS);
        number_equal_labels(&mut labels);
        labels.into_iter().map(|label| label.as_str().into())
    };
    let labels: Vec<Box<str>> =
        order.par_chunk_by(|&a, &b| look(a) == look(b)).flat_map_iter(label_namesakes).collect();
    let mut variants = vec![Box::default(); instances.len()];
    for (position, label) in order.into_iter().zip(labels) {
        variants[position] = label;
    }
    variants
}

/// `names` are sorted. Each gets the word at which they part, and those that share that word are parted again.
fn add_differences(names: &[&str], mut labels: &mut [String], words_left: usize) {
    let (first, last) = (names[0], names[names.len() - 1]);
    if first == last || words_left == 0 {
        return;
    }
    let common = first.floor_char_boundary(first.bytes().zip(last.bytes()).take_while(|(a, b)| a == b).count());
    let start = first[..common].rfind(ends_word).map_or(0, |position| position + 1);
    let word_end = |name: &str| name[common..].find(ends_word).map_or(name.len(), |offset| common + offset + 1);
    for alike in names.chunk_by(|a, b| a[start..word_end(a)] == b[start..word_end(b)]) {
        let word = readable(&alike[0][start..word_end(alike[0])]);
        let own;
        (own, labels) = labels.split_at_mut(alike.len());
        for label in own.iter_mut().filter(|_| !word.is_empty()) {
            label.push_str(if label.is_empty() { "" } else { ", " });
            label.push_str(&word);
        }
        add_differences(alike, own, words_left - 1);
    }
}

fn ends_word(c: char) -> bool {
    matches!(c, '<' | '>' | '(' | ')' | ',')
}

fn readable(word: &str) -> String {
    let text = word.trim_end_matches(ends_word).trim();
    let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST_WORD))..];
    let cut = if tail.len() < text.len() { "…" } else { "" };
    format!("{cut}{tail}{}", if word.ends_with('<') { "<…>" } else { "" })
}

fn number_equal_labels(labels: &mut [String]) {
    let mut positions: HashMap<String, Vec<usize>> = HashMap::default();
    for (position, label) in labels.iter().enumerate() {
        positions.entry(label.clone()).or_default().push(position);
    }
    for equal in positions.into_values().filter(|equal| equal.len() > 1) {
        for (position, number) in equal.into_iter().zip(1..) {
            labels[position] = format!("{} #{number}", labels[position]).trim_start().to_owned();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variants(names: &[&str]) -> Vec<String> {
        let instances = names.iter().map(|full| Instance { definition: Location::NONE, short: "f", full });
        of(&instances.collect::<Vec<_>>()).into_iter().map(String::from).collect()
    }

    #[test]
    fn instances_get_the_words_in_which_they_differ() {
        let names = ["Map<long, Pair<int> >::at()", "Map<int, char const*>::at()", "Map<int, Pair<int> >::at()"];
        assert_eq!(variants(&names), ["long", "int, char const*", "int, Pair<…>"]);
        assert_eq!(variants(&["f<T>", "f<T>"]), ["#1", "#2"]);
        assert_eq!(variants(&["alone<int>"]), [""]);
    }

    proptest::proptest! {
        #[test]
        fn namesakes_never_share_a_label(names in proptest::collection::vec("[<>(), aéè]{0,12}", 1..12)) {
            let labels = variants(&names.iter().map(String::as_str).collect::<Vec<_>>());
            proptest::prop_assert_eq!(labels.iter().collect::<foldhash::HashSet<_>>().len(), names.len());
        }
    }
}
