//! Finds the opcodes that a processor has.

use std::collections::HashSet;

use anyhow::Result;

use crate::bits::Bits;
use crate::encoding::Encoding;
use crate::llvm::{FILLER, Llvm, Probe};

/// One opcode in one encoding, with operands that LLVM accepts.
#[derive(Clone, Debug)]
pub(crate) struct Opcode {
    /// Its position among the layout's encodings.
    pub(crate) encoding: usize,
    pub(crate) base: Bits,
    /// Its length, counting a literal that it always has.
    pub(crate) words: u8,
    pub(crate) mnemonic: String,
}

impl Opcode {
    /// The bits of the first word by which the decoder looks it up.
    pub(crate) fn key(&self, encodings: &[Encoding]) -> u32 {
        let encoding = &encodings[self.encoding];
        self.base.0[0] & (encoding.prefix_mask | encoding.opcode_mask)
    }
}

/// Tries every opcode of every encoding.
pub(crate) fn discover(llvm: Llvm, encodings: &[Encoding]) -> Result<Vec<Opcode>> {
    let mut found: Vec<Opcode> = Vec::new();
    for variants in [false, true] {
        let known: HashSet<u32> = found.iter().map(|opcode| opcode.key(encodings)).collect();
        let mut candidates = Vec::new();
        for (index, encoding) in encodings.iter().enumerate() {
            if encoding.is_variant != variants {
                continue;
            }
            let free = (Bits::word(encoding.opcode_mask) | encoding.splits) & !encoding.mask;
            for identity in free.subsets().map(|bits| bits | encoding.value) {
                let word = identity.0[0];
                let owner = encodings
                    .iter()
                    .find(|other| (word ^ other.value.0[0]) & other.prefix_mask == 0);
                let key = word & (encoding.prefix_mask | encoding.opcode_mask);
                if owner.is_some_and(|owner| owner.prefix_mask == encoding.prefix_mask)
                    && (!variants || known.contains(&key))
                {
                    candidates.push((index, identity));
                }
            }
        }
        found.extend(try_bases(llvm, encodings, &candidates)?);
    }
    found.sort_by_key(|opcode| (opcode.key(encodings), opcode.encoding, opcode.base));
    Ok(found)
}

/// For each candidate, the first base that LLVM accepts without complaint, or else with one.
fn try_bases(
    llvm: Llvm,
    encodings: &[Encoding],
    candidates: &[(usize, Bits)],
) -> Result<Vec<Opcode>> {
    let mut best: Vec<Option<(Opcode, bool)>> = vec![None; candidates.len()];
    // Most opcodes take the first base, so the others are tried only for those that do not.
    for round in [0..1, 1..usize::MAX] {
        let mut attempts = Vec::new();
        for (slot, &(index, identity)) in candidates.iter().enumerate() {
            let encoding = &encodings[index];
            if !matches!(best[slot], Some((_, false))) {
                let bases = encoding.bases.iter().take(round.end).skip(round.start);
                let mut seen = HashSet::new();
                let bases = bases.map(|&base| identity | base & !encoding.identity());
                attempts.extend(
                    bases.filter(|&base| seen.insert(base)).map(|base| (slot, index, base)),
                );
            }
        }
        let probes: Vec<Probe> = attempts
            .iter()
            .map(|&(_, index, base)| {
                let encoding = &encodings[index];
                let fillers = &[FILLER; 3][..if encoding.fixed_literals { 3 } else { 1 }];
                [&base.0[..encoding.words.into()], fillers].concat()
            })
            .collect();
        for ((slot, index, base), reply) in attempts.into_iter().zip(llvm.disassemble(&probes)?) {
            let Some(reply) = reply else { continue };
            let Some(words) = reply.words.filter(|&words| words >= encodings[index].words) else {
                continue;
            };
            let is_better =
                best[slot].as_ref().is_none_or(|&(_, complained)| complained && !reply.complains());
            if is_better {
                let mnemonic = reply.mnemonic().to_owned();
                best[slot] =
                    Some((Opcode { encoding: index, base, words, mnemonic }, reply.complains()));
            }
        }
    }
    Ok(best.into_iter().flatten().map(|(opcode, _)| opcode).collect())
}
