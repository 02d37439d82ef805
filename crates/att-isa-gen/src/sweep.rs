//! Holding `att-isa` against LLVM on every opcode, with random operands and modifiers.
//!
//! Most random words are no instruction. So each opcode takes a random walk: a step sets a few fields
//! and bits at random, and stands if LLVM accepts the result. Nothing here reads the tables.

use anyhow::{Context, Result};
use att_isa::Target;

use crate::bits::{Bits, Field};
use crate::discover;
use crate::encoding::{Encoding, Layout};
use crate::learn::{LITERAL, LONG_LITERAL};
use crate::llvm::{FILLER, Llvm, Probe, Reply};

/// What a sweep of one processor and wave size found.
#[derive(Debug, Default)]
pub struct Sweep {
    /// The variants of opcodes that it started from.
    pub forms: usize,
    /// The instructions that LLVM accepted.
    pub instructions: usize,
    /// How many of them have another length in `att-isa`.
    pub wrong_lengths: usize,
    /// Those that have another length or text: the words, LLVM's text and ours.
    pub differences: Vec<(Vec<u32>, String, String)>,
}

struct Random(u64);

impl Random {
    fn next(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
        (self.0 >> 32) as u32
    }

    fn below(&mut self, bound: usize) -> usize {
        self.next() as usize % bound
    }
}

/// Sets one or two fields, often to a literal or an aligned register, and usually flips a flag.
fn step(mut bits: Bits, encoding: &Encoding, random: &mut Random) -> Bits {
    let fields: Vec<Field> = encoding.registers.iter().chain(&encoding.numbers).copied().collect();
    let named = fields.iter().fold(encoding.identity(), |named, field| named | field.mask());
    let flags: Vec<u8> = (Bits::all(encoding.words) & !named).positions().collect();
    for _ in 0..=random.below(2) {
        let field = fields[random.below(fields.len())];
        bits = match random.below(8) {
            0 if encoding.sources.contains(&field) => {
                bits.with(field, if random.below(4) > 0 { LITERAL } else { LONG_LITERAL } as u32)
            }
            1..=3 => bits.with(field, random.next() & !3),
            _ => bits.with(field, random.next()),
        };
        // Where the format has no such literal, LLVM takes words of the instruction itself for one.
        let lacks_literal = match u64::from(bits.get(field)) {
            LONG_LITERAL => encoding.words > 2,
            LITERAL => encoding.words > 2 && encoding.sources.is_empty(),
            _ => false,
        };
        if field.width() == 9 && lacks_literal {
            bits = bits.with(field, 0x100);
        }
    }
    if !flags.is_empty() && random.below(3) > 0 {
        bits = bits ^ Bits::of(&[flags[random.below(flags.len())]]);
    }
    bits
}

/// LLVM's default spelling, unless that refuses the instruction or loses a high half.
fn expected_text(with_halves: Reply, without_halves: Option<Reply>) -> String {
    let is_faithful = |plain: &Reply| {
        !plain.complains() && (!with_halves.text.contains(".h") || plain.text.contains("op_sel"))
    };
    without_halves.filter(is_faithful).map_or(with_halves.text.clone(), |plain| plain.text)
}

/// Takes `steps` steps from one in `stride` of the processor's forms.
pub fn sweep(processor: &'static str, wave64: bool, steps: usize, stride: usize) -> Result<Sweep> {
    let target = Target::from_name(processor).context("unknown processor")?.with_wave64(wave64);
    let layout = Layout::of(target);
    let encodings = layout.encodings();
    let llvm = Llvm { processor, wave64, halves: layout >= Layout::Gfx12 };
    let mut walkers =
        Vec::from_iter(discover::discover(llvm, &encodings)?.into_iter().step_by(stride));
    let mut random = Random(1);
    let mut sweep = Sweep { forms: walkers.len(), ..Sweep::default() };
    for _ in 0..steps {
        let tried: Vec<Bits> = walkers
            .iter()
            .map(|walker| step(walker.base, &encodings[walker.encoding], &mut random))
            .collect();
        let plain = walkers
            .iter()
            .zip(&tried)
            .map(|(walker, bits)| &bits.0[..encodings[walker.encoding].words.into()]);
        // Fillers show the length, and then random words in their place show the literal.
        let mut probes: Vec<Probe> = plain.map(|words| [words, &[FILLER; 3]].concat()).collect();
        let lengths: Vec<Option<u8>> =
            llvm.disassemble(&probes)?.into_iter().map(|reply| reply?.words).collect();
        for (probe, length) in probes.iter_mut().zip(&lengths) {
            let plain = probe.len() - 3;
            probe[plain..].fill_with(|| {
                [
                    random.next(),
                    random.next(),
                    random.next() % 90,
                    (random.next() % 20).wrapping_neg(),
                ][random.below(4)]
            });
            probe.truncate(length.map_or(plain, usize::from));
        }
        let replies = llvm.disassemble(&probes)?;
        let without_halves = match llvm.halves {
            true => Llvm { halves: false, ..llvm }.disassemble(&probes)?,
            false => vec![None; probes.len()],
        };
        let answers = lengths.into_iter().zip(replies).zip(without_halves);
        for (((walker, bits), probe), ((length, reply), without_halves)) in
            walkers.iter_mut().zip(tried).zip(&probes).zip(answers)
        {
            let Some((length, reply)) = length.zip(reply).filter(|(_, reply)| !reply.complains())
            else {
                continue;
            };
            // The step has strayed into DPP, which has walkers of its own and no room for a literal.
            if reply.mnemonic().ends_with("_dpp") && reply.mnemonic() != walker.mnemonic {
                continue;
            }
            let bytes: Vec<u8> =
                probe.iter().chain(&[FILLER; 3]).flat_map(|word| word.to_le_bytes()).collect();
            let ours = att_isa::decode(target, &bytes).context("there are four bytes")?;
            let has_length = ours.size() == 4 * usize::from(length);
            sweep.instructions += 1;
            sweep.wrong_lengths += usize::from(!has_length);
            if reply.mnemonic() == walker.mnemonic {
                walker.base = bits;
            }
            let expected = expected_text(reply, without_halves);
            if !has_length || ours.to_string() != expected {
                let note =
                    if has_length { String::new() } else { format!(" ({} bytes)", ours.size()) };
                sweep.differences.push((probe.clone(), expected, format!("{ours}{note}")));
            }
        }
    }
    Ok(sweep)
}
