//! Edits programs of our own at random, and holds the gate's answer against the disassembly.
//!
//! `OPTLENS_SEED=7 cargo test --test product seeded_edits -- --ignored --nocapture` tries other edits.

mod disassembly;
mod programs;

use crate::support::Project;
use disassembly::Disassembly;
pub use programs::Dice;
use programs::{Catalog, Program};

struct Toolchain {
    kernels: &'static str,
    extension: &'static str,
    command: &'static str,
    /// Each is tried as an edit.
    other_flags: &'static [&'static str],
}

const TOOLCHAINS: [Toolchain; 5] = [
    Toolchain {
        kernels: "c",
        extension: "c",
        command: "clang-22 -O2 -mavx2 -gline-tables-only -fsave-optimization-record -c",
        other_flags: &["-O3", "-Oz", "-fno-inline", "-mno-avx", "-fno-unroll-loops"],
    },
    Toolchain {
        kernels: "c",
        extension: "c",
        command: "gcc -O3 -mavx2 -g1 -fsave-optimization-record -c",
        other_flags: &["-Os", "-fno-tree-vectorize", "-funroll-loops", "-mprefer-vector-width=128"],
    },
    Toolchain {
        kernels: "cpp",
        extension: "cc",
        command: "clang++-19 -O2 -gline-tables-only -fsave-optimization-record -c",
        other_flags: &["-fno-vectorize", "-mavx2"],
    },
    Toolchain {
        kernels: "cpp",
        extension: "cc",
        command: "g++ -O3 -g1 -fsave-optimization-record -c",
        other_flags: &["-O1", "-ffunction-sections"],
    },
    Toolchain {
        kernels: "rust",
        extension: "rs",
        command: "env RUSTC_BOOTSTRAP=1 rustc --edition=2021 -Copt-level=3 --crate-type=lib --crate-name=kernels \
                  --emit=obj -Ccodegen-units=1 -Cdebuginfo=1 -Cremark=all -Zremark-dir=remarks",
        other_flags: &["-Copt-level=s", "-Cmetadata=other", "-Cno-vectorize-loops", "-Ctarget-feature=+avx2"],
    },
];

#[derive(Default)]
struct Tally {
    breaking: usize,
    harmless: usize,
    wrong: Vec<String>,
}

fn compile(project: &Project, folder: &str, toolchain: &Toolchain, program: &Program, flags: &str) -> Disassembly {
    let source = format!("{}.{}", program.file_stem, toolchain.extension);
    project.write(&format!("{folder}/{source}"), program.text());
    let object = format!("{}.o", program.file_stem);
    project.ok(&format!("env -C {folder} {} {flags} {source} -o {object}", toolchain.command));
    Disassembly::parse(&project.ok(&format!("objdump -dr --no-show-raw-insn {folder}/{object}")))
}

fn try_edits(toolchain: &Toolchain, dice: &mut Dice, tally: &mut Tally) {
    let (project, catalog) = (Project::new(), Catalog::read(toolchain.kernels));
    let original = catalog.original();
    let before = compile(&project, "old", toolchain, &original, "");
    project.ok(&format!("optlens save -o base.optlens -s old old --binary old/{}.o", original.file_stem));

    let of_source = catalog.edits().into_iter().map(|program| (program, ""));
    let of_flags = toolchain.other_flags.iter().map(|flags| (original.clone(), *flags));
    let unchanged = std::iter::repeat_n((original.clone(), ""), 2);
    for (number, (mut program, flags)) in of_source.chain(of_flags).chain(unchanged).enumerate() {
        program.disturb(dice, &catalog);
        let folder = format!("new{number}");
        let after = compile(&project, &folder, toolchain, &program, flags);
        let names = program.names().filter(|(was, is)| before.has(was) && after.has(is));
        let losses: Vec<String> = names.flat_map(|(was, is)| after.losses(&is, &before, &was)).collect();
        let binary = format!("--binary {folder}/{}.o", program.file_stem);
        let run = project.run(&format!("optlens diff --fail-on-regression -s {folder} base.optlens {folder} {binary}"));
        *if losses.is_empty() { &mut tally.harmless } else { &mut tally.breaking } += 1;
        if run.status != Some(i32::from(!losses.is_empty())) {
            let (command, edits) = (toolchain.command, program.history.join("; "));
            let said = format!("exit {:?}\n{}{}", run.status, run.stdout, run.stderr);
            tally.wrong.push(format!("{command} {flags}\n{edits}\nthe disassembly lost {losses:?}\n{said}"));
        }
    }
}

#[test]
#[ignore = "needs clang 19 and 22, GCC, rustc and objdump, for x86-64"]
fn no_break_passes_and_no_harmless_edit_fails() {
    let seed = std::env::var("OPTLENS_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (mut dice, mut tally) = (Dice::new(seed), Tally::default());
    for toolchain in &TOOLCHAINS {
        try_edits(toolchain, &mut dice, &mut tally);
    }
    let Tally { breaking, harmless, wrong } = tally;
    println!("seed {seed}: {breaking} breaking and {harmless} harmless edits, {} judged wrongly", wrong.len());
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(breaking >= 40 && harmless >= 40);
}
