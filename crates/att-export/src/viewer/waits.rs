//! The viewer's pairing of waits with memory instructions. It goes by text, quirks and all.

use std::collections::VecDeque;
use std::io::Write;

use super::spool::List;

/// No counter holds as many, but a wave that never waits would fill any memory.
const MAX_QUEUED: usize = 1 << 12;

/// In the order in which `s_wait_idle` empties them.
#[derive(Clone, Copy, Debug)]
pub(super) enum ViewerQueue {
    Load,
    Store,
    Sample,
    Lds,
    Scalar,
    Export,
    Bvh,
    Tensor,
    Async,
}

/// Which lists of flat instructions a wait releases.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Flat {
    Neither,
    Loads,
    Stores,
    Both,
}

/// What an instruction does to the queues.
#[derive(Clone, Debug, Default)]
pub(super) enum CounterEffect {
    #[default]
    None,
    /// So many entries.
    Queue(ViewerQueue, usize),
    /// One entry, which can overtake others.
    Unordered(ViewerQueue),
    Flat {
        is_store: bool,
    },
    Wait(Vec<(ViewerQueue, usize, Flat)>),
    WaitIdle,
}

/// The number after a counter's name and one more character.
fn limit(text: &str, name: &str) -> usize {
    let after =
        text.split_once(name).and_then(|(_, rest)| rest.get(1..)).unwrap_or_default().trim_start();
    let (digits, radix) = after.strip_prefix("0x").map_or((after, 10), |digits| (digits, 16));
    let digits = digits.split(|c: char| !c.is_digit(radix)).next().unwrap_or_default();
    usize::from_str_radix(digits, radix).unwrap_or(0)
}

impl CounterEffect {
    pub(super) fn of(text: &str, major: u8) -> Self {
        let starts = |prefix| text.starts_with(prefix);
        let has = |part| text.contains(part);
        let nearly_starts =
            |prefix| starts(prefix) || text.get(1..).is_some_and(|rest| rest.starts_with(prefix));
        let is_split = major >= 12;
        let is_store = major > 9 && has("store");
        let scalar = if is_split { ViewerQueue::Scalar } else { ViewerQueue::Lds };
        match () {
            () if starts("s_wait_idle") && is_split => Self::WaitIdle,
            () if starts("s_wait") && !starts("s_wait_alu") => Self::wait(text, major),
            () if starts("s_load") || starts("s_store") => Self::Unordered(scalar),
            () if starts("s_sendmsg") => {
                Self::Queue(scalar, 1 + usize::from(major > 9 && has("_rtn")))
            }
            () if starts("s_") || starts("v_") => Self::None,
            () if is_split && has("_bvh") => Self::Queue(ViewerQueue::Bvh, 1),
            () if is_split && nearly_starts("ds_") && (has("param_load") || has("ds_direct")) => {
                Self::Queue(ViewerQueue::Export, 1)
            }
            () if starts("ds_") || is_split && nearly_starts("ds_") => {
                Self::Queue(ViewerQueue::Lds, 1)
            }
            () if is_split && nearly_starts("tensor_") => Self::Queue(ViewerQueue::Tensor, 1),
            () if starts("global_load_async_") || starts("global_store_async_") => {
                Self::Queue(ViewerQueue::Async, 1)
            }
            () if is_split && has("_prefetch_") => Self::None,
            () if starts("global_") || starts("scratch_") || nearly_starts("buffer_") => {
                Self::Queue(
                    if is_store || is_split && starts("global_wb") {
                        ViewerQueue::Store
                    } else {
                        ViewerQueue::Load
                    },
                    1,
                )
            }
            () if starts("flat_") => Self::Flat { is_store },
            () => Self::None,
        }
    }

    fn wait(text: &str, major: u8) -> Self {
        let counters: &[(&str, ViewerQueue, Flat)] = match major {
            9 => &[
                ("lgkmcnt", ViewerQueue::Lds, Flat::Loads),
                ("vmcnt", ViewerQueue::Load, Flat::Loads),
            ],
            10 | 11 => &[
                ("vscnt", ViewerQueue::Store, Flat::Stores),
                ("vmcnt", ViewerQueue::Load, Flat::Loads),
                ("lgkmcnt", ViewerQueue::Lds, Flat::Both),
            ],
            _ => &[
                ("bvhcnt", ViewerQueue::Bvh, Flat::Neither),
                ("expcnt", ViewerQueue::Export, Flat::Neither),
                ("samplecnt", ViewerQueue::Sample, Flat::Neither),
                ("kmcnt", ViewerQueue::Scalar, Flat::Neither),
                ("storecnt", ViewerQueue::Store, Flat::Stores),
                ("loadcnt", ViewerQueue::Load, Flat::Loads),
                ("tensorcnt", ViewerQueue::Tensor, Flat::Neither),
                ("asynccnt", ViewerQueue::Async, Flat::Neither),
                ("dscnt", ViewerQueue::Lds, Flat::Both),
            ],
        };
        let named = counters.iter().filter(|(name, ..)| text.contains(name));
        Self::Wait(named.map(|&(name, queue, flat)| (queue, limit(text, name), flat)).collect())
    }
}

