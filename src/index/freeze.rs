//! Turns what the threads gathered into an index whose every number and order follows from content alone.

use rayon::prelude::*;

use super::tables::{FileRef, Tables};
use super::unit::Reason;
use super::{Functions, Index, crates};
use crate::model::{Arg, FileId, Kind, Lists, Location, Remark, RemarkType, Role, Text, Texts, TypeId};
use crate::sources::{Locator, SourceFile};

pub struct Draft {
    pub tables: Tables,
    pub remarks: Vec<Remark>,
    pub reasons: Vec<Reason>,
}

pub fn freeze(mut draft: Draft, locator: &Locator) -> Index {
    crates::settle_owners(&mut draft, locator);
    let Draft { tables, mut remarks, mut reasons } = draft;
    let Tables { mut texts, arg_lists, aliases, definition_lines, hotness_sources, .. } = tables;
    let arg_lists = arg_lists.into_lists();
    let symbol_of = |name: Text| aliases.get(&name).copied().unwrap_or(name);

    let mut args = tables.args.into_values();
    if tables.may_have_unused_args {
        blank_unused_args(&mut args, &arg_lists, &remarks);
    }
    let provisional = tables.functions.into_values();
    let used_files = remarks.iter().map(|remark| remark.location.file).chain(args.iter().map(|arg| arg.location.file));
    let used_files = used_files
        .chain(provisional.iter().map(|(_, file)| *file))
        .chain(reasons.iter().flat_map(|reason| &reason.loops).map(|at| at.file));
    let (files, file_ids) = sort_files(tables.files.into_values(), used_files);
    let relocate = |location: Location| Location { file: file_ids[location.file.index()], ..location };
    for arg in &mut args {
        arg.location = relocate(arg.location);
        if arg.key.is_symbol_key() {
            arg.value = symbol_of(arg.value);
        }
    }

    let definition = |((symbol, file), line): (&(Text, FileId), &u32)| {
        (symbol_of(*symbol), relocate(Location { file: *file, line: *line, column: 0 }))
    };
    let definitions: Vec<(Text, Location)> = provisional.iter().zip(&definition_lines).map(definition).collect();
    let named: Vec<Text> = args.iter().filter(|arg| arg.names_function).map(|arg| arg.value).collect();
    let functions = Functions::new(&definitions, &named, &mut texts);

    let (types, type_ids) = sort_types(tables.types.values(), &texts);
    let renumber = |remark: &mut Remark| {
        remark.location = relocate(remark.location);
        remark.ty = type_ids[remark.ty.index()];
        remark.symbol = symbol_of(remark.symbol);
        let files = [definitions[remark.function.index()].1.file, remark.location.file];
        remark.function = functions.resolve(remark.symbol, &files).unwrap_or(remark.function);
    };
    remarks.par_iter_mut().for_each(renumber);
    for reason in &mut reasons {
        renumber(&mut reason.remark);
        reason.loops.iter_mut().for_each(|location| *location = relocate(*location));
    }

    let mut index = Index {
        texts,
        files,
        types,
        args,
        arg_lists,
        remarks: Vec::new(),
        functions,
        loops: Vec::new(),
        hotness_sources,
    };
    index.take_in_order(remarks, reasons);
    index
}

/// An arg that was replaced, or whose record was damaged, must not keep a file or function alive.
fn blank_unused_args(args: &mut [Arg], lists: &Lists<u32>, remarks: &[Remark]) {
    let mut is_used = vec![false; args.len()];
    for &number in remarks.iter().flat_map(|remark| lists.get(remark.args.0)) {
        is_used[number as usize] = true;
    }
    for (arg, _) in args.iter_mut().zip(is_used).filter(|(_, is_used)| !is_used) {
        *arg = Arg::BLANK;
    }
}

/// The used files in order of name, each name once, and the new id for each old one.
fn sort_files(refs: Vec<FileRef>, used: impl Iterator<Item = FileId>) -> (Vec<SourceFile>, Vec<FileId>) {
    let mut is_used = vec![false; refs.len()];
    used.for_each(|file| is_used[file.index()] = true);
    let mut ids = vec![FileId::NONE; refs.len()];
    let located = |(old, file): (usize, FileRef)| match file {
        FileRef::Located(file) if is_used[old] && !file.name.is_empty() => Some((old, file)),
        _ => None,
    };
    let mut located: Vec<(usize, SourceFile)> = refs.into_iter().enumerate().filter_map(located).collect();
    // A file that was found goes before a namesake that was not.
    located.sort_by(|(_, a), (_, b)| a.name.cmp(&b.name).then_with(|| b.disk_path.cmp(&a.disk_path)));
    let mut files = vec![SourceFile::default()];
    for (old, file) in located {
        if files.last().is_none_or(|last| last.name != file.name) {
            files.push(file);
        }
        ids[old] = FileId(files.len() as u32 - 1);
    }
    (files, ids)
}

fn sort_types(keys: &[(Kind, Text, Text)], texts: &Texts) -> (Vec<RemarkType>, Vec<TypeId>) {
    let mut order: Vec<usize> = (0..keys.len()).collect();
    order.sort_by_key(|&old| (&texts[keys[old].1], &texts[keys[old].2], keys[old].0));
    let mut ids = vec![TypeId(0); keys.len()];
    let mut types = Vec::new();
    for old in order {
        let (kind, pass, name) = (keys[old].0, &texts[keys[old].1], &texts[keys[old].2]);
        let (role, topic) = Role::of(kind, pass, name);
        ids[old] = TypeId(types.len() as u32);
        types.push(RemarkType { kind, pass: pass.to_owned(), name: name.to_owned(), role, topic });
    }
    (types, ids)
}
