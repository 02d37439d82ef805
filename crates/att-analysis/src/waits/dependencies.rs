//! What each single execution of a wait waited for.

use std::collections::HashMap;

use att_stream::{Code, Generation, Instruction, Pc, WavePiece};

use super::queues::{Access, Queues};
use super::roles::{Role, Roles};
use super::sieve::Step;

/// An execution of a wait, and of one memory instruction that it waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Awaited {
    /// The wait's place among the instructions of its wave.
    pub wait_index: u64,
    /// The wait.
    pub wait: Instruction,
    /// The memory instruction's place among them.
    pub index: u64,
    /// Where that is.
    pub pc: Pc,
    /// When it was issued.
    pub issued: i64,
}

/// Follows the wait counters of the waves of one stream, as [`Waits`](crate::Waits) does.
#[derive(Clone, Debug)]
pub struct Dependencies {
    code: Code,
    generation: Generation,
    roles: Roles,
    /// Each access is marked with its place in its wave.
    waves: HashMap<u64, Queues<u64>>,
    released: Vec<Access<u64>>,
}

impl Dependencies {
    /// For a stream of this `generation` that ran `code`.
    pub fn new(code: Code, generation: Generation) -> Self {
        let roles = Roles::default();
        Self { code, generation, roles, waves: HashMap::new(), released: Vec::new() }
    }

    /// Gives `take` all that the waits of `piece` waited for, in order.
    pub fn follow(&mut self, piece: &WavePiece<'_>, mut take: impl FnMut(Awaited)) {
        let mut queues = self.waves.remove(&piece.info().id).unwrap_or_default();
        self.roles.by_site.resize(piece.pcs().len().max(1), Role::Unseen);
        for (index, instruction) in (piece.first_index()..).zip(piece.instructions()) {
            let step = Step::of(&instruction, instruction.time);
            let role = self.roles.of(&step, instruction.pc, &self.code, self.generation);
            match role {
                Role::Raise(raise) => queues.raise(raise, step.site, step.issue(), index),
                Role::Wait(limits) => {
                    queues.wait(&self.roles.limits[limits as usize], &mut self.released);
                    self.released.iter().for_each(|access| {
                        take(Awaited {
                            wait_index: index,
                            wait: instruction,
                            index: access.mark,
                            pc: piece.pcs()[access.site.index()],
                            issued: access.issued,
                        });
                    });
                }
                _ => {}
            }
        }
        if !piece.is_last() {
            self.waves.insert(piece.info().id, queues);
        }
    }
}
