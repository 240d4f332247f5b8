//! A user's kernel that can be tuned.

use super::entry::Key;
use super::lookup::{InForce, Lookup, Problem};
use super::{Settings, Space, Store};
use crate::{Device, Error, ProgramBuilder, Queue, Result, ResultExt};

/// A named [`Space`] for one program, under which winners are stored and found.
///
/// A winner holds for one model of device, one version of its driver, one source and one *size
/// class*. A size is any list of lengths, and its class is the same list with each length rounded
/// up to a power of two.
///
/// Keep the value: its first look-up for a class reads a file, and later ones do not.
#[derive(Debug)]
pub struct Tunable {
    name: String,
    source: u128,
    space: Space,
    store: Option<Store>,
    lookup: Lookup<Vec<u32>>,
}

impl Tunable {
    /// `source` is the program before it is given the settings. It is not built, but any change to
    /// its text, headers, defines or options sets earlier winners aside.
    ///
    /// Fails if a file of the source cannot be read, if a parameter has a bad name or no values, or
    /// if the defaults break a constraint.
    #[track_caller]
    pub fn new(name: &str, source: &ProgramBuilder, space: Space) -> Result<Self> {
        if name.is_empty() || name.trim() != name || name.contains(char::is_control) {
            return Err(Error::invalid(format!(
                "{name:?} cannot name a tunable; use one line, with no blanks at its ends"
            )));
        }
        space.check().at_caller()?;
        let source = source.fingerprint().at_caller()?;
        Ok(Self {
            name: name.into(),
            source,
            space,
            store: Store::from_env(),
            lookup: Lookup::new(),
        })
    }

    /// Keeps its winners in this store, instead of [`Store::from_env`].
    #[must_use]
    pub fn with_store(self, store: Store) -> Self {
        Self { store: Some(store), lookup: Lookup::new(), ..self }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its parameters.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// The stored winner for this size on the queue's device, or else the defaults.
    ///
    /// The space always [contains](Space::contains) them, whatever the store holds.
    #[track_caller]
    pub fn settings(&self, queue: &Queue, size: &[usize]) -> Result<Settings> {
        self.in_force(queue.device(), size).map(|found| found.settings).at_caller()
    }

    /// Whether a winner is stored for this size on the queue's device.
    #[track_caller]
    pub fn is_tuned(&self, queue: &Queue, size: &[usize]) -> Result<bool> {
        self.in_force(queue.device(), size).map(|found| found.is_tuned).at_caller()
    }

    fn in_force(&self, device: &Device, size: &[usize]) -> Result<InForce> {
        self.lookup.get(device, exponents(size).collect(), || self.problem(device, size))
    }

    pub(super) fn problem(&self, device: &Device, size: &[usize]) -> Result<Problem> {
        let limits: Vec<_> = exponents(size).map(|power| (1u128 << power).to_string()).collect();
        let class = if size.is_empty() {
            "any size".into()
        } else {
            format!("up to {}", limits.join(" x "))
        };
        let key = Key::new(&self.name, &class, device, self.source)?;
        Ok(Problem { space: self.space.clone(), key, store: self.store.clone() })
    }
}

/// The powers of two that the lengths round up to.
fn exponents(size: &[usize]) -> impl Iterator<Item = u32> {
    size.iter().map(|&len| (len as u128).next_power_of_two().ilog2())
}
