//! The judge: what `objdump -dr` shows of a kernel. It shares no code with optlens.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

struct Instruction {
    address: u64,
    mnemonic: String,
    operands: String,
    /// The symbol that it calls or jumps to.
    symbol: String,
}

pub struct Disassembly(BTreeMap<String, Vec<Instruction>>);

/// The kernel whose loops have a fixed size, so that compilers unroll them away.
const FIXED_SIZE_KERNEL: &str = "block";

/// Of a function and of those that it calls. A width is that of the widest packed arithmetic in a loop, or 0.
#[derive(Default)]
struct Facts {
    integer_bits: u32,
    float_bits: u32,
    has_floats: bool,
    calls_step: bool,
    has_check_in_loop: bool,
    has_check_in_innermost_loop: bool,
    tests_stride: bool,
}

impl Instruction {
    fn target(&self) -> Option<u64> {
        let address = self.operands.split(' ').next().filter(|_| self.mnemonic.starts_with('j'))?;
        u64::from_str_radix(address, 16).ok().filter(|_| self.symbol.is_empty())
    }

    fn is_branch(&self) -> bool {
        self.mnemonic.starts_with('j') && self.mnemonic != "jmp"
    }

    fn is_padding(&self) -> bool {
        ["nop", "data16", "cs", "xchg"].iter().any(|start| self.mnemonic.starts_with(start))
    }

    /// GCC moves a trap to a section for cold code.
    fn is_failure(&self) -> bool {
        self.mnemonic.starts_with("ud") || self.symbol.contains("panic") || self.symbol.starts_with(".text.unlikely")
    }
}

impl Disassembly {
    pub fn parse(text: &str) -> Self {
        let heading = Regex::new(r"^[0-9a-f]+ <(.+)>:$").unwrap();
        let relocation = Regex::new(r"R_X86_64_\w+\s+([^+-]+)").unwrap();
        let instruction = Regex::new(r"^ *([0-9a-f]+):\t(\S+) *([^<]*)(?:<([^+>]+)>)?").unwrap();
        let mut functions: Vec<(String, Vec<Instruction>)> = Vec::new();
        for line in text.lines() {
            if let Some(found) = heading.captures(line) {
                functions.push((found[1].to_owned(), Vec::new()));
            } else if let Some(found) = relocation.captures(line) {
                functions.last_mut().unwrap().1.last_mut().unwrap().symbol = found[1].to_owned();
            } else if let Some(found) = instruction.captures(line) {
                let (name, code) = functions.last_mut().unwrap();
                code.push(Instruction {
                    address: u64::from_str_radix(&found[1], 16).unwrap(),
                    mnemonic: found[2].to_owned(),
                    operands: found[3].trim().to_owned(),
                    symbol: found.get(4).map(|it| it.as_str()).filter(|it| it != name).unwrap_or_default().to_owned(),
                });
            }
        }
        Self(functions.into_iter().collect())
    }

