//! Figures of small samples that an outlier does not move.

/// The lower quartile, the median and the upper quartile of `sorted` values. Each lies on the line between
/// its two neighbours.
pub(super) fn quartiles(sorted: &[f64]) -> Option<[f64; 3]> {
    let last = sorted.len().checked_sub(1)?;
    Some([0.25, 0.5, 0.75].map(|share| {
        let place = share * last as f64;
        let below = sorted[place.floor() as usize];
        let above = sorted[place.ceil() as usize];
        below + (above - below) * place.fract()
    }))
}
