//! Naming the cause of a kernel's lost time, its remedy, and what that can gain. `docs/advice.md` explains it.
//!
//! To add a rule, write a file in `rules` and list it there.

mod case;
mod claim;
mod figure;
mod language;
mod remedy;
mod rules;
mod subject;
mod usage;

use crate::Overview;
use crate::named::Name;
use att_stream::Pc;
use serde::{Deserialize, Serialize};

use crate::figures::{Location, LoopFigures};
use crate::words::{percent, unit_label, unit_name};
use case::Case;
use claim::Claim;
pub use figure::Figure;
use figure::evidence;
use remedy::Remedy;
pub use subject::Advised;
pub use usage::{Traffic, UnitFigures};
pub(crate) use usage::{UnitUse, executions_by_unit};

/// An item that can gain less is noise: two captures of one kernel differ by about as much.
const MIN_GAIN: f64 = 0.03;

/// If no item can gain this much, nothing large is left.
const LARGE_GAIN: f64 = 0.10;

/// A unit that is in use for less of the time is not what limits the kernel.
const LIMITING_USE: f64 = 0.75;

/// With fewer of the instructions placed, most rules have nothing to go by.
const MIN_PLACED_SHARE: f64 = 0.5;

/// Fewer unplaced instructions than this change no bound by much.
const MIN_MENTIONED_UNPLACED: f64 = 0.01;

/// A smaller share would print as nothing.
const MIN_NAMED_SHARE: f64 = 0.001;

const MAX_ADDRESSES: usize = 8;

/// One cause of lost time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Advice {
    /// The name of the rule that found it, such as `late_refill`.
    #[serde(deserialize_with = "crate::named::read")]
    pub rule: Name,
    /// The most of the kernel's time that the remedy can save.
    pub gain_bound_share: f64,
    /// What was seen, in a sentence or two.
    pub message: String,
    /// What to change, in the terms of the kernel's language if its source lines tell that.
    pub remedy: String,
    /// The numbers that the message is made from, by name.
    #[serde(with = "crate::named::in_order")]
    #[cfg_attr(feature = "schema", schemars(with = "std::collections::BTreeMap<String, f64>"))]
    pub evidence: Vec<(Name, Figure)>,
    /// The instructions that show it, costliest first.
    pub locations: Vec<Location>,
    /// The innermost loop around the first of them.
    #[serde(rename = "loop")]
    pub in_loop: Option<LoopFigures>,
    /// The rules of other items whose bounds count some of the same cycles.
    #[serde(deserialize_with = "crate::named::read")]
    pub overlaps: Vec<Name>,
}

/// What is left to gain, all in all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Outlook {
    /// Whether any item can gain a tenth of the time. `None` if the trace cannot tell.
    pub has_large_gain: Option<bool>,
    /// The unit that is in use for most of the time.
    #[serde(deserialize_with = "crate::named::read")]
    pub busiest_unit: Option<Name>,
    /// How much of the time that is.
    pub busy_share: Option<f64>,
    /// The same in a sentence.
    pub message: String,
}

/// What a rule has found.
struct Proposal {
    claim: Claim,
    evidence: Vec<(Name, Figure)>,
    message: String,
    remedy: Remedy,
}

/// All that is said of one dispatch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assessment {
    /// The items, ranked by their bounds.
    pub advice: Vec<Advice>,
    /// What is left to gain, all in all.
    pub outlook: Outlook,
    /// How each kind of unit was used.
    pub units: Vec<UnitFigures>,
    /// The bytes that were moved, if any instruction has a place.
    pub traffic: Option<Traffic>,
}

