//! Finds which bits each part of an opcode's text depends on, by flipping them one at a time.

use std::collections::{BTreeMap, BTreeSet};

use att_isa::generator::Symbolic;

use crate::bits::{Bits, Field};
use crate::discover::Opcode;
use crate::encoding::Encoding;
use crate::tokens::{MAX_ELEMENTS, Parsed, Slot, name};

/// A modifier's declared field is taken whole up to this width. A wider one can hold several.
const MAX_JOINED_BITS: u8 = 9;

/// One operand or modifier, before its spellings are known.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub(crate) slot: Slot,
    pub(crate) field: Field,
    pub(crate) selectors: Bits,
    pub(crate) symbolic: Option<Symbolic>,
    /// For a modifier, a setting in which it shows, and its name there.
    pub(crate) shown: Option<(Bits, String)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Structure {
    pub(crate) parts: Vec<Part>,
    /// The bits that LLVM accepts only as they are in the base.
    pub(crate) fixed: Bits,
}

/// The settings to ask about: each context, and then each of its single changes.
pub(crate) fn questions(opcode: &Opcode, encoding: &Encoding) -> Vec<Bits> {
    let free: Vec<u8> = (Bits::all(opcode.words) & !encoding.identity()).positions().collect();
    let contexts = [Bits::NONE].into_iter().chain(encoding.contexts.iter().copied());
    let around = |context: Bits| {
        [Bits::NONE]
            .into_iter()
            .chain(free.iter().map(|&bit| Bits::of(&[bit])))
            .map(move |flip| opcode.base ^ context ^ flip)
    };
    contexts.flat_map(around).collect()
}

/// Modifiers that change together.
#[derive(Default)]
struct Cluster {
    bits: Bits,
    names: BTreeSet<String>,
    shown: Option<(Bits, String)>,
    text: String,
}

/// `texts` are LLVM's answers to the [`questions`].
pub(crate) fn analyse(
    opcode: &Opcode,
    encoding: &Encoding,
    texts: &[Option<&str>],
) -> Option<Structure> {
    let settings = questions(opcode, encoding);
    let base = Parsed::new(texts[0]?, encoding.is_one_operand);
    let is_like_base = |text: &Option<&str>| {
        text.map(|text| Parsed::new(text, encoding.is_one_operand))
            .filter(|parsed| parsed.is_like(&base))
            .is_some()
    };
    let mut operands = BTreeMap::<Slot, (Bits, String)>::new();
    let mut clusters = Vec::<Cluster>::new();
    let mut accepted = Bits::NONE;
    let per_context = settings.len() / (1 + encoding.contexts.len());
    // Within each context, a part of the text depends on the bits whose flips change it.
    for (settings, texts) in settings
        .chunks(per_context)
        .zip(texts.chunks(per_context))
        .filter(|(_, texts)| is_like_base(&texts[0]))
    {
        let centre = Parsed::new(texts[0]?, encoding.is_one_operand);
        for (&setting, text) in settings.iter().zip(texts) {
            let Some(text) = text else { continue };
            let flip = setting ^ settings[0];
            accepted = accepted | flip;
            let changed = Parsed::new(text, encoding.is_one_operand);
            // A few flips throw LLVM's printer off altogether.
            let lost =
                centre.modifiers.iter().filter(|modifier| !changed.modifiers.contains(modifier));
            if !changed.is_like(&base) || lost.count() > 2 {
                continue;
            }
            for index in (0..base.operands.len())
                .filter(|&index| !flip.any() || changed.operands[index] != centre.operands[index])
            {
                for slot in (0..centre.elements(index).max(changed.elements(index)))
                    .map(|element| Slot::Operand(index, element))
                {
                    let before = centre.text(&slot);
                    let after = changed.text(&slot);
                    let (bits, seen) = operands.entry(slot).or_default();
                    if before != after {
                        *bits = *bits | flip;
                    }
                    *seen += &after;
                }
            }
            note_modifiers(&mut clusters, encoding, (&centre, &changed), setting, flip);
        }
    }
    let filled = operands.into_iter().filter(|(_, (_, seen))| !seen.is_empty());
    let mut parts: Vec<Part> =
        filled.map(|(slot, (bits, seen))| part(slot, bits, &seen, opcode, encoding)).collect();
    for cluster in clusters {
        let others =
            base.modifiers.iter().filter(|&&modifier| !cluster.names.contains(name(modifier)));
        let slot = Slot::Modifiers(others.map(|&modifier| modifier.to_owned()).collect());
        parts.push(Part {
            shown: cluster.shown,
            ..part(slot, cluster.bits, &cluster.text, opcode, encoding)
        });
    }
    let used = parts.iter().fold(accepted, |used, part| used | part.field.mask() | part.selectors);
    Some(Structure { parts, fixed: Bits::all(encoding.words) & !used })
}

