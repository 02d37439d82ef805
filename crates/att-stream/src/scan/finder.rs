//! Finding and applying a few kinds of token, the same way on every generation.

use att_machine::registers::{Granules, Pipe, Registers, USERDATA2, Write};
use att_tokens::bulk::{self, Block, Cpu, Feed, Stretch, Tape};
use att_tokens::{WriteError, gfx9, rdna};

use crate::stream::{HEADER_BYTES, Opening};
use crate::{Dispatch, Error, Event, EventKind, Generation};

/// What a stream's first eight bytes settle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct TokenFormat {
    pub(super) generation: Generation,
    pub(super) header: [u8; HEADER_BYTES],
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Hit {
    Gfx9(bulk::gfx9::Lexed),
    Rdna(bulk::rdna::Lexed),
}

impl Hit {
    pub(super) fn bit_offset(&self) -> u64 {
        match self {
            Self::Gfx9(token) => token.byte_offset * 8,
            Self::Rdna(token) => token.bit_offset(),
        }
    }
}

/// What the meaning of later tokens depends on, besides the registers.
#[derive(Clone, Debug, Default)]
pub(super) struct Context {
    /// Only gfx1250 has any.
    pub(super) recent_slots: rdna::RecentSlots,
    /// The hardware's own clock on gfx9.
    pub(super) timestamp: Option<u64>,
    /// What shifts the ends of instructions on gfx9.
    pub(super) phase: Option<u8>,
}

pub(super) enum FoundToken {
    Dispatch(Dispatch),
    Event(Event),
}

impl FoundToken {
    pub(super) fn deliver(self, sink: &mut dyn crate::Sink) {
        match self {
            Self::Dispatch(dispatch) => sink.dispatch(&dispatch),
            Self::Event(event) => sink.event(&event),
        }
    }
}

impl TokenFormat {
    /// Takes a token of any kind into `registers`.
    pub(super) fn apply(&self, registers: &mut Registers, hit: Hit) -> Option<FoundToken> {
        let header = u64::from_le_bytes(self.header).into();
        let (stamp, granules) = match hit {
            Hit::Gfx9(token) => match att_gfx9::apply_register_token(registers, token)? {
                att_gfx9::Effect::Dispatch(stamp) => {
                    (stamp, att_gfx9::granules(gfx9::Header::read(header, self.generation)))
                }
                att_gfx9::Effect::PartialFlush(stamp) => {
                    return Some(FoundToken::Event(stamp.event(EventKind::CsPartialFlush)));
                }
                att_gfx9::Effect::Reports(_) => return None,
            },
            Hit::Rdna(mut token) => {
                token.time = 0;
                match att_rdna::apply_register_token(registers, &token, self.generation)? {
                    att_rdna::Effect::Dispatch(stamp) => (
                        stamp,
                        Granules::of_version(rdna::Header::read(header, self.generation).version),
                    ),
                    att_rdna::Effect::Event(event) => return Some(FoundToken::Event(event)),
                    att_rdna::Effect::Reports(_) => return None,
                }
            }
        };
        Some(FoundToken::Dispatch(registers.dispatch(stamp, granules)))
    }

    /// Takes tokens for their effect on `registers` alone.
    pub(super) fn apply_all(&self, registers: &mut Registers, hits: &[Hit]) {
        for &hit in hits {
            self.apply(registers, hit);
        }
    }

    /// The header, and tokens that recreate `registers` and `context`.
    pub(super) fn preamble(&self, registers: &Registers, context: &Context) -> Vec<u8> {
        let written = match self.generation {
            Generation::Gfx9 => gfx9_preamble(registers, context),
            generation => rdna_preamble(generation, registers, context),
        };
        // Every field fits its token, so no write fails. The writer's header gives way to the stream's.
        let tokens = written.unwrap_or_default().into_iter().skip(HEADER_BYTES);
        self.header.into_iter().chain(tokens).collect()
    }
}

