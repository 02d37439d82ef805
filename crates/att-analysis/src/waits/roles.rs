//! What each instruction means for the wait counters.

use att_stream::isa::{Counter, Unit};
use att_stream::{Category, Code, Generation, Pc, Site};

use super::sieve::Step;
use crate::TimeClass;
use crate::effects::{effects, mnemonic};

pub(super) const COUNTERS: usize = 10;

/// What a memory instruction leaves outstanding.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Raise {
    /// A bit for each counter.
    pub(super) counters: u16,
    /// Whether it can complete before earlier ones, as scalar and flat accesses can.
    pub(super) is_unordered: bool,
    pub(super) is_lds: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Role {
    #[default]
    Unseen,
    Plain,
    /// With its cycles, or 0 if they are not known.
    Matrix(u32),
    Raise(Raise),
    /// The index of its limits.
    Wait(u32),
    /// A wait at a barrier. Unless it is a named one, the whole workgroup meets there.
    Barrier {
        is_named: bool,
    },
    /// From gfx12 on, the arrival at the workgroup's barrier.
    Signal,
    /// Its stall is time that it asked for.
    Pause,
    /// So is all of it.
    End,
    Unplaced,
}

/// The counters that a wait names, each with the count to which it must fall.
#[derive(Clone, Debug)]
pub(super) struct Limits {
    pub(super) counts: Vec<(usize, usize)>,
    /// Its class when nothing is known to be outstanding.
    pub(super) class: TimeClass,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Roles {
    pub(super) by_site: Vec<Role>,
    pub(super) limits: Vec<Limits>,
}

fn index(counter: Counter) -> usize {
    counter as usize % COUNTERS
}

impl Roles {
    #[inline(always)]
    pub(super) fn of(&mut self, step: &Step, pc: Pc, code: &Code, generation: Generation) -> Role {
        match self.by_site[step.site.index()] {
            Role::Unseen => self.learn(step, pc, code, generation),
            role => role,
        }
    }

    #[cold]
    pub(super) fn learn(
        &mut self,
        step: &Step,
        pc: Pc,
        code: &Code,
        generation: Generation,
    ) -> Role {
        let role = match step.category {
            _ if step.site == Site::UNPLACED => Role::Unplaced,
            Category::Salu | Category::Jump | Category::Next => Role::Plain,
            _ => self.classify(pc, code, generation),
        };
        self.by_site[step.site.index()] = role;
        role
    }

    fn classify(&mut self, pc: Pc, code: &Code, generation: Generation) -> Role {
        let found = effects(code, pc, generation);
        if !found.raises.is_empty() {
            return Role::Raise(Raise {
                counters: found.raises.iter().fold(0, |bits, &counter| bits | 1 << index(counter)),
                is_unordered: found.unit == Some(Unit::ScalarMemory) || found.raises.len() > 1,
                is_lds: found.unit == Some(Unit::Lds),
            });
        } else if !found.waits.is_empty() {
            let names =
                |wanted: &[Counter]| found.waits.iter().any(|(own, _)| wanted.contains(own));
            let class = if names(&[Counter::Load, Counter::Store, Counter::Scalar]) {
                TimeClass::Memory
            } else if names(&[Counter::Lds]) {
                TimeClass::Lds
            } else {
                TimeClass::OtherWait
            };
            let counts =
                found.waits.iter().map(|&(counter, count)| (index(counter), count as usize));
            self.limits.push(Limits { counts: counts.collect(), class });
            return Role::Wait(self.limits.len() as u32 - 1);
        }
        match found.unit {
            Some(Unit::Matrix) => Role::Matrix(found.matrix_cycles.unwrap_or(0)),
            Some(Unit::Sequencer) => match &*mnemonic(code, pc) {
                "s_barrier" => Role::Barrier { is_named: false },
                "s_barrier_wait" => Role::Barrier { is_named: !names_workgroup(code, pc) },
                name if name.starts_with("s_barrier_signal") && names_workgroup(code, pc) => {
                    Role::Signal
                }
                name if name.starts_with("s_endpgm") => Role::End,
                _ => Role::Pause,
            },
            _ => Role::Plain,
        }
    }
}

/// Whether the operand of a split barrier is -1, which stands for the workgroup's own.
fn names_workgroup(code: &Code, pc: Pc) -> bool {
    let (text, _) = code.text(pc).unwrap_or_default();
    matches!(text.split_whitespace().nth(1), Some("-1" | "0xffff" | "65535"))
}
