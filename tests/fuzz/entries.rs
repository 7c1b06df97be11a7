//! Ways into the private parsers for `tests/fuzz`. This module exists only under `cfg(fuzzing)`.
#![allow(missing_docs)]

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::analysis::{Analysis, Evidence, Filter, Heat, View};
use crate::index::Linker;
use crate::model::UnitId;
use crate::records::{Format, RecordFile, Stream, Unit, yaml};
use crate::sources::Locator;
use crate::support::warnings::Warnings;

static THREAD: LazyLock<rayon::ThreadPool> = LazyLock::new(|| crate::thread_pool(1).unwrap());

pub fn yaml(bytes: &[u8]) {
    if let (Some(scanned), Some(parsed)) = yaml::read_both_ways(bytes) {
        assert!(scanned == parsed || yaml::departs_from_yaml(bytes), "{scanned:?} != {parsed:?}");
    }
    records(bytes, Format::Yaml);
}

pub fn bitstream(bytes: &[u8]) {
    records(bytes, Format::Bitstream);
}

pub fn gcc(bytes: &[u8]) {
    records(bytes, Format::Gcc);
}

pub fn jsonl(bytes: &[u8]) {
    records(bytes, Format::JsonLines);
}

pub fn code(bytes: &[u8]) {
    THREAD.install(|| {
        for module in crate::program::Module::from_bytes(bytes).unwrap_or_default() {
            for function in &module.functions {
                module.listing(function);
                module.debug.stack_at(function.parts[0].start);
            }
        }
    });
}

pub fn table(bytes: &[u8]) {
    let _ = crate::program::table::parse(&crate::sources::decode_text(bytes), "fuzz", &mut Warnings::default());
}

pub fn symbol(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    THREAD.install(|| {
        for name in [crate::support::symbols::demangle(&text), text.to_string()] {
            crate::support::symbols::shorten(&name);
            crate::support::symbols::bare_name(&name);
        }
        crate::support::symbols::defining_crate(&text);
        crate::support::symbols::stable_symbol(&text);
    });
}

/// Whatever a reader accepts must also pass through the index and the analysis.
fn records(bytes: &[u8], format: Format) {
    let Some(stream) = Stream::open(bytes, 0).ok().filter(|stream| stream.format == format) else { return };
    THREAD.install(|| {
        let locator = Locator::new(&[], &[], None).unwrap();
        let linker = Linker::new(&locator);
        let unit = Unit::read(&RecordFile { path: PathBuf::from("fuzz"), size: 0 }, Ok(stream));
        let linked = linker.add(UnitId(0), unit, &locator.search_from(Path::new("/"), None));
        let index = linker.finish(vec![linked], &mut Warnings::default());
        let index = index.freeze();
        let heat = Heat::from_records(&index, None);
        let sources = index.files().iter().map(|_| None).collect();
        let evidence = Evidence::new(index, Default::default(), heat, sources, Default::default());
        let analysis = Analysis::new(evidence, None, &Default::default());
        let view = View::new(&analysis, &Filter::default());
        crate::report::text::findings::text(&view, &view.entries(), &mut std::io::sink()).unwrap();
    });
}
