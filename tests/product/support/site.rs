//! Reads a written site as a host and a reader without scripts meet it, and holds it to the rules of every site.

use std::collections::{BTreeMap, HashSet};
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;

static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"<(/?)([\w!]+)([^>]*)>").unwrap());
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"([\w-]+)=(?:"([^"]*)"|(\S+))"#).unwrap());
static SAFE_NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[A-Za-z0-9][A-Za-z0-9._+-]{0,149}$").unwrap());

#[derive(Default)]
pub struct Page {
    /// With white space folded.
    pub text: String,
    /// Each link's target and text.
    pub links: Vec<(String, String)>,
    ids: HashSet<String>,
}

fn unescape(html: &str) -> String {
    let entities = [("&#60;", "<"), ("&#62;", ">"), ("&#34;", "\""), ("&#39;", "'"), ("&amp;", "&"), ("&#38;", "&")];
    entities.iter().fold(html.to_owned(), |text, (entity, plain)| text.replace(entity, plain))
}

impl Page {
    fn parse(name: &str, html: &str) -> Self {
        let (mut page, mut end, mut in_link) = (Page::default(), 0, false);
        for tag in TAG.captures_iter(html) {
            let text = unescape(&html[end..tag.get_match().start()]);
            page.links.last_mut().filter(|_| in_link).into_iter().for_each(|link| link.1 += &text);
            page.text += &text;
            end = tag.get_match().end();
            in_link = if &tag[2] == "a" { tag[1].is_empty() } else { in_link };
            assert!(
                &tag[2] != "style" && (&tag[2] != "script" || &tag[1] == "/" || tag[3].contains("src=")),
                "{name}: inline code"
            );
            for attribute in ATTRIBUTE.captures_iter(&tag[3]) {
                let value = unescape(attribute.get(2).or(attribute.get(3)).unwrap().as_str());
                match &attribute[1] {
                    "id" => assert!(page.ids.insert(value), "{name}: an id is used twice"),
                    "href" | "src" => page.links.push((value, String::new())),
                    key => assert!(key != "style" && !key.starts_with("on"), "{name}: inline code"),
                }
            }
        }
        page.text = page.text.split_whitespace().collect::<Vec<_>>().join(" ");
        page
    }

    pub fn has_link(&self, text: &str, target: &str) -> bool {
        self.links.iter().any(|link| link.0 == target && link.1.contains(text))
    }
}

/// The site's pages by name. It panics at a broken link, an unsafe name, inline code or a page over 2 MB.
pub fn checked(folder: &Path) -> BTreeMap<String, Page> {
    let files = super::files_in(folder);
    assert!(files.keys().all(|name| SAFE_NAME.is_match(name)), "{:?}", files.keys());
    assert_eq!(files.keys().map(|name| name.to_lowercase()).collect::<HashSet<_>>().len(), files.len());
    let mut pages = BTreeMap::new();
    for (name, bytes) in files.iter().filter(|(name, _)| name.ends_with(".html")) {
        assert!(bytes.len() <= 2_000_000, "{name} has {} bytes", bytes.len());
        pages.insert(name.clone(), Page::parse(name, str::from_utf8(bytes).unwrap()));
    }
    assert!(!pages["index.html"].text.contains("not finished"));
    for (name, page) in &pages {
        for (link, _) in page.links.iter().filter(|link| !link.0.starts_with("https:")) {
            let (path, fragment) = link.split_once('#').unwrap_or((link, ""));
            let path = Some(path.split('?').next().unwrap()).filter(|path| !path.is_empty()).unwrap_or(name);
            assert!(files.contains_key(path), "{name}: {link} is no file");
            assert!(fragment.is_empty() || pages[path].ids.contains(fragment), "{name}: {link} names no id");
        }
    }
    pages
}

/// The names and the text of all files at or under `path`, with every packed page and data shard unpacked.
pub fn unpacked(path: &Path) -> String {
    static PACKED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"[">](e[A-Za-z0-9+/]{11,}=*)["<]"#).unwrap());
    let mut all = String::new();
    for (name, bytes) in super::files_in(path) {
        let text = String::from_utf8_lossy(&bytes);
        all += &format!("{name}\n{text}\n");
        for bytes in PACKED.captures_iter(&text).flat_map(|found| BASE64_STANDARD.decode(&found[1])) {
            // A long word only looks packed.
            let _ = flate2::read::ZlibDecoder::new(&bytes[..]).read_to_string(&mut all);
        }
    }
    all
}
