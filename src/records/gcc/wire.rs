//! The shapes in GCC's JSON.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Pass {
    pub id: String,
    pub name: String,
    #[serde(default)]
    pub children: Vec<Pass>,
}

#[derive(Deserialize)]
pub struct Record {
    pub kind: String,
    pub message: Vec<Item>,
    pub impl_location: Option<Origin>,
    pub pass: Option<String>,
    pub location: Option<Location>,
    pub function: Option<String>,
    pub count: Option<Count>,
    /// Innermost first. Each frame after the first has the place where it calls the one before.
    #[serde(default)]
    pub inlining_chain: Vec<Frame>,
    #[serde(default)]
    pub children: Vec<Record>,
}

/// The function of GCC that wrote a record.
#[derive(Deserialize)]
pub struct Origin {
    pub function: Option<String>,
}

#[derive(Deserialize, Clone, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: Option<String>,
    pub line: u32,
    #[serde(default)]
    pub column: u32,
}

#[derive(Deserialize)]
pub struct Count {
    /// GCC 12 prints large counts with an exponent.
    value: serde_json::Number,
    quality: String,
}

#[derive(Deserialize)]
pub struct Frame {
    pub fndecl: Option<String>,
    pub site: Option<Location>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Item {
    Text(String),
    Node {
        symtab_node: String,
        location: Option<Location>,
    },
    Code {
        #[serde(alias = "stmt")]
        expr: String,
        location: Option<Location>,
    },
}

impl Record {
    pub fn text(&self) -> String {
        self.message.iter().map(Item::text).collect()
    }
}

impl Count {
    /// Guessed counts are relative to their function's entry, so they are no hotness.
    pub fn measured(&self) -> Option<u64> {
        let is_measured = matches!(self.quality.as_str(), "precise" | "adjusted" | "afdo");
        self.value.as_u64().or_else(|| self.value.as_f64().map(|value| value as u64)).filter(|_| is_measured)
    }
}

impl Item {
    /// The item as a reader sees it. A node's `/N` is a serial number that changes for clones.
    pub fn text(&self) -> &str {
        match self {
            Item::Text(text) => text,
            Item::Node { symtab_node, .. } => symtab_node.rsplit_once('/').map_or(symtab_node, |(name, _)| name),
            Item::Code { expr, .. } => expr.trim_end(),
        }
    }

    pub fn location(&self) -> Option<&Location> {
        match self {
            Item::Text(_) => None,
            Item::Node { location, .. } | Item::Code { location, .. } => location.as_ref(),
        }
    }
}