fn note_modifiers(
    clusters: &mut Vec<Cluster>,
    encoding: &Encoding,
    (centre, changed): (&Parsed<'_>, &Parsed<'_>),
    setting: Bits,
    flip: Bits,
) {
    let gained = changed
        .modifiers
        .iter()
        .filter(|modifier| !flip.any() || !centre.modifiers.contains(modifier));
    let lost = centre.modifiers.iter().filter(|modifier| !changed.modifiers.contains(modifier));
    for (modifier, is_shown) in
        gained.map(|modifier| (modifier, true)).chain(lost.map(|modifier| (modifier, false)))
    {
        let fields = encoding
            .numbers
            .iter()
            .filter(|field| field.width() <= MAX_JOINED_BITS)
            .map(|field| field.mask());
        let joined = fields.chain(
            encoding.groups.iter().copied().filter(|&group| group.longest_run().mask() == group),
        );
        let bits =
            joined.filter(|&group| (group & flip).any()).fold(flip, |bits, group| bits | group);
        let shown = is_shown.then(|| (setting, name(modifier).to_owned()));
        let mut own = Cluster {
            bits,
            names: [name(modifier).to_owned()].into(),
            shown,
            text: (*modifier).to_owned(),
        };
        // Modifiers that share a bit or a name are one part.
        while let Some(index) = clusters
            .iter()
            .position(|other| (other.bits & own.bits).any() || !other.names.is_disjoint(&own.names))
        {
            let other = clusters.remove(index);
            own.names.extend(other.names);
            own.bits = own.bits | other.bits;
            own.shown = other.shown.or(own.shown);
            own.text = other.text + &own.text;
        }
        clusters.push(own);
    }
}

/// Splits the bits that a slot depends on into a field and selectors. `seen` is text from the slot.
fn part(slot: Slot, mut bits: Bits, seen: &str, opcode: &Opcode, encoding: &Encoding) -> Part {
    let is_operand = matches!(slot, Slot::Operand(..));
    let is_bracket = matches!(slot, Slot::Operand(_, MAX_ELEMENTS));
    let symbolic =
        Symbolic::ALL.iter().find(|(_, mark)| seen.contains(mark)).map(|&(rule, _)| rule);
    let overlap = |field: &&Field| (field.mask() & bits).count();
    let literal = Field(encoding.words * 32, 32 * (opcode.words - encoding.words));
    let register = encoding
        .registers
        .iter()
        .filter(|_| is_operand)
        .max_by_key(overlap)
        .filter(|field| overlap(field) > 0);
    let number = encoding
        .numbers
        .iter()
        .chain([&literal])
        .max_by_key(overlap)
        .filter(|field| overlap(field) > register.map_or(0, |field| overlap(&field)));
    let field = match (number, register) {
        // Whether a list closes follows no pattern, so every setting of its bits is asked about.
        _ if is_bracket => Field(0, 0),
        (Some(&field), _) if symbolic.is_some() || field == literal => field,
        (Some(field), _) => Field::spanning(field.mask() & bits),
        (None, Some(&field)) => field,
        (None, None) => bits.longest_run(),
    };
    for &group in encoding.groups.iter().filter(|_| is_operand) {
        let selectors = if is_bracket { bits } else { bits & !field.mask() };
        if (group & selectors).any() {
            bits = bits | group;
        }
    }
    Part {
        slot,
        field,
        selectors: bits & !field.mask() & !encoding.identity(),
        symbolic,
        shown: None,
    }
}
