//! `optlens build`.

use crate::support::{Project, assert_has};

fn has_page(project: &Project, name: &str) -> bool {
    project.path(&format!("html/{name}.html")).exists()
}

#[test]
#[ignore = "needs clang 22 and gcc"]
fn a_compiler_gets_the_flag_and_its_status_passes_through() {
    for compiler in ["clang-22", "gcc"] {
        let project = Project::copy_of(&["tests/fixtures/programs"]);
        project.ok(&format!("optlens build -- {compiler} -O2 shapes.c outside.c"));
        assert!(has_page(&project, "shapes.c"));
        project.ok(&format!("optlens build -- {compiler} -O2 -c hot.c"));
        assert!(has_page(&project, "hot.c") && !has_page(&project, "shapes.c"));
        assert_has(&project.run(&format!("optlens build -- {compiler} -c calls.c")).stderr, "not optimized");
    }
    let run = Project::new().exits(7, "optlens build -- sh -c 'echo out; echo err >&2; exit 7'");
    assert!(run.stdout == "out\n" && run.stderr.starts_with("err\n"));
}

#[test]
#[ignore = "needs make, CMake, clang 22 and gcc"]
fn make_and_cmake_need_no_flags_and_forget_deleted_units() {
    for compiler in ["clang-22", "gcc"] {
        let project = Project::new();
        for name in ["shapes.c", "hot.c"] {
            project
                .write(name, std::fs::read(crate::support::repository("tests/fixtures/programs").join(name)).unwrap());
        }
        project.write(
            "Makefile",
            format!("CC = {compiler}\nCFLAGS = -O2 -Werror\nall: $(patsubst %.c,%.o,$(wildcard *.c))\n"),
        );
        project.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nfile(GLOB sources CONFIGURE_DEPENDS *.c)\nadd_library(p SHARED ${sources})\n");
        project.ok("make");
        assert_has(&project.exits(2, "optlens build -- sh -c make").stderr, "make -B");
        assert_has(&project.exits(0, "optlens build -- make").stderr, "compiled 2 units");
        project.ok("optlens build -- make -B");
        assert!(has_page(&project, "shapes.c") && has_page(&project, "hot.c"));
        project.ok(&format!("cmake -B out -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER={compiler}"));
        project.ok("optlens build -- cmake --build out");
        assert!(has_page(&project, "shapes.c") && has_page(&project, "hot.c"));

        std::fs::remove_file(project.path("hot.c")).unwrap();
        for command in ["cmake --build out", "make"] {
            assert_has(&project.exits(0, &format!("optlens build -- {command}")).stderr, "up to date");
            assert!(has_page(&project, "shapes.c") && !has_page(&project, "hot.c"), "{compiler} {command}");
        }
    }
}

#[test]
#[ignore = "runs Cargo with unstable flags"]
fn cargo_keeps_the_users_flags_and_target_folder() {
    let project = Project::new();
    let program = "#[cfg(not(mine))]\ncompile_error!(\"lost the flags\");\n#[inline(never)]\nfn kept() { println!(); }\nfn main() { kept(); }\n";
    project.write("Cargo.toml", "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[workspace]\n");
    project
        .write(".cargo/config.toml", "[build]\nrustflags = [\"--cfg\", \"mine\"]\n")
        .write("src/main.rs", program)
        .write("src/bin/extra.rs", program);
    let build = "env -u RUSTFLAGS sh -c '\"$OPTLENS\" build -- cargo build --offline $0'";
    assert_has(&project.exits(2, &format!("{build} --quiet")).stderr, "add --release");
    project.ok(&format!("{build} --release"));
    assert!(
        has_page(&project, "src_main.rs") && has_page(&project, "src_bin_extra.rs") && !project.path("target").exists()
    );
    project.ok("optlens inline .optlens/records --binary .optlens/target/release/app");
    std::fs::remove_file(project.path("src/bin/extra.rs")).unwrap();
    assert!(!project.exits(0, &format!("{build} --release")).stderr.contains("Compiling"));
    assert!(has_page(&project, "src_main.rs") && !has_page(&project, "src_bin_extra.rs"));
}
