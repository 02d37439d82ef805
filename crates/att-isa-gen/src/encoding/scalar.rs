//! Scalar ALU, program control and scalar memory formats.

use super::{Encoding, Layout};
use crate::bits::{Bits, Field};

pub(super) fn encodings(layout: Layout) -> Vec<Encoding> {
    let destination = Field(16, 7);
    let immediate = Field(0, 16);
    let sources = [Field(0, 8), Field(8, 8)];
    let mut all = vec![
        Encoding::new("SOP1", 0xbe80_0000, 9, Field(8, 8), 1)
            .registers(&[destination])
            .sources(&sources[..1]),
        Encoding::new("SOPC", 0xbf00_0000, 9, Field(16, 7), 1).sources(&sources),
        Encoding {
            is_one_operand: true,
            ..Encoding::new("SOPP", 0xbf80_0000, 9, Field(16, 7), 1).numbers(&[immediate])
        },
        Encoding::new("SOPK", 0xb000_0000, 4, Field(23, 5), 1)
            .registers(&[destination])
            .numbers(&[immediate])
            .fixed_literals(),
        Encoding::new("SOP2", 0x8000_0000, 2, Field(23, 7), 1)
            .registers(&[destination])
            .sources(&sources)
            .fixed_literals(),
    ];
    let offset_register = Field(57, 7);
    let memory = match layout {
        Layout::Gfx9 => Encoding::new("SMEM", 0xc000_0000, 6, Field(18, 8), 2).splits(&[14, 17]),
        Layout::Gfx10 | Layout::Gfx11 => Encoding::new("SMEM", 0xf400_0000, 6, Field(18, 8), 2),
        _ => Encoding::new("SMEM", 0xf400_0000, 6, Field(13, 6), 2).group(Field(21, 4).mask()),
    };
    let memory = memory
        .registers(&[Field(0, 6), Field(6, 7), offset_register])
        .numbers(&[Field(32, 24)])
        .context(Bits::of(&[36]));
    if layout != Layout::Gfx9 {
        all.push(memory.when("SMEM immediate", offset_register, layout.null()));
    }
    all.push(memory);
    all
}