    /// How the function `name` is worse than `old_name` was in `old`.
    pub fn losses(&self, name: &str, old: &Disassembly, old_name: &str) -> Vec<String> {
        let is_unrolled = old_name == FIXED_SIZE_KERNEL;
        let (was, is) = (old.facts(old_name, is_unrolled), self.facts(name, is_unrolled));
        let losses = [
            (is.integer_bits < was.integer_bits, "integer vectors"),
            (is.float_bits < was.float_bits && is.has_floats, "float vectors"),
            (is.calls_step && !was.calls_step, "inlining"),
            (is.has_check_in_loop && !was.has_check_in_loop, "a loop without checks"),
            (is.has_check_in_innermost_loop && !was.has_check_in_innermost_loop, "an inner loop without checks"),
            (is.tests_stride && !was.tests_stride && old_name == "scale", "vectors for any stride"),
        ];
        losses.iter().filter(|(is_lost, _)| *is_lost).map(|(_, what)| format!("{name}: {what}")).collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    fn facts(&self, name: &str, is_unrolled: bool) -> Facts {
        let integer = Regex::new(r"^v?p(add|sub|mul|cmp|or)").unwrap();
        let float = Regex::new(r"^v?(add|sub|mul)(p|s)s$").unwrap();
        let (mut facts, mut pending, mut seen) = (Facts::default(), vec![name], BTreeSet::from([name]));
        while let Some(function) = pending.pop() {
            let code = &self.0[function];
            let (mut in_loops, mut in_innermost) = (BTreeSet::new(), BTreeSet::new());
            find_loops(code, &(0..code.len()).collect(), &mut in_loops, &mut in_innermost);
            for (position, it) in code.iter().enumerate() {
                // A call within an object can name the callee's section.
                let callee = it.symbol.trim_start_matches(".text.");
                pending.extend(Some(callee).filter(|callee| self.0.contains_key(*callee) && seen.insert(callee)));
                facts.calls_step |= callee.contains("step");
                facts.tests_stride |= it.mnemonic == "cmp" && it.operands == "$0x1,%rcx";
                facts.has_floats |= float.is_match(&it.mnemonic);
                let bits = if it.operands.contains("%ymm") { 256 } else { 128 };
                let is_repeated = is_unrolled || in_loops.contains(&position);
                if integer.is_match(&it.mnemonic) && is_repeated {
                    facts.integer_bits = facts.integer_bits.max(bits);
                } else if float.is_match(&it.mnemonic) && it.mnemonic.ends_with("ps") && is_repeated {
                    facts.float_bits = facts.float_bits.max(bits);
                } else if it.is_branch() {
                    let fails = |next: usize| leads_to_failure(&code[next..]);
                    let is_check = it.is_failure() || successors(code, position).into_iter().any(fails);
                    facts.has_check_in_loop |= is_check && in_loops.contains(&position);
                    facts.has_check_in_innermost_loop |= is_check && in_innermost.contains(&position);
                }
            }
        }
        facts
    }
}

fn successors(code: &[Instruction], position: usize) -> Vec<usize> {
    let it = &code[position];
    let goes_on = it.is_branch() || !(["jmp", "ret"].contains(&it.mnemonic.as_str()) || it.is_failure());
    let next = Some(position + 1).filter(|&next| goes_on && next < code.len());
    next.into_iter().chain(it.target().and_then(|target| code.iter().position(|it| it.address == target))).collect()
}

/// The instructions of `within` that can follow the one at `position`.
fn reached(code: &[Instruction], within: &BTreeSet<usize>, position: usize) -> BTreeSet<usize> {
    let (mut pending, mut seen) = (successors(code, position), BTreeSet::new());
    while let Some(next) = pending.pop() {
        if within.contains(&next) && seen.insert(next) {
            pending.extend(successors(code, next));
        }
    }
    seen
}

/// Whether `within` has a loop. A loop's inner ones are the cycles that are left once its entries are taken out.
fn find_loops(
    code: &[Instruction],
    within: &BTreeSet<usize>,
    in_loops: &mut BTreeSet<usize>,
    in_innermost: &mut BTreeSet<usize>,
) -> bool {
    let reach: BTreeMap<usize, _> = within.iter().map(|&at| (at, reached(code, within, at))).collect();
    let cycle_of = |at: &usize| reach[at].iter().copied().filter(|other| reach[other].contains(at)).collect();
    let cycles: BTreeSet<BTreeSet<usize>> = within.iter().filter(|at| reach[at].contains(at)).map(cycle_of).collect();
    for cycle in &cycles {
        let outside = (0..code.len()).filter(|at| !cycle.contains(at) && !code[*at].is_padding());
        let entries: BTreeSet<usize> = outside.flat_map(|at| past_padding(code, at)).chain([0]).collect();
        assert!(!cycle.is_disjoint(&entries));
        if !find_loops(code, &(cycle - &entries), in_loops, in_innermost) {
            in_innermost.extend(cycle);
        }
        in_loops.extend(cycle);
    }
    !cycles.is_empty()
}

/// Padding after a jump never runs, so it is no way into the block that follows.
fn past_padding(code: &[Instruction], position: usize) -> Vec<usize> {
    let past = |next: usize| (next..code.len()).find(|&at| !code[at].is_padding());
    successors(code, position).into_iter().filter_map(past).collect()
}

fn leads_to_failure(code: &[Instruction]) -> bool {
    code.iter().take_while(|it| !it.mnemonic.starts_with('j') && it.mnemonic != "ret").any(Instruction::is_failure)
}
