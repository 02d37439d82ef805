//! Building part of a wave before its earlier tokens have been taken.
//!
//! What a token does to a wave depends only on the wave's last few tokens. So a drafter gives the
//! first tokens that it sees of a slot, the *head*, to a blank wave, and then keeps a copy of that
//! wave as the *joint*. From there on it builds at full speed. Later the builder gives the head to
//! the true wave. If that comes out like the joint, it would have gone on just as the draft did, and
//! can leap to the draft's end.

use att_records::Pc;

use crate::{Spares, Track};

/// The time at which a drafter takes a wave to have begun whose launch it has not seen. It is before every
/// token, and leaves room for arithmetic.
pub const LONG_AGO: i64 = i64::MIN / 2;

/// A wave that can be drafted.
pub trait Draftable: Clone {
    /// What a token means for one wave.
    type Input: Copy;

    /// Its records.
    fn track(&mut self) -> &mut Track;

    /// Takes an input of a head. Returns whether it affects other waves just as it did in the draft.
    fn repeat(&mut self, input: Self::Input, jumps: &Jumps) -> bool;

    /// A copy with only the records that the next tokens can touch, unless those are many.
    fn tail(&self) -> Option<Self>;

    /// Drops all records but those that the next tokens can touch.
    fn shorten(&mut self);

    /// Whether further tokens would do the same to it as to `joint`, besides what their tracks say.
    fn is_like(&self, joint: &Self) -> bool;

    /// Takes on all but the track of `draft`, whose first record is at `position` here.
    fn take_over(&mut self, draft: &Self, position: usize);
}

/// The targets of the PC tokens of drafted blocks, in order.
///
/// Only the builder knows the loaded code objects, so a drafter uses stand-ins.
#[derive(Debug, Default)]
pub struct Jumps(Vec<Pc>);

impl Jumps {
    /// Stands for the target of the PC token with this number.
    pub fn stand_in(number: usize) -> Pc {
        Pc::new(u64::MAX, number as u64)
    }

    /// Notes the target of the next PC token.
    pub fn push(&mut self, target: Pc) {
        self.0.push(target);
    }

    /// The target for a stand-in, if it is known yet. A blank stays one.
    pub fn resolve(&self, stand_in: Pc) -> Pc {
        match self.0.get(stand_in.address as usize) {
            Some(&target) if !stand_in.is_null() => target,
            _ => stand_in,
        }
    }
}

/// A slot's head while it is being gathered, and the blank wave that has taken it.
#[derive(Debug)]
pub struct Listener<W: Draftable> {
    /// The wave as far as it is known.
    pub wave: Box<W>,
    /// Its inputs since the first drafted block began.
    pub head: Vec<W::Input>,
}

impl<W: Draftable> Listener<W> {
    /// Ends the head, and returns the wave to go on with.
    pub fn join(mut self) -> (Leap<W>, Box<W>) {
        self.wave.shorten();
        self.wave.track().begin_draft();
        let joint = Some(W::clone(&self.wave));
        (Leap { head: self.head, joint, draft: None }, self.wave)
    }

    /// Ends a head that is all there is of the wave.
    pub fn into_leap(mut self, spares: &mut Spares) -> Leap<W> {
        spares.give(std::mem::take(&mut self.wave.track().buffers));
        Leap { head: self.head, joint: None, draft: None }
    }
}

/// All that drafted blocks do to one wave.
#[derive(Debug)]
pub struct Leap<W: Draftable> {
    head: Vec<W::Input>,
    /// A wave that was launched within the blocks has neither head nor joint.
    joint: Option<W>,
    /// The wave after its last token in the blocks.
    pub draft: Option<Box<W>>,
}

impl<W: Draftable> Default for Leap<W> {
    fn default() -> Self {
        Self { head: Vec::new(), joint: None, draft: None }
    }
}

impl<W: Draftable> Leap<W> {
    /// Whether it is for the wave that was in its slot before the blocks.
    pub fn continues_a_wave(&self) -> bool {
        !self.head.is_empty()
    }

    /// Whether the draft is right for `wave`, which has yet to take the head.
    pub fn fits(&mut self, wave: &W) -> bool {
        let Some(mut probe) = wave.tail() else { return false };
        let unknown = Jumps::default();
        if !self.head.iter().all(|&input| probe.repeat(input, &unknown)) {
            return false;
        }
        let Some(joint) = &mut self.joint else { return true };
        let Some(draft) = &mut self.draft else { return true };
        probe.shorten();
        probe.track().meets(joint.track(), draft.track()) && probe.is_like(joint)
    }

    /// Brings a wave that it [fits](Self::fits), or one that has just been launched, up to date.
    pub fn apply(self, wave: &mut W, jumps: &Jumps, spares: &mut Spares) {
        for input in self.head {
            wave.repeat(input, jumps);
        }
        let Some(mut draft) = self.draft else { return };
        let position = match self.joint {
            Some(mut joint) => wave.track().splice(joint.track(), draft.track(), jumps),
            None => wave.track().fill_from(draft.track(), jumps),
        };
        wave.take_over(&draft, position);
        spares.give(std::mem::take(&mut draft.track().buffers));
    }
}
