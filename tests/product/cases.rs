//! Each folder of `tests/cases` is an input of a kind that users have, with its right result in `expect.json`.

use serde_json::{Value, json};

use crate::support::{Project, files_in, find, site, text};

fn check(case: &str) {
    let project = Project::copy_of(&[&format!("tests/cases/{case}")]);
    let expect: Value = serde_json::from_str(&project.read("expect.json")).unwrap();
    let list = |key: &str| expect[key].as_array().cloned().unwrap_or_default();
    let args = expect.get("args").map_or(".".to_owned(), |_| shlex::try_join(list("args").iter().map(text)).unwrap());

    let rows = project.rows(&format!("list {args}"));
    if expect.get("remarks").is_some() {
        assert_eq!(rows.len(), list("remarks").len());
    }
    for wanted in list("remarks") {
        find(&rows, wanted);
    }
    let stderr = project.exits(0, &format!("optlens {args} -o site")).stderr;
    for pattern in list("warns") {
        assert!(regex::Regex::new(text(&pattern)).unwrap().is_match(&stderr), "{pattern} is not in {stderr}");
    }
    let pages = site::checked(&project.path("site"));
    for texts in list("shows").into_iter().map(|one| json!([one])).chain(list("together")) {
        let has_all =
            |page: &site::Page| texts.as_array().unwrap().iter().all(|wanted| page.text.contains(text(wanted)));
        assert!(pages.values().any(has_all), "no page shows {texts}");
    }
    for secret in list("hides") {
        assert!(
            files_in(&project.path("site"))
                .values()
                .all(|bytes| !String::from_utf8_lossy(bytes).contains(text(&secret)))
        );
    }
    for link in list("links") {
        assert!(pages[text(&link[0])].has_link(text(&link[1]), text(&link[2])), "no link {link}");
    }
}

#[test]
fn every_case_holds() {
    let folders = std::fs::read_dir(crate::support::repository("tests/cases")).unwrap().map(Result::unwrap);
    let cases: Vec<_> =
        folders.filter(|entry| entry.path().is_dir()).map(|entry| entry.file_name().into_string().unwrap()).collect();
    let failed: Vec<_> = cases.iter().filter(|case| std::panic::catch_unwind(|| check(case)).is_err()).collect();
    assert!(failed.is_empty() && cases.len() >= 21, "{failed:?}");
}
