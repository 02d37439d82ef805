//! Operands whose fields are spelled by rules, as they have too many values for a table.

use std::fmt::{self, Write};

use crate::chips::InstructionSet as Set;
use crate::spelling::Spelling;

/// A rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Symbolic {
    WaitCounts,
    Dependencies,
    Delay,
    HardwareRegister,
    Message,
    Swizzle,
    Lanes,
    Version,
}

impl Symbolic {
    /// Each with its name in the tables, which also occurs in its text.
    pub const ALL: [(Self, &str); 8] = [
        (Self::WaitCounts, "vmcnt("),
        (Self::Dependencies, "depctr_"),
        (Self::Delay, "instid0("),
        (Self::HardwareRegister, "hwreg("),
        (Self::Message, "sendmsg("),
        (Self::Swizzle, "swizzle("),
        (Self::Lanes, "dpp8:"),
        (Self::Version, "UC_VERSION"),
    ];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|(_, own)| *own == name).map(|&(rule, _)| rule)
    }

    /// The bits under the first mask hold a name, which is learnt with the other bits set as in the
    /// second.
    pub fn name_bits(self) -> (u64, u64) {
        match self {
            Self::HardwareRegister => (0x3f, 0xf800),
            Self::Message => (0x3ff, 0),
            Self::Version => (0xff, 0),
            _ => (0, 0),
        }
    }

    pub(crate) fn write(
        self,
        value: u64,
        names: &Spelling,
        set: Set,
        text: &mut impl Write,
    ) -> fmt::Result {
        let field = |low: u32, width: u32| value >> low & ((1 << width) - 1);
        let mut name = String::new();
        names.write(value & self.name_bits().0, &mut name)?;
        match self {
            Self::WaitCounts => write_counters(&wait_counts(value, set), "", text),
            Self::Dependencies => write_dependencies(value, set, text),
            Self::Delay => write_delay(value, text),
            // The whole register: from bit 0, with 32 bits.
            Self::HardwareRegister if value >> 6 == 0x3e0 => text.write_str(&name),
            Self::HardwareRegister => write!(
                text,
                "{}, {}, {})",
                name.trim_end_matches(')'),
                field(6, 5),
                field(11, 5) + 1
            ),
            Self::Message if value < 0x400 || name.contains("(MSG") => text.write_str(&name),
            Self::Message => {
                write!(text, "{}{value}", &name[..name.find(char::is_alphanumeric).unwrap_or(0)])
            }
            Self::Swizzle => write_swizzle(value, text),
            Self::Lanes => {
                text.write_str(" dpp8:[")?;
                (0..8).try_for_each(|lane| {
                    write!(text, "{}{}", field(3 * lane, 3), if lane < 7 { ',' } else { ']' })
                })
            }
            Self::Version if field(8, 5) != 0 => write!(text, " {value:#x}"),
            Self::Version => write_version(name.trim(), value, text),
        }
    }
}

/// One of the counts that a wait instruction holds.
struct CounterField {
    name: &'static str,
    value: u64,
    /// It is also the field's mask, and means that there is no wait.
    largest: u64,
}

impl CounterField {
    fn new(name: &'static str, bits: u64, largest: u64) -> Self {
        Self { name, value: bits & largest, largest }
    }

    fn waits(&self) -> bool {
        self.value != self.largest
    }
}

/// The counts in the operand of an `s_waitcnt`.
fn wait_counts(value: u64, set: Set) -> [CounterField; 3] {
    if set >= Set::Gfx1100 {
        return [
            CounterField::new("vmcnt", value >> 10, 63),
            CounterField::new("expcnt", value, 7),
            CounterField::new("lgkmcnt", value >> 4, 63),
        ];
    }
    [
        // Its two high bits lie apart from the others.
        CounterField::new("vmcnt", value & 15 | value >> 14 << 4, 63),
        CounterField::new("expcnt", value >> 4, 7),
        CounterField::new("lgkmcnt", value >> 8, if set >= Set::Gfx1010 { 63 } else { 15 }),
    ]
}

/// A counter that is not waited on is left out, unless none is.
fn write_counters(counts: &[CounterField], prefix: &str, text: &mut impl Write) -> fmt::Result {
    let waits_on_none = !counts.iter().any(CounterField::waits);
    for count in counts.iter().filter(|count| waits_on_none || count.waits()) {
        write!(text, " {prefix}{}({})", count.name, count.value)?;
    }
    Ok(())
}

