//! LDS, buffer, flat, image and export formats.

use super::{Encoding, Layout, bytes};
use crate::bits::{Bits, Field};

pub(super) fn encodings(layout: Layout) -> Vec<Encoding> {
    let mut all = vec![data_share(layout), export(layout)];
    if layout >= Layout::Gfx12 {
        all.push(wide_buffer());
        all.extend(wide_flat(layout));
        all.extend(wide_images(layout));
    } else {
        all.extend(buffers(layout));
        all.extend(flat(layout));
        all.extend(images(layout));
    }
    all
}

fn data_share(layout: Layout) -> Encoding {
    let (opcode, global) = if layout == Layout::Gfx9 { (17, 16) } else { (18, 17) };
    Encoding::new("DS", 0xd800_0000, 6, Field(opcode, 8), 2)
        .registers(&bytes(32, 4))
        .numbers(&[Field(0, 16)])
        .bases(&[Bits::NONE, Bits::of(&[global])])
}

fn export(layout: Layout) -> Encoding {
    let prefix = if layout == Layout::Gfx9 { 0xc400_0000 } else { 0xf800_0000 };
    Encoding::new("EXP", prefix, 6, Field(0, 0), 2)
        .splits(&[10])
        .registers(&bytes(32, 4))
        .registers(&[Field(4, 6)])
        .bases(&[Bits::word(0xf)])
}

fn buffers(layout: Layout) -> [Encoding; 2] {
    let untyped = |width| Encoding::new("MUBUF", 0xe000_0000, 6, Field(18, width), 2);
    let typed = |opcode| Encoding::new("MTBUF", 0xe800_0000, 6, opcode, 2).numbers(&[Field(19, 7)]);
    let (pair, addressing) = match layout {
        Layout::Gfx9 => ([untyped(7).splits(&[16]), typed(Field(15, 4))], [12, 13]),
        Layout::Gfx10 => ([untyped(8).splits(&[16]), typed(Field(16, 3)).splits(&[53])], [12, 13]),
        _ => ([untyped(8), typed(Field(15, 4))], [54, 55]),
    };
    pair.map(|encoding| {
        encoding
            .registers(&[Field(32, 8), Field(40, 8), Field(48, 5)])
            .sources(&[Field(56, 8)])
            .numbers(&[Field(0, 12)])
            .group(Bits::of(&addressing))
            .context(Bits::of(&addressing[..1]))
            .bases(&[Bits::NONE, Bits::of(&[14])])
    })
}

fn wide_buffer() -> Encoding {
    Encoding::new("VBUFFER", 0xc400_0000, 6, Field(14, 8), 3)
        .registers(&[Field(0, 7), Field(32, 8), Field(41, 7), Field(64, 8)])
        .numbers(&[Field(55, 7), Field(72, 24)])
        .group(cache_policy())
        .group(Bits::of(&[62, 63]))
        .context(Bits::of(&[62]))
        .bases(&[Bits::NONE, Bits::of(&[52])])
}

/// The temporal hint and scope of gfx12.
fn cache_policy() -> Bits {
    Field(50, 5).mask()
}

fn flat(layout: Layout) -> Vec<Encoding> {
    let scalar_address = Field(48, 7);
    let plain = Encoding::new("FLAT", 0xdc00_0000, 6, Field(18, 7), 2)
        .registers(&[Field(32, 8), Field(40, 8), scalar_address, Field(56, 8)])
        .numbers(&[Field(0, 13)]);
    let (plain, absent): (_, &[u32]) = match layout {
        Layout::Gfx9 => (plain.opcode_bits(&[14, 15]).splits(&[13, 16]), &[0x7f]),
        Layout::Gfx10 => (plain.opcode_bits(&[14, 15]).splits(&[13, 16]), &[0x7d, 0x7f]),
        _ => (plain.opcode_bits(&[16, 17]).splits(&[14]).context(Bits::of(&[55])), &[0x7c]),
    };
    let variants = absent.iter().map(|&value| plain.when("FLAT off", scalar_address, value));
    variants.chain([plain.clone()]).collect()
}

