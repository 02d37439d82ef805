//! The code objects that load and unload markers have announced.

use std::collections::BTreeMap;
use std::sync::Arc;

use att_records::AddressTable;

/// How many code objects can be loaded at once. Further markers are dropped.
pub const MAX_CODE_OBJECTS: usize = 16_384;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Object {
    pub(crate) id: u64,
    pub(crate) address: u64,
    pub(crate) size: u64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Objects {
    /// By id, each with the number of its load.
    active: Arc<BTreeMap<u64, (u64, Object)>>,
    loads: u64,
    pub(crate) live: AddressTable,
    /// The objects that were loaded before the trace began. Unloading leaves them here.
    pub(crate) from_start: AddressTable,
}

impl Objects {
    pub(crate) fn is_full(&self) -> bool {
        self.active.len().max(self.from_start.len()) >= MAX_CODE_OBJECTS
    }

    /// Returns whether the id was not loaded yet.
    pub(crate) fn load(&mut self, object: Object, from_start: bool) -> bool {
        if self.active.contains_key(&object.id) {
            return false;
        }
        Arc::make_mut(&mut self.active).insert(object.id, (self.loads, object));
        self.loads += 1;
        self.live.insert(object.address, object.size, object.id);
        if from_start {
            self.from_start.insert(object.address, object.size, object.id);
        }
        true
    }

    /// Returns whether the id was loaded.
    pub(crate) fn unload(&mut self, id: u64) -> bool {
        let Some(&(_, object)) = self.active.get(&id) else { return false };
        Arc::make_mut(&mut self.active).remove(&id);
        self.live.remove(object.address);
        true
    }

    pub(crate) fn in_load_order(&self) -> Vec<Object> {
        let by_load: BTreeMap<u64, Object> = self.active.values().copied().collect();
        by_load.into_values().collect()
    }
}
