//! Values of any type that are made once for a context.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::sync::{Arc, Mutex};

use crate::sync::lock;

/// Each value has a lock of its own, so that a slow build holds up only those who need it.
type Table<K, T> = HashMap<K, Arc<Mutex<Option<Arc<T>>>>>;

#[derive(Default)]
pub(crate) struct Cache(Mutex<BTreeMap<TypeId, Box<dyn Any + Send>>>);

impl Cache {
    pub(super) fn get_or_make<K, T, E>(
        &self,
        key: K,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<Arc<T>, E>
    where
        K: Eq + Hash + Send + 'static,
        T: Send + Sync + 'static,
    {
        let slot = lock(&self.0)
            .entry(TypeId::of::<Table<K, T>>())
            .or_insert_with(|| Box::new(Table::<K, T>::new()))
            .downcast_mut::<Table<K, T>>()
            .expect("tables are filed under their own type")
            .entry(key)
            .or_default()
            .clone();
        let mut slot = lock(&slot);
        match &*slot {
            Some(value) => Ok(value.clone()),
            None => Ok(slot.insert(Arc::new(make()?)).clone()),
        }
    }
}
