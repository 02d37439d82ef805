//! The declaration of each generation's prefixes, lengths and time deltas.

use super::Kind;
use crate::Generation;
use crate::layout::{Bits, Encoding};

/// Each row has a kind, a prefix as it reads with bit 0 on the right, and for gfx10, gfx11, gfx12
/// and gfx1250 either `[]` or `[length, delta low:width]` with an optional `+ bias`.
macro_rules! rows {
    ($($kind:ident $prefix:literal $([$($cell:tt)*])*;)*) => {
        &[$([$(rows!(@cell $kind $prefix [$($cell)*])),*]),*]
    };
    (@cell $kind:ident $prefix:literal []) => { None };
    (@cell $kind:ident $prefix:literal
        [$length:literal, $low:literal : $width:literal $(+ $bias:literal)?]) => {
        Some(Encoding {
            kind: Kind::$kind,
            prefix: match u8::from_str_radix($prefix, 2) {
                Ok(prefix) => prefix,
                Err(_) => panic!("a prefix has up to eight binary digits"),
            },
            prefix_width: $prefix.len() as u8,
            length: $length,
            delta: Bits::new($low, $width),
            delta_bias: 0 $(+ $bias)?,
        })
    };
}

/// The first row that matches a token applies.
#[rustfmt::skip]
const ROWS: &[[Option<Encoding<Kind>>; 4]] = rows! {
    Nop             "0000"     [4, 0:0]     [4, 0:0]     [4, 0:0]     [8, 0:0];
    Time            "1000"     [8, 4:4 + 4] [8, 4:4 + 4] [8, 4:4 + 4] [8, 4:4 + 1];
    Time            "1110"     []           []           []           [8, 4:4 + 1];
    AluExec         "1110"     [8, 4:2]     [8, 4:2]     [8, 4:2]     [];
    VmemExec        "1111"     [8, 4:2]     [8, 4:2]     [8, 4:2]     [];
    Reg             "1001"     [64, 4:3]    [64, 4:3]    [64, 4:3]    [64, 4:3];
    ImmOne          "1101"     [12, 4:3]    [12, 4:3]    [12, 4:3]    [16, 7:3];
    // On gfx1250 the delta shares its bits with the choice of a slot: see `RecentSlots`.
    ValuInst        "011"      [12, 3:3]    [12, 3:3]    [12, 3:3]    [8, 0:0];
    Inst            "0010"     []           []           []           [24, 4:2];
    Inst            "010"      [20, 4:3]    [20, 4:3]    [20, 3:3]    [24, 3:3];
    Immediate       "00100"    [24, 5:3]    [24, 5:3]    [24, 5:3]    [24, 5:3];
    WaveReady       "10100"    [24, 5:3]    [24, 5:3]    [24, 5:3]    [24, 5:3];
    WaveStart       "01100"    [32, 5:2]    [32, 5:2]    [32, 5:2]    [32, 5:2];
    WaveStartExt    "11100"    [48, 5:2]    [48, 5:2]    [40, 5:2]    [40, 5:2];
    WaveAlloc       "00101"    [20, 5:3]    [20, 5:3]    [24, 5:3]    [24, 5:3];
    WaveEnd         "1000001"  []           []           []           [24, 7:3];
    WaveEnd         "10101"    [20, 5:3]    [20, 5:3]    [20, 5:3]    [24, 5:3];
    Timestamp       "0000001"  [64, 0:0]    [48, 0:0]    [64, 0:0]    [64, 0:0];
    Header          "0010001"  [64, 0:0]    [64, 0:0]    [64, 0:0]    [64, 0:0];
    NewPc           "0100001"  [64, 8:3]    [64, 8:3]    [72, 8:3]    [72, 8:3];
    UtilCounter     "0110001"  [64, 7:2]    [48, 7:2]    [48, 7:2]    [48, 7:2];
    Misc            "1010001"  [24, 7:9]    [24, 7:9]    [24, 7:9]    [24, 7:3];
    RegInit         "1110001"  [64, 7:3]    [64, 7:3]    [64, 7:3]    [64, 7:3];
    Event           "01100001" [24, 8:3]    [24, 8:3]    [24, 8:3]    [24, 8:3];
    EventSync       "11100001" [32, 8:3]    [32, 8:3]    [32, 8:3]    [32, 8:3];
    ShaderData      "0000110"  []           []           [56, 7:3]    [56, 7:3];
    ShaderDataShort "1000110"  []           []           [32, 7:3]    [32, 7:3];
    ExecPopcount1   "1100110"  []           []           [24, 7:3]    [24, 7:3];
    ExecPopcount3   "010110"   []           []           [48, 6:3]    [48, 6:3];
    LdsConfig       "00100110" []           []           []           [24, 8:2];
    MediumTime      "10100110" []           []           []           [16, 8:8];
    ShaderData      "00110"    [52, 5:3]    [52, 5:3]    [52, 5:3]    [];
    ShaderDataShort "10110"    [28, 5:3]    [28, 5:3]    [28, 5:3]    [32, 5:3];
    Unknown         "0111"     [4, 0:0]     [4, 0:0]     [4, 0:0]     [8, 0:0];
    Unknown         "1111"     []           []           []           [8, 0:0];
    Unknown         "1000001"  [4, 0:0]     [4, 0:0]     [4, 0:0]     [];
};

/// An extension byte, which is told by what precedes it.
pub(crate) const EXTENSION: Encoding<Kind> = Encoding {
    kind: Kind::Extension,
    prefix: 1,
    prefix_width: 1,
    length: 8,
    delta: Bits::NONE,
    delta_bias: 0,
};

const fn column(generation: Generation) -> usize {
    (generation as usize).saturating_sub(Generation::Gfx10 as usize)
}

/// Every encoding of a generation. The first that matches a token applies.
pub fn encodings(generation: Generation) -> impl Iterator<Item = Encoding<Kind>> {
    ROWS.iter().filter_map(move |row| row[column(generation)])
}

/// The encoding of a token by its first eight bits.
pub(crate) const fn by_key(generation: Generation) -> &'static [Encoding<Kind>; 256] {
    const TABLES: &[[Encoding<Kind>; 256]; 4] = &[table(0), table(1), table(2), table(3)];
    &TABLES[column(generation)]
}

/// Does not compile unless some row matches every key.
const fn table(column: usize) -> [Encoding<Kind>; 256] {
    let mut table = [EXTENSION; 256];
    let mut key = 0;
    let mut row = 0;
    while key < 256 {
        match ROWS[row][column] {
            Some(encoding) if key % (1 << encoding.prefix_width) == encoding.prefix as usize => {
                table[key] = encoding;
                key += 1;
                row = 0;
            }
            _ => row += 1,
        }
    }
    table
}
