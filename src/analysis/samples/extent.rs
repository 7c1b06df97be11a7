//! Where a loop ends. Neither records nor DWARF say, and indentation works for every language.

use crate::sources::SourceText;

/// Sources that mix tabs and spaces mostly assume this width.
const TAB_COLUMNS: u32 = 8;

/// The last line that is indented under line `first`, or `first` itself.
pub fn last_line_of_loop(source: &SourceText, first: u32) -> u32 {
    let indent = |line: &str| {
        let blanks = line.chars().take_while(|it| matches!(it, ' ' | '\t'));
        blanks.map(|blank| if blank == '\t' { TAB_COLUMNS } else { 1 }).sum::<u32>()
    };
    let Some(depth) = source.line(first).map(indent) else { return first };
    let mut last = first;
    for (number, line) in (first..source.line_count()).filter_map(|number| Some((number + 1, source.line(number + 1)?)))
    {
        let code = line.trim();
        let is_neutral =
            code.is_empty() || code == "{" && number == last + 1 || code.starts_with(['#', '/']) || code.ends_with(':');
        if indent(line) > depth && !code.is_empty() {
            last = number;
        } else if !is_neutral {
            let closes = indent(line) == depth
                && last > first
                && (code.starts_with('}') || code.to_lowercase().starts_with("end"));
            return if closes { number } else { last };
        }
    }
    last
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_ends_where_its_indentation_does() {
        let text =
            "  for (;;)\n  {\n    a();\n#if X\n\n    b();\n  } while (x);\n  for (;;) c();\n  for (;;)\n    d();\n}\n";
        let source = SourceText::decode(text.into());
        assert_eq!([1, 8, 9, 99].map(|first| last_line_of_loop(&source, first)), [7, 8, 10, 99]);
    }
}