fn gfx9_preamble(registers: &Registers, context: &Context) -> Result<Vec<u8>, WriteError> {
    /// Any version that a writer accepts would do.
    const VERSION: u8 = 4;
    /// The class of the user-data registers.
    const USER_DATA: u8 = 3;
    /// Two ticks. A first reset sets the clock back by one, and must leave it above 0.
    const RESET_CYCLES: u32 = 8;
    let mut writer = gfx9::Writer::new(Vec::new(), gfx9::Header::default().version(VERSION))?;
    // A stream's first reset only learns the clock's origin, and misses the time that it stands for.
    // So the first must be one that stands for none.
    if let Some(value) = context.timestamp {
        writer.write(RESET_CYCLES, gfx9::Misc::default().kind(gfx9::Misc::TIME_RESET))?;
        writer.write(0, gfx9::Timestamp::default().value(value))?;
    }
    if let Some(note) = context.phase.and_then(att_gfx9::phase_note) {
        writer.write(0, note)?;
    }
    // These tokens give the micro engine plus one, modulo two.
    for write in registers.preamble() {
        match write {
            Write::Compute(Pipe { me, pipe }, address, data) => {
                let token = gfx9::RegCsPriv::default().me(1 - me).pipe(pipe);
                writer.write(0, token.address(address as u8).data(data))?;
            }
            Write::Channel(word) => {
                let token = gfx9::Reg::default().me(1).class(USER_DATA).write(true);
                writer.write(0, token.address(USERDATA2).data(word))?;
            }
        }
    }
    Ok(writer.finish())
}

fn rdna_preamble(
    generation: Generation,
    registers: &Registers,
    context: &Context,
) -> Result<Vec<u8>, WriteError> {
    let mut writer = rdna::Writer::new(Vec::new(), rdna::Header::for_generation(generation))?;
    for write in registers.preamble() {
        let token = match write {
            Write::Compute(Pipe { me, pipe }, address, data) => {
                rdna::Reg::default().compute(true).me(me).pipe(pipe).address(address).data(data)
            }
            Write::Channel(word) => rdna::Reg::default().address(USERDATA2).data(word),
        };
        writer.write(0, token)?;
    }
    for token in context.recent_slots.recreating_tokens() {
        writer.write(0, token)?;
    }
    Ok(writer.finish())
}

/// Which tokens to find.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Interest {
    Registers,
    /// Those, and what a cut between dispatches depends on.
    Waves,
    /// Every token at which a cut can begin.
    Boundaries,
}

#[derive(Debug)]
enum BlockScanner {
    Gfx9(bulk::gfx9::Scanner),
    Rdna(bulk::rdna::Scanner, Box<Tape>),
}

impl BlockScanner {
    fn scan(&mut self, block: Block<'_>, visit: &mut dyn FnMut(Hit)) {
        match self {
            Self::Gfx9(scanner) => scanner.scan(block, |token| visit(Hit::Gfx9(token))),
            Self::Rdna(scanner, tape) => {
                scanner.record(block, tape);
                drain(tape, visit);
            }
        }
    }
}

fn drain(tape: &mut Tape, visit: &mut dyn FnMut(Hit)) {
    tape.rdna.stretches().flat_map(Stretch::tokens).for_each(|token| visit(Hit::Rdna(token)));
    tape.clear();
}

/// Finds tokens in bytes that begin on a token boundary.
#[derive(Debug)]
pub(super) struct TokenFinder {
    scanner: BlockScanner,
    feed: Feed,
}

fn gfx9_scanner(has_header: bool, interest: Interest) -> BlockScanner {
    use bulk::gfx9::Scanner as Gfx9;
    let cpu = Cpu::detect();
    let registers = att_gfx9::REGISTER_TOKENS;
    let waves = gfx9::Kind::set(&[gfx9::Kind::WaveStart, gfx9::Kind::WaveEnd]);
    let start = if has_header { HEADER_BYTES as u64 } else { 0 };
    BlockScanner::Gfx9(match interest {
        Interest::Registers => Gfx9::untimed(cpu, registers, start),
        Interest::Waves => Gfx9::timed(cpu, registers | waves),
        Interest::Boundaries => Gfx9::timed(cpu, u32::MAX),
    })
}

