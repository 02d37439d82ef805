//! The source of instructions as it was before each change, for the waves that were launched then.

use std::fmt;

use att_stitch::Snapshot;

struct Earlier {
    version: u32,
    /// It held for the waves that were launched before this byte of the stream.
    until: u64,
    source: Option<Snapshot>,
}

#[derive(Default)]
pub(super) struct CodeVersions {
    pub(super) current: u32,
    /// In order. Only those that a wave may still need are kept.
    earlier: Vec<Earlier>,
}

impl CodeVersions {
    pub(super) fn new(current: u32) -> Self {
        Self { current, earlier: Vec::new() }
    }

    /// Begins the next version at byte `offset`. `snapshot` gives the source as it is until then.
    pub(super) fn change(&mut self, offset: u64, snapshot: impl FnOnce() -> Option<Snapshot>) {
        if self.earlier.last().is_none_or(|last| last.until < offset) {
            self.earlier.push(Earlier { version: self.current, until: offset, source: snapshot() });
        }
        self.current = self.current.wrapping_add(1);
    }

    /// Keeps only those of the waves that were launched at `launches`, and those that hold from byte `unread` on.
    pub(super) fn prune(&mut self, launches: &[u64], unread: u64) {
        let mut from = 0;
        self.earlier.retain(|earlier| {
            let bytes = std::mem::replace(&mut from, earlier.until)..earlier.until;
            bytes.end > unread || launches.iter().any(|launch| bytes.contains(launch))
        });
    }

    pub(super) fn has(&self, version: u32) -> bool {
        version == self.current || self.earlier.iter().any(|earlier| earlier.version == version)
    }

    /// The version for a wave that was launched at byte `offset`, with its source unless that is the current one.
    pub(super) fn at(&mut self, offset: u64) -> (u32, Option<&mut Snapshot>) {
        let index = self.earlier.partition_point(|earlier| earlier.until <= offset);
        match self.earlier.get_mut(index) {
            Some(earlier) => (earlier.version, earlier.source.as_mut()),
            None => (self.current, None),
        }
    }
}

impl fmt::Debug for CodeVersions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CodeVersions").field("current", &self.current).finish_non_exhaustive()
    }
}
