//! Keeps the programs that were used most recently.

use std::any::Any;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex};

use super::{Path, QuickHasher};
use crate::Result;
use crate::sync::lock;

/// A built program takes up to 2 MB of the host's memory. One that was dropped comes back from the
/// cache on disk.
const CAPACITY: usize = 256;

/// Each value has a lock of its own, so that a slow build holds up only those who need it.
struct Slot<K, T> {
    key: K,
    path: Path,
    value: Mutex<Option<Arc<T>>>,
}

/// Slots of any type with the hashes of their keys, the most recently used last.
#[derive(Default)]
pub(super) struct RecentPrograms(Mutex<Vec<(u64, Arc<dyn Any + Send + Sync>)>>);

impl RecentPrograms {
    /// The value that is kept for the key and the path. A failure to make it is not kept.
    pub(super) fn get_or_make<K, T>(
        &self,
        path: Path,
        key: &K,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>>
    where
        K: Clone + Eq + Hash + Send + Sync + 'static,
        T: Send + Sync + 'static,
    {
        let slot = self.slot::<K, T>(path, key);
        let mut value = lock(&slot.value);
        match &*value {
            Some(value) => Ok(value.clone()),
            None => Ok(value.insert(Arc::new(make()?)).clone()),
        }
    }

    fn slot<K, T>(&self, path: Path, key: &K) -> Arc<Slot<K, T>>
    where
        K: Clone + Eq + Hash + Send + Sync + 'static,
        T: Send + Sync + 'static,
    {
        let mut hasher = QuickHasher::default();
        key.hash(&mut hasher);
        let hash = hasher.finish();
        let is_wanted = |slot: &Slot<K, T>| slot.path == path && slot.key == *key;

        let mut slots = lock(&self.0);
        let found = slots.iter().rposition(|(known, slot)| {
            *known == hash && slot.downcast_ref().is_some_and(is_wanted)
        });
        let slot = match found {
            Some(position) => slots.remove(position).1,
            None => Arc::new(Slot::<K, T> { key: key.clone(), path, value: Mutex::new(None) }),
        };
        slots.push((hash, slot.clone()));
        let evicted = (slots.len() > CAPACITY).then(|| slots.remove(0));
        // Releasing a program calls the driver, which others need not wait for.
        drop(slots);
        drop(evicted);
        slot.downcast().expect("the slot was found or made with this type")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_value_is_dropped() {
        let cache = RecentPrograms::default();
        let get = |key: usize| cache.get_or_make(Path::Cpu, &key, || Ok(key)).unwrap();
        let (first, second) = (Arc::downgrade(&get(0)), Arc::downgrade(&get(1)));
        (2..CAPACITY).for_each(|key| drop(get(key)));
        get(0);
        assert!(second.upgrade().is_some());
        get(CAPACITY);
        assert!(first.upgrade().is_some() && second.upgrade().is_none());
    }

    #[test]
    fn paths_and_types_of_key_are_kept_apart() {
        let cache = RecentPrograms::default();
        assert_eq!(*cache.get_or_make(Path::Cpu, &7u32, || Ok(1)).unwrap(), 1);
        assert_eq!(*cache.get_or_make(Path::Portable, &7u32, || Ok(2)).unwrap(), 2);
        assert_eq!(*cache.get_or_make(Path::Cpu, &7i32, || Ok(3)).unwrap(), 3);
        assert_eq!(*cache.get_or_make(Path::Cpu, &7u32, || Ok(4)).unwrap(), 1);
    }
}
