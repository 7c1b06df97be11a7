//! A report publishes no more than the project would, and an ordinary build loses nothing.

use serde_json::json;

use crate::support::site::{self, unpacked};
use crate::support::{OPTLENS, Project, assert_has, find};

/// The scratch folder holds a home folder of this name, and the project lies in that.
const USER: &str = "some-user";

/// A header whose loop has a miss, a patch, and `MARK_name` in its text and in a string that its code uses.
fn header(name: &str) -> String {
    format!(
        "void report(const char *); /* MARK_{name} */
#define KEY_{name} \"MARK_{name}\"
static __attribute__((noinline)) float {name}(const float *v, int n) {{
  float sum = 0;
  for (int i = 0; i < n; i++) /* MARK_{name} */
    sum += v[i]; /* MARK_{name} */
  for (int i = 0; i < n; i++) report(KEY_{name});
  return sum;
}}
"
    )
}

/// A unit that uses the headers of these names.
fn unit(names: &[&str]) -> String {
    let includes: String = names.iter().map(|name| format!("#include \"{name}.h\"\n")).collect();
    let calls: String = names.iter().map(|name| format!("  sum += {name}(v, n); report(KEY_{name});\n")).collect();
    format!("{includes}float all(float *v, int n) {{\n  float sum = 0; /* MARK_unit */\n{calls}  return sum;\n}}\n")
}

struct Home(Project);

impl Home {
    fn new() -> Self {
        Self(Project::new())
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        self.0.write(&format!("{USER}/{name}"), text);
        self
    }

    /// Runs a shell's line in a folder below the home folder, and returns all that it prints.
    #[track_caller]
    fn sh(&self, folder: &str, line: &str) -> String {
        let real_home = std::env::home_dir().unwrap();
        let mut shell = self.0.command("sh -e");
        shell.arg("-c").arg(format!("exec 2>&1; optlens() {{ '{OPTLENS}' \"$@\"; }}; {line}"));
        shell.current_dir(self.0.path(USER).join(folder)).env("HOME", self.0.path(USER));
        for (variable, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            shell.env(variable, std::env::var_os(variable).unwrap_or_else(|| real_home.join(folder).into()));
        }
        for role in ["AUTHOR", "COMMITTER"] {
            shell.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        let output = shell.output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout).into_owned();
        assert!(output.status.success(), "{line}\n{said}");
        said
    }

    fn site(&self, folder: &str) -> String {
        unpacked(&self.0.path(USER).join(folder))
    }

    /// Which of `names` have their mark in the site.
    fn marks<'a>(&self, folder: &str, names: &[&'a str]) -> Vec<&'a str> {
        let site = self.site(folder);
        names.iter().copied().filter(|name| site.contains(&format!("MARK_{name}"))).collect()
    }

    /// Writes every kind of output for the last build, against `base.optlens`, into `../published` and `../printed`.
    fn write_all_outputs(&self, folder: &str, flags: &str) {
        let script = "mkdir -p ../published ../printed
            optlens try --all $F >../printed/try; optlens try --all --format jsonl $F >../printed/try.jsonl
            cp -r .optlens/patches ../printed
            optlens --baseline base.optlens -o ../published/plain $F >../printed/summary
            optlens --packed -o ../published/packed $F; optlens --single-file -o ../published/one.html $F
            for command in list 'list --findings' stats inline; do
              optlens $command $F; optlens $command --format jsonl $F
            done >../printed/listings
            optlens asm --function . $F >../printed/asm; optlens diff --raw base.optlens $F >../printed/raw
            for format in markdown sarif github gitlab; do
              optlens diff base.optlens --format $format $F
              optlens check --must-vectorize . --allow-partial --format $format $F || test $? = 1
            done >../published/ci 2>../printed/errors";
        self.sh(folder, &format!("F='{flags}'; {script}"));
    }
}

