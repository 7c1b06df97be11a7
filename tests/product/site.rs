//! The pages, as a reader without scripts gets them.

use crate::support::records::{call, hot, note};
use crate::support::{Project, assert_has, site};

#[test]
fn the_example_has_its_columns_links_and_findings() {
    let project = Project::copy_of(&["examples/signal"]);
    let stdout = project.ok("optlens remarks --title 'A <b> title' --source-url 'https://host.example/{path}#n{line}'");
    assert_has(&stdout, "filters.h:21:3: partial: Loop not vectorized");
    assert_has(stdout.lines().last().unwrap(), "in 3 files");
    let pages = site::checked(&project.path("html"));
    let page = &pages["filters.h.html"];
    assert_has(&page.text, "HotnessOptimizationMessageInline Context");
    assert!(
        page.has_link("level_counts", "mix.cc.html#L3") && page.has_link("↗", "https://host.example/filters.h#n21")
    );
    assert!(page.has_link("loop-vectorize", "explain.html#loop-vectorize.Vectorized"));
    assert_has(&pages["index.html"].text, "A <b> title");
    assert_has(&pages["inlining.html"].text, "Calls across units");
    assert_has(&project.read("html/filters.h.html"), "<u><span class=k>for</span></u>");
    project.ok("optlens remarks --no-highlight --max-hottest-remarks-on-index 2");
    assert_has(&project.read("html/filters.h.html"), "<u>for</u>");
    assert_eq!(project.read("html/hottest.html").matches("data-r=").count(), 2);
}

#[test]
fn rows_that_differ_only_by_context_are_one() {
    let project = Project::new();
    project.write("a.h", "code\n").write(
        "a.opt.yaml",
        (0..42).map(|n| hot(n, note("a.h:1:1", &format!("f{n}"), "the same"))).collect::<String>(),
    );
    project.ok("optlens .");
    let text = &site::checked(&project.path("html"))["a.h.html"].text;
    assert_eq!(text.matches("the same").count(), 1);
    assert_has(text, "f41, f40, f39, f38, f37 and 37 more");
}

#[test]
fn a_long_file_is_split_and_links_go_to_the_right_part() {
    let project = Project::new();
    project.write("big.c", "int x;\n".repeat(4500));
    project.write(
        "a.opt.yaml",
        call("Inlined", "big.c:2000:1", "f@big.c:2001", "g@big.c:4500")
            + &note("big.c:4000000000:1", "f", "far beyond"),
    );
    project.ok("optlens .");
    let pages = site::checked(&project.path("html"));
    assert!(
        pages["big.c.html"].has_link("f", "big.c.part2.html#L2001")
            && pages["big.c.html"].has_link("g", "big.c.part3.html#L4500")
    );
    assert_has(&pages["big.c.part2000000.html"].text, "far beyond");
}

#[test]
fn a_page_of_thousands_of_rows_keeps_those_in_view_and_leads_to_its_other_misses() {
    let project = Project::new();
    let notes = |file: &'static str, lines: u32| {
        (0..lines * 8).map(move |n| note(&format!("{file}:{}:1", n / 8 + 1), "f", &format!("note{n}")))
    };
    project.write("a.opt.yaml", notes("calm.c", 300).chain(notes("busy.c", 1000)).collect::<String>());
    project.ok("optlens .");
    let rows = |page: &str| project.read(page).matches("data-r=").count();
    assert_eq!([rows("html/calm.c.html"), rows("html/busy.c.html")], [300 * 8, 1000 * 2]);
    let pages = site::checked(&project.path("html"));
    assert!(pages["busy.c.html"].has_link("6", "busy.c.more1.part1.html#L1"));
    let more = pages.iter().filter(|(name, _)| name.starts_with("busy.c.more1."));
    assert_eq!(more.map(|(_, page)| page.text.matches("note").count()).sum::<usize>(), 1000 * 6);
}

#[test]
fn no_page_is_over_two_megabytes_however_crowded() {
    let project = Project::new();
    let noise = "<".repeat(250);
    project
        .write("crowded.c", "x\n".repeat(2000))
        .write("wide.c", format!("{}\n", "1<".repeat(2000)).repeat(300) + &"y".repeat(100_000));
    let crowd = (0..6000).map(|n| note(&format!("crowded.c:{}:1", n % 2000 + 1), "f", &format!("{n}{noise}")));
    project.write("a.opt.yaml", crowd.chain([note("wide.c:1:1", "f", &"&".repeat(600_000))]).collect::<String>());
    project.ok("optlens .");
    let pages = site::checked(&project.path("html"));
    assert!(pages["crowded.c.html"].has_link("3", "crowded.c.more1.part1.html#L1"));
    assert!(
        pages.contains_key("hottest.part2.html")
            && pages.values().any(|page| page.text.contains("the rest of this long line"))
    );
}

#[test]
fn missing_sources_come_with_the_flag_that_finds_them_and_newer_ones_with_a_warning() {
    let project = Project::new();
    project.write("src/a.c", "found it\n").write("a.opt.yaml", note("/ci/job/src/a.c:1:1", "f", "x"));
    assert_has(&project.exits(0, "optlens .").stderr, "1 source file not found: try --path-map '/ci/job=.'");
    assert_eq!(project.exits(0, "optlens . --path-map /ci/job=.").stderr, "");
    assert_has(&project.read("html/src_a.c.html"), "<u>found</u> it");
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(60);
    std::fs::File::options().write(true).open(project.path("src/a.c")).unwrap().set_modified(later).unwrap();
    assert_has(
        &project.exits(0, "optlens . --path-map /ci/job=.").stderr,
        "src/a.c: a source file is newer than the records",
    );
}

