//! Learns how each opcode of a processor is spelled.
//!
//! Listing every value of every field of every opcode would take billions of questions. So a few
//! samples make a part's signature, and only the first part with a signature is listed in full.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Context, Result, ensure};

use crate::bits::{Bits, Field};
use crate::discover::Opcode;
use crate::encoding::{Encoding, Layout};
use crate::llvm::{Llvm, Probe};
use crate::runs::{self, Entries};
use crate::structure::{self, Part, Structure};
use crate::tables::Tables;
use crate::tokens::{Parsed, name};

// What a source field holds to ask for a literal of 32 bits, and on gfx1250 for one of 64.
pub(crate) const LITERAL: u64 = 255;
pub(crate) const LONG_LITERAL: u64 = 254;

/// A field up to this width is listed value by value.
const MAX_LISTED_BITS: u8 = 10;
const MAX_SELECTORS: u32 = 11;

/// With this many selectors, settings that agree on one value are taken to agree on all.
const MANY_SELECTORS: u32 = 5;

/// Registers of each kind, odd and even; special registers; and constants.
const SAMPLES: [u64; 15] =
    [1, 4, 8, 0x68, 0x6a, 0x7c, 0x7d, 0x7e, 0x84, 0xeb, 0xf0, 0xf8, 0x104, 0x151, 0x183];

/// Literals that tell 16-bit types from each other and from wider ones.
const SAMPLE_LITERALS: [u64; 5] = [3, 0xa5b5_edcb, 0x3c00, 0x3f80, 0xffff_ffff];

/// A literal as a buffer's offset, and moves with a row broadcast and from `xnack_mask`. Processors
/// differ on these, although single flips would not show it.
const DIALECT_PROBES: [&[u32]; 3] =
    [&[0xe050_0000, 0xff00_0000, 0x1234], &[0x7e00_02fa, 0x0001_5100], &[0x7e00_0268]];

/// One question about a part: its selectors, its field, and the literal that the field asks for.
type Point = (Bits, u64, Option<u64>);

/// The questions that list a part in full.
type Listed<'a> = (&'a Pupil<'a>, &'a Part, Vec<Point>);

/// What the processors of one family have taught so far.
pub(crate) struct Learner<'a> {
    pub(crate) layout: Layout,
    pub(crate) encodings: &'a [Encoding],
    pub(crate) tables: Tables,
    /// By a hash of an opcode's answers to single flips.
    shapes: HashMap<u64, usize>,
    /// By signature: a spelling for each setting of the selectors.
    spellings: HashMap<u64, Vec<usize>>,
    /// By [`Pupil::order_class`], the names of modifiers of which the first stands before the second.
    order: HashMap<((usize, bool), String, String), bool>,
}

/// An opcode whose shape is being learnt.
struct Pupil<'a> {
    opcode: &'a Opcode,
    encoding: &'a Encoding,
    identity: u64,
    text: String,
    structure: Structure,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Asks groups of questions at once, and returns each group's answers.
fn ask(llvm: Llvm, groups: impl Iterator<Item = Vec<Probe>>) -> Result<Vec<Vec<Option<String>>>> {
    let mut probes = Vec::new();
    let mut lengths = Vec::new();
    for group in groups {
        lengths.push(group.len());
        probes.extend(group);
    }
    let mut texts =
        llvm.disassemble(&probes)?.into_iter().map(|reply| reply.map(|reply| reply.text));
    Ok(lengths.into_iter().map(|length| texts.by_ref().take(length).collect()).collect())
}

