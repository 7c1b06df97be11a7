//! The files of `static/`, compiled in. Their names hold a hash, so a new report never meets an old script.

use std::sync::LazyLock;

use xxhash_rust::xxh3::xxh3_64;

macro_rules! joined {
    ($folder:literal: $($name:literal),*) => { concat!($(include_str!(concat!("../../../static/", $folder, "/", $name))),*) };
}

const CSS: &str = joined!("css": "theme.css", "frame.css", "rows.css", "source.css", "hot.css", "pages.css", "listing.css", "loops.css",
    "code-change.css", "gains.css");

/// Classic scripts, since browsers refuse modules on `file://`. One function keeps their names private.
const JS: &str = concat!(
    "(() => {\n\"use strict\";\n",
    joined!("js": "dom.js", "address.js", "links.js", "place.js", "data.js", "shards.js", "bundle.js", "theme.js",
        "steps.js", "keys.js", "rows.js", "row-keys.js", "groups.js", "filters.js", "search.js", "order.js",
        "results.js", "explore.js", "table.js", "notes.js", "reveal.js", "marks.js", "selection.js", "source-place.js",
        "strip.js", "machine.js", "listing.js", "copies.js", "pane-address.js", "pane.js", "pane-controls.js",
        "source.js", "function-code.js", "function.js", "names.js", "main.js"),
    "})();\n",
);

pub struct Asset {
    pub name: String,
    pub text: &'static str,
}

pub struct Assets {
    pub style: Asset,
    pub script: Asset,
    pub icon: Asset,
}

impl Assets {
    pub fn all(&self) -> [&Asset; 3] {
        [&self.style, &self.script, &self.icon]
    }
}

pub static ASSETS: LazyLock<Assets> = LazyLock::new(|| {
    let asset = |text: &'static str, extension: &str| Asset {
        name: format!("optlens-{:08x}.{extension}", xxh3_64(text.as_bytes()) >> 32),
        text,
    };
    Assets {
        style: asset(CSS, "css"),
        script: asset(JS, "js"),
        icon: asset(include_str!("../../../static/icon.svg"), "svg"),
    }
});