/// One wave's outstanding instructions, by line number.
#[derive(Debug, Default)]
pub(super) struct ViewerOutstanding {
    queues: [VecDeque<u32>; 9],
    is_unordered: [bool; 9],
    /// Loads and stores.
    flat: [VecDeque<u32>; 2],
}

fn enqueue(queue: &mut VecDeque<u32>, line: u32) {
    queue.drain(..queue.len().saturating_sub(MAX_QUEUED));
    queue.push_back(line);
}

impl ViewerOutstanding {
    /// Adds an element to `entries` for each counter that releases something.
    pub(super) fn execute(&mut self, effect: &CounterEffect, line: u32, entries: &mut List) {
        match *effect {
            CounterEffect::None => {}
            CounterEffect::Queue(queue, count) => {
                (0..count).for_each(|_| enqueue(&mut self.queues[queue as usize], line))
            }
            CounterEffect::Unordered(queue) => {
                enqueue(&mut self.queues[queue as usize], line);
                self.is_unordered[queue as usize] = true;
            }
            CounterEffect::Flat { is_store } => {
                enqueue(&mut self.flat[usize::from(is_store)], line);
                self.is_unordered[ViewerQueue::Lds as usize] = true;
                self.is_unordered
                    [if is_store { ViewerQueue::Store } else { ViewerQueue::Load } as usize] = true;
            }
            CounterEffect::Wait(ref counters) => {
                for &(queue, limit, flat) in counters {
                    write_entry(line, &self.release(queue as usize, limit, flat), entries);
                }
            }
            CounterEffect::WaitIdle => {
                write_entry(
                    line,
                    &Vec::from_iter(self.queues.iter_mut().flat_map(std::mem::take)),
                    entries,
                );
            }
        }
    }

    fn release(&mut self, queue: usize, limit: usize, flat: Flat) -> Vec<u32> {
        let mut released = Vec::new();
        self.is_unordered[queue] &= limit > 0;
        if self.is_unordered[queue] {
            return released;
        } else if flat != Flat::Neither {
            released.extend(self.flat[usize::from(flat == Flat::Stores)].drain(..));
        }
        let queue = &mut self.queues[queue];
        released.extend(queue.drain(..queue.len().saturating_sub(limit)));
        if flat == Flat::Both && !released.is_empty() {
            released.extend(self.flat[1].drain(..));
        }
        released
    }
}

fn write_entry(line: u32, released: &[u32], entries: &mut List) {
    if let Some((first, rest)) = released.split_first() {
        let bytes = entries.next();
        // Writing to a vector cannot fail.
        let _ = write!(bytes, "[{line},[[{first},0]");
        let _ = rest.iter().try_for_each(|line| write!(bytes, ",[{line},0]"));
        bytes.extend(b"]]");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries(major: u8, program: &str) -> String {
        let (mut outstanding, mut entries, mut json) =
            (ViewerOutstanding::default(), List::default(), Vec::new());
        for (line, text) in (1..).zip(program.split("; ")) {
            outstanding.execute(&CounterEffect::of(text, major), line, &mut entries);
        }
        entries.write("", &mut json).unwrap();
        String::from_utf8(json).unwrap().replace(",0]", "]")
    }

    #[test]
    fn waits_release_the_oldest() {
        let program =
            "global_load_dword; tbuffer_store_format_x; s_waitcnt vmcnt(1); s_waitcnt vmcnt(0)";
        assert_eq!(entries(9, program), "[3,[[1]]],[4,[[2]]]");
        assert_eq!(entries(11, program), "[4,[[1]]]");
    }

    #[test]
    fn scalar_loads_hold_everything_until_zero() {
        assert_eq!(
            entries(9, "ds_read_b32; s_load_dword; s_waitcnt lgkmcnt(1); s_waitcnt lgkmcnt(0)"),
            "[4,[[1],[2]]]"
        );
    }

    #[test]
    fn quirks_are_kept() {
        assert_eq!(entries(10, "global_store_dword; s_waitcnt_vscnt null, 0x3"), "[2,[[1]]]");
        assert_eq!(
            entries(12, "global_load_b32; ds_load_b32; s_wait_loadcnt_dscnt 0x100"),
            "[3,[[1]]]"
        );
        assert_eq!(
            entries(12, "flat_store_b32; s_wait_dscnt 0x0; ds_load_b32; s_wait_dscnt 0x0"),
            "[4,[[3],[1]]]"
        );
    }
}
