//! `optlens build` with Cargo and rustc.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{Project, assert_has, find, text};

const TOTAL: &str =
    "pub fn total(a: &[u32]) -> u32 {\n    let mut t = 0u32;\n    for x in a { t = t.wrapping_add(*x); }\n    t\n}\n";
const MAIN: &str =
    "use std::hint::black_box;\nfn main() { println!(\"sum {}\", k::total(black_box(&[1; 99][..]))); }\n";
const CHECK: &str = "optlens check --must-vectorize ^k::total$";

fn package(settings: &str) -> Project {
    let project = Project::new();
    project.write(
        "Cargo.toml",
        format!("[package]\nname = \"k\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[workspace]\n{settings}"),
    );
    project.write("src/lib.rs", TOTAL);
    project
}

/// The crates in `.optlens/records`.
fn crates(project: &Project) -> Vec<String> {
    let names = fs::read_dir(project.path(".optlens/records")).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<String> =
        names.map(|name| name.to_str().unwrap().rsplit_once('-').unwrap().0.to_owned()).collect();
    names.sort();
    names
}

#[test]
#[ignore = "runs Cargo with unstable flags"]
fn small_functions_are_shown_and_those_without_code_are_named() {
    let project = package("");
    let generics = "pub fn unused<T: Clone>(x: &T) -> T { x.clone() }\npub fn used<T: Clone>(x: &[T]) -> Vec<T> { x.to_vec() }\n\
        pub fn user(x: &[u8]) -> Vec<u8> { used(x) }\n";
    project.write("src/lib.rs", format!("{TOTAL}{generics}"));
    let run = project.exits(0, "optlens build -- cargo build --release");
    assert_has(&run.stderr, "for 1 public function: unused (src/lib.rs:6);");
    project.ok(CHECK);
    assert!(!project.ok("nm .optlens/target/release/libk.rlib").contains("5total"));
    project.ok("optlens build -- rustc -O --crate-type lib --crate-name k src/lib.rs");
    project.ok(&format!("{CHECK} .optlens/rustc"));
}

#[test]
#[ignore = "runs Cargo with unstable flags"]
fn an_edit_is_noticed_whatever_a_plain_build_does() {
    let project = package("");
    let plain = "env -u CARGO_TARGET_DIR cargo build --release";
    let build = "env -u CARGO_TARGET_DIR sh -c '\"$OPTLENS\" build -- cargo build --release'";
    project.ok(build);
    project.ok(plain);
    project.ok(&format!("{CHECK} --strict"));
    project.edit("src/lib.rs", "wrapping_add", "saturating_add");
    project.ok(plain);
    assert_has(&project.exits(2, CHECK).stderr, "src/lib.rs: this file was edited");
    assert_has(&project.ok(build), "1 regressed");
    project.exits(1, CHECK);
}

#[test]
#[ignore = "runs Cargo with unstable flags"]
fn incremental_profiles_odd_flags_and_workspace_wrappers_work() {
    let project = package(
        "[profile.dev]\nopt-level = 3\ndebug = false\nincremental = true\noverflow-checks = false\ndebug-assertions = false\n",
    );
    project.write("through", "#!/bin/sh\nexec \"$@\"\n");
    fs::set_permissions(project.path("through"), fs::Permissions::from_mode(0o755)).unwrap();
    let build = "sh -c 'RUSTC_WORKSPACE_WRAPPER=$PWD/through RUSTFLAGS=-Csplit-debuginfo=off \"$OPTLENS\" build -- cargo build'";
    for _ in 0..2 {
        project.write("src/lib.rs", format!("#[inline(never)]\n{TOTAL}")).ok(build);
        project.ok(CHECK);
        assert_has(&project.ok("optlens list"), "src/lib.rs:");
    }
}

#[test]
#[ignore = "runs Cargo with unstable flags"]
fn each_command_has_its_own_crates_and_none_deletes_anothers() {
    let project = package("members = [\"tool\"]\n[[bench]]\nname = \"speed\"\nharness = false\n");
    project.write(
        "tool/Cargo.toml",
        "[package]\nname = \"tool\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[dependencies]\nk = { path = \"..\" }\n",
    );
    project.write("tool/src/main.rs", MAIN).write("tool/build.rs", "fn main() {}").write("benches/speed.rs", MAIN);
    project.write("tests/sums.rs", "#[test]\nfn sums() { assert_eq!(k::total(&[1, 2]), 3); }\n");

    project.ok("optlens build -- cargo build --release --workspace");
    assert_eq!(crates(&project), ["k", "tool"]);
    assert_has(&project.exits(2, "optlens build -- cargo build").stderr, "add --release");
    project.ok(CHECK);
    assert_has(&project.ok("optlens build -- cargo test --release --test sums"), "test sums ... ok");
    assert_eq!(crates(&project), ["k", "sums"]);
    assert_has(&project.ok("optlens build -- cargo bench --bench speed"), "sum 99");
    assert_eq!(crates(&project), ["k", "speed"]);
    assert!(!project.ok("optlens list .").contains("tests/sums.rs"));

    let run = project.exits(0, "optlens build -- cargo run --release -p tool");
    assert!(run.stdout.starts_with("sum 99\n") && !run.stderr.contains("Compiling"), "{}", run.stderr);
    assert_eq!(crates(&project), ["k", "tool"]);
    assert_has(&project.ok("optlens build -- cargo build --release --message-format json"), "compiler-artifact");
    assert_eq!(crates(&project), ["k"]);
    project.ok("sh -c 'rm -r .optlens/records/k-*'");
    project.ok("optlens build -- cargo build --release");
    project.ok(CHECK);
}

