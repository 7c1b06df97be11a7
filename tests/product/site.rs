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
fn a_page_of_thousands_of_rows_keeps_those_in_view_and_leaves_folds_to_scripts() {
    let project = Project::new();
    let notes = |file: &'static str, lines: u32| {
        (0..lines * 8).map(move |n| note(&format!("{file}:{}:1", n / 8 + 1), "f", &format!("note{n}")))
    };
    project.write("a.opt.yaml", notes("calm.c", 300).chain(notes("busy.c", 1000)).collect::<String>());
    project.ok("optlens .");
    let rows = |page: &str| project.read(page).matches("data-r=").count();
    assert_eq!([rows("html/calm.c.html"), rows("html/busy.c.html")], [300 * 8, 1000 * 2]);
    assert_eq!(site::checked(&project.path("html"))["busy.c.html"].text.matches("6 more").count(), 1000);
}

#[test]
fn no_page_is_over_two_megabytes_however_crowded() {
    let project = Project::new();
    let noise = "<".repeat(900);
    project
        .write("crowded.c", "x\n".repeat(2000))
        .write("wide.c", format!("{}\n", "1<".repeat(2000)).repeat(300) + &"y".repeat(100_000));
    let crowd = (0..6000).map(|n| note(&format!("crowded.c:{}:1", n % 2000 + 1), "f", &format!("{n}{noise}")));
    project.write("a.opt.yaml", crowd.chain([note("wide.c:1:1", "f", &"&".repeat(600_000))]).collect::<String>());
    project.ok("optlens .");
    let pages = site::checked(&project.path("html"));
    assert_has(&pages["crowded.c.html"].text, "3 more");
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
