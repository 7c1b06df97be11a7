//! Values that both a flag and `optlens.toml` can give. Each is checked where it is read, so errors have a line.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use regex::Regex;
use serde::Deserialize;
use serde::de::{self, Deserializer, IntoDeserializer, SeqAccess, Visitor, value::SeqAccessDeserializer};

use crate::model::Kind;

/// A value that the settings spell as a flag would.
#[derive(Debug, Clone)]
pub struct Spelled<T>(pub T);

impl<T: FromStr> FromStr for Spelled<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        text.parse().map(Self)
    }
}

impl<'de, T: FromStr<Err: fmt::Display>> Deserialize<'de> for Spelled<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) => text,
            toml::Value::Integer(number) => number.to_string(),
            other => return Err(de::Error::custom(format!("expected a string, found {}", other.type_str()))),
        };
        text.parse().map_err(de::Error::custom)
    }
}

pub type Pattern = Spelled<Regex>;

impl FromStr for Kind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names = || Kind::ALL.iter().map(|kind| kind.as_str()).collect::<Vec<_>>().join(", ");
        Kind::parse(&text.to_lowercase()).ok_or_else(|| format!("expected one of {}", names()))
    }
}

/// `RE=N`.
#[derive(Debug, Clone)]
pub struct Limit {
    pub function: Regex,
    pub number: u64,
}

/// As `diff` prints it.
#[derive(Clone)]
pub struct FindingId(pub String);

impl FromStr for FindingId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let id = text.trim().to_ascii_lowercase();
        let is_id = id.len() == 12 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_id { Ok(Self(id)) } else { Err("expected the id that `optlens diff` prints: 12 hexadecimal digits") }
    }
}

impl FromStr for Limit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.rsplit_once('=').and_then(|(pattern, number)| Some((pattern, number.parse().ok()?)));
        let (pattern, number) = parts.ok_or("expected RE=NUMBER, such as '^parse$=512'")?;
        Ok(Self { function: pattern.parse().map_err(|error: regex::Error| error.to_string())?, number })
    }
}

/// An address that a page may link to.
#[derive(Debug, Clone)]
pub struct Url(pub String);

impl FromStr for Url {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // Browsers ignore white space and control characters in a scheme.
        let squeezed: String = text.chars().filter(|c| *c > ' ').collect::<String>().to_lowercase();
        if ["javascript:", "data:", "vbscript:"].iter().any(|scheme| squeezed.starts_with(scheme)) {
            return Err("expected the address of a page, not a script");
        }
        Ok(Self(text.to_owned()))
    }
}

/// Lets a list of one be written without brackets.
pub fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    struct OneOrMany<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for OneOrMany<T> {
        type Value = Vec<T>;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("a string or a list of strings")
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
            T::deserialize(text.into_deserializer()).map(|one| vec![one])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(items))
        }
    }

    deserializer.deserialize_any(OneOrMany(PhantomData))
}
