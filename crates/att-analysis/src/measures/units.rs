//! Where waves ran and where they were traced, which explains a dispatch without traced waves.

use std::collections::BTreeSet;

use att_stream::{Occupancy, Sink, StreamInfo, Wants};

use crate::Analysis;

/// Which compute units were traced, and which ran waves.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ActiveUnits {
    /// The traced compute unit of each engine, where that is known.
    pub traced: BTreeSet<u8>,
    /// From gfx10 on, the one SIMD that was traced.
    pub traced_simd: Option<u8>,
    /// Each compute unit and SIMD that ran a wave.
    pub active: BTreeSet<(u8, u8)>,
}

impl Sink for ActiveUnits {
    fn wants(&self) -> Wants {
        Wants::OCCUPANCY
    }

    fn begin(&mut self, stream: &StreamInfo) {
        if !stream.is_traced_unit_unknown {
            self.traced.insert(stream.traced_cu);
        }
        self.traced_simd = stream.traced_simd;
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        self.active.extend(batch.iter().map(|record| (record.cu, record.simd)));
    }
}

impl Analysis for ActiveUnits {
    type Output = Self;

    fn merge(&mut self, other: Self) {
        self.traced.extend(other.traced);
        self.active.extend(other.active);
    }

    fn finish(self) -> Self {
        self
    }
}
