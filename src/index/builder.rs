//! Gathers the batches of many files, from many threads.

use super::Index;
use super::freeze::{Draft, freeze};
use super::import::import;
use super::remark_set::RemarkSet;
use super::tables::{FileRef, Tables};
use super::unit::{Reason, Unit};
use crate::input::{Batch, Place, RecordFile, Sink};
use crate::locked::Locked;
use crate::model::Text;
use crate::sources::{Locator, Search, is_package_relative};
use crate::warnings::Warnings;

pub struct Builder<'a> {
    locator: &'a Locator,
    tables: Locked<Tables>,
    merged: Locked<(RemarkSet, Vec<Reason>)>,
    warnings: Locked<Warnings>,
}

impl<'a> Builder<'a> {
    pub fn new(locator: &'a Locator) -> Self {
        Self { locator, tables: Locked::default(), merged: Locked::default(), warnings: Locked::default() }
    }

    /// Takes in one record file, which `read` feeds to the sink that it is given.
    pub fn add_unit(&self, file: &RecordFile, search: &Search, read: impl FnOnce(Sink<'_>)) {
        let unit = Locked::new(Unit::new(file.keeps_order()));
        read(&|position, mut batch| {
            self.warnings.lock().absorb(std::mem::take(&mut batch.warnings));
            let files = self.locate_files(&batch, search);
            let entries = import(&mut self.tables.lock(), &batch, files);
            drop(batch);
            unit.lock().add(position, &entries);
        });
        let unit = unit.into_inner();
        let closed = unit.close(file.stage(), |symbol, definition| self.tables.lock().function(symbol, definition));
        let (remarks, reasons) = &mut *self.merged.lock();
        remarks.add_all(&closed.remarks, |remark| remark, |_, _| {});
        reasons.extend(closed.reasons);
    }

    /// This asks the file system, so it happens before any lock is taken.
    fn locate_files(&self, batch: &Batch, search: &Search) -> Vec<(Text, FileRef)> {
        let is_listing = batch.records().any(|(record, _)| record.settled.is_some());
        let (mut paths, mut is_listed) = (Vec::new(), vec![false; batch.texts.count()]);
        let mut note = |place: Place| {
            if !std::mem::replace(&mut is_listed[place.path.index()], true) {
                paths.push(place.path);
            }
        };
        batch.args().iter().filter_map(|arg| arg.place).for_each(&mut note);
        for (record, _) in batch.records() {
            let settled = record.settled.iter().flat_map(|settled| settled.definition.iter().chain(&settled.loops));
            record.place.iter().chain(settled).copied().for_each(&mut note);
        }
        let locate = |path: &str| match !is_listing && is_package_relative(path) && !self.locator.is_mapped(path) {
            true => FileRef::InSomeCrate { path: path.to_owned(), search: search.clone() },
            false => FileRef::Located(self.locator.locate(search, path)),
        };
        paths.into_iter().map(|path| (path, locate(&batch.texts[path]))).collect()
    }

    pub fn finish(self, warnings: &mut Warnings) -> Index {
        warnings.absorb(self.warnings.into_inner());
        let (tables, (remarks, reasons)) = (self.tables.into_inner(), self.merged.into_inner());
        freeze(Draft { tables, remarks: remarks.into_remarks(), reasons }, self.locator)
    }
}
