//! Which iteration of a loop each instruction of a wave is in.

use std::collections::HashMap;
use std::sync::Arc;

use att_stream::{Category, Instruction, Pc, WavePiece};

/// What has to be known of a loop to count its iterations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopShape {
    head: Pc,
    /// In order of address.
    body: Arc<[Pc]>,
}

impl LoopShape {
    /// That of the loop with these instructions, in order of address.
    pub fn new(head: Pc, body: &[Pc]) -> Self {
        Self { head, body: body.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum InLoop {
    Unseen,
    Head,
    Inside,
    Outside,
}

#[derive(Clone, Copy, Debug, Default)]
struct LoopProgress {
    /// How often the wave has executed the head.
    begun: u64,
    /// Whether its latest record was the first of a gfx9 barrier at the head, which has two.
    is_half_way: bool,
}

/// Numbers the iterations of each wave from 0. One begins whenever the wave executes the loop's head.
#[derive(Clone, Debug)]
pub struct Iterations {
    shape: LoopShape,
    /// By site.
    places: Vec<InLoop>,
    waves: HashMap<u64, LoopProgress>,
}

impl Iterations {
    /// A counter for the waves of one stream.
    pub fn new(shape: LoopShape) -> Self {
        Self { shape, places: Vec::new(), waves: HashMap::new() }
    }

    /// Fills `numbers` with the iteration of each instruction of `piece`: `None` outside the loop.
    pub fn number(&mut self, piece: &WavePiece<'_>, numbers: &mut Vec<Option<u64>>) {
        let mut progress = self.waves.remove(&piece.info().id).unwrap_or_default();
        self.places.resize(piece.pcs().len().max(1), InLoop::Unseen);
        numbers.clear();
        numbers.extend(piece.instructions().map(|instruction| {
            let place = self.place_of(&instruction);
            let is_head = place == InLoop::Head;
            progress.begun += u64::from(is_head && !progress.is_half_way);
            progress.is_half_way = is_head && instruction.category == Category::Message;
            // A wave that enters the loop elsewhere than at its head is in its first iteration too.
            (place != InLoop::Outside).then(|| progress.begun.saturating_sub(1))
        }));
        if !piece.is_last() {
            self.waves.insert(piece.info().id, progress);
        }
    }

    #[inline]
    fn place_of(&mut self, instruction: &Instruction) -> InLoop {
        let place = &mut self.places[instruction.site.index()];
        if *place == InLoop::Unseen {
            *place = match self.shape.body.binary_search(&instruction.pc) {
                Ok(_) if instruction.pc == self.shape.head => InLoop::Head,
                Ok(_) => InLoop::Inside,
                Err(_) => InLoop::Outside,
            };
        }
        *place
    }
}
