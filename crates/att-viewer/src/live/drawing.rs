//! The picture of a stretch of time.

use serde::Deserialize;

use super::indexed::IndexedDispatch;
use super::{Refusal, locked, time_range};
use crate::detail::Detail;
use crate::lanes::Lanes;
use crate::timeline::{Picture, Timeline};

/// A window that takes more tokens than this is drawn from the zoomed-out timeline, to answer at once.
const MAX_DRAWN_BYTES: u64 = 3 << 20;

/// A window of no more cycles is decoded whatever it takes, so that single instructions can always be reached.
const ALWAYS_DRAWN_CYCLES: i64 = 4096;

/// The class of a wait depends on the loads before it, so decoding begins this much earlier.
const LEAD_CYCLES: i64 = 20_000;

const MAX_COLUMNS: usize = 4096;
const MAX_WAVES: usize = 4000;
const MAX_INSTRUCTIONS: u64 = 100_000;

#[derive(Deserialize)]
pub(super) struct TimelineQuestion {
    from: i64,
    to: i64,
    columns: usize,
}

pub(super) fn picture(
    subject: &IndexedDispatch,
    question: &TimelineQuestion,
) -> Result<Picture, Refusal> {
    let indexed = &subject.indexed;
    let columns = question.columns.clamp(1, MAX_COLUMNS);
    let times = time_range(question.from, question.to);
    // These are looked at first. What is finished during the drawing is then asked for again.
    let signals = indexed.signals.get();
    let index = indexed.index.get();
    let panorama = subject.panorama()?;
    let is_whole = panorama.as_ref().is_some_and(|panorama| panorama.is_done());

    // An instruction that ends the window's last gap begins after it.
    let decoded = times.start - LEAD_CYCLES..times.end + LEAD_CYCLES;
    let is_short = times.end - times.start <= ALWAYS_DRAWN_CYCLES;
    let is_drawn = subject.cost(&decoded).is_some_and(|bytes| is_short || bytes <= MAX_DRAWN_BYTES);
    let mut picture = Picture::default();
    if is_drawn {
        let detail = Detail::new(times.clone(), MAX_WAVES, MAX_INSTRUCTIONS);
        let mut timeline = Timeline::new(&indexed.trace, Lanes::fixed(&times, columns), detail);
        // Each slot keeps its lane, whether or not it has a wave here.
        if let Some(panorama) = &panorama {
            timeline.lanes.add_those_of(&locked(&panorama.timeline).lanes);
        }
        subject.decode(decoded, &mut timeline)?;
        timeline.finish();
        if timeline.detail.is_partial {
            timeline.detail.shrink(0);
        }
        picture = timeline.picture(&times, columns);
    } else if let Some(panorama) = &panorama {
        picture = locked(&panorama.timeline).picture(&times, columns);
    }
    if let Some(signals) = signals {
        picture.signals =
            signals.stretch(subject.position, &times, &indexed.counter_names, columns);
    }
    picture.note = match index {
        None => Some(
            "The trace is being indexed. Single instructions follow when that is done.".to_owned(),
        ),
        Some(Err(cause)) => Some(format!("Single instructions cannot be shown: {cause}")),
        Some(Ok(_)) => None,
    };
    let has_failed = matches!(index, Some(Err(_)));
    Ok(Picture { is_growing: signals.is_none() || !is_whole && !has_failed, ..picture })
}
