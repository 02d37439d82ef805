//! Playing a recorded block: giving each instruction token to its wave.

use std::hint::select_unpredictable;
use std::slice;
use std::sync::Arc;

use att_machine::{Location, Track};
use att_records::raw::{Buffers, Timing};
use att_records::{Category, OtherSimd, record};
use att_tokens::bulk::Stretch;
use att_tokens::bulk::rdna::{Entry, Lexed};
use att_tokens::rdna::{Header, ImmOne, Immediate, Inst, Kind, Misc, ValuInst, WaveReady};

use crate::wave::{Input, Wave};
use crate::{Action, Op, PacketModel};

/// The slots of the traced SIMD.
pub(crate) const SLOTS: usize = 32;

/// A made-up slot, whose wave gathers the instructions of the neighbouring SIMD. That way they take
/// the path of all other instructions, and need no branch of their own.
const NEIGHBOUR: usize = SLOTS;

/// A made-up slot that stays empty. Sending unusual ops there spares the others a test for them.
const NOBODY: usize = NEIGHBOUR + 1;

/// Room for all of those. As a power of two, it spares a check of bounds.
const SEATS: usize = (NOBODY + 1).next_power_of_two();

/// An INST token's op has up to nine bits.
const OP_CODES: usize = 512;

/// Where the table of routes has the meaning of a VALU_INST token.
const SHORT_VALU: usize = OP_CODES;

/// An op, and where it goes.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
struct Route {
    /// Its record without the time, if it does not stall.
    words: [u32; 2],
    /// 0 for the slot that the token names, or else [`NEIGHBOUR`] or [`NOBODY`].
    least_seat: u32,
    action: Action,
}

impl Route {
    fn new(op: Op, least_seat: usize) -> Self {
        let words = Timing::brief(op.category(), 0, op.cycles().into(), 0).words();
        Self { words, least_seat: least_seat as u32, action: op.action() }
    }

    /// It is not kept whole, so that a route fits in 16 bytes.
    #[inline(always)]
    fn op(&self) -> Op {
        let record = Timing::from_words(self.words, 0);
        Op::new(self.action, record.category(), record.duration() as u32)
    }
}

/// The newest wave of each slot, and what the latest header says that ops mean.
#[derive(Clone, Debug)]
pub(crate) struct Player {
    pub(crate) header: Header,
    routes: Arc<[Route; OP_CODES + 1]>,
    waves: [Option<Box<Wave>>; SEATS],
}

/// The builder or a drafter. It takes all that is not for a wave of the [`Player`].
pub(crate) trait Host {
    fn player(&mut self) -> &mut Player;

    /// Takes what is meant for a slot without a wave.
    fn take_stray(&mut self, slot: u8, input: Input);

    fn take_token(&mut self, token: &Lexed);
}

impl Player {
    pub(crate) fn new<M: PacketModel>(header: Header) -> Self {
        Self::with_routes(header, routes::<M>(header))
    }

    /// A player with the same header, and no waves.
    pub(crate) fn blank(&self) -> Self {
        Self::with_routes(self.header, self.routes.clone())
    }

    fn with_routes(header: Header, routes: Arc<[Route; OP_CODES + 1]>) -> Self {
        let mut waves = std::array::from_fn(|_| None);
        let gatherer = Wave::new(Track::draft(Buffers::default(), 0, false));
        waves[NEIGHBOUR] = Some(Box::new(gatherer));
        Self { header, routes, waves }
    }

    /// The neighbour's instructions must have been taken out.
    pub(crate) fn set_header<M: PacketModel>(&mut self, header: Header) {
        if header != self.header {
            self.header = header;
            self.routes = routes::<M>(header);
        }
    }

    /// Takes instructions that issue at once in a running wave, and returns the first entry that is anything
    /// else. This loop has no call in it, so all that it needs stays in registers.
    #[inline(always)]
    fn take_usual<M: PacketModel>(
        &mut self,
        entries: &mut slice::Iter<'_, Entry>,
    ) -> Option<Entry> {
        let routes = &*self.routes;
        let mut takes = |entry: Entry| {
            let route = &routes[route_index::<M>(entry)];
            let seat = route.least_seat.max(named_slot::<M>(entry).into());
            let timing = Timing::from_words(route.words, entry.time);
            let wave = self.waves[seat as usize % SEATS].as_deref_mut();
            wave.is_some_and(|wave| wave.try_usual(timing, entry.is_valu()))
        };
        entries.find(|&&entry| !entry.is_issue() || !takes(entry)).copied()
    }

    /// The number that records give the traced workgroup processor.
    pub(crate) fn traced_cu(&self) -> u8 {
        Location::compute_unit(self.header.shader_array, self.header.wgp)
    }

    pub(crate) fn is_traced(&self, location: Location) -> bool {
        location.cu == self.traced_cu() && location.simd == self.header.simd
    }

