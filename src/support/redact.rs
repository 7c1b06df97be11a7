//! Takes out of a text what must not be published with it: the paths under a home folder, and a program's strings.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// One part of a path in running text.
const PART: &str = r#"[^/\\:;,='"`()<>\n]+"#;

/// A pattern for this user's home folder, and for the usual ones, since records may come from another machine.
fn home_pattern() -> String {
    let mut homes =
        vec![format!(r"(?:[A-Za-z]:|\.\.)?(?:[/\\][^/\\\s]+){{0,3}}?[/\\](?:home|Users)[/\\]{PART}"), "/root".into()];
    let own = std::env::home_dir().filter(|home| home.is_absolute() && home.parent().is_some());
    for home in own.iter().cloned().chain(own.iter().flat_map(dunce::canonicalize)) {
        homes.insert(0, regex::escape(home.to_string_lossy().trim_end_matches('/')));
    }
    homes.join("|")
}

/// The rest of a path that starts with a home folder.
pub fn below_home(path: &str) -> Option<&str> {
    static HOME: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(&format!("^(?:{})/", home_pattern())).ok());
    Some(&path[HOME.as_ref()?.find(path)?.end()..])
}

/// `(lambda at …/a.cc:3:5)` for `(lambda at /home/me/project/a.cc:3:5)`.
pub fn without_home(text: &str) -> Cow<'_, str> {
    static FOLDERS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(&format!(r"(^|[^\w./\\-])(?:{})(?:(?:[/\\]{PART})*[/\\]|(?-u:\b))", home_pattern())).ok()
    });
    match memchr::memchr2(b'/', b'\\', text.as_bytes()).and_then(|_| FOLDERS.as_ref()) {
        Some(folders) => folders.replace_all(text, "${1}…/"),
        None => text.into(),
    }
}

/// One of GCC's statements with its strings emptied, since they may come from a private header's macro or from `-D`.
pub fn without_strings(statement: &str) -> Cow<'_, str> {
    // GCC escapes the quotes in a string, but not those in inline assembly.
    static STRING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?s)(__asm__[^"]*)".*"|"(?:[^"\\]|\\.)*"?"#).expect("a valid pattern"));
    if statement.contains('"') { STRING.replace_all(statement, "${1}\"…\"") } else { statement.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_under_a_home_folder_keeps_its_last_part() {
        for (text, published) in [
            ("f<(lambda at /home/me/my work/a.cc:3:5)>", "f<(lambda at …/a.cc:3:5)>"),
            (r"C:\Users\Some User\p\a.c: see /Users/me/b.c", "…/a.c: see …/b.c"),
            ("--path-map '/var/home/me=.' -fprofile-use=/root/p/x", "--path-map '…/=.' -fprofile-use=…/x"),
        ] {
            assert_eq!(without_home(text), published);
        }
        for text in ["src/home/view/a.c", "/usr/include/c++/12/vector", "/rootfs/a.c", "a / b"] {
            assert_eq!((&*without_home(text), below_home(text)), (text, None));
        }
        assert_eq!(below_home("C:/Users/me/sdk/a.h"), Some("sdk/a.h"));
    }

    #[test]
    fn a_statement_keeps_all_but_its_strings() {
        for (statement, published) in [
            (r#"printf ("a \"b\\", n_1, &"c"[2]);"#, r#"printf ("…", n_1, &"…"[2]);"#),
            ("__asm__ __volatile__(\".ascii \"key\"\n\" : \"=a\" x_1);", r#"__asm__ __volatile__("…" x_1);"#),
            (r#"f ("cut sho"#, r#"f ("…""#),
        ] {
            assert_eq!(without_strings(statement), published);
        }
    }
}