#[cfg(unix)]
#[test]
fn links_pipes_and_hidden_folders_cannot_bring_secrets_into_a_report() {
    let project = Project::new();
    project.write("outside/key", "hush").write("p/.git/config.c", "hush").write("p/.ssh/id", "hush");
    std::os::unix::fs::symlink(project.path("outside/key"), project.path("p/link.c")).unwrap();
    project.ok("mkfifo p/pipe.c");
    project.write(
        "p/a.opt.yaml",
        ["link.c", ".git/config.c", ".ssh/id", "pipe.c"].map(|file| note(&format!("{file}:1"), "f", "x")).concat(),
    );
    assert_eq!(project.exits(0, "optlens -s p p").stderr.matches("does not look like source code").count(), 4);
    assert!(site::checked(&project.path("html")).values().all(|page| !page.text.contains("hush")));
}

#[test]
fn a_single_file_is_all_there_is() {
    let project = Project::copy_of(&["examples/signal"]);
    project.ok("optlens remarks --single-file -o out/report.html");
    assert_eq!(crate::support::files_in(&project.path("out")).into_keys().collect::<Vec<_>>(), ["report.html"]);
    assert_has(&project.read("out/report.html"), "id=\"packed-mix.cc.html\"");
    project.ok("optlens remarks --single-file -o out/report.html");
    project.write("mine.html", "mine").exits(2, "optlens remarks --single-file -o mine.html");
    assert_eq!(project.read("mine.html"), "mine");
}

#[test]
fn without_hotness_no_column_is_empty_and_superseded_remarks_come_late() {
    let project = Project::new();
    let calls =
        [("TooCostly", "a.c:2:1", "g@a.c:8"), ("Inlined", "a.c:2:1", "g@a.c:8"), ("TooCostly", "a.c:3:1", "h@a.c:9")];
    project.write("a.opt.yaml", calls.map(|(name, at, callee)| call(name, at, "f@a.c:1", callee)).concat());
    project.ok("optlens .");
    let pages = site::checked(&project.path("html"));
    for name in ["a.c.html", "hottest.html", "files.html", "inlining.html", "explore.html"] {
        assert!(!pages[name].text.contains("Hotness") && !pages[name].text.contains("Hottest"), "{name}");
    }
    let position = |text: &str| pages["hottest.html"].text.find(text).unwrap();
    assert!(position("a.c:3") < position("superseded"));
}

#[test]
fn every_callee_is_on_the_inlining_pages() {
    let project = Project::new();
    let callee = |n: u32| call("TooCostly", &format!("a.c:{n}:1"), "f@a.c:1", &format!("callee{n}@b.c:{n}"));
    project.write("a.opt.yaml", (1..=1600).map(callee).collect::<String>()).ok("optlens .");
    let pages = site::checked(&project.path("html"));
    let text: String =
        pages.iter().filter(|(name, _)| name.starts_with("inlining")).map(|(_, page)| &*page.text).collect();
    assert!((1..=1600).all(|n| text.contains(&format!("callee{n} b.c:{n}"))));
}

#[test]
fn a_new_miss_is_unlike_a_new_success_and_has_advice_and_links() {
    let project = Project::new();
    let kept = call("Inlined", "a.c:2:1", "f@a.c:1", "kept@a.c:20");
    let added =
        call("TooCostly", "a.c:3:1", "f@a.c:1", "large@a.c:30") + &call("Inlined", "a.c:4:1", "f@a.c:1", "tiny@a.c:40");
    project.write("old/a.opt.yaml", kept.clone() + &call("Inlined", "a.c:11:1", "g@a.c:10", "kept@a.c:20"));
    project.write("new/a.opt.yaml", kept + &added).ok("optlens new --baseline old");
    let html = project.read("html/changes.html");
    let card = |name: &str| html.split("<li class=\"card\">").find(|card| card.contains(name)).unwrap();
    assert!(card("large").contains(">new miss<") && card("large").contains("Try:"));
    assert!(card("tiny").contains(">new success<") && !card("tiny").contains("Try:"));
    let page = &site::checked(&project.path("html"))["changes.html"];
    assert!(page.has_link("f", "a.c.html#L1") && page.has_link("kept", "a.c.html#L20"));
}

#[test]
fn a_source_url_never_holds_a_local_path_and_unknown_placeholders_are_told() {
    let project = Project::new();
    project.write("src/a.c", "code\n").write("build/a.opt.yaml", note("../src/a.c:1:1", "f", "x"));
    let run = |url: &str| project.exits(0, &format!(r#"sh -c 'cd build && "$OPTLENS" . --source-url "{url}"'"#)).stderr;
    let links = || {
        let pages = site::checked(&project.path("build/html")).into_values();
        pages.flat_map(|page| page.links).map(|link| link.0).filter(|url| url.starts_with("https:")).collect::<Vec<_>>()
    };
    assert_has(&run("https://host.example/{path}"), "name its top folder with --source-dir");
    assert_eq!(links(), [""; 0]);
    project.write(".git/HEAD", "");
    assert_eq!(run("https://host.example/{path}#L{line}").matches("--source-url").count(), 0);
    assert_eq!(links(), ["https://host.example/src/a.c#L1"]);
    assert_has(&run("https://host.example/{file}"), "{file}: --source-url has an unknown placeholder");
}
