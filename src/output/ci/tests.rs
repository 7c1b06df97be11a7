use super::*;

fn annotations(count: usize) -> Vec<Annotation> {
    let annotation = |number: usize| Annotation {
        rule: "inline/regressed".to_owned(),
        level: Level::Error,
        place: Some(("a b,c:d.c".to_owned(), 0, 0)),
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
    assert!(
        lines[0].starts_with(
            "::error file=a b%2Cc%3Ad.c,line=1,col=1,title=optlens inline/regressed::f<T>|[x](y) 100%25%0A"
        )
    );
    assert_eq!(lines[10..], ["optlens: 2 of 12 left out; GitHub shows 10 of each level"]);
}

#[test]
fn markdown_stays_text_and_under_a_mebibyte() {
    let text = written(|out| write_markdown("x", &annotations(6000), None, out));
    assert!(text.len() < 1 << 20 && text.contains(" of 6000 rows left out"));
    assert!(text.contains(r"| f\<T\>\|\[x\](y) 100% ::error::") && !text.contains("@you"));
}

#[test]
fn sarif_keeps_five_thousand_results_and_says_so() {
    let log: serde_json::Value = serde_json::from_str(&written(|out| write_sarif(&annotations(5002), out))).unwrap();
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
