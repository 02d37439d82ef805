//! Giving a wait on gfx10 the time that it waited.
//!
//! There the record of a wait lasts 3 cycles however long it waits, and the next instruction comes that much later.

use std::collections::HashMap;

use att_records::raw::{PieceParts, Timing};
use att_stream::{Code, Generation, WavePiece};

use super::roles::{Role, Roles};

/// Passes on the pieces of one stream, with each wait lasting until the next instruction.
#[derive(Clone, Debug)]
pub struct Retimer {
    /// `None` if the stream's waits need no help.
    roles: Option<Roles>,
    /// For each wave whose latest piece ended with a wait, that record and its site.
    held: HashMap<u64, (Timing, u32)>,
    timings: Vec<Timing>,
    sites: Vec<u32>,
}

impl Retimer {
    /// For a stream of this `generation` that ran `code`.
    pub fn new(code: &Code, generation: Generation) -> Self {
        let roles = (generation == Generation::Gfx10).then(|| Roles::new(code.clone(), generation));
        Self { roles, held: HashMap::new(), timings: Vec::new(), sites: Vec::new() }
    }

    /// Whether it changes any piece.
    pub fn is_needed(&self) -> bool {
        self.roles.is_some()
    }

    /// The piece to use in place of this one. A wait at its end moves to the wave's next.
    pub fn retime<'a>(&'a mut self, piece: &WavePiece<'a>) -> WavePiece<'a> {
        let parts = PieceParts::of(piece);
        let Some(roles) = &mut self.roles else { return parts.into_piece() };
        roles.prepare_for(piece);
        self.timings.clear();
        self.sites.clear();
        let mut wait = self.held.remove(&parts.info.id);
        let first_index = parts.first_index - u64::from(wait.is_some());
        for ((instruction, &timing), &site) in
            piece.instructions().zip(parts.timings).zip(parts.sites)
        {
            if let Some((mut timing, site)) = wait.take() {
                let gap = (instruction.time - timing.end()).max(0);
                timing.set_cycles(
                    i64::from(timing.duration()) + gap,
                    i64::from(timing.stall()) + gap,
                );
                self.timings.push(timing);
                self.sites.push(site);
            }
            if matches!(
                roles.of(instruction.site, instruction.category, piece.pcs()).role,
                Role::Wait { .. } | Role::UnknownWait
            ) {
                wait = Some((timing, site));
            } else {
                self.timings.push(timing);
                self.sites.push(site);
            }
        }
        match wait {
            Some((timing, site)) if parts.last => {
                self.timings.push(timing);
                self.sites.push(site);
            }
            Some(wait) => _ = self.held.insert(parts.info.id, wait),
            None => {}
        }
        PieceParts { timings: &self.timings, sites: &self.sites, first_index, ..parts }.into_piece()
    }
}
