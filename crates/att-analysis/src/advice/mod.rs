//! Naming the cause of a kernel's lost time, its remedy, and what that can gain. `docs/advice.md` explains it.
//!
//! To add a rule, write a file in `rules` and list it there.

mod case;
mod claim;
mod extra_work;
mod figure;
mod language;
mod limits;
mod machine;
mod outlook;
mod rates;
mod remedy;
mod rules;
mod sample;
mod subject;
mod usage;
pub mod usage_words;

use crate::Overview;
use crate::named::Name;
use serde::{Deserialize, Serialize};

use crate::figures::{Location, LoopFigures};
use crate::words::percent;
use case::Case;
use claim::Claim;
pub use figure::Figure;
use figure::evidence;
use limits::Limits;
pub use outlook::Outlook;
pub use rates::Rates;
use remedy::Remedy;
use rules::{Rule, Scope};
pub use sample::PoorSample;
pub use subject::is_of_runtime;
pub use subject::{Advised, RunFacts};
pub use usage::{Traffic, UnitFigures};
pub(crate) use usage::{UnitUse, executions_by_unit};

/// An item that can gain less is noise: two captures of one kernel differ by about as much.
const MIN_GAIN: f64 = 0.03;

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
    /// The cause in a few words.
    #[serde(deserialize_with = "crate::named::read")]
    pub title: Name,
    /// The most of the kernel's time that the remedy can save.
    pub gain_bound_share: f64,
    /// What was seen, in a sentence or two. Code stands between backticks, here and in the remedy.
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
    /// Why the traced waves do not stand for the kernel, if they do not. Only the grid is then judged.
    pub poor_sample: Option<PoorSample>,
    /// How fast the whole GPU works, if its size and the time are known.
    pub rates: Option<Rates>,
    /// How each kind of unit was used.
    pub units: Vec<UnitFigures>,
    /// The bytes that were moved, if any instruction has a place.
    pub traffic: Option<Traffic>,
}

/// Tries every rule on an `overview` that has [`Parts::ADVICE`](crate::Parts::ADVICE).
pub fn advise(subject: Advised<'_>, overview: &Overview) -> Assessment {
    let usage = &UnitUse::of(overview, subject.code);
    let mut case = Case::new(subject, overview, usage);
    let poor_sample = PoorSample::of(&case);
    let rates = if poor_sample.is_some() { None } else { Rates::of(&case) };
    let limits = Limits::of(&case, rates.as_ref());

    let mut items = Vec::new();
    for rule in rules::ALL {
        let has_grounds = match rule.scope {
            Scope::Instructions => poor_sample.is_none(),
            Scope::Waves => poor_sample.is_none() && subject.is_whole,
            Scope::Grid => subject.is_whole,
        };
        if has_grounds && !case.is_of_runtime() {
            try_rule(rule, &mut case, &limits, &mut items);
        }
    }
    // Equal bounds, as under one cap, keep the order of the rules: causes first.
    items.sort_by(|one, other| other.gain_bound_share.total_cmp(&one.gain_bound_share));
    let outlook = Outlook::of(&case, &items, &limits, rates.as_ref(), poor_sample.is_some());
    Assessment {
        advice: items,
        outlook,
        poor_sample,
        rates,
        units: usage.units(),
        traffic: usage.traffic,
    }
}

/// The title that the items of the rule with this name have.
pub fn title_of(rule: &str) -> Option<&'static str> {
    rules::ALL.iter().find(|own| own.name == rule).map(|own| own.title)
}

/// Adds the item of `rule`, if it has one that is worth giving, and takes its cycles from the rules after it.
fn try_rule(rule: &Rule, case: &mut Case<'_>, limits: &Limits, items: &mut Vec<Advice>) {
    let Some(mut proposal) = (rule.find)(case) else { return };
    let partner_share = case.add_partners(&mut proposal.claim);
    if partner_share >= MIN_NAMED_SHARE {
        proposal.evidence.extend(evidence![partner_share]);
        proposal.message += &format!(
            " The other wave of the SIMD stands at a barrier meanwhile, for {} more.",
            percent(partner_share)
        );
    }
    let gain_bound_share = proposal.claim.share.min(limits.cap(case, rule));
    if gain_bound_share.is_nan() || gain_bound_share < MIN_GAIN {
        // A later rule would give the same cycles a wrong cause.
        if rule.is_certain {
            case.grant(&proposal.claim, 0.0);
        }
        return;
    }
    case.grant(&proposal.claim, gain_bound_share);
    let mut overlaps = Vec::new();
    for earlier in
        items.iter_mut().filter(|earlier| rule.overlaps.iter().any(|own| own.name == earlier.rule))
    {
        earlier.overlaps.push(rule.name);
        overlaps.push(earlier.rule);
    }
    let places = &proposal.claim.places[..proposal.claim.places.len().min(MAX_ADDRESSES)];
    let around = places.first().and_then(|&pc| case.loop_around(pc));
    items.push(Advice {
        rule: rule.name,
        title: rule.title,
        gain_bound_share,
        message: proposal.message,
        remedy: proposal.remedy.in_terms_of(case.language),
        evidence: proposal.evidence,
        locations: places.iter().map(|&pc| Location::of(case.code(), pc)).collect(),
        in_loop: around
            .map(|found| LoopFigures::of(found, case.overview.flow.placed_cycles, case.code())),
        overlaps,
    });
}