impl Pupil<'_> {
    /// Opcodes of a format order their modifiers alike, but for these few.
    fn order_class(&self) -> (usize, bool) {
        (
            self.opcode.encoding,
            ["_lds_", "v_interp"].iter().any(|part| self.opcode.mnemonic.contains(part)),
        )
    }

    fn probe(&self, part: &Part, (selected, value, literal): Point) -> Probe {
        let bits = (self.opcode.base & !part.selectors | selected).with_wide(part.field, value);
        let mut words = bits.0[..self.opcode.words.into()].to_vec();
        if let Some(literal) = literal {
            words.truncate(self.encoding.words.into());
            words.push(literal as u32);
            if value == LONG_LITERAL || self.opcode.words > self.encoding.words + 1 {
                words.push((literal >> 32) as u32);
            }
        }
        words
    }

    fn read(&self, part: &Part, texts: &[Option<String>]) -> Vec<Option<String>> {
        let base = Parsed::new(&self.text, self.encoding.is_one_operand);
        let parsed = texts
            .iter()
            .map(|text| Some(Parsed::new(text.as_ref()?, self.encoding.is_one_operand)));
        parsed
            .map(|parsed| {
                parsed.filter(|parsed| parsed.is_like(&base)).map(|parsed| parsed.text(&part.slot))
            })
            .collect()
    }

    /// The values of the field that may ask for a literal, each with the literal's width.
    fn literals(&self, part: &Part, layout: Layout) -> &'static [(u64, u32)] {
        match (self.encoding.sources.contains(&part.field), layout) {
            (false, _) => &[],
            (true, Layout::Gfx1250) => &[(LONG_LITERAL, 64), (LITERAL, 32)],
            (true, _) => &[(LITERAL, 32)],
        }
    }

    /// The few questions whose answers are taken to tell this part's spelling from any other.
    fn signature_points(&self, part: &Part, layout: Layout) -> Vec<Point> {
        let selected = self.opcode.base & part.selectors;
        let value = self.opcode.base.get_wide(part.field);
        let values: BTreeSet<u64> = match part.field.width() {
            ..=5 => (0..1 << part.field.width()).collect(),
            6..=MAX_LISTED_BITS => {
                SAMPLES.iter().map(|sample| sample % (1 << part.field.width())).collect()
            }
            width => {
                runs::irregular_values(width.into()).chain([0, 1, 0x3c00, 0x3f80, 0xffff]).collect()
            }
        };
        let literals = self.literals(part, layout).iter().flat_map(|&(value, _)| {
            SAMPLE_LITERALS.map(|literal| (selected, value, Some(literal)))
        });
        let settings = part.selectors.subsets().map(|selected| (selected, value, None));
        // A selector can choose between kinds of register, or bring constants into play.
        let flipped = part.selectors.positions().filter(|_| matches!(part.field.width(), 8 | 9));
        let flipped = flipped
            .flat_map(|bit| [1, 0xf0].map(|value| (selected ^ Bits::of(&[bit]), value, None)));
        settings
            .chain(flipped)
            .chain(values.into_iter().map(|value| (selected, value, None)))
            .chain(literals)
            .collect()
    }

    /// The questions for one setting of the selectors.
    fn all_points(&self, part: &Part, selected: Bits, layout: Layout) -> Vec<Point> {
        let wide = |width: u32| {
            runs::irregular_values(width)
                .chain(runs::special_values(width))
                .collect::<BTreeSet<u64>>()
        };
        let values = match (part.symbolic.map(|rule| rule.name_bits()), part.field.width()) {
            (Some((names, rest)), _) => (0..=names).map(|name| name | rest).collect(),
            (None, ..=MAX_LISTED_BITS) => (0..1 << part.field.width()).collect(),
            (None, width) => wide(width.into()),
        };
        let literals = self.literals(part, layout);
        let plain = values.into_iter().filter(|value| literals.iter().all(|(own, _)| own != value));
        let literals = literals.iter().flat_map(|&(value, width)| {
            wide(width).into_iter().map(move |literal| (selected, value, Some(literal)))
        });
        plain.map(|value| (selected, value, None)).chain(literals).collect()
    }
}

impl<'a> Learner<'a> {
    pub(crate) fn new(layout: Layout, encodings: &'a [Encoding]) -> Self {
        Self {
            layout,
            encodings,
            tables: Tables::default(),
            shapes: HashMap::new(),
            spellings: HashMap::new(),
            order: HashMap::new(),
        }
    }