fn rdna_scanner(generation: Generation, interest: Interest) -> BlockScanner {
    use bulk::rdna::Scanner as Rdna;
    use rdna::Kind::{
        self, Header, Inst, Timestamp, ValuInst, WaveEnd, WaveReady, WaveStart, WaveStartExt,
    };
    let cpu = Cpu::detect();
    let registers = att_rdna::REGISTER_TOKENS;
    let waves = registers | Kind::set(&[Header, WaveStart, WaveStartExt, WaveEnd]);
    let scanner = match interest {
        Interest::Registers => Rdna::untimed(cpu, generation, registers),
        // Only a scanner that keeps the clock follows gfx1250's recent slots.
        Interest::Waves if generation == Generation::Gfx1250 => {
            Rdna::exact(cpu, generation, waves | Kind::set(&[Inst, ValuInst]))
        }
        Interest::Waves => Rdna::untimed(cpu, generation, waves),
        // It would take these two kinds out of order.
        Interest::Boundaries => Rdna::exact(cpu, generation, !Kind::set(&[WaveReady, Timestamp])),
    };
    BlockScanner::Rdna(scanner, Box::default())
}

impl TokenFinder {
    pub(super) fn new(generation: Generation, has_header: bool, interest: Interest) -> Self {
        let scanner = match generation {
            Generation::Gfx9 => gfx9_scanner(has_header, interest),
            _ => rdna_scanner(generation, interest),
        };
        let follows_resets = generation == Generation::Gfx9 && interest != Interest::Registers;
        Self { scanner, feed: Feed::new(if follows_resets { gfx9::LOOK_AHEAD_BYTES } else { 0 }) }
    }

    pub(super) fn push(&mut self, piece: &[u8], visit: &mut dyn FnMut(Hit)) {
        self.feed.push(piece, |block| self.scanner.scan(block, visit));
    }

    /// Returns how many bytes there were.
    pub(super) fn finish(mut self, visit: &mut dyn FnMut(Hit)) -> u64 {
        let length = self.feed.length();
        self.feed.finish(|block| self.scanner.scan(block, visit));
        if let BlockScanner::Rdna(scanner, tape) = &mut self.scanner {
            scanner.finish(tape);
            drain(tape, visit);
        }
        length
    }
}

/// A [`TokenFinder`] for a whole stream, which first has to see the header.
#[derive(Debug)]
pub(super) struct StreamFinder {
    interest: Interest,
    opening: Opening,
    running: Option<(TokenFormat, TokenFinder)>,
}

impl StreamFinder {
    pub(super) fn new(interest: Interest) -> Self {
        Self { interest, opening: Opening::default(), running: None }
    }

    pub(super) fn push(
        &mut self,
        mut piece: &[u8],
        visit: &mut dyn FnMut(&TokenFormat, Hit),
    ) -> Result<(), Error> {
        if self.running.is_none()
            && let Some((generation, header)) = self.opening.take(&mut piece)
        {
            let mut finder = TokenFinder::new(generation, true, self.interest);
            finder.push(&self.opening.taken(), &mut |_| {});
            self.running = Some((TokenFormat { generation, header }, finder));
        }
        if let Some((format, finder)) = &mut self.running {
            finder.push(piece, &mut |hit| visit(format, hit));
        }
        self.opening.refusal().map_or(Ok(()), |refusal| Err(refusal.into()))
    }

    /// Returns the stream's length.
    pub(super) fn finish(self, visit: &mut dyn FnMut(&TokenFormat, Hit)) -> Result<u64, Error> {
        let (format, finder) = self.running.ok_or_else(|| self.opening.final_refusal())?;
        Ok(finder.finish(&mut |hit| visit(&format, hit)))
    }

    pub(super) fn read(
        mut self,
        reader: &mut dyn std::io::Read,
        visit: &mut dyn FnMut(&TokenFormat, Hit),
    ) -> Result<u64, Error> {
        let read = crate::stream::read_pieces(reader, |piece| self.push(piece, visit).is_ok());
        let length = self.finish(visit);
        read?;
        length
    }
}
