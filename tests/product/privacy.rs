//! Which files a report shows, as far as that needs no compiler and no version control.

use serde_json::json;

use crate::support::records::{note, record};
use crate::support::site::unpacked;
use crate::support::{Project, assert_has, find};

/// The project `p`, whose records also name two files of a vendor's kit beside it.
fn beside_a_kit() -> Project {
    let project = Project::new();
    project.write("p/a.c", "own_text\n").write("kit/kit.h", "kit_text\n").write("kit/key.pem", "key_text\n");
    let records = ["a.c:1", "../kit/kit.h:1", "../kit/key.pem:1"].map(|place| note(place, "f", "x"));
    project.write("p/a.opt.yaml", records.concat());
    project
}

fn shown(project: &Project, flags: &str) -> Vec<&'static str> {
    project.ok(&format!("optlens p -o html {flags}"));
    let site = unpacked(&project.path("html"));
    ["own_text", "kit_text", "key_text"].into_iter().filter(|text| site.contains(text)).collect()
}

#[test]
fn a_folder_includes_its_sources_and_a_name_includes_any_file() {
    let project = beside_a_kit();
    assert_eq!(shown(&project, "-s p"), ["own_text"]);
    assert_eq!(shown(&project, "-s p -s kit"), ["own_text", "kit_text"]);
    assert_eq!(shown(&project, "-s p --include-source kit"), ["own_text", "kit_text"]);
    assert_eq!(shown(&project, "-s p --include-source kit/key.pem"), ["own_text", "key_text"]);
    assert_has(&project.exits(2, "optlens p --include-source absent").stderr, "--include-source absent");
    assert_has(&project.ok("optlens p -s p --strict --source-extension pem"), "The text of 2 files is withheld");

    let options = optlens::LoadOptions::default().source_dir(project.path("p")).include_source(project.path("kit"));
    optlens::Build::load([project.path("p")], &options).unwrap().write_site(project.path("html")).unwrap();
    assert_has(&unpacked(&project.path("html")), "kit_text");
}

#[test]
fn settings_cannot_publish_what_lies_outside_their_checkout() {
    let project = beside_a_kit();
    for dirs in ["'.', '../kit'", "'.', '..'"] {
        project.write("p/optlens.toml", format!("[input]\nsource-dir = [{dirs}]\n"));
        assert_eq!(shown(&project, "--config p/optlens.toml"), ["own_text"]);
    }
    project.write("optlens.toml", "[input]\ninclude-source = ['kit']\n");
    assert_has(&project.exits(2, "optlens p").stderr, "unknown field `include-source`");
}

#[test]
fn another_machines_home_folder_and_the_strings_in_a_listing_stay_out_of_the_site() {
    let project = Project::new();
    let lambda = "sort<(lambda at /home/some-user/p/a.cc:3:5)>";
    let args = [("String", "at /Users/some-user/p/a.cc:3: "), ("Code", "send (\"hush\");")];
    let records = record("Missed vect Name", "/home/some-user/p/a.cc:3", lambda, &args);
    project.write("a.opt.yaml", records).write("listing.jsonl", project.ok("optlens list --format jsonl a.opt.yaml"));
    project.ok("optlens listing.jsonl");
    let site = unpacked(&project.path("html"));
    assert!(site.contains("…/a.cc") && !site.contains("some-user") && !site.contains("hush"));
    let message = "at /Users/some-user/p/a.cc:3: send (\"hush\");";
    find(&project.rows("list listing.jsonl"), json!({"file": "/home/some-user/p/a.cc", "message": message}));
}