#[test]
#[ignore = "needs git, CMake, clang 22 and GCC"]
fn no_output_holds_the_text_of_a_private_file_or_a_home_folder() {
    let private = ["ignored", "excluded", "cloned", "in_submodule", "generated", "vendor", "linked"];
    let own = ["tracked", "forced", "added", "shared"];
    for compiler in ["clang++-22", "g++"] {
        let home = Home::new();
        for (folder, name) in [("p", "ignored"), ("p", "excluded"), ("p/kit", "cloned"), ("p/sub", "in_submodule")] {
            home.write(&format!("{folder}/{name}.h"), header(name));
        }
        for (folder, name) in [("sdk", "vendor"), ("sdk", "linked"), ("p/sub", "shared"), ("p/out", "generated")] {
            home.write(&format!("{folder}/{name}.h"), header(name));
        }
        for name in ["tracked", "forced", "added"] {
            home.write(&format!("p/{name}.h"), header(name));
        }
        let sorted = "#include <algorithm>\nvoid order(int *v, int n) { std::sort(v, v + n, [](int a, int b) { return a > b; }); }\n";
        let cmake = "cmake_minimum_required(VERSION 3.16)\nproject(p CXX)\nadd_library(p a.cc)\n\
                     target_include_directories(p PRIVATE kit sub out ../sdk)\n";
        home.write("p/a.cc", unit(&[&private[..], &own].concat()) + sorted).write("p/CMakeLists.txt", cmake);
        home.write("p/.gitignore", "ignored.h\r\nforced.h\r\n/kit/\r\n").write("p/sub/.gitignore", "in_*.h\n");
        home.sh(
            "p",
            &format!(
                "for clone in kit sub; do (cd $clone; git init -q; git add .; git commit -qm first); done
                 git init -q; git submodule -q add ./sub sub; git add -f a.cc tracked.h forced.h
                 echo excluded.h >>.git/info/exclude; ln -s ../sdk/linked.h
                 cmake -B out -DCMAKE_CXX_COMPILER={compiler} '-DCMAKE_CXX_FLAGS=-O3 -ffast-math'
                 optlens build -- cmake --build out; optlens save -o base.optlens
                 cmake -B out -DCMAKE_CXX_FLAGS=-O3; optlens build -- cmake --build out"
            ),
        );
        // Its patches and results must not reach the later runs without the flag.
        home.write_all_outputs("p", "--include-source ..");
        assert_eq!(home.marks("published/plain", &private), private);
        assert_eq!(home.marks("printed/patches", &private).len(), private.len());
        home.sh("p", "rm -r ../printed; optlens -o ../published/plain");
        assert_eq!(home.marks("published/plain", &private), [""; 0]);

        home.write_all_outputs("p", "");
        for folder in ["published", "printed", "p/html"] {
            assert_eq!(home.marks(folder, &private), [""; 0], "{compiler}: {folder}");
        }
        for folder in ["published/plain", "published/packed", "published/one.html", "printed/asm", "printed/patches"] {
            assert_eq!(home.marks(folder, &own), own, "{compiler}: {folder}");
        }
        let published = home.site("published");
        assert_eq!(published.find(USER).map(|at| &published[at.saturating_sub(200)..]).map(|it| &it[..400]), None);
        assert_has(&published, "…/vendor.h");
        assert_has(&home.site("printed/listings"), &format!("{USER}/sdk/vendor.h\""));
        assert_has(&home.site("printed/summary"), "The text of 7 files is withheld");

        let pages = site::checked(&home.0.path(USER).join("published/plain"));
        assert_has(&pages["index.html"].text, "The text of 7 files is withheld");
        assert_has(&pages["out_generated.h.html"].text, "because it lies in a folder that a build generates");
        assert_has(&pages["ignored.h.html"].text, "because version control ignores it");
        assert_has(&pages["ignored.h.html"].text, "Loop not vectorized");
        assert!(pages["ignored.h.html"].has_link("5", "#L5"));
        assert!(pages.values().any(|page| page.text.contains("This is an internal header file")), "libstdc++");
    }
}

