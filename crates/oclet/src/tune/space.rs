//! Parameters, the values that they may take, and one choice among those.

use std::fmt;
use std::ops::Index;
use std::sync::Arc;

use crate::{Error, Result};

type Constraint = Arc<dyn Fn(&Settings) -> bool + Send + Sync>;

/// Named parameters, each with a list of values, and constraints among them.
///
/// A parameter is whatever the code that builds and launches makes of it: a define, the size of a
/// work-group, or the number of a variant. The first value of each list is its default.
///
/// ```
/// use oclet::tune::Space;
///
/// let space = Space::new()
///     .parameter("WIDTH", [16, 8, 32])
///     .parameter("HEIGHT", [8, 16, 32])
///     .require(|settings| settings["WIDTH"] * settings["HEIGHT"] <= 256);
/// assert_eq!(space.defaults().to_string(), "WIDTH=16 HEIGHT=8");
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Space {
    names: Arc<[String]>,
    lists: Vec<Vec<usize>>,
    constraints: Vec<Constraint>,
}

/// One value for each parameter of a [`Space`]. Indexing by a name that it lacks panics.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Settings {
    names: Arc<[String]>,
    values: Arc<[usize]>,
}

impl Space {
    /// A space without parameters.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a parameter, whose name is a C identifier. A value that is repeated counts once.
    pub fn parameter(mut self, name: &str, values: impl IntoIterator<Item = usize>) -> Self {
        let mut seen = std::collections::HashSet::new();
        self.lists.push(values.into_iter().filter(|value| seen.insert(*value)).collect());
        self.names = self.names.iter().cloned().chain([name.to_owned()]).collect();
        self
    }

    /// Leaves out the settings for which `holds` is false. It must hold for the defaults.
    pub fn require(mut self, holds: impl Fn(&Settings) -> bool + Send + Sync + 'static) -> Self {
        self.constraints.push(Arc::new(holds));
        self
    }

    /// The first value of each parameter.
    pub fn defaults(&self) -> Settings {
        self.settings(self.lists.iter().map(|list| list.first().copied().unwrap_or(0)))
    }

    /// Whether the settings have these parameters, listed values, and meet every constraint.
    pub fn contains(&self, settings: &Settings) -> bool {
        settings.names == self.names
            && self.lists.iter().zip(settings.values()).all(|(list, value)| list.contains(value))
            && self.constraints.iter().all(|holds| holds(settings))
    }

    /// Adds a parameter whose default need not be the first of `values`, or among them.
    pub(crate) fn around(self, name: &str, default: usize, values: &[usize]) -> Self {
        self.parameter(name, [default].into_iter().chain(values.iter().copied()))
    }

    pub(super) fn lists(&self) -> &[Vec<usize>] {
        &self.lists
    }

    /// Names the values, which need not be allowed.
    pub(super) fn settings(&self, values: impl IntoIterator<Item = usize>) -> Settings {
        Settings { names: self.names.clone(), values: values.into_iter().collect() }
    }

    pub(super) fn check(&self) -> Result<()> {
        for (index, (name, list)) in self.names.iter().zip(&self.lists).enumerate() {
            let fault = if !is_identifier(name) {
                "is not an identifier"
            } else if self.names[..index].contains(name) {
                "is listed twice"
            } else if list.is_empty() {
                "has no values"
            } else {
                continue;
            };
            return Err(Error::invalid(format!("the parameter {name:?} {fault}")));
        }
        if !self.contains(&self.defaults()) {
            return Err(Error::invalid(format!(
                "the defaults, {}, break a constraint; start each list with a value that works",
                self.defaults()
            )));
        }
        Ok(())
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter == '_' || letter.is_ascii_alphanumeric())
}

impl fmt::Debug for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.names.iter().zip(&self.lists)).finish()
    }
}

impl Settings {
    /// The value of a parameter, if there is one of that name.
    pub fn get(&self, name: &str) -> Option<usize> {
        self.iter().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    /// The names and values, in the order of the space.
    pub fn iter(&self) -> impl Iterator<Item = (&str, usize)> {
        self.names.iter().map(String::as_str).zip(self.values.iter().copied())
    }

    /// The values, in the order of the space.
    pub(crate) fn values(&self) -> &[usize] {
        &self.values
    }

    /// Reads what `Display` wrote.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let pair = |word: &str| {
            let (name, value) = word.split_once('=').filter(|(name, _)| is_identifier(name))?;
            Some((name.to_owned(), value.parse::<usize>().ok()?))
        };
        let (names, values): (Vec<_>, Vec<_>) =
            text.split_whitespace().map(pair).collect::<Option<_>>()?;
        Some(Self { names: names.into(), values: values.into() })
    }
}

impl Index<&str> for Settings {
    type Output = usize;

    #[track_caller]
    fn index(&self, name: &str) -> &usize {
        match self.names.iter().position(|known| known == name) {
            Some(position) => &self.values[position],
            None => panic!("there is no parameter {name:?} among {:?}", self.names),
        }
    }
}

/// It prints as `WIDTH=16 HEIGHT=8`.
impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<_> = self.iter().map(|(name, value)| format!("{name}={value}")).collect();
        f.pad(&pairs.join(" "))
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