#[test]
#[ignore = "runs Cargo with unstable flags"]
fn both_kinds_of_lto_give_the_plain_builds_program() {
    for kind in ["thin", "fat"] {
        let project = package(&format!("[profile.release]\nlto = \"{kind}\"\ncodegen-units = 1\n"));
        project.write("src/main.rs", MAIN).ok("cargo build --release --target-dir plain");
        project.ok("optlens build -- cargo build --release");
        assert_eq!(crates(&project), ["k", "k"]);
        assert_has(&project.ok("optlens list --findings"), "Loop");
        let main = |folder: &str| {
            let listing = project
                .ok(&format!("objdump -Cd --disassemble=k::main --no-addresses --no-show-raw-insn {folder}/release/k"));
            let instructions = listing.lines().filter_map(|line| line.strip_prefix('\t')?.split(' ').next());
            instructions.map(str::to_owned).collect::<Vec<_>>()
        };
        assert!(main("plain").len() > 10);
        assert_eq!(main("plain"), main(".optlens/target"));
    }
}

/// Two modules that are large enough for codegen units of their own, with a loop in one that calls into the other.
fn with_two_codegen_units(settings: &str) -> Project {
    let steps = |count: u64, seed: u64| -> String {
        (1..count)
            .map(|step| format!("x = (x ^ (x >> {})).wrapping_add({});\n", step % 11 + 3, step * 77 + seed))
            .collect()
    };
    let filler = |module: u64| -> String {
        let body = |number| steps(70, module * 1000 + number);
        (0..6)
            .map(|number| format!("#[inline(never)] pub fn fill{number}(mut x: u64) -> u64 {{ {} x }}\n", body(number)))
            .collect()
    };
    let uses: String = (0..6).map(|number| format!("b(mix::fill{number}(b(1)) ^ rows::fill{number}(b(1)));")).collect();
    let project = package(settings);
    fs::remove_file(project.path("src/lib.rs")).unwrap();
    project.write("src/mix.rs", format!("pub fn mix(mut x: u32) -> u32 {{ {} x }}\n{}", steps(40, 5), filler(1)));
    let rows = "#[inline(never)]\npub fn all(v: &mut [u32]) {\n    for x in v { *x = crate::mix::mix(*x); }\n}\n";
    project.write("src/rows.rs", rows.to_owned() + &filler(2));
    let main = "mod mix; mod rows; use std::hint::black_box as b;\nfn main() { rows::all(b(&mut [1; 99][..]));";
    project.write("src/main.rs", format!("{main} {uses} }}\n"));
    project
}

#[test]
#[ignore = "runs Cargo with unstable flags"]
fn the_code_that_ships_is_judged_and_the_twin_names_the_setting() {
    let project = with_two_codegen_units("[profile.release]\nstrip = true\n");
    project.ok("optlens build -- cargo build --release");
    let gate = "optlens check --must-vectorize rows::all$";
    project.exits(1, gate);
    project.exits(1, "optlens check --must-inline mix::mix$");
    let findings = project.rows("list --findings --file rows.rs");
    let scalar = find(&findings, json!({"topic": "loop", "line": 3, "evidence": "code"}));
    for miss in [scalar, &scalar["repeats"][0]] {
        assert_eq!(miss["reason"], "codegen-units");
        assert_has(text(&miss["cause"]), "codegen-units = 1");
    }
    // The twin's records alone would pass.
    assert_has(&project.exits(2, &format!("{gate} --no-code")).stderr, "a twin that does not ship");
    project.ok("optlens save -o base.optlens");
    project.exits(1, &format!("{gate} base.optlens"));

    project.edit("Cargo.toml", "strip = true", "codegen-units = 1");
    assert_has(&project.exits(2, gate).stderr, "Cargo.toml: this file was edited");
    assert_has(&project.ok("optlens build -- cargo build --release"), "improved");
    project.ok(gate);
}

#[test]
#[ignore = "runs Cargo with unstable flags"]
fn the_program_has_the_plain_builds_symbols_and_sizes() {
    for settings in ["", "lto = \"thin\"", "incremental = true"] {
        let project = with_two_codegen_units(&format!("[profile.release]\n{settings}\n"));
        project.ok("cargo build --release --target-dir plain");
        project.ok("optlens build -- cargo build --release");
        let functions = |folder: &str| -> Vec<String> {
            let listing = project.ok(&format!("nm --format=posix {folder}/release/k"));
            let words =
                listing.lines().filter(|line| line.contains("1k")).map(|line| line.split(' ').collect::<Vec<_>>());
            words.map(|words| format!("{} {}", words[0].split(".llvm.").next().unwrap(), words[3])).collect()
        };
        assert!(functions("plain").len() > 12);
        assert_eq!(functions("plain"), functions(".optlens/target"), "{settings}");
    }
}