#[test]
#[ignore = "needs Cargo, and this project's dependencies in its cache"]
fn a_crate_publishes_its_own_and_the_registrys_sources() {
    let home = Home::new();
    let function = |name: &str| {
        format!(
            "#[inline(never)]\npub fn {name}(pairs: &[u32]) -> u32 {{\n    let mut sum = 0; // MARK_{name}\n    \
             for pair in pairs.chunks(2) {{ // MARK_{name}\n        sum += pair[0] ^ pair[1];\n    }}\n    sum\n}}\n"
        )
    };
    let package = |name: &str| format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n");
    home.write("outside/Cargo.toml", package("outside")).write("outside/src/lib.rs", function("outside"));
    let dependencies = "[dependencies]\nshlex = \"2\"\noutside.path = \"../outside\"\n";
    home.write("p/Cargo.toml", package("p") + dependencies).write("p/template.txt", function("generated"));
    let script =
        "fn main() { std::fs::copy(\"template.txt\", std::env::var(\"OUT_DIR\").unwrap() + \"/made.rs\").unwrap(); }";
    let main = "include!(concat!(env!(\"OUT_DIR\"), \"/made.rs\"));
fn main() {
    let v: Vec<u32> = std::env::args().flat_map(|it| shlex::split(&it)).map(|it| it.len() as u32).collect();
    println!(\"{}\", own(&v) + generated(&v[1..]) + outside::outside(&v[2..]));
}\n";
    home.write("p/build.rs", script).write("p/src/main.rs", function("own").replace('^', "|") + main);
    home.sh("p", "optlens build -- cargo build --release --offline; optlens save -o base.optlens");
    home.write_all_outputs("p", "");
    let names = ["own", "generated", "outside"];
    for folder in ["published", "printed"] {
        assert_eq!(home.marks(folder, &names), ["own"]);
    }
    let published = home.site("published");
    assert!(
        published.contains("Licensed under the Apache License")
            && !published.contains(USER)
            && !published.contains(".cargo/")
    );

    // With flags of the user's own, into a target folder that Cargo did not make and so did not tag.
    let flags = "-Cremark=all -Cdebuginfo=1 -Ccodegen-units=1 -Zremark-dir=remarks";
    home.sh("p", &format!("mkdir target; RUSTC_BOOTSTRAP=1 RUSTFLAGS='{flags}' cargo build --release --offline -p p"));
    assert_has(&home.sh("p", "optlens remarks"), "made.rs");
    assert_eq!(home.marks("p/html", &names), ["own"]);
}

#[test]
#[ignore = "needs git, CMake, Meson, make and GCC"]
fn builds_outside_the_sources_show_the_project_and_nothing_else() {
    let cmake = "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_library(p src/a.c)\n\
                 configure_file(template.txt generated.h)\ntarget_compile_options(p PRIVATE -O2)\n\
                 target_include_directories(p PRIVATE include ../sdk ${CMAKE_BINARY_DIR})\n";
    let meson = "project('p', 'c')\nconfigure_file(input: 'template.txt', output: 'generated.h', copy: true)\n\
                 static_library('p', 'src/a.c', include_directories: ['include', '../sdk'], c_args: '-O2')\n";
    let makefile = "S ?= .\nO ?= .\nG ?= $(O)\n$(O)/a.o:\n\tmkdir -p $(G); cp $(S)/template.txt $(G)/generated.h\n\
                    \tgcc -O2 $(F) -I$(G) -I$(S)/include -I$(S)/../sdk -c $(S)/src/a.c -o $@\n";
    let names = ["unit", "own", "generated", "vendor"];
    let deep = cmake.replace("src/", "../../src/").replace("template", "../../template");
    let deep = deep.replace("include ../sdk", "../../include ../../../sdk");
    // No checkout, the project's own, and one of the home folder.
    for checkout in ["true", "git init -q; git add src", "git init -q .."] {
        for (folder, build) in [
            ("p", "cmake -B out; optlens build -- cmake --build out"),
            ("p/out", "cmake ..; optlens build -- make"),
            ("elsewhere", "cmake ../p; optlens build -- make"),
            ("elsewhere", "cmake ../p; optlens build -- make; mkdir sub; cd sub; optlens -o ../html"),
            ("elsewhere", "CC=gcc meson setup . ../p; optlens build -- ninja"),
            ("", "cmake -S p -B elsewhere; optlens build -- cmake --build elsewhere"),
            ("elsewhere", "cmake ../p/build/cmake; optlens build -- make"),
            ("p", "optlens build -- make O=out"),
            ("p", "make O=out 'F=-fsave-optimization-record'; optlens out"),
            ("p", "optlens build -- make G=gen; optlens build -- make G=gen; optlens ."),
            ("p/src", "cp ../Makefile .; optlens build -- make S=.. O=../out"),
            ("elsewhere", "optlens build -s . -- make -f ../p/Makefile S=../p"),
            ("p/out", "optlens build -- make -f ../Makefile S=.."),
            ("elsewhere", "optlens build -- make -f ../p/Makefile S=../p"),
        ] {
            let home = Home::new();
            home.write("p/src/a.c", unit(&names[1..])).write("p/include/own.h", header("own"));
            home.write("p/template.txt", header("generated")).write("sdk/vendor.h", header("vendor"));
            home.write("p/CMakeLists.txt", cmake).write("p/meson.build", meson).write("p/Makefile", makefile);
            home.write("p/build/cmake/CMakeLists.txt", &deep);
            home.sh("p", &format!("mkdir -p '../{folder}'; {checkout}"));
            home.sh(folder, build);
            let site = std::path::Path::new(folder).join("html").display().to_string();
            assert_eq!(home.marks(&site, &names), ["unit", "own"], "{checkout}; {build}");
            assert!(!home.site(&site).contains(USER), "{checkout}; {build}");
        }
    }
}

#[test]
#[ignore = "needs git and GCC"]
fn neither_a_build_folder_nor_a_neighbour_is_taken_for_the_project() {
    let home = Home::new();
    let source = |name: &str| format!("int {name}(int *v, int n) {{ while (n--) v[n]++; }} /* MARK_{name} */\n");
    let names = ["own", "made", "also_made", "vendor"];
    for (folder, name) in ["p/src", "p/out", "p/out", "acme"].into_iter().zip(names) {
        home.write(&format!("{folder}/{name}.c"), source(name));
    }
    home.sh("", "git init -q acme; cd p; git init -q; git add src; echo /out >.gitignore; mkdir docs");
    home.sh("p/out", "optlens build -- gcc -O3 -c made.c also_made.c ../src/own.c");
    assert_eq!(home.marks("p/out/html", &names), ["own"]);
    home.sh("acme", "gcc -O3 -fsave-optimization-record -c vendor.c");
    home.sh("p/docs", "optlens ../../acme ../out");
    assert_eq!(home.marks("p/docs/html", &names), ["own"]);

    // The debug information and the records of a moved build name one file.
    home.sh("", "mv p q; mkdir report; cd report; optlens --path-map \"$HOME/p=$HOME/q\" ../q/out/own.c.opt*");
    assert_eq!(home.marks("report/html", &names), ["own"]);
}

#[test]
#[ignore = "needs git, Mercurial, Subversion and GCC"]
fn each_version_control_is_asked_and_a_silent_one_publishes_nothing() {
    let names = ["unit", "added", "secret"];
    let with_sources = || {
        let home = Home::new();
        home.write("p/src/a.c", unit(&names[1..])).write("p/src/added.h", header("added"));
        home.write("p/src/secret.h", header("secret"));
        home
    };
    for (checkout, shown) in [
        ("git init -q; echo secret.h >.gitignore; git add src/a.c", &names[..2]),
        ("git init -q; printf '*\\n!*/\\n!added.h\\n' >.gitignore; git add -f src/a.c", &names[..2]),
        ("hg init; echo secret.h >.hgignore; hg add src/a.c", &names[..2]),
        (
            "svnadmin create ../store; svn checkout \"file://$(dirname \"$PWD\")/store\" .
             svn add --parents src/a.c; svn propset svn:ignore secret.h src",
            &names[..2],
        ),
        ("svnadmin create ../store; svn checkout \"file://$(dirname \"$PWD\")/store\" .", &[]),
        // An unpacked archive, also where a checkout around it ignores it.
        ("echo secret.h >.gitignore", &names),
        ("git init -q; echo /src >.gitignore", &names),
        ("echo 'gitdir: ../gone' >.git", &[]),
    ] {
        let home = with_sources();
        home.sh("p", checkout);
        let said = home.sh("p/src", "optlens build -- gcc -O2 -c a.c");
        assert_eq!(home.marks("p/src/html", &names), shown, "{checkout}");
        assert_eq!(said.contains("version control could not say"), shown.is_empty(), "{said}");
    }

    // Findings need the text, and are the same whether it is shown or not.
    let home = with_sources();
    home.sh("p", "git init -q; echo secret.h >.gitignore; optlens build -- gcc -O2 -c src/a.c");
    let findings = |flags: &str| home.sh("p", &format!("optlens list --findings --format jsonl {flags}"));
    assert_eq!(findings(""), findings("--include-source src/secret.h"));
    let rows: Vec<_> = findings("").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    find(&rows, json!({"file": "src/secret.h", "line": 5, "topic": "loop"}));
}
