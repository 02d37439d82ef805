//! What is left to gain, all in all, and whether the kernel is finished.

use att_stream::isa::Unit;
use serde::{Deserialize, Serialize};

use super::Advice;
use super::case::Case;
use super::limits::{LIMITING_USE, Limits, is_held_by_memory};
use super::rates::{Rates, three_digits};
use crate::named::Name;
use crate::words::{percent, unit_label, unit_name};

/// If no item can gain this much, nothing large is left.
const LARGE_GAIN: f64 = 0.10;

/// With fewer of the instructions placed, most rules have nothing to go by.
const MIN_PLACED_SHARE: f64 = 0.5;

/// Fewer unplaced instructions than this change no bound by much.
const MIN_MENTIONED_UNPLACED: f64 = 0.01;

/// What is left to gain, all in all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Outlook {
    /// Whether any item can gain a tenth of the time. `None` if the trace cannot tell.
    pub has_large_gain: Option<bool>,
    /// Whether the kernel is at a limit of the chip with nothing large left, so that only less work can help.
    pub is_finished: bool,
    /// The unit that is in use for most of the time.
    #[serde(deserialize_with = "crate::named::read")]
    pub busiest_unit: Option<Name>,
    /// How much of the time that is.
    pub busy_share: Option<f64>,
    /// The same in a sentence.
    pub message: String,
}

/// What the kernel is held to.
struct Ceiling {
    /// A sentence that names it.
    statement: String,
    /// What would still help.
    less_work: &'static str,
}

impl Outlook {
    pub(super) fn of(
        case: &Case<'_>,
        items: &[Advice],
        limits: &Limits,
        rates: Option<&Rates>,
        is_poor_sample: bool,
    ) -> Self {
        let profile = &case.overview.profile;
        let records = profile.placed_hits() + profile.unplaced_hits();
        let unplaced_share = profile.unplaced_hits() as f64 / records.max(1) as f64;
        let is_placed = profile.placed_hits() as f64 > MIN_PLACED_SHARE * records as f64;
        // Otherwise a large gain may lie where no rule can look.
        let is_all_seen =
            is_placed && unplaced_share < LARGE_GAIN && !is_poor_sample && !case.is_of_runtime();
        let has_large_gain = items.iter().any(|item| item.gain_bound_share >= LARGE_GAIN);
        let ceiling = memory_ceiling(limits, rates).or_else(|| unit_ceiling(case));
        let is_finished = is_all_seen && !has_large_gain && ceiling.is_some();
        let busiest = case.usage.busiest();
        let busiest_in_words = busiest.map_or(String::new(), |(unit, share)| {
            format!(
                "The busiest execution unit, {}, is in use {} of the time.",
                unit_label(unit_name(unit)),
                percent(share)
            )
        });

        let mut message = match ceiling {
            _ if case.is_of_runtime() => {
                "This kernel is the runtime's own, which fills or copies memory. It gets no advice."
                    .to_owned()
            }
            _ if records == 0 => {
                "No instruction was traced, so only the spread of the waves was judged.".to_owned()
            }
            _ if is_poor_sample => "Only the spread of the waves was judged.".to_owned(),
            _ if !is_placed => {
                "Most instructions have no code, so few rules could be tried; `att check` says why."
                    .to_owned()
            }
            Some(Ceiling { statement, less_work }) if is_finished => {
                format!(
                    "Nothing large is left, so this kernel is finished. {statement} Only less work can help: {less_work}."
                )
            }
            Some(Ceiling { statement, .. }) => statement,
            None if has_large_gain || !is_all_seen => busiest_in_words,
            None => format!("No rule finds anything large. {busiest_in_words}"),
        };
        if is_placed && unplaced_share >= MIN_MENTIONED_UNPLACED {
            message += &format!(
                " The bounds are shares of the time that could be seen, since {} of the instructions are not placed.",
                percent(unplaced_share)
            );
        }
        let of_peak = rates.and_then(|rates| rates.bandwidth_share);
        if has_large_gain && limits.bandwidth.is_none() && of_peak >= Some(LIMITING_USE) {
            message += " The waves already ask for most of memory's bandwidth, so a large gain needs caches to answer \
                        much of that.";
        }
        let has_peak = of_peak.or(limits.bandwidth).is_some();
        if is_all_seen
            && has_large_gain
            && case.subject.is_whole
            && !has_peak
            && is_held_by_memory(case)
        {
            message += " The GPU's bandwidth is not known. If the kernel already uses all of it, no item can gain.";
        }
        Self {
            has_large_gain: (is_all_seen || has_large_gain).then_some(has_large_gain),
            is_finished,
            busiest_unit: busiest.map(|(unit, _)| unit_name(unit)),
            busy_share: busiest.map(|(_, share)| share),
            message,
        }
    }
}

fn memory_ceiling(limits: &Limits, rates: Option<&Rates>) -> Option<Ceiling> {
    if limits.bandwidth? < LIMITING_USE {
        return None;
    }
    let demand = match limits.share_of_any_peak {
        Some(share) => format!(
            "at least {} of the peak of any known GPU of this generation at its top clock",
            percent(share)
        ),
        None => format!(
            "{} TB/s, which is {} of its peak",
            three_digits(rates?.terabytes_per_second?),
            percent(rates?.bandwidth_share),
        ),
    };
    let statement = format!(
        "Unless caches answer much of it, the limit is the bandwidth of memory: the waves ask for {demand}."
    );
    Some(Ceiling {
        statement,
        less_work: "move fewer bytes, with a narrower type or by fusing it with its neighbours",
    })
}

fn unit_ceiling(case: &Case<'_>) -> Option<Ceiling> {
    let (unit, share) = case.usage.limit(&[]).filter(|&(_, share)| share >= LIMITING_USE)?;
    let name = if unit == Unit::Matrix && share > case.usage.busy(unit) {
        "matrix and the vector unit, which cannot work at the same time, together".to_owned()
    } else {
        format!("{} unit,", unit_label(unit_name(unit)))
    };
    let less_work = match unit {
        Unit::Matrix => {
            "a narrower type, a faster shape of the matrix instruction, or less padding"
        }
        Unit::Vector | Unit::Scalar => {
            "fewer instructions, or packed ones; `att loops` shows what an iteration is made of"
        }
        _ => "fewer and wider accesses",
    };
    Some(Ceiling {
        statement: format!("The limit is the {name} in use {} of the time.", percent(share)),
        less_work,
    })
}
