//! The tables that all units share while they are read.

use foldhash::HashMap;

use super::HotnessSources;
use crate::model::{Arg, FileId, FunctionId, Interner, Kind, ListInterner, Location, Role, Text, Texts, TypeId};
use crate::sources::{Search, SourceFile};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum FileRef {
    Located(SourceFile),
    /// A path such as `src/lib.rs`, which rustc gives relative to whichever package holds it.
    InSomeCrate {
        path: String,
        search: Search,
    },
}

pub struct Tables {
    pub texts: Texts,
    pub files: Interner<FileRef>,
    pub args: Interner<Arg>,
    pub arg_lists: ListInterner,
    pub types: Interner<(Kind, Text, Text)>,
    roles: Vec<Role>,
    /// Each symbol with a file that defines it, or with no file. Remarks point here until the index is frozen.
    pub functions: Interner<(Text, FileId)>,
    pub definition_lines: Vec<u32>,
    /// From a readable name to its symbol.
    pub aliases: HashMap<Text, Text>,
    pub hotness_sources: HotnessSources,
    pub may_have_unused_args: bool,
}

impl Default for Tables {
    fn default() -> Self {
        let mut files = Interner::default();
        files.intern(FileRef::Located(SourceFile::default()));
        let (texts, args, arg_lists, types, roles, functions, definition_lines, aliases, hotness_sources) =
            Default::default();
        Self {
            texts,
            files,
            args,
            arg_lists,
            types,
            roles,
            functions,
            definition_lines,
            aliases,
            hotness_sources,
            may_have_unused_args: false,
        }
    }
}

impl Tables {
    pub fn function(&mut self, symbol: Text, definition: Location) -> FunctionId {
        let number = self.functions.intern((symbol, definition.file));
        match self.definition_lines.get_mut(number as usize) {
            Some(line) => *line = definition.line.min(*line),
            None => self.definition_lines.push(definition.line),
        }
        FunctionId(number)
    }

    pub fn role(&self, ty: TypeId) -> Role {
        self.roles[ty.index()]
    }

    pub fn remark_type(&mut self, kind: Kind, pass: Text, name: Text) -> (TypeId, Role) {
        let number = self.types.intern((kind, pass, name));
        if number as usize == self.roles.len() {
            self.roles.push(Role::of(kind, &self.texts[pass], &self.texts[name]).0);
        }
        (TypeId(number), self.roles[number as usize])
    }
}
