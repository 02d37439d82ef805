//! The cycles that a rule says its remedy would save.

use att_stream::Pc;

/// An instruction with less of the cycles than this, against the costliest, is not named.
const MIN_NAMED_RATIO: f64 = 0.1;

#[derive(Clone, Debug, Default)]
pub(super) struct Claim {
    /// Its share of the kernel's time, before any cap.
    pub(super) share: f64,
    /// The instructions to name, costliest first.
    pub(super) places: Vec<Pc>,
    /// The unfilled cycles that it takes from each instruction, which no later rule can have.
    pub(super) taken: Vec<(Pc, f64)>,
}

impl Claim {
    /// A claim to these cycles of each instruction, out of `wave_cycles` in all.
    pub(super) fn of(amounts: impl IntoIterator<Item = (Pc, f64)>, wave_cycles: f64) -> Self {
        let mut taken = Vec::from_iter(amounts.into_iter().filter(|&(_, cycles)| cycles > 0.0));
        taken.sort_by(|(_, one), (_, other)| other.total_cmp(one));
        let least = taken.first().map_or(0.0, |&(_, most)| most * MIN_NAMED_RATIO);
        let named = taken.iter().filter(|&&(pc, cycles)| cycles >= least && !pc.is_null());
        Self {
            share: taken.iter().map(|(_, cycles)| cycles).sum::<f64>() / wave_cycles,
            places: named.map(|&(pc, _)| pc).collect(),
            taken,
        }
    }

    /// A claim to time that is not a wave's, such as that of idle compute units.
    pub(super) fn of_share(share: f64) -> Self {
        Self { share, ..Self::default() }
    }

    /// The costliest instruction.
    pub(super) fn place(&self) -> Option<Pc> {
        self.places.first().copied()
    }
}
