//! Ways into the private parsers for `tests/fuzz`. This module exists only under `cfg(fuzzing)`.
#![allow(missing_docs)]

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::analysis::{Analysis, Filter};
use crate::index::Builder;
use crate::input::{self, Format, RecordFile, Stream, yaml};
use crate::sources::Locator;
use crate::warnings::Warnings;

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

pub fn table(bytes: &[u8]) {
    let _ =
        crate::profile::table::parse(&crate::sources::decode_text(bytes.to_vec()).0, "fuzz", &mut Warnings::default());
}

pub fn symbol(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    THREAD.install(|| {
        for name in [crate::symbols::demangle(&text), text.to_string()] {
            crate::symbols::shorten(&name);
            crate::symbols::bare_name(&name);
        }
        crate::symbols::defining_crate(&text);
        crate::symbols::stable_symbol(&text);
    });
}

/// Whatever a reader accepts must also pass through the index and the analysis.
fn records(bytes: &[u8], format: Format) {
    let Some(stream) = Stream::open(bytes, 0).ok().filter(|stream| stream.format == format) else { return };
    THREAD.install(|| {
        let locator = Locator::new(&[], &[]).unwrap();
        let builder = Builder::new(&locator);
        let file = RecordFile { path: PathBuf::from("fuzz"), size: 0 };
        builder
            .add_unit(&file, &locator.search_from(Path::new("/"), None), |sink| drop(input::read(&file, stream, sink)));
        let analysis = Analysis::new(builder.finish(&mut Warnings::default()), Filter::default());
        crate::output::findings::text(&analysis, &analysis.entries(), &mut std::io::sink()).unwrap();
    });
}
