//! Any range of Rust's as one that has both ends.

use std::ops::{Bound, Range, RangeBounds};

/// The numbers of `range` that lie within `all`.
pub(crate) fn within<T: Copy + Into<i128> + TryFrom<i128>>(
    range: impl RangeBounds<T>,
    all: Range<T>,
) -> Range<T> {
    let next = |number: T| T::try_from(number.into() + 1).unwrap_or(all.end);
    let start = match range.start_bound() {
        Bound::Included(&first) => first,
        Bound::Excluded(&before) => next(before),
        Bound::Unbounded => all.start,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => next(last),
        Bound::Excluded(&after) => after,
        Bound::Unbounded => all.end,
    };
    start..end
}
