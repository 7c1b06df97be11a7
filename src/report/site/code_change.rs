//! Machine code before and after a change, side by side, with the difference marked.

use askama::Template;
use diffy::{DiffOptions, Line};
use itertools::Itertools;

use crate::analysis::code::extract::{Extract, Instruction, Jump};
use crate::support::wording::{clipped, counted};

const LONGEST_TEXT: usize = 160;

#[derive(Template, Clone, PartialEq, Eq, Hash)]
#[template(path = "parts/code-change.html")]
pub struct CodeChange {
    /// How many instructions each side has.
    sizes: [String; 2],
    rows: Vec<[Option<Cell>; 2]>,
    left_out: [usize; 2],
}

impl askama::filters::HtmlSafe for CodeChange {}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Cell {
    label: Option<usize>,
    /// Whether the other side has no such instruction.
    is_alone: bool,
    mnemonic: String,
    /// Each with whether the other side has another.
    operands: Vec<(String, bool)>,
}

impl CodeChange {
    /// Absent where neither side has code.
    pub fn of(sides: [&Extract; 2]) -> Option<Self> {
        let [before, after] = sides.map(|side| side.instructions.iter().map(Cell::of).collect_vec());
        (!before.is_empty() || !after.is_empty()).then(|| Self {
            sizes: sides.map(|side| counted(side.instructions.len() + side.left_out, "instruction")),
            rows: align(before, after),
            left_out: sides.map(|side| side.left_out),
        })
    }
}

impl Cell {
    fn of(instruction: &Instruction) -> Self {
        let text = clipped(&instruction.text, LONGEST_TEXT);
        let text = match instruction.jump {
            Some(Jump::ToLabel(number)) => format!("{text} L{number}"),
            Some(Jump::Elsewhere) => format!("{text} out"),
            None => text.into_owned(),
        };
        let (mnemonic, operands) = text.split_once(' ').unwrap_or((&text, ""));
        let operands = operands.split(", ").map(|operand| (operand.to_owned(), false)).collect();
        Self { label: instruction.label, is_alone: true, mnemonic: mnemonic.to_owned(), operands }
    }
}

/// Instructions are paired by their mnemonics, since any change gives many of them other registers.
fn align(before: Vec<Cell>, after: Vec<Cell>) -> Vec<[Option<Cell>; 2]> {
    let [old, new] = [&before, &after].map(|cells| cells.iter().map(|cell| format!("{}\n", cell.mnemonic)).join(""));
    let patch = DiffOptions::new().set_context_len(before.len() + after.len()).create_patch(&old, &new);
    let mut steps = patch.hunks().iter().flat_map(|hunk| hunk.lines());
    let (mut before, mut after) = (before.into_iter(), after.into_iter());
    let (mut rows, mut gone, mut added) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        match steps.next() {
            Some(Line::Delete(_)) => gone.extend(before.next()),
            Some(Line::Insert(_)) => added.extend(after.next()),
            // Equal texts have no hunk.
            Some(Line::Context(_)) | None => {
                rows.extend(
                    gone.drain(..).zip_longest(added.drain(..)).map(|both| <[_; 2]>::from(both.left_and_right())),
                );
                let Some((was, is)) = before.next().zip(after.next()) else { return rows };
                rows.push([Some(beside(&was, &is)), Some(beside(&is, &was))]);
            }
        }
    }
}

fn beside(cell: &Cell, other: &Cell) -> Cell {
    let differs = |position: usize, operand: &str| other.operands.get(position).is_none_or(|(it, _)| it != operand);
    let operands = cell.operands.iter().enumerate().map(|(position, (it, _))| (it.clone(), differs(position, it)));
    Cell { is_alone: false, operands: operands.collect(), ..cell.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(before: &[&str], after: &[&str]) -> Vec<String> {
        let cell = |text: &&str| Cell::of(&Instruction { text: (*text).to_owned(), label: None, jump: None });
        let spell = |cell: Option<Cell>| {
            let Some(Cell { is_alone, mnemonic, operands, .. }) = cell else { return String::new() };
            let mut operands =
                operands.iter().map(|(it, differs)| if *differs { format!("*{it}") } else { it.clone() });
            format!("{}{mnemonic} {}", if is_alone { "!" } else { "" }, operands.join(","))
        };
        let rows = align(before.iter().map(cell).collect(), after.iter().map(cell).collect());
        rows.into_iter().map(|row| row.map(spell).join(" | ")).collect()
    }

    #[test]
    fn instructions_pair_by_mnemonic_and_other_operands_are_marked() {
        assert_eq!(
            rows(&["mulss a, b", "add i, 1", "cmp i, n"], &["mulps a, b", "mulps c, b", "add i, 8", "cmp i, n"]),
            ["!mulss a,b | !mulps a,b", " | !mulps c,b", "add i,*1 | add i,*8", "cmp i,n | cmp i,n"]
        );
        assert_eq!(rows(&["inc a", "dec b"], &["inc a", "dec c"]), ["inc a | inc a", "dec *b | dec *c"]);
        assert_eq!(rows(&["inc a"], &[]), ["!inc a | "]);
    }
}
