//! Vector ALU formats, with their DPP, SDWA, dual-issue and scaled variants.

use super::{Encoding, Layout, bytes};
use crate::bits::{Bits, Field};

const SHORT_SOURCE: Field = Field(0, 9);
const LONG_SOURCES: [Field; 3] = [Field(32, 9), Field(41, 9), Field(50, 9)];

pub(super) fn encodings(layout: Layout) -> Vec<Encoding> {
    let mut all = Vec::new();
    let destination = Field(17, 8);
    let second = Field(9, 8);
    for plain in [
        Encoding::new("VOP1", 0x7e00_0000, 7, Field(9, 8), 1).registers(&[destination]),
        Encoding::new("VOPC", 0x7c00_0000, 7, Field(17, 8), 1).registers(&[second]),
        Encoding::new("VOP2", 0, 1, Field(25, 6), 1)
            .registers(&[destination, second])
            .fixed_literals(),
    ] {
        let plain = plain.sources(&[SHORT_SOURCE]).bases(&[Bits::of(&[8]), Bits::NONE]);
        all.extend(lane_variants(layout, &plain, SHORT_SOURCE));
        if layout <= Layout::Gfx10 {
            all.push(sub_dword(&plain));
        }
        all.push(plain);
    }

    let (packed, wide) = match layout {
        Layout::Gfx9 => (
            Encoding::new("VOP3P", 0xd380_0000, 9, Field(16, 7), 2),
            Encoding::new("VOP3", 0xd000_0000, 6, Field(16, 10), 2),
        ),
        _ => (
            Encoding::new("VOP3P", 0xcc00_0000, 8, Field(16, 8), 2),
            Encoding::new("VOP3", 0xd400_0000, 6, Field(16, 10), 2),
        ),
    };
    let packed =
        three_sources(packed).bases(&[Bits::NONE, Bits::of(&[14, 59, 60]), Bits::of(&[14])]);
    let wide = three_sources(wide).registers(&[Field(8, 7)]).group(Field(59, 2).mask());
    // Setting an op_sel bit that an opcode lacks hides the others.
    let wide = if layout == Layout::Gfx11 { wide.numbers(&[Field(11, 4)]) } else { wide };
    // Comparisons that write only EXEC may insist on naming it.
    let wide = wide.bases(&[Bits::NONE, Bits::word(0x7e)]);
    all.extend(scaled(layout, &packed));
    for plain in [packed, wide] {
        if layout >= Layout::Gfx11 {
            all.extend(lane_variants(layout, &plain, LONG_SOURCES[0]));
        }
        all.push(plain);
    }
    all.extend(interpolation(layout));
    all.extend(dual(layout));
    all
}

fn three_sources(encoding: Encoding) -> Encoding {
    let vector_sources = [&[40, 49, 58][..], &[40, 49], &[40], &[]].map(Bits::of);
    encoding.registers(&[Field(0, 8)]).sources(&LONG_SOURCES).bases(&vector_sources)
}

/// The variant whose first source is `marker`, with the real source in one more word.
fn extended(plain: &Encoding, name: &'static str, source: Field, marker: u32) -> Encoding {
    let mut variant = plain.when(name, source, marker).registers(&[Field(plain.words * 32, 8)]);
    variant.words += 1;
    variant.fixed_literals = false;
    variant.is_variant = true;
    variant
}

fn lane_variants(layout: Layout, plain: &Encoding, source: Field) -> Vec<Encoding> {
    let word = plain.words * 32;
    let control = Field(word + 8, 9);
    // The one control that 64-bit operands allow.
    let broadcast = control.is(0x151);
    let mut all = vec![
        extended(plain, "DPP16", source, 0xfa)
            .numbers(&[control, Field(word + 24, 4), Field(word + 28, 4)])
            .bases(&[Bits::NONE, broadcast]),
    ];
    if layout >= Layout::Gfx10 {
        let lanes = [Field(word + 8, 24)];
        all.extend(
            [0xe9, 0xea].map(|marker| extended(plain, "DPP8", source, marker).numbers(&lanes)),
        );
    }
    all
}

fn sub_dword(plain: &Encoding) -> Encoding {
    let variant = extended(plain, "SDWA", SHORT_SOURCE, 0xf9)
        .group(Field(48, 3).mask())
        .group(Field(56, 3).mask());
    if plain.name == "VOPC" {
        variant.registers(&[Field(40, 7)]).context(Bits::of(&[47]))
    } else {
        // The conversions from 8-bit floats insist on writing a whole register.
        let whole_destination = Field(40, 3).is(6);
        variant
            .group(Field(40, 3).mask())
            .group(Field(43, 2).mask())
            .group(Field(46, 2).mask())
            .bases(&[Bits::NONE, whole_destination])
    }
}

/// A matrix instruction after the one that loads its scales. LLVM reads the pair as one.
fn scaled(layout: Layout, packed: &Encoding) -> Vec<Encoding> {
    let (loaders, matrices): (&[u32], &[u32]) = match layout {
        Layout::Gfx9 => (&[0x2c], &[0xd3ad, 0xd3ae]),
        Layout::Gfx1250 => (&[0x35, 0x3a], &[0xcc33, 0xcc88]),
        _ => return Vec::new(),
    };
    let pair = |loader: u32, matrix: u32| {
        let opcode = Field(16, packed.opcode_mask.count_ones() as u8);
        let mut pair = packed.when("scaled", opcode, loader).when("scaled", Field(80, 16), matrix);
        pair.words = 4;
        pair.sources.clear();
        pair.bases = vec![Bits::of(&[40, 49, 104, 113, 122])];
        pair.registers(&[Field(64, 8), Field(96, 9), Field(105, 9), Field(114, 9)])
            .bases(&[Bits::NONE, Bits::of(&[58]), Bits::of(&[75])])
            .bases(&[Bits::NONE, Bits::of(&[78, 123, 124]), Bits::of(&[78])])
    };
    loaders
        .iter()
        .flat_map(|&loader| matrices.iter().map(move |&matrix| pair(loader, matrix)))
        .collect()
}

fn interpolation(layout: Layout) -> Vec<Encoding> {
    let attribute = [Field(0, 8), Field(10, 6)];
    let old = |prefix| {
        Encoding::new("VINTRP", prefix, 6, Field(16, 2), 1)
            .registers(&attribute)
            .registers(&[Field(18, 8)])
    };
    match layout {
        Layout::Gfx9 => vec![old(0xd400_0000)],
        Layout::Gfx10 => vec![old(0xc800_0000)],
        _ => vec![
            three_sources(Encoding::new("VINTERP", 0xcd00_0000, 8, Field(16, 7), 2)),
            Encoding::new("LDSDIR", 0xce00_0000, 8, Field(20, 2), 1).registers(&attribute),
        ],
    }
}

fn dual(layout: Layout) -> Vec<Encoding> {
    let sources = [SHORT_SOURCE, Field(32, 9)];
    let vector_sources = [Bits::of(&[8, 40])];
    let mut all = Vec::new();
    if layout >= Layout::Gfx11 {
        all.push(
            Encoding::new("VOPD", 0xc800_0000, 6, Field(17, 9), 2)
                .sources(&sources)
                .registers(&[Field(9, 8), Field(41, 8), Field(49, 7), Field(56, 8)])
                .bases(&vector_sources)
                .fixed_literals(),
        );
    }
    if layout == Layout::Gfx1250 {
        all.push(
            Encoding::new("VOPD3", 0xcf00_0000, 8, Field(12, 12), 3)
                .registers(&sources)
                .registers(&bytes(48, 6))
                .bases(&vector_sources),
        );
    }
    all
}