fn wide_flat(layout: Layout) -> [Encoding; 2] {
    let scalar_address = Field(0, 7);
    let plain = Encoding::new("VFLAT", 0xec00_0000, 6, Field(14, 8), 3)
        .opcode_bits(&[24, 25])
        .splits(&[52])
        .registers(&[scalar_address, Field(32, 8), Field(55, 8), Field(64, 8)])
        .numbers(&[Field(72, 24)])
        .group(cache_policy())
        .context(Bits::of(&[49]));
    [plain.when("VFLAT off", scalar_address, layout.null()), plain]
}

fn images(layout: Layout) -> Vec<Encoding> {
    let channels = Field(8, 4);
    let image = |opcode_width, sampler| {
        Encoding::new("MIMG", 0xf000_0000, 6, Field(18, opcode_width), 2)
            .registers(&[Field(32, 8), Field(40, 8), Field(48, 5), Field(sampler, 5)])
            // The last two are what ray intersection insists on.
            .bases(&[channels.is(1), channels.is(3), Bits::word(0x9f00), Bits::word(0x8f80)])
    };
    let (plain, extra_words, dimension, short_address, data) = match layout {
        Layout::Gfx9 => {
            return vec![
                image(7, 53)
                    .opcode_bits(&[0])
                    .group(channels.mask() | Bits::of(&[16, 63]))
                    .context(channels.is(2)),
            ];
        }
        Layout::Gfx10 => (image(7, 53).opcode_bits(&[0]), Field(1, 2), Field(3, 3), 62, [16, 63]),
        _ => (image(8, 58), Field(0, 1), Field(2, 3), 16, [17, 53]),
    };
    let plain = plain
        .group(channels.mask() | Bits::of(&data))
        .group(dimension.mask() | Bits::of(&[short_address]));
    (0..=extra_words.largest() as u8)
        .map(|extra| {
            let mut variant = plain.when("MIMG", extra_words, extra.into());
            variant.words += extra;
            let contexts = image_contexts(dimension, channels, short_address, data);
            contexts.fold(variant.registers(&bytes(64, 4 * extra)), Encoding::context)
        })
        .collect()
}

/// LLVM sizes data and addresses together or not at all, so each shows what the other depends on only
/// where both fit the opcode, or nearly.
fn image_contexts(
    dimension: Field,
    channels: Field,
    short_address: u8,
    data: [u8; 2],
) -> impl Iterator<Item = Bits> {
    let changes = [
        channels.is(2),
        channels.is(2) | Bits::of(&[short_address]),
        Bits::of(&data[..1]),
        channels.is(6),
    ];
    let each = [0, 1, 2, 7].map(|kind| changes.map(|change| dimension.is(kind) | change));
    each.into_iter().flatten().chain([Bits::of(&[short_address, data[0]])])
}

fn wide_images(layout: Layout) -> Vec<Encoding> {
    let channels = Field(22, 4);
    let dimension = Field(0, 3);
    let image = |name, prefix, last, fail_status| {
        image_contexts(dimension, channels, 6, [5, fail_status])
            .fold(Encoding::new(name, prefix, 6, Field(14, 8), 3), Encoding::context)
            .registers(&[Field(32, 8), Field(41, 7), last])
            .registers(&bytes(64, 4))
            .group(cache_policy())
            .group(channels.mask() | Bits::of(&[5, fail_status]))
            .group(dimension.mask() | Bits::of(&[6]))
            .bases(&[channels.is(1), channels.is(3), channels.is(15) | Bits::of(&[4])])
    };
    if layout == Layout::Gfx1250 {
        let tensor = Encoding::new("VIMAGE", 0xd000_0000, 6, Field(14, 8), 3)
            .registers(&bytes(64, 4))
            .group(cache_policy());
        let tensor = tensor.bases(&[channels.is(1) | dimension.is(1) | Field(56, 8).is(0x7c)]);
        return vec![tensor.when("VIMAGE pair", Field(80, 16), 0x7c7c), tensor];
    }
    vec![
        image("VIMAGE", 0xd000_0000, Field(56, 8), 55),
        image("VSAMPLE", 0xe400_0000, Field(55, 7), 3),
    ]
}
