//! The class of each cycle of a wave, instruction by instruction, for drawing it.

use std::collections::HashMap;

use att_stream::{Category, Code, Generation, Instruction, WavePiece};

use super::queues::{Access, Queues};
use super::roles::{Role, Roles};
use super::sieve::Step;
use crate::TimeClass;

/// An instruction's cycles. The wave is idle from `before` to `start`, in `class` from there to `held_until`,
/// and issuing from there to `end`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Classified {
    pub instruction: Instruction,
    pub before: i64,
    pub start: i64,
    pub held_until: i64,
    pub end: i64,
    pub class: TimeClass,
}

/// Gives each cycle the class that [`Waits`](crate::Waits) counts it for.
#[derive(Clone, Debug)]
pub struct Classifier {
    code: Code,
    generation: Generation,
    roles: Roles,
    /// Each with the latest end of its instructions.
    waves: HashMap<u64, (i64, Queues)>,
    released: Vec<Access>,
}

impl Classifier {
    /// For a stream of this `generation` that ran `code`.
    pub fn new(code: Code, generation: Generation) -> Self {
        Self {
            code,
            generation,
            roles: Roles::default(),
            waves: HashMap::new(),
            released: Vec::new(),
        }
    }

    /// Gives `take` each instruction of `piece`, and returns the latest end of the wave's instructions.
    pub fn classify(&mut self, piece: &WavePiece<'_>, mut take: impl FnMut(&Classified)) -> i64 {
        let info = piece.info();
        let (mut before, mut queues) = self.waves.remove(&info.id).unwrap_or_else(|| {
            // A wave that is joined half way was not idle until then.
            let joined = piece.instructions().next().filter(|_| piece.first_index() > 0);
            (joined.map_or(info.begin, |first| first.time), Queues::default())
        });
        self.roles.by_site.resize(piece.pcs().len().max(1), Role::Unseen);
        for instruction in piece.instructions() {
            let step = Step::of(&instruction, before);
            let role = self.roles.of(&step, instruction.pc, &self.code, self.generation);
            let after_stall = step.start() + step.own_stall();
            let (class, held_until) = match (role, step.category) {
                (Role::Raise(raise), _) => {
                    queues.raise(raise, step.site, step.issue(), ());
                    (TimeClass::Stalled, after_stall)
                }
                (Role::Wait(limits), _) => (
                    queues.wait(&self.roles.limits[limits as usize], &mut self.released),
                    after_stall,
                ),
                // On gfx9 the arrival has a record of its own.
                (Role::Barrier { .. }, Category::Message)
                    if self.generation == Generation::Gfx9 =>
                {
                    (TimeClass::Stalled, after_stall)
                }
                (Role::Barrier { .. }, _) => (TimeClass::Barrier, step.end()),
                (Role::End, _) | (Role::Unplaced, Category::Context) => {
                    (TimeClass::OtherWait, step.end())
                }
                (Role::Pause | Role::Signal, _) | (Role::Unplaced, Category::Immediate) => {
                    (TimeClass::OtherWait, after_stall)
                }
                _ => (TimeClass::Stalled, after_stall),
            };
            take(&Classified {
                instruction,
                before,
                start: step.start(),
                held_until,
                end: step.end(),
                class,
            });
            before = step.end();
        }
        if !piece.is_last() {
            self.waves.insert(info.id, (before, queues));
        }
        before
    }
}
