//! Gathers the batches of many files, from many threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::Index;
use super::freeze::{Draft, freeze};
use super::remark_set::RemarkSet;
use super::tables::{FileRef, Tables};
use super::unit::Unit;
use crate::input::{Batch, Place, RecordFile, Sink};
use crate::model::{Location, Remark, Text};
use crate::sources::{Locator, Search, is_package_relative};
use crate::warnings::Warnings;

pub struct Builder<'a> {
    locator: &'a Locator,
    tables: Mutex<Tables>,
    merged: Mutex<(RemarkSet, Vec<(Remark, Location)>)>,
    warnings: Mutex<Warnings>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Builder<'a> {
    pub fn new(locator: &'a Locator) -> Self {
        Self { locator, tables: Mutex::default(), merged: Mutex::default(), warnings: Mutex::default() }
    }

    /// Takes in one record file, which `read` feeds to the sink that it is given.
    pub fn add_unit(&self, file: &RecordFile, search: &Search, read: impl FnOnce(Sink<'_>)) {
        let unit = Mutex::new(Unit::new(file.keeps_order()));
        read(&|position, mut batch| {
            lock(&self.warnings).absorb(std::mem::take(&mut batch.warnings));
            let files = self.locate_files(&batch, search);
            let entries = lock(&self.tables).take_in(&batch, files);
            drop(batch);
            lock(&unit).add(position, entries);
        });
        let unit = unit.into_inner().unwrap_or_else(PoisonError::into_inner);
        let closed = unit.close(file.stage(), |symbol, definition| lock(&self.tables).function(symbol, definition));
        let (remarks, loops) = &mut *lock(&self.merged);
        for remark in closed.remarks {
            remarks.add(remark);
        }
        loops.extend(closed.loops);
    }

    /// This asks the file system, so it happens before any lock is taken.
    fn locate_files(&self, batch: &Batch, search: &Search) -> HashMap<Text, FileRef> {
        let is_listing = batch.records().any(|(record, _)| record.settled.is_some());
        let mut files = HashMap::default();
        let mut last = None;
        let mut locate = |place: Place| {
            if last.replace(place.path) == Some(place.path) {
                return;
            }
            files.entry(place.path).or_insert_with(|| match &batch.texts[place.path] {
                path if !is_listing && is_package_relative(path) && !self.locator.is_mapped(path) => {
                    FileRef::InSomeCrate { path: path.to_owned(), search: search.clone() }
                }
                path => FileRef::Located(self.locator.locate(search, path)),
            });
        };
        batch.args().iter().filter_map(|arg| arg.place).for_each(&mut locate);
        for (record, _) in batch.records() {
            let settled = record.settled.iter().flat_map(|settled| settled.definition.iter().chain(&settled.loops));
            record.place.iter().chain(settled).copied().for_each(&mut locate);
        }
        files
    }

    pub fn finish(self, warnings: &mut Warnings) -> Index {
        warnings.absorb(std::mem::take(&mut lock(&self.warnings)));
        let (remarks, loops) = std::mem::take(&mut *lock(&self.merged));
        let tables = std::mem::take(&mut *lock(&self.tables));
        freeze(Draft { tables, remarks: remarks.into_remarks(), loops }, self.locator)
    }
}