fn write_dependencies(value: u64, set: Set, text: &mut impl Write) -> fmt::Result {
    // The name, the lowest bit and the largest value of each.
    const FIELDS: [(&str, u32, u64); 7] = [
        ("hold_cnt", 7, 1),
        ("sa_sdst", 0, 1),
        ("va_vdst", 12, 15),
        ("va_sdst", 9, 7),
        ("va_ssrc", 8, 1),
        ("va_vcc", 1, 1),
        ("vm_vsrc", 2, 7),
    ];
    let has_hold_count = set >= Set::Gfx1030;
    let fields = if has_hold_count { &FIELDS[..] } else { &FIELDS[1..] };
    let used_bits = fields.iter().fold(0, |used, (_, low, largest)| used | largest << low);
    if value & !used_bits != 0 {
        return write!(text, " {value:#x}");
    }
    let counts: Vec<CounterField> = fields
        .iter()
        .map(|&(name, low, largest)| CounterField::new(name, value >> low, largest))
        .collect();
    write_counters(&counts, "depctr_", text)
}

fn write_delay(value: u64, text: &mut impl Write) -> fmt::Result {
    let dependency = |id: u64| match id {
        1..=4 => format!("VALU_DEP_{id}"),
        5..=7 => format!("TRANS32_DEP_{}", id - 4),
        8 => "FMA_ACCUM_CYCLE_1".to_owned(),
        9..=11 => format!("SALU_CYCLE_{}", id - 8),
        _ => "/* invalid instid value */".to_owned(),
    };
    let distance = |skip: u64| match skip {
        1 => "NEXT".to_owned(),
        2..=5 => format!("SKIP_{}", skip - 1),
        _ => "/* invalid instskip value */".to_owned(),
    };
    let first = value & 15;
    let skip = value >> 4 & 7;
    let second = value >> 7 & 15;
    let parts = [
        ("instid0", first, dependency(first)),
        ("instskip", skip, distance(skip)),
        ("instid1", second, dependency(second)),
    ];
    let mut separator = " ";
    for (name, _, meaning) in parts.iter().filter(|(_, number, _)| *number != 0) {
        write!(text, "{}{name}({meaning})", std::mem::replace(&mut separator, " | "))?;
    }
    if separator == " " { text.write_str(" 0") } else { Ok(()) }
}

/// The high bits choose a mode. In the lowest, a lane reads lane `(own & and | or) ^ xor`, and LLVM
/// has names for some of those patterns.
fn write_swizzle(value: u64, text: &mut impl Write) -> fmt::Result {
    let [and, or, xor] = [0, 5, 10].map(|low| value >> low & 31);
    let group = 32 - and;
    let pattern = match value {
        0 => return Ok(()),
        0xe000.. => format!("FFT,{and}"),
        0xc000.. => format!("ROTATE,{},{or}", xor & 1),
        0x8100.. => return write!(text, " offset:{value}"),
        0x8000.. => format!(
            "QUAD_PERM,{},{},{},{}",
            value & 3,
            value >> 2 & 3,
            value >> 4 & 3,
            value >> 6 & 3
        ),
        _ if (and, or) == (31, 0) && xor.is_power_of_two() => format!("SWAP,{xor}"),
        _ if (and, or) == (31, 0) && xor > 0 && (xor + 1).is_power_of_two() => {
            format!("REVERSE,{}", xor + 1)
        }
        _ if group > 1 && group.is_power_of_two() && or < group && xor == 0 => {
            format!("BROADCAST,{group},{or}")
        }
        _ => {
            // What becomes of each bit of a lane's number: 0, inverted, preserved or 1.
            let of_clear = or ^ xor;
            let of_set = (and | or) ^ xor;
            let fate = |bit: u64| {
                ['0', 'i', 'p', '1'][(of_clear >> bit & 1 | (of_set >> bit & 1) << 1) as usize]
            };
            format!("BITMASK_PERM,\"{}\"", (0..5).rev().map(fate).collect::<String>())
        }
    };
    write!(text, " offset:swizzle({pattern})")
}

fn write_version(name: &str, value: u64, text: &mut impl Write) -> fmt::Result {
    let flags = [(13, "W64"), (14, "W32"), (15, "MDP")]
        .into_iter()
        .filter(|(bit, _)| value >> bit & 1 == 1);
    let mut expression = name.to_owned();
    for (index, (_, flag)) in flags.enumerate() {
        let [open, close] = if index == 0 { ["", ""] } else { ["(", ")"] };
        expression = format!("{open}{expression}{close}|UC_VERSION_{flag}_BIT");
    }
    write!(text, " {expression}")
}
