use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// A scalar in one of the styles that LLVM writes.
fn scalar() -> impl Strategy<Value = String> {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' | 'é' | '世' => c.to_string(),
        '\n' => "\\n".to_owned(),
        '\0'..='\u{ff}' => format!("\\x{:02X}", c as u32),
        _ => format!("\\U{:08X}", c as u32),
    };
    prop_oneof![
        "[A-Za-z0-9_^.]([A-Za-z0-9_^. -]{0,12}[A-Za-z0-9_])?|on|yes|null|007|1e3|0x1F|1_000",
        "[ -~]{0,16}".prop_map(|text| format!("'{}'", text.replace('\'', "''"))),
        prop::collection::vec(any::<char>(), 0..8)
            .prop_map(move |text| format!("\"{}\"", text.into_iter().map(escape).collect::<String>())),
    ]
}

fn location() -> impl Strategy<Value = String> {
    let gap = || prop::sample::select(vec![" ", " \n                       "]);
    (scalar(), gap(), any::<u32>(), gap(), 0..500u32).prop_map(|(file, a, line, b, column)| {
        format!("DebugLoc:        {{ File: {file},{a}Line: {line},{b}Column: {column} }}\n")
    })
}

fn arg() -> impl Strategy<Value = String> {
    let value = prop_oneof![8 => scalar(), 1 => "\\|\n      [a-z#-][ -~]{0,9}(\n(      [ -~]{0,9})?){1,3}"];
    (scalar(), value, prop::option::of(location())).prop_map(|(key, value, location)| {
        format!("  - {key}:  {value}\n{}", location.map(|text| format!("    {text}")).unwrap_or_default())
    })
}

fn document() -> impl Strategy<Value = String> {
    let head = ("Passed|Missed|AnalysisFPCommute|Future", scalar(), scalar(), prop::option::of(location()), scalar());
    (head, prop::option::of(any::<u64>()), prop::collection::vec(arg(), 0..5)).prop_map(
        |((tag, pass, name, location, function), hotness, args)| {
            let location = location.unwrap_or_default();
            let hotness = hotness.map(|count| format!("Hotness:         {count}\n")).unwrap_or_default();
            let args = if args.is_empty() { String::new() } else { format!("Args:\n{}", args.concat()) };
            format!("--- !{tag}\nPass:   {pass}\nName:   {name}\n{location}Function: {function}\n{hotness}{args}...\n")
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(20), cases: 500, failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_scanner_reads_llvms_layout_as_serde_yaml_does(document in document()) {
        let (scanned, parsed) = read_both_ways(document.as_bytes());
        prop_assert!(scanned.is_some());
        prop_assert_eq!(scanned, parsed);
    }

    #[test]
    fn after_an_edit_they_agree_wherever_both_accept(document in document(), at in any::<prop::sample::Index>(), edit in "[ -~\n\t]{1,3}") {
        let mut document = document;
        document.insert_str(document.floor_char_boundary(at.index(document.len())), &edit);
        if let (Some(scanned), Some(parsed)) = read_both_ways(document.as_bytes()) {
            prop_assert!(scanned == parsed || departs_from_yaml(document.as_bytes()), "{scanned:?} != {parsed:?}");
        }
    }
}

const HEAD: &str = "--- !Missed\nPass: p\nName: n\nFunction: f\n";

fn outcome(text: &str) -> (usize, Vec<String>) {
    let batch = parse(&Chunk::whole(text.as_bytes()), "a.yaml");
    (batch.record_count(), batch.warnings.summary(9))
}

#[test]
fn a_file_cut_at_any_byte_keeps_its_whole_records_and_warns() {
    let record = format!("{HEAD}Args:\n  - Callee: name\n...\n");
    for length in 4..record.len() - 1 {
        let (count, warnings) = outcome(&format!("{record}{}", &record[..length]));
        assert!(count >= 1 && (warnings.len() == 1 || record[..length].trim() == "---"), "{length}: {warnings:?}");
        assert!(warnings.iter().all(|warning| warning.starts_with("a.yaml:8: ")));
        assert!(count == 1 || record[..length].ends_with('\n'));
    }
}

#[test]
fn comments_blank_lines_and_aliases_are_yaml_too() {
    let text = format!("# saved\n\n{HEAD}Args:\n- &a {{String: x}}\n- *a\n...\n\n{HEAD}\n...\n");
    assert_eq!(outcome(&text), (2, vec![]));
}

#[test]
fn alias_expansion_and_nesting_are_refused_alone() {
    let aliases = format!("{HEAD}Args:\n- &a {{S: {}}}\n{}", "x".repeat(100_000), "- *a\n".repeat(1000));
    let nested = format!("{HEAD}Extra: {}\n", "[".repeat(100_000));
    for (bad, cause) in [(aliases, "expand to over 16 MiB"), (nested, "more than 4096 opening brackets")] {
        let (count, warnings) = outcome(&format!("{bad}...\n{HEAD}...\n"));
        assert!(count == 1 && warnings[0].contains(cause), "{warnings:?}");
    }
}

#[test]
fn yaml_strtab_says_how_to_rebuild() {
    let (count, warnings) = outcome("--- !Missed\nPass: 0\nName: 1\nFunction: 2\n...\n");
    assert!(count == 0 && warnings[0].contains("rebuild with -fsave-optimization-record=yaml"));
}

#[test]
fn a_file_that_ends_anywhere_inside_a_record_is_damaged() {
    let record = "--- !Missed\nPass:            inline\nName:            NoDefinition\nFunction:        f\nArgs:\n  - Callee:          g\n...\n";
    let text = record.repeat(2);
    for length in 1..=text.len() {
        let cut = &text[..length];
        let is_whole = cut.trim_end().ends_with("\n...");
        assert_eq!(parse(&Chunk::whole(cut.as_bytes()), "a").warnings.is_empty(), is_whole, "{cut:?}");
    }
    let from_another_writer = "--- !Missed\nPass: inline\nName: NoDefinition\nFunction: f\n".repeat(2);
    assert!(parse(&Chunk::whole(from_another_writer.as_bytes()), "a").warnings.is_empty());
}
