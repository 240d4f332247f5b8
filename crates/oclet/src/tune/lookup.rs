//! Remembers what the store said, so that only the first look-up reads a file.

use std::sync::{PoisonError, RwLock};

use super::entry::Key;
use super::{Settings, Space, Store, store};
use crate::{Device, Result};

/// One space on one device, with the place of its winner.
pub(super) struct Problem {
    pub space: Space,
    pub key: Key,
    pub store: Option<Store>,
}

impl Problem {
    pub(super) fn stored(&self) -> Option<Settings> {
        let is_off = std::env::var_os("OCLET_NO_TUNING").is_some_and(|v| !v.is_empty() && v != "0");
        self.store.as_ref().filter(|_| !is_off)?.load(&self.key, &self.space)
    }
}

/// The settings in force.
#[derive(Clone, Debug)]
pub(super) struct InForce {
    pub settings: Settings,
    pub is_tuned: bool,
}

/// Tells models of device apart without a query, and without keeping a device alive.
#[derive(Debug)]
struct Model {
    platform: usize,
    compute_units: u32,
    name: String,
}

impl Model {
    fn of(device: &Device) -> Self {
        let (platform, compute_units) = Self::numbers(device);
        Self { platform, compute_units, name: device.label().into() }
    }

    fn numbers(device: &Device) -> (usize, u32) {
        (device.platform().as_raw() as usize, device.limits().compute_units)
    }

    fn is_of(&self, device: &Device) -> bool {
        (self.platform, self.compute_units) == Self::numbers(device) && self.name == device.label()
    }
}

#[derive(Debug)]
struct Answer<C> {
    class: C,
    model: Model,
    /// How often the process had changed a store when this was read.
    changes: u64,
    in_force: InForce,
}

/// The answers for one space, by device and by size class `C`.
#[derive(Debug)]
pub(super) struct Lookup<C>(RwLock<Vec<Answer<C>>>);

impl<C: PartialEq> Lookup<C> {
    pub(super) const fn new() -> Self {
        Self(RwLock::new(Vec::new()))
    }

    pub(super) fn get(
        &self,
        device: &Device,
        class: C,
        problem: impl FnOnce() -> Result<Problem>,
    ) -> Result<InForce> {
        let changes = store::changes();
        let is_wanted = |answer: &&Answer<C>| {
            answer.class == class && answer.changes == changes && answer.model.is_of(device)
        };
        let answers = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(answer) = answers.iter().find(is_wanted) {
            return Ok(answer.in_force.clone());
        }
        drop(answers);

        let problem = problem()?;
        let stored = problem.stored();
        let is_tuned = stored.is_some();
        let settings = stored.unwrap_or_else(|| problem.space.defaults());
        let in_force = InForce { settings, is_tuned };
        let mut answers = self.0.write().unwrap_or_else(PoisonError::into_inner);
        answers.retain(|answer| answer.changes >= changes);
        answers.push(Answer {
            class,
            model: Model::of(device),
            changes,
            in_force: in_force.clone(),
        });
        Ok(in_force)
    }
}
