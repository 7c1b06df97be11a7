//! gfortran's messages name a procedure as its source does, without its module. Only its own records have its symbol.

use foldhash::HashMap;

use super::wire::{Item, Record};
use crate::support::symbols::{base_symbol, name_in_fortran};

/// For each name in one unit, its symbols with a line of each. Two modules of a file can use the same name.
#[derive(Default)]
pub struct Procedures(HashMap<String, HashMap<String, u32>>);

impl Procedures {
    pub fn learn(&mut self, record: &Record) {
        let Some(symbol) = record.function.as_deref().map(base_symbol) else { return };
        let outermost = record.inlining_chain.last();
        // The main program's symbol lacks its name.
        let Some(name) = name_in_fortran(symbol).or_else(|| outermost?.fndecl.as_deref()) else { return };
        let place = outermost.and_then(|frame| frame.site.as_ref()).or(record.location.as_ref());
        let line = self.0.entry(name.to_owned()).or_default().entry(symbol.to_owned()).or_default();
        *line = place.map_or(0, |place| place.line).max(*line);
    }

    /// Puts symbols in the place of the names that the unit defines.
    pub fn spell_out(&self, record: &mut Record) {
        for item in &mut record.message {
            let written = item.text().to_owned();
            if let Item::Node { symtab_node, location } = item {
                let name = base_symbol(&written);
                let definition = location.as_ref().map_or(0, |place| place.line);
                let symbols = self.0.get(name).into_iter().flatten();
                let next_below = symbols.min_by_key(|&(symbol, &line)| (line < definition, line, symbol));
                if let Some((symbol, _)) = next_below {
                    *symtab_node = format!("{symbol}{}", &written[name.len()..]);
                }
            }
        }
    }
}
