//! `wstates<k>.json`: how many waves are in each state over time. It takes a sort, on disk if need be.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use att_stream::{StateSpan, WaveState};
use serde_json::json;

use super::spool::{List, write_object};

/// How many changes are sorted in memory.
const RUN_CHANGES: usize = if cfg!(test) { 8 } else { 4 << 20 };
const READ_BYTES: u64 = 32 << 10;

const STATE_BITS: u32 = 3;
const STATES: usize = 1 << STATE_BITS;

/// Stands for the state before the first of some spans, and after the last.
const NO_STATE: i64 = STATES as i64 - 1;

/// Each change is a time, the state that a wave leaves, and the one that it enters.
#[derive(Debug, Default)]
pub(super) struct Changes {
    held: Vec<i64>,
    file: Option<File>,
    runs: Vec<Range<u64>>,
}

/// What is left of a sorted run: in the file, and before that in memory, last first.
struct StateRun(Range<u64>, Vec<i64>);

impl StateRun {
    fn next(&mut self, file: &mut Option<File>) -> io::Result<Option<i64>> {
        if let Some(file) = file.as_mut().filter(|_| self.1.is_empty() && !self.0.is_empty()) {
            let mut bytes = vec![0; READ_BYTES.min(self.0.end - self.0.start) as usize];
            file.seek(SeekFrom::Start(self.0.start))?;
            file.read_exact(&mut bytes)?;
            self.0.start += bytes.len() as u64;
            self.1.extend(bytes.as_chunks().0.iter().rev().map(|&word| i64::from_le_bytes(word)));
        }
        Ok(self.1.pop())
    }
}

impl Changes {
    /// Adds spans that lie end to end from `time`, and moves that on.
    pub(super) fn add(
        &mut self,
        time: &mut i64,
        spans: &[StateSpan],
        folder: &Path,
    ) -> io::Result<()> {
        let change = |time: i64, left: i64, entered: i64| {
            (time << STATE_BITS | left) << STATE_BITS | entered
        };
        let mut state = NO_STATE;
        for span in spans {
            let left = std::mem::replace(&mut state, span.state.code().into());
            self.held.push(change(*time, left, state));
            *time = time.wrapping_add(span.duration.into());
            if self.held.len() >= RUN_CHANGES {
                self.spill(folder)?;
            }
        }
        if !spans.is_empty() {
            self.held.push(change(*time, state, NO_STATE));
        }
        Ok(())
    }

    fn spill(&mut self, folder: &Path) -> io::Result<()> {
        let file = self.file.take().map_or_else(|| tempfile::tempfile_in(folder), Ok)?;
        let mut file = BufWriter::new(self.file.insert(file));
        let start = self.runs.last().map_or(0, |run| run.end);
        self.runs.push(start..start + 8 * self.held.len() as u64);
        self.held.sort_unstable();
        self.held.drain(..).try_for_each(|change| file.write_all(&change.to_le_bytes()))?;
        file.flush()
    }

    pub(super) fn write(mut self, folder: &Path) -> io::Result<()> {
        self.held.sort_unstable_by_key(|&change| Reverse(change));
        let spilled = self.runs.into_iter().map(|range| StateRun(range, Vec::new()));
        let mut runs: Vec<StateRun> = spilled.chain([StateRun(0..0, self.held)]).collect();
        let mut heads = BinaryHeap::new();
        for (index, run) in runs.iter_mut().enumerate() {
            heads.extend(run.next(&mut self.file)?.map(|change| Reverse((change, index))));
        }
        let mut curves: [Curve; STATES] = Default::default();
        while let Some(mut head) = heads.peek_mut() {
            let Reverse((change, index)) = *head;
            let time = change >> (2 * STATE_BITS);
            curves[(change >> STATE_BITS) as usize % STATES].change(time, -1, folder)?;
            curves[change as usize % STATES].change(time, 1, folder)?;
            match runs[index].next(&mut self.file)? {
                Some(next) => *head = Reverse((next, index)),
                None => _ = PeekMut::pop(head),
            }
        }
        for (state, mut curve) in
            WaveState::ALL.iter().zip(curves).filter(|(_, curve)| curve.time.is_some())
        {
            curve.settle(folder)?;
            let name = format!("wstates{}.json", state.code());
            let lists = [("state", "[]", curve.counts), ("time", "[]", curve.times)];
            write_object(&folder.join(&name), &json!({ "name": name }), lists)?;
        }
        Ok(())
    }
}

#[derive(Default)]
struct Curve {
    times: List,
    counts: List,
    time: Option<i64>,
    count: i64,
}

impl Curve {
    fn change(&mut self, time: i64, step: i64, folder: &Path) -> io::Result<()> {
        if self.time != Some(time) {
            self.settle(folder)?;
        }
        (self.time, self.count) = (Some(time), self.count + step);
        Ok(())
    }

    fn settle(&mut self, folder: &Path) -> io::Result<()> {
        let Some(time) = self.time else { return Ok(()) };
        for (list, number) in [(&mut self.times, time), (&mut self.counts, self.count)] {
            list.next().extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
            list.bound(folder)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_on_disk_merge_in_order() {
        let folder = tempfile::tempdir().unwrap();
        let mut changes = Changes::default();
        let mut span = StateSpan::default();
        (span.state, span.duration) = (WaveState::Wait, 10);
        for mut begin in [40, 0, 30, 10, 20, 0, 5, 90, 40] {
            changes.add(&mut begin, &[span], folder.path()).unwrap();
        }
        assert_eq!(changes.runs.len(), 2);
        changes.write(folder.path()).unwrap();
        assert_eq!(
            std::fs::read_to_string(folder.path().join("wstates3.json")).unwrap(),
            r#"{"name":"wstates3.json","state":[2,3,2,1,1,1,2,0,1,0],"time":[0,5,10,15,20,30,40,50,90,100]}"#
        );
    }
}
