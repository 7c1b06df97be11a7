use super::*;
use crate::sources::{SourceFile, SourceText};

fn annotations(count: usize) -> Vec<Annotation> {
    let annotation = |number: usize| Annotation {
        rule: "inline/regressed".to_owned(),
        level: Level::Error,
        place: Some(AnnotationPlace { path: "a b,c:d.c".to_owned(), line: 0, column: 0, file: SourceFile::default() }),
        message: format!("f<T>|[x](y) 100%\n::error::{} @you", "m".repeat(200)),
        advice: None,
        fingerprint: number.to_string(),
        url: None,
    };
    (0..count).map(annotation).collect()
}

fn written(write: impl FnOnce(&mut dyn std::io::Write) -> std::io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn github_escapes_and_says_what_it_left_out() {
    let text = written(|out| write_github(&annotations(12), out));
    let lines: Vec<&str> = text.lines().collect();
    assert!(lines[0].starts_with(
        "::error file=a b%2Cc%3Ad.c,line=1,col=1,title=optlens inline/regressed::f<T>|[x](y) 100%25 ::error::"
    ));
    assert_eq!(lines[10..], ["optlens: 2 of 12 left out; GitHub shows 10 of each level"]);
}

#[test]
fn markdown_stays_text_and_within_its_limit() {
    let rows = vec![vec!["f".to_owned(); 3]; 50];
    let table =
        MarkdownTable { heading: "Function sizes", columns: &["Function", "Instructions", "Stack bytes"], rows };
    let (summary, notes) = ("x".to_owned(), vec!["n".repeat(900)]);
    let results = Results { summary, notes, annotations: annotations(6000), table: Some(table) };
    for most_bytes in (1000..1400).chain([65_536]) {
        let text = written(|out| write_markdown(&results, most_bytes, out));
        assert!(text.len() <= most_bytes && text.contains(" of 6000 rows left out"), "{most_bytes}");
    }
    let text = written(|out| write_markdown(&results, 2000, out));
    assert!(text.contains(r"| f\<T\>\|\[x\](y) 100% ::error::") && !text.contains("@you"));
}

#[test]
fn sarif_keeps_five_thousand_results_and_says_so() {
    let log: serde_json::Value =
        serde_json::from_str(&written(|out| write_sarif(&annotations(5002), true, out))).unwrap();
    let run = &log["runs"][0];
    assert_eq!(run["results"].as_array().unwrap().len(), 5000);
    assert_eq!(run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "a%20b%2Cc%3Ad.c");
    assert!(
        run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]
            .as_str()
            .unwrap()
            .starts_with("2 of 5002")
    );
}

#[test]
fn lines_hash_as_github_hashes_them() {
    let hashes = |text: &str| line_hash::line_hashes(&SourceText::decode(text.into()));
    // The value that GitHub's upload action gives the first line of this text.
    assert_eq!(hashes(" a\nb\n  \t\tc\n d")[0], "271789c17abda88f:1");
    assert_eq!(hashes("x = 1;\r\n\ty++;\r\n"), hashes("x=1;\ny++;\n"));
    let repeated = hashes(&"step();\n".repeat(40));
    assert_eq!(repeated[1], repeated[0].replace(":1", ":2"));
}
