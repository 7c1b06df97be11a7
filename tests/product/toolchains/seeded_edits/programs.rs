//! Programs made of the kernels in `tests/fixtures/edits`, and the edits that are made to them.

use std::fs;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::support::repository;

pub struct Dice {
    seed: u64,
    throws: u64,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { seed, throws: 0 }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.throws += 1;
        (xxh3_64_with_seed(&self.throws.to_le_bytes(), self.seed) % bound as u64) as usize
    }
}

/// A title and the code below it.
struct Version {
    title: String,
    code: String,
}

pub struct Catalog {
    /// For each kernel, the original and then its edits.
    kernels: Vec<Vec<Version>>,
    /// A function with a scalar loop, which is no regression where it is new.
    newcomer: &'static str,
}

#[derive(Clone)]
struct Kernel {
    original_name: String,
    name: String,
    code: String,
}

#[derive(Clone)]
pub struct Program {
    kernels: Vec<Kernel>,
    /// The position of the kernel that was edited.
    edited: Option<usize>,
    pub file_stem: &'static str,
    pub history: Vec<String>,
}

impl Catalog {
    pub fn read(name: &str) -> Self {
        let text = fs::read_to_string(repository(&format!("tests/fixtures/edits/{name}.txt"))).unwrap();
        let version = |text: &str| {
            let (title, code) = text.split_once('\n').unwrap();
            Version { title: title.to_owned(), code: format!("{}\n", code.trim_end()) }
        };
        let kernels = text.split("\n=== ").skip(1).map(|kernel| kernel.split("\n--- ").map(version).collect());
        let newcomer = match name {
            "rust" => {
                "#[no_mangle]\npub fn fresh(a: &[u32]) -> u32 {\n    a.iter().fold(1, |h, x| h / 5 + a[*x as usize])\n}\n"
            }
            _ => {
                "int fresh(const int *a, int n) {\n  int h = 1;\n  for (int i = 0; i < n; i++) h = h / 5 + a[i];\n  return h;\n}\n"
            }
        };
        Self { kernels: kernels.collect(), newcomer }
    }

    pub fn original(&self) -> Program {
        let kernel = |versions: &Vec<Version>| {
            let Version { title, code } = &versions[0];
            Kernel { original_name: title.clone(), name: title.clone(), code: code.clone() }
        };
        Program {
            kernels: self.kernels.iter().map(kernel).collect(),
            edited: None,
            file_stem: "first",
            history: Vec::new(),
        }
    }

    /// The program with each edit in turn.
    pub fn edits(&self) -> Vec<Program> {
        let mut programs = Vec::new();
        for (position, versions) in self.kernels.iter().enumerate() {
            for Version { title, code } in &versions[1..] {
                let mut program = self.original();
                program.kernels[position].code.clone_from(code);
                program.edited = Some(position);
                program.history.push(format!("{} {title}", versions[0].title));
                programs.push(program);
            }
        }
        programs
    }
}

impl Program {
    pub fn text(&self) -> String {
        self.kernels.iter().map(|kernel| kernel.code.replace('@', &kernel.name)).collect()
    }

    /// The names in the original program, and now, of each kernel and of the second function that it may have.
    pub fn names(&self) -> impl Iterator<Item = (String, String)> {
        let both = |kernel: &Kernel| {
            ["", "_too"].map(|suffix| (format!("{}{suffix}", kernel.original_name), format!("{}{suffix}", kernel.name)))
        };
        self.kernels.iter().flat_map(both)
    }

    /// Adds what a commit brings along: other lines, and one change to the file or its functions.
    pub fn disturb(&mut self, dice: &mut Dice, catalog: &Catalog) {
        for kernel in &mut self.kernels {
            kernel.code = match dice.below(4) {
                0 => format!("{}{}", "// A comment.\n".repeat(1 + dice.below(5)), kernel.code),
                1 => kernel.code.replace(") {\n", ") {\n\n"),
                2 => kernel.code.replace("\n  ", "\n\t  "),
                _ => continue,
            };
        }
        let any = dice.below(self.kernels.len());
        let done = match dice.below(6) {
            0 => {
                self.kernels.sort_by_cached_key(|_| dice.below(1000));
                "reordered".to_owned()
            }
            1 => {
                let kernel = &mut self.kernels[self.edited.unwrap_or(any)];
                kernel.name = "renamed".to_owned();
                format!("renamed {}", kernel.original_name)
            }
            2 => {
                self.file_stem = "second";
                "moved to another file".to_owned()
            }
            3 if self.edited != Some(any) => format!("deleted {}", self.kernels.remove(any).name),
            4 => {
                self.kernels[any].code.insert_str(0, catalog.newcomer);
                format!("added a function above {}", self.kernels[any].name)
            }
            _ => "moved lines".to_owned(),
        };
        self.history.push(done);
    }
}