    /// Adds `opcodes` to the tables, as those of the member with this bit.
    pub(crate) fn learn(&mut self, llvm: Llvm, opcodes: &[Opcode], member: u32) -> Result<()> {
        let flips = |opcode: &Opcode| {
            let settings =
                structure::questions(opcode, &self.encodings[opcode.encoding]).into_iter();
            settings.map(|bits| bits.0[..opcode.words.into()].to_vec()).collect()
        };
        let answers = ask(llvm, opcodes.iter().map(flips))?;
        let dialect = ask(llvm, [DIALECT_PROBES.map(Vec::from).to_vec()].into_iter())?;
        // Opcodes that answer all single flips alike share a shape, so only the first is learnt.
        let identify = |(opcode, texts): (&Opcode, _)| {
            let has_names = self.encodings[opcode.encoding].name.starts_with("SOP");
            hash((
                opcode.base,
                opcode.encoding,
                texts,
                &dialect,
                has_names.then_some(llvm.processor),
            ))
        };
        let identities: Vec<u64> = opcodes.iter().zip(&answers).map(identify).collect();
        let mut pupils = Vec::new();
        for ((opcode, texts), &identity) in opcodes
            .iter()
            .zip(&answers)
            .zip(&identities)
            .filter(|(_, identity)| !self.shapes.contains_key(identity))
        {
            let encoding = &self.encodings[opcode.encoding];
            let texts = Vec::from_iter(texts.iter().map(Option::as_deref));
            let structure = structure::analyse(opcode, encoding, &texts)
                .with_context(|| format!("{opcode:x?}"))?;
            let is_tame = |part: &Part| part.selectors.count() <= MAX_SELECTORS;
            ensure!(
                structure.parts.iter().all(is_tame),
                "{:?} of {}: {:x?}",
                texts[0],
                encoding.name,
                structure.parts.iter().find(|part| !is_tame(part))
            );
            pupils.push(Pupil {
                opcode,
                encoding,
                identity,
                text: texts[0].unwrap_or_default().to_owned(),
                structure,
            });
        }
        self.order_modifiers(llvm, &mut pupils)?;
        let mut signatures = self.learn_spellings(llvm, &pupils)?.into_iter();
        for pupil in &pupils {
            let parts = pupil.structure.parts.iter().zip(signatures.by_ref());
            let pieces: Vec<usize> = parts
                .map(|(part, signature)| self.tables.piece(part, &self.spellings[&signature]))
                .collect();
            self.shapes.insert(
                pupil.identity,
                self.tables.shape(pupil.opcode, pupil.encoding, pupil.structure.fixed, &pieces),
            );
        }
        for (opcode, identity) in opcodes.iter().zip(identities) {
            self.tables.form(opcode, opcode.key(self.encodings), self.shapes[&identity], member);
        }
        Ok(())
    }