/// Tries every rule on an `overview` that has [`Parts::ADVICE`](crate::Parts::ADVICE).
pub fn advise(subject: Advised<'_>, overview: &Overview) -> Assessment {
    let usage = &UnitUse::of(overview, subject.code);
    let mut case = Case::new(subject, overview, usage);
    let mut items: Vec<Advice> = Vec::new();
    let is_whole = subject.is_whole;
    for rule in rules::ALL.iter().filter(|rule| is_whole || !rule.is_about_whole) {
        let Some(mut draft) = (rule.find)(&case) else { continue };
        let partner_share = case.add_partners(&mut draft.claim);
        if partner_share >= MIN_NAMED_SHARE {
            draft.evidence.extend(evidence![partner_share]);
            draft.message += &format!(
                " The other wave of the SIMD stands at a barrier meanwhile, for {} more.",
                percent(partner_share)
            );
        }
        // The kernel cannot become faster than a unit that the remedy leaves as busy as it is.
        let floor = usage.busiest(rule.relieves).map_or(0.0, |(_, share)| share);
        let gain_bound_share = draft.claim.share.min(1.0 - floor).max(0.0);
        if gain_bound_share < MIN_GAIN {
            continue;
        }
        case.grant(&draft.claim, gain_bound_share);
        let mut overlaps = Vec::new();
        for earlier in items
            .iter_mut()
            .filter(|earlier| rule.overlaps.iter().any(|own| own.name == earlier.rule))
        {
            earlier.overlaps.push(rule.name);
            overlaps.push(earlier.rule);
        }
        let places = Vec::from_iter(draft.claim.places.iter().copied().take(MAX_ADDRESSES));
        items.push(Advice {
            rule: rule.name,
            gain_bound_share,
            message: draft.message,
            remedy: draft.remedy.in_terms_of(case.language),
            evidence: draft.evidence,
            locations: places.iter().map(|&pc| Location::of(subject.code, pc)).collect(),
            in_loop: places.first().and_then(|&pc| loop_figures(&case, pc)),
            overlaps,
        });
    }
    // Equal bounds, as under one cap, keep the order of the rules: causes first.
    items.sort_by(|one, other| other.gain_bound_share.total_cmp(&one.gain_bound_share));
    let outlook = outlook(&case, &items);
    Assessment { advice: items, outlook, units: usage.units(), traffic: usage.traffic }
}

fn loop_figures(case: &Case<'_>, pc: Pc) -> Option<LoopFigures> {
    Some(LoopFigures::of(case.loop_around(pc)?, case.overview.flow.placed_cycles, case.code()))
}

fn outlook(case: &Case<'_>, items: &[Advice]) -> Outlook {
    let profile = &case.overview.profile;
    let records = profile.placed_hits() + profile.unplaced_hits();
    let is_placed = profile.placed_hits() as f64 > MIN_PLACED_SHARE * records as f64;
    let unplaced_share = profile.unplaced_hits() as f64 / records.max(1) as f64;
    // Otherwise a large gain may lie where no rule can look.
    let is_all_seen = is_placed && unplaced_share < LARGE_GAIN;
    let is_large = |item: &Advice| {
        item.gain_bound_share >= LARGE_GAIN && item.rule != rules::matrix_bound::RULE.name
    };
    let has_large_gain = items.iter().any(is_large);
    let busiest = case.usage.busiest(&[]);
    let limit = busiest.map_or(String::new(), |(unit, share)| {
        let unit = unit_label(unit_name(unit));
        match share >= LIMITING_USE {
            true => format!("The limit is the {unit} unit, in use {} of the time.", percent(share)),
            false => format!("The busiest unit, {unit}, is in use {} of the time.", percent(share)),
        }
    });
    let mut message = if records == 0 {
        "No instruction was traced, so only the spread of the waves was judged.".to_owned()
    } else if !is_placed {
        "Most instructions have no code, so few rules could be tried; `att check` says why."
            .to_owned()
    } else if has_large_gain || !is_all_seen {
        limit
    } else if busiest.is_some_and(|(_, share)| share >= LIMITING_USE) {
        format!("Nothing large is left. {limit}")
    } else {
        format!("No rule finds anything large. {limit}")
    };
    if is_placed && unplaced_share >= MIN_MENTIONED_UNPLACED {
        message += &format!(
            " The bounds are shares of the time that could be seen, since {} of the instructions are not placed.",
            percent(unplaced_share)
        );
    }
    Outlook {
        has_large_gain: (is_all_seen || has_large_gain).then_some(has_large_gain),
        busiest_unit: busiest.map(|(unit, _)| unit_name(unit)),
        busy_share: busiest.map(|(_, share)| share),
        message,
    }
}