    #[inline(always)]
    pub(crate) fn slot(&mut self, slot: u8) -> &mut Option<Box<Wave>> {
        &mut self.waves[usize::from(slot) % SLOTS]
    }

    pub(crate) fn slots(&mut self) -> &mut [Option<Box<Wave>>] {
        &mut self.waves[..SLOTS]
    }

    pub(crate) fn waves(&mut self) -> impl Iterator<Item = &mut Wave> {
        self.slots().iter_mut().filter_map(Option::as_deref_mut)
    }

    /// Takes out the instructions of the neighbouring SIMD, and adds them to `list` if there is one.
    pub(crate) fn take_other_simd(&mut self, list: Option<&mut Vec<OtherSimd>>) {
        let cu = self.traced_cu();
        let Some(gatherer) = &mut self.waves[NEIGHBOUR] else { return };
        let timings = &mut gatherer.track.buffers.timings;
        if let Some(list) = list {
            list.extend(timings.iter().map(|timing| {
                let cycles = timing.duration() as u16;
                record!(OtherSimd { time: timing.time, cycles, cu, category: timing.category() })
            }));
        }
        timings.clear();
    }
}

fn routes<M: PacketModel>(header: Header) -> Arc<[Route; OP_CODES + 1]> {
    Arc::new(std::array::from_fn(|code| {
        let op = match code {
            SHORT_VALU => Op::issue(Category::Valu, 1),
            code => M::op(code as u32, header),
        };
        match op.action() {
            Action::Issue => Route::new(op, 0),
            Action::OtherSimd => Route::new(Op::issue(op.category(), op.cycles()), NEIGHBOUR),
            _ => Route::new(op, NOBODY),
        }
    }))
}

/// Takes the tokens of one block.
#[inline(never)]
pub(crate) fn play<M: PacketModel>(stretch: &Stretch<'_, Entry, Lexed>, host: &mut impl Host) {
    let mut entries = stretch.entries().iter();
    while let Some(entry) = host.player().take_usual::<M>(&mut entries) {
        if entry.is_issue() {
            take_issue::<M>(entry, host);
        } else {
            take_other::<M>(entry, stretch, host);
        }
    }
}

#[inline(always)]
fn take_issue<M: PacketModel>(entry: Entry, host: &mut impl Host) {
    let player = host.player();
    let route = player.routes[route_index::<M>(entry)];
    let slot =
        if route.least_seat == NEIGHBOUR as u32 { NEIGHBOUR as u8 } else { named_slot::<M>(entry) };
    let input = Input::Inst { op: route.op(), is_short: entry.is_valu(), time: entry.time };
    match &mut player.waves[usize::from(slot) % SEATS] {
        Some(wave) => wave.take(input),
        None => host.take_stray(slot, input),
    }
}

// INST and VALU_INST tokens alternate at random. They share a path, so that there is no branch to predict
// between them.
#[inline(always)]
fn route_index<M: PacketModel>(entry: Entry) -> usize {
    let inst = Inst::read(entry.bits.into(), M::GENERATION);
    select_unpredictable(entry.is_valu(), SHORT_VALU, inst.op.into())
}

#[inline(always)]
fn named_slot<M: PacketModel>(entry: Entry) -> u8 {
    let inst = Inst::read(entry.bits.into(), M::GENERATION);
    let valu = ValuInst::read(entry.bits.into(), M::GENERATION);
    select_unpredictable(entry.is_valu(), valu.slot, inst.slot)
}

#[inline(always)]
fn take_other<M: PacketModel>(
    entry: Entry,
    stretch: &Stretch<'_, Entry, Lexed>,
    host: &mut impl Host,
) {
    let generation = M::GENERATION;
    let bits = entry.bits.into();
    let time = entry.time;
    match entry.kind(generation) {
        Kind::WaveReady => {
            give_each(WaveReady::read(bits, generation).slots, Input::Ready(time), host);
        }
        Kind::ImmOne => give(ImmOne::read(bits, generation).slot, Input::Immediate(time), host),
        Kind::Immediate => {
            give_each(Immediate::read(bits, generation).slots, Input::Immediate(time), host);
        }
        _ => {
            let Some(token) = stretch.listed(entry) else { return };
            // Most MISC tokens only carry time.
            let is_blank = token.kind(generation) == Kind::Misc
                && Misc::read(token.bits(), generation) == Misc::default();
            if !is_blank {
                host.take_token(token);
            }
        }
    }
}

#[inline(always)]
pub(crate) fn give(slot: u8, input: Input, host: &mut impl Host) {
    match host.player().slot(slot) {
        Some(wave) => wave.take(input),
        None => host.take_stray(slot, input),
    }
}

#[inline(always)]
fn give_each(mut slots: u16, input: Input, host: &mut impl Host) {
    while slots != 0 {
        give(slots.trailing_zeros() as u8, input, host);
        slots &= slots - 1;
    }
}
