//! One compile of one file, and the findings of it.

use serde_json::Value;

use crate::support::{Project, text};

#[derive(Clone, Copy, Debug)]
pub struct Compiler {
    pub command: &'static str,
    pub file: &'static str,
}

pub const CLANG: Compiler = Compiler { command: "clang-22", file: "code.c" };
pub const GCC: Compiler = Compiler { command: "gcc", file: "code.c" };
pub const GCC_CPP: Compiler = Compiler { command: "g++", file: "code.cc" };
pub const RUSTC: Compiler = Compiler { command: "rustc", file: "code.rs" };

impl Compiler {
    /// Builds `code`, and gives the arguments that name its records.
    pub fn build(self, project: &Project, code: &str, flags: &str) -> &'static str {
        let is_rust = self.command == "rustc";
        // Without dead code, rustc leaves a small public function to its callers' crates.
        let fixed = if is_rust { "--edition=2024 --crate-type=lib -Cdebuginfo=1 -Clink-dead-code" } else { "-c" };
        let command = format!("optlens build --no-highlight -- {} {fixed} {flags} {}", self.command, self.file);
        project.write(self.file, code).ok(&command);
        if is_rust { ".optlens/rustc" } else { "." }
    }
}

/// With the repeats of each entry.
pub fn findings(project: &Project, args: &str) -> Vec<Value> {
    let rows = project.rows(&format!("list --findings --no-external {args}"));
    rows.iter().flat_map(|row| list(&row["repeats"]).iter().chain([row])).cloned().collect()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[test]
#[ignore = "needs clang 22 and lld"]
fn thin_lto_imports_the_callee_with_the_flag_that_the_advice_gives() {
    let project = Project::new();
    let steps = "x = x * 31 + (x >> 7) + v[x & 7];".repeat(20);
    project.write("mix.c", format!("unsigned mix(unsigned x, const unsigned *v) {{ {steps} return x; }}"));
    project.write(
        "main.c",
        "unsigned mix(unsigned, const unsigned *);\nint main(int n, char **v) { return mix(n, (unsigned *)v) + 1; }",
    );
    let not_imported = |flag: &str| {
        project.ok(&format!("optlens build -- clang-22 -O2 -flto=thin -fuse-ld=lld {flag} main.c mix.c -o program"));
        findings(&project, ".").into_iter().find(|row| row["reason"] == "not-imported")
    };
    let finding = not_imported("").unwrap();
    let flag = text(&finding["advice"]).split('`').find(|part| part.starts_with("-Wl,")).unwrap();
    assert_eq!(not_imported(flag), None);
}
