//! Answers in a form that a program can print without knowing each query.

use std::fmt;

use super::{NameVersion, PciAddress, Query, Queryable, Uuid, Version};
use crate::{Error, Result};

/// One query and its outcome, from [`Device::report`](crate::Device::report) or
/// [`Platform::report`](crate::Platform::report).
#[derive(Debug)]
pub struct InfoEntry {
    name: &'static str,
    unit: Option<InfoUnit>,
    needs: Option<String>,
    value: Result<InfoValue>,
}

impl InfoEntry {
    pub(crate) fn new(
        object: &impl Queryable,
        query: Query,
        answer: Result<impl Describe>,
    ) -> Self {
        Self {
            name: query.name,
            unit: query.unit,
            needs: query.unmet_need(object),
            value: answer.map(|answer| answer.describe()),
        }
    }

    /// The query's name in C, such as `CL_DEVICE_NAME`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What the value counts, if it is a quantity.
    pub fn unit(&self) -> Option<InfoUnit> {
        self.unit
    }

    /// The version or extension, such as `OpenCL 3.0`, for want of which the driver was not asked.
    pub fn needs(&self) -> Option<&str> {
        self.needs.as_deref()
    }

    /// The answer, or why there is none.
    pub fn value(&self) -> Result<&InfoValue, &Error> {
        self.value.as_ref()
    }
}

/// The unit of an [`InfoEntry`]. It prints as a word or symbol to put after the number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InfoUnit {
    /// Bytes.
    Bytes,
    /// Bits.
    Bits,
    /// Pixels.
    Pixels,
    /// Megahertz.
    Megahertz,
    /// Nanoseconds.
    Nanoseconds,
}

impl fmt::Display for InfoUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Bytes => "bytes",
            Self::Bits => "bits",
            Self::Pixels => "pixels",
            Self::Megahertz => "MHz",
            Self::Nanoseconds => "ns",
        })
    }
}

/// The answer to any query. It prints on one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InfoValue {
    /// No object: the parent of a device that has none.
    None,
    /// A truth value.
    Bool(bool),
    /// A count or size.
    Number(u64),
    /// A string, an identifier, or the `CL_` name of an enumeration's value.
    Text(String),
    /// A bit field.
    Flags {
        /// Every bit, named or not.
        raw: u64,
        /// The `CL_` names of the known bits that are set.
        names: Vec<&'static str>,
    },
    /// A version.
    Version(Version),
    /// A name with a version.
    NameVersion(NameVersion),
    /// Several values of one kind.
    List(Vec<InfoValue>),
}

impl fmt::Display for InfoValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("none"),
            Self::Bool(value) => value.fmt(f),
            Self::Number(value) => value.fmt(f),
            Self::Text(text) => printable(text).fmt(f),
            Self::Flags { raw, names } if names.is_empty() => write!(f, "{raw:#x}"),
            Self::Flags { raw, names } => write!(f, "{} ({raw:#x})", names.join(" | ")),
            Self::Version(version) => version.fmt(f),
            Self::NameVersion(pair) => printable(&pair.to_string()).fmt(f),
            Self::List(items) => {
                let items: Vec<_> = items.iter().map(Self::to_string).collect();
                items.join(", ").fmt(f)
            }
        }
    }
}

/// Replaces control characters, so that a driver's text stays on its line and cannot steer a terminal.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// A getter's type that can stand in a report.
pub(crate) trait Describe {
    fn describe(&self) -> InfoValue;
}

macro_rules! describe {
    ($($type:ty: $value:ident => $described:expr;)*) => {$(
        impl Describe for $type {
            fn describe(&self) -> InfoValue {
                let $value = self;
                $described
            }
        }
    )*};
}

describe! {
    bool: value => InfoValue::Bool(*value);
    u32: value => InfoValue::Number((*value).into());
    u64: value => InfoValue::Number(*value);
    usize: value => InfoValue::Number(*value as u64);
    String: text => InfoValue::Text(text.clone());
    Uuid: uuid => InfoValue::Text(uuid.to_string());
    PciAddress: address => InfoValue::Text(address.to_string());
    [u8; 8]: luid => InfoValue::Text(format!("{:016x}", u64::from_be_bytes(*luid)));
    Version: version => InfoValue::Version(*version);
    NameVersion: pair => InfoValue::NameVersion(pair.clone());
}

impl<T: Describe> Describe for Vec<T> {
    fn describe(&self) -> InfoValue {
        InfoValue::List(self.iter().map(T::describe).collect())
    }
}

impl<T: Describe> Describe for Option<T> {
    fn describe(&self) -> InfoValue {
        self.as_ref().map_or(InfoValue::None, T::describe)
    }
}
