//! Drives real builds through random steps. After each, a gate either agrees with a clean build or refuses.
//!
//! `OPTLENS_SEED=7 cargo test --test product seeded_builds -- --ignored --nocapture` takes other steps.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use super::seeded_edits::Dice;
use crate::support::Project;

const STEPS: usize = 40;
const GATE: &str = "optlens check --must-vectorize kernel";

#[derive(Debug, Clone, Copy, PartialEq)]
enum Tool {
    /// Its Makefile knows of no header, and of no change of flags.
    Make(&'static str),
    CMake(&'static str),
    Cargo,
}

/// What the files say.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Tree {
    units: [Unit; 3],
    /// Whether the header makes every loop need its last round.
    is_chained: bool,
    has_vectorizer_off: bool,
    is_broken: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Unit {
    renames: usize,
    blank_lines: usize,
    is_scalar: bool,
    /// Its file stays, and the build leaves it out.
    is_dropped: bool,
}

impl Tree {
    fn files(&self, tool: Tool) -> BTreeMap<String, String> {
        let (mut files, mut built) = (BTreeMap::new(), Vec::new());
        for (number, unit) in self.units.iter().enumerate() {
            let (name, back) = (format!("u{number}r{}", unit.renames), if unit.is_scalar { "1" } else { "BACK" });
            let body = match tool {
                Tool::Cargo => format!(
                    "#[allow(unused_imports)] use crate::back::BACK;\n#[inline(never)]\npub fn kernel(a: &mut [u32; 999]) {{\n    \
                     for i in 1..999 {{ a[i] = (a[i] ^ {number}1).wrapping_mul(a[i - {back}]); }}\n}}\n"
                ),
                _ => format!(
                    "#include \"back.h\"\nvoid kernel{number}(int *a, int n) {{\n  \
                     for (int i = 1; i < n; i++) a[i] = (a[i] ^ {number}1) * a[i - {back}];\n}}\n"
                ),
            };
            let end = if tool == Tool::Cargo { "rs" } else { "c" };
            files.insert(format!("src/{name}.{end}"), "\n".repeat(unit.blank_lines) + &body);
            built.extend((!unit.is_dropped).then_some(name));
        }
        let list = |each: fn(&String) -> String| built.iter().map(each).collect::<String>();
        let (back, damage) = (usize::from(self.is_chained), if self.is_broken { "oops\n" } else { "" });
        let level = if self.has_vectorizer_off { 1 } else { 3 };
        let mut add = |name: &str, text: String| files.insert(name.to_owned(), text);
        if tool != Tool::Cargo {
            add("src/back.h", format!("#define BACK {back}\n"));
            add("src/main.c", format!("{damage}int main(void) {{ return 0; }}\n"));
        }
        match tool {
            Tool::Make(compiler) => add(
                "Makefile",
                format!(
                    "CC = {compiler}\nCFLAGS = -O{level}\napp: src/main.o {}\n\t$(CC) $^ -o $@\n",
                    list(|name| format!("src/{name}.o "))
                ),
            ),
            Tool::CMake(compiler) => add(
                "CMakeLists.txt",
                format!(
                    "cmake_minimum_required(VERSION 3.16)\nset(CMAKE_C_COMPILER {compiler})\nproject(p C)\n\
                     add_compile_options(-O{level})\nadd_executable(app src/main.c {})\n",
                    list(|name| format!("src/{name}.c "))
                ),
            ),
            Tool::Cargo => {
                let calls = list(|name| format!("{name}::kernel(std::hint::black_box(&mut [1; 999]));"));
                let modules = list(|name| format!("mod {name};\n"));
                add("src/back.rs", format!("#[allow(dead_code)] pub const BACK: usize = {back};\n"));
                add("src/main.rs", format!("{damage}mod back;\n{modules}fn main() {{ {calls} }}\n"));
                let package = "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[workspace]";
                add("Cargo.toml", format!("{package}\n[profile.release]\nopt-level = {level}\n"))
            }
        };
        files
    }
}

impl Tool {
    fn command(self) -> &'static str {
        match self {
            Self::Make(_) => "make",
            Self::CMake(_) => "cmake --build out",
            Self::Cargo => "cargo build --release --offline",
        }
    }

    fn project(self, tree: &Tree) -> Project {
        let project = Project::new();
        tree.files(self).iter().for_each(|(name, text)| _ = project.write(name, text));
        if let Self::CMake(_) = self {
            project.ok("cmake -G Ninja -B out");
        }
        project
    }
}

/// The gate's status and each loop's place and verdict, unless the gate refuses.
fn answer(project: &Project) -> Option<(i32, Vec<String>)> {
    let run = project.run(GATE);
    assert!(!run.stderr.contains("panicked"), "{}", run.stderr);
    let status = run.status.filter(|status| *status != 2)?;
    let describe =
        |row: &serde_json::Value| format!("{}:{} {} {}", row["file"], row["line"], row["verdict"], row["vector_bits"]);
    let mut loops: Vec<String> =
        project.rows("list --findings --topic loop --file src/u").iter().map(describe).collect();
    loops.sort();
    Some((status, loops))
}

fn drive(tool: Tool) {
    let seed = std::env::var("OPTLENS_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (mut dice, mut tree, mut clean_answers) = (Dice::new(seed), Tree::default(), BTreeMap::new());
    let (project, build) = (tool.project(&tree), format!("optlens build -- {}", tool.command()));
    project.ok(&build);
    let (mut steps, mut last, mut answered) = (Vec::new(), answer(&project), 0);
    for _ in 0..STEPS {
        // File times come from a coarse clock, and the build tools must see that an edit came later.
        std::thread::sleep(Duration::from_millis(20));
        let (before, number) = (tree.files(tool), dice.below(3));
        let kinds = ["edit", "shift", "header", "rename", "drop", "flags", "break", "touch", "plain", "put back"];
        let step = if dice.below(5) < 2 { "build" } else { kinds[dice.below(kinds.len())] };
        match step {
            "edit" | "put back" => tree.units[number].is_scalar ^= true,
            "shift" => tree.units[number].blank_lines += 1,
            "header" => tree.is_chained ^= true,
            "rename" => tree.units[number].renames += 1,
            "drop" => tree.units[number.max(1)].is_dropped ^= true,
            "flags" => tree.has_vectorizer_off ^= true,
            "break" => tree.is_broken = true,
            "touch" => drop(project.command("touch").args(before.keys().skip(number).step_by(2)).status().unwrap()),
            "plain" => drop(project.run(tool.command())),
            _ => drop(project.run(&build)),
        }
        tree.is_broken &= steps.iter().rev().take(2).any(|earlier| *earlier == "break") || step == "break";
        let after = tree.files(tool);
        before
            .keys()
            .filter(|name| !after.contains_key(*name))
            .for_each(|it| fs::remove_file(project.path(it)).unwrap());
        for (name, text) in after.iter().filter(|(name, text)| before.get(*name) != Some(text)) {
            project.write(name, text);
            if step == "put back" {
                File::open(project.path(name))
                    .unwrap()
                    .set_modified(SystemTime::now() - Duration::from_secs(999))
                    .unwrap();
            }
        }
        steps.push(step);

        let mut now = answer(&project);
        if step == "touch" && before == after {
            assert_eq!(now, last, "{tool:?}, seed {seed}: {steps:?}");
        }
        // Only the build tool's own oversight may leave a build that passed without an answer, and a rebuild mends it.
        if step == "build" && before == after && !tree.is_broken && now.is_none() {
            assert!(
                matches!(tool, Tool::Make(_)) || tool != Tool::Cargo && steps.contains(&"put back"),
                "{tool:?}, seed {seed}: {steps:?}"
            );
            project.ok(&format!("{build} {}", if let Tool::Make(_) = tool { "-B" } else { "--clean-first" }));
            now = Some(answer(&project).unwrap_or_else(|| panic!("{tool:?}, seed {seed}: {steps:?}")));
        }
        if now.is_some() {
            let clean = clean_answers.entry(tree.clone()).or_insert_with(|| {
                let clean = tool.project(&tree);
                clean.run(&build);
                answer(&clean)
            });
            assert_eq!(&now, clean, "{tool:?}, seed {seed}: {steps:?}");
            answered += 1;
        }
        last = now;
    }
    println!("{tool:?}, seed {seed}: {answered} of {STEPS} steps agree with a clean build, and the others are refused");
    assert!(
        clean_answers.values().flatten().map(|(_, loops)| loops).collect::<std::collections::BTreeSet<_>>().len() > 2
    );
}

#[test]
#[ignore = "needs make, clang 22 and GCC"]
fn make_agrees_or_refuses() {
    drive(Tool::Make("clang-22"));
    drive(Tool::Make("gcc"));
}

#[test]
#[ignore = "needs CMake, Ninja, clang 22 and GCC"]
fn cmake_with_ninja_agrees_or_refuses() {
    drive(Tool::CMake("clang-22"));
    drive(Tool::CMake("gcc"));
}

#[test]
#[ignore = "runs Cargo with unstable flags"]
fn cargo_agrees_or_refuses() {
    drive(Tool::Cargo);
}