    /// Shows modifiers two at a time, to see which comes first.
    fn order_modifiers(&mut self, llvm: Llvm, pupils: &mut [Pupil<'_>]) -> Result<()> {
        let mut pairs = Vec::new();
        let mut tries = HashMap::<_, u32>::new();
        for pupil in pupils.iter() {
            let shown = || {
                pupil.structure.parts.iter().filter_map(|part| {
                    Some((part.field.mask() | part.selectors, part.shown.as_ref()?))
                })
            };
            for ((_, (first, first_name)), (bits, (second, second_name))) in
                shown().flat_map(|a| shown().map(move |b| (a, b)))
            {
                let key = (pupil.order_class(), first_name.clone(), second_name.clone());
                let count = tries.entry(key.clone()).or_default();
                *count += 1;
                // Not every opcode accepts every pair.
                if first_name < second_name
                    && !self.order.contains_key(&key)
                    && (*count < 8 || *count % 16 == 0)
                {
                    pairs.push((
                        key,
                        (*first & !bits | *second & bits).0[..pupil.opcode.words.into()].to_vec(),
                    ));
                }
            }
        }
        let answers = ask(llvm, pairs.iter().map(|(_, probe)| vec![probe.clone()]))?;
        for (((encoding, first, second), _), texts) in pairs.into_iter().zip(answers) {
            let modifiers = texts[0]
                .as_deref()
                .map(|text| Parsed::new(text, false).modifiers)
                .unwrap_or_default();
            if let [Some(a), Some(b)] = [&first, &second]
                .map(|own| modifiers.iter().position(|&modifier| name(modifier) == own))
            {
                self.order.insert((encoding, second.clone(), first.clone()), b < a);
                self.order.insert((encoding, first, second), a < b);
            }
        }
        for pupil in pupils {
            let class = pupil.order_class();
            let parts = &mut pupil.structure.parts;
            let precedes = |a: &Part, b: &Part| match (&a.shown, &b.shown) {
                (Some((_, a)), Some((_, b))) => {
                    self.order.get(&(class, a.clone(), b.clone())) == Some(&true)
                }
                _ => false,
            };
            // A stable topological sort: each place takes the first part that nothing must precede.
            for place in 0..parts.len() {
                let rest = &parts[place..];
                let first =
                    rest.iter().position(|part| !rest.iter().any(|other| precedes(other, part)));
                parts[place..=place + first.unwrap_or(0)].rotate_right(1);
            }
        }
        Ok(())
    }

    /// Returns the signature of each part of each pupil, all of which then have spellings.
    fn learn_spellings(&mut self, llvm: Llvm, pupils: &[Pupil<'_>]) -> Result<Vec<u64>> {
        let layout = self.layout;
        let parts: Vec<(&Pupil<'_>, &Part)> = pupils
            .iter()
            .flat_map(|pupil| pupil.structure.parts.iter().map(move |part| (pupil, part)))
            .collect();
        let probes = |pupil: &Pupil<'_>, part: &Part, points: Vec<Point>| {
            points.into_iter().map(|point| pupil.probe(part, point)).collect()
        };
        let samples = ask(
            llvm,
            parts
                .iter()
                .map(|&(pupil, part)| probes(pupil, part, pupil.signature_points(part, layout))),
        )?;
        let sign = |(&(pupil, part), texts): (&(&Pupil<'_>, &Part), &Vec<Option<String>>)| {
            // Processors of one family name registers and messages differently.
            let processor = part.symbolic.map(|_| llvm.processor);
            hash((part.field.width(), part.selectors.count(), processor, pupil.read(part, texts)))
        };
        let signatures: Vec<u64> = parts.iter().zip(&samples).map(sign).collect();

        // Each setting of each new signature, with the index of the one that is listed in its stead.
        let mut seen = HashSet::new();
        let mut listed = Vec::new();
        let mut settings = Vec::new();
        for ((&(pupil, part), &signature), texts) in parts.iter().zip(&signatures).zip(&samples) {
            if self.spellings.contains_key(&signature) || !seen.insert(signature) {
                continue;
            }
            let mut alike = HashMap::new();
            for (selected, text) in part.selectors.subsets().zip(pupil.read(part, texts)) {
                let own = (part.selectors.count() < MANY_SELECTORS).then_some(selected);
                let index = *alike.entry((own, text)).or_insert_with(|| {
                    listed.push((pupil, part, pupil.all_points(part, selected, layout)));
                    listed.len() - 1
                });
                settings.push((signature, index));
            }
        }
        let answers = ask(
            llvm,
            listed.iter().map(|(pupil, part, points)| probes(pupil, part, points.clone())),
        )?;
        let spell = |((pupil, part, points), texts): (Listed<'_>, Vec<Option<String>>)| {
            let answered = points.into_iter().zip(pupil.read(part, &texts));
            self.spell(
                part,
                pupil.literals(part, layout),
                answered.filter_map(|(point, text)| Some((point, text?))).collect(),
            )
        };
        let spellings: Vec<usize> = listed.into_iter().zip(answers).map(spell).collect();
        for (signature, index) in settings {
            self.spellings.entry(signature).or_default().push(spellings[index]);
        }
        Ok(signatures)
    }

    /// Adds the spelling that `answers` show to the tables, and returns its number.
    fn spell(
        &mut self,
        part: &Part,
        literals: &[(u64, u32)],
        answers: Vec<(Point, String)>,
    ) -> usize {
        let names = part.symbolic.map_or(u64::MAX, |rule| rule.name_bits().0);
        let plain = answers.iter().filter(|((_, _, literal), _)| literal.is_none());
        let mut plain: Entries =
            plain.map(|((_, value, _), text)| (value & names, text.clone())).collect();
        let mut lines = Vec::new();
        for &(own, width) in literals {
            let of_literal = answers.iter().filter(|((_, value, _), _)| *value == own);
            let entries: Entries = of_literal
                .filter_map(|((_, _, literal), text)| Some(((*literal)?, text.clone())))
                .collect();
            if entries.iter().any(|(_, text)| *text != entries[0].1) {
                lines.push(format!(
                    "{own:x}={{{}@{}}}",
                    width / 32,
                    self.tables.spelling(&runs::generalise(&entries, width))
                ));
            } else {
                plain.extend(entries.first().map(|(_, text)| (own, text.clone())));
            }
        }
        plain.sort();
        lines.extend(match part.field {
            Field(_, width) if width > MAX_LISTED_BITS && part.symbolic.is_none() => {
                runs::generalise(&plain, width.into())
            }
            _ => runs::list(&plain),
        });
        self.tables.spelling(&lines)
    }
}
