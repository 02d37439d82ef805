//! The tables and their columns. `docs/exports.md` says what each column means.

use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema, SchemaRef};
use att_stream::Wants;

/// One of the tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    /// A row for each record of an instruction.
    Instructions,
    /// A row for each traced wave.
    Waves,
    /// A row for each launch and each end of a wave.
    Occupancy,
    /// A row for each instruction that a dispatch executed, with its totals in one trace.
    Code,
    /// A row for each execution of a wait and each access that it waited for.
    Waits,
    /// A row for each sample of each streamed counter.
    Counters,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum ColumnKind {
    Number,
    Flag,
    Text,
}

use ColumnKind::{Flag, Number, Text};

type TableColumns = &'static [(&'static str, ColumnKind)];

/// Every table begins with these, which say where a row is from.
const ORIGIN: TableColumns =
    &[("run", Text), ("dispatch", Text), ("kernel", Text), ("engine", Number), ("trace", Text)];

const INSTRUCTIONS: TableColumns = &[
    ("wave", Number),
    ("position", Number),
    ("category", Text),
    ("time_cycles", Number),
    ("stall_cycles", Number),
    ("duration_cycles", Number),
    ("idle_cycles", Number),
    ("code_object", Number),
    ("address", Number),
    ("iteration", Number),
];

const WAVES: TableColumns = &[
    ("wave", Number),
    ("cu", Number),
    ("simd", Number),
    ("slot", Number),
    ("workgroup", Number),
    ("begin_cycles", Number),
    ("end_cycles", Number),
    ("complete", Flag),
    ("instructions", Number),
    ("entry_code_object", Number),
    ("entry_address", Number),
];

const OCCUPANCY: TableColumns = &[
    ("time_cycles", Number),
    ("is_start", Flag),
    ("cu", Number),
    ("simd", Number),
    ("slot", Number),
    ("entry_code_object", Number),
    ("entry_address", Number),
];

const CODE: TableColumns = &[
    ("code_object", Number),
    ("address", Number),
    ("instruction", Text),
    ("function", Text),
    ("file", Text),
    ("line", Number),
    ("source", Text),
    ("hits", Number),
    ("latency_cycles", Number),
    ("stall_cycles", Number),
    ("idle_cycles", Number),
];

const WAITS: TableColumns = &[
    ("wave", Number),
    ("position", Number),
    ("code_object", Number),
    ("address", Number),
    ("source_position", Number),
    ("source_code_object", Number),
    ("source_address", Number),
    ("distance_cycles", Number),
    ("latency_cycles", Number),
];

const COUNTERS: TableColumns =
    &[("time_cycles", Number), ("cu", Number), ("counter", Text), ("value", Number)];

impl Table {
    /// Every table, in the order of their numbers.
    pub const ALL: [Self; 6] =
        [Self::Instructions, Self::Waves, Self::Occupancy, Self::Code, Self::Waits, Self::Counters];

    /// The name of its file, without the ending.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Instructions => "instructions",
            Self::Waves => "waves",
            Self::Occupancy => "occupancy",
            Self::Code => "code",
            Self::Waits => "waits",
            Self::Counters => "counters",
        }
    }

    /// The records that `tables` are made from.
    pub fn wants(tables: &[Self]) -> Wants {
        let needs = |table: &Self| match table {
            Self::Occupancy => Wants::OCCUPANCY,
            Self::Counters => Wants::COUNTERS,
            _ => Wants::INSTRUCTIONS,
        };
        tables.iter().map(needs).fold(Wants::DISPATCH_ENDS, |all, more| all | more)
    }

    /// Its columns. Numbers are 64-bit integers, and text is a dictionary with 32-bit keys.
    pub fn schema(self) -> SchemaRef {
        let field = |&(name, kind): &(&str, ColumnKind)| {
            let data_type = match kind {
                Number => DataType::Int64,
                Flag => DataType::Boolean,
                Text => DataType::Dictionary(Box::new(DataType::UInt32), Box::new(DataType::Utf8)),
            };
            Field::new(name, data_type, true)
        };
        Arc::new(Schema::new(Vec::from_iter(ORIGIN.iter().chain(self.own_columns()).map(field))))
    }

    pub(super) const fn own_columns(self) -> TableColumns {
        match self {
            Self::Instructions => INSTRUCTIONS,
            Self::Waves => WAVES,
            Self::Occupancy => OCCUPANCY,
            Self::Code => CODE,
            Self::Waits => WAITS,
            Self::Counters => COUNTERS,
        }
    }
}
