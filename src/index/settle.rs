//! Turns what the threads gathered into an index whose every number and order follows from content alone.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::draft::{Draft, FileRef, PartedLists};
use super::{Functions, Index, InlineTree, OpenIndex, crates};
use crate::model::{
    Arg, FileId, Kind, Location, Meaning, PackedLists, Remark, RemarkType, Text, Texts, TypeId, is_gcc_loop_pass,
};
use crate::sources::{Language, Locator, SourceFile};

pub fn settle(mut draft: Draft, locator: &Locator) -> OpenIndex {
    crates::settle_owners(&mut draft, locator);
    let Draft { mut texts, args, mut arg_lists, mut remarks, mut reasons, aliases, .. } = draft;
    let symbol_of = |name: Text| aliases.get(&name).copied().unwrap_or(name);

    let mut args = most_used_first(args, &mut arg_lists);
    let places = remarks.iter().map(|remark| remark.location).chain(args.iter().map(|arg| arg.location));
    let places = places
        .chain(draft.functions.iter().map(|(_, definition)| *definition))
        .chain(reasons.iter().flat_map(|reason| reason.loops.iter().copied()));
    let (files, file_ids) = sort_files(draft.files.into_values(), places.map(|place| place.file));
    let relocate = |location: Location| Location { file: file_ids[location.file.index()], ..location };
    args.par_iter_mut().for_each(|arg| {
        arg.location = relocate(arg.location);
        if arg.key.is_symbol_key() {
            arg.value = symbol_of(arg.value);
        }
    });

    let definitions: Vec<(Text, Location)> =
        draft.functions.iter().map(|&(symbol, definition)| (symbol_of(symbol), relocate(definition))).collect();
    let named: Vec<Text> = args.iter().filter(|arg| arg.names_function).map(|arg| arg.value).collect();
    let has_fortran = files.iter().any(|file| file.language == Language::Fortran);
    let functions = Functions::new(&definitions, &named, has_fortran, &mut texts);

    let (types, type_ids) = sort_types(&draft.types, &texts);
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
        short_file_names: Vec::new(),
        files,
        types,
        args,
        arg_lists: PackedLists::default(),
        remarks: Vec::new(),
        functions,
        loops: Vec::new(),
        unit_sets: draft.unit_sets,
        tree: InlineTree::default(),
        hotness_sources: draft.hotness_sources,
    };
    index.take_in_order(remarks, reasons, arg_lists);
    index.tree = InlineTree::of(&index);
    OpenIndex(index)
}

/// Numbers the args anew, so that the common ones pack into one byte. One that was replaced, or whose record was
/// damaged, is dropped: it must not keep a file or function alive.
fn most_used_first(args: Vec<Arg>, lists: &mut PartedLists) -> Vec<Arg> {
    let mut uses = vec![0u32; args.len()];
    for &number in lists.0.iter().flat_map(|part| part.items()) {
        uses[number as usize] = uses[number as usize].saturating_add(1);
    }
    let mut order: Vec<usize> = (0..args.len()).filter(|&old| uses[old] > 0).collect();
    order.par_sort_by_key(|&old| Reverse(uses[old]));
    let mut numbers = vec![0; args.len()];
    for (new, &old) in (0..).zip(&order) {
        numbers[old] = new;
    }
    let in_lists = lists.0.par_iter_mut().flat_map_iter(|part| part.items_mut());
    in_lists.for_each(|number| *number = numbers[*number as usize]);
    order.into_par_iter().map(|old| args[old]).collect()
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
        let Meaning { role, topic, detail } = Meaning::of(kind, pass, name);
        ids[old] = TypeId(types.len() as u32);
        types.push(RemarkType {
            kind,
            pass: pass.to_owned(),
            name: name.to_owned(),
            role,
            topic,
            detail,
            states_stack: is_gcc_loop_pass(pass),
        });
    }
    (types, ids)
}
