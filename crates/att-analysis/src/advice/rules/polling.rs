//! A loop reads the same address again and again, until another wave or another GPU has written it.

use att_stream::Pc;
use att_stream::isa::Unit;

use super::{ALL_UNITS, Rule};
use crate::Loop;
use crate::advice::{Case, Proposal, Remedy, evidence};
use crate::dataflow::FlowStep;
use crate::words::{decimal, percent};

pub(super) const RULE: Rule = Rule {
    relieves: ALL_UNITS,
    is_certain: true,
    shortens_latency: true,
    ..Rule::new("polling", "Waves spin on a flag", find)
};

const REMEDY: Remedy = Remedy::general(
    "This time is set by whoever writes the flag, and no change to the loop shortens it. Make that side signal \
     sooner or in smaller pieces, or do work that does not depend on it before polling.",
);

/// A longer loop does more than poll.
const MAX_INSTRUCTIONS: usize = 48;

fn find(case: &Case<'_>) -> Option<Proposal> {
    let short =
        case.overview.flow.loops.iter().filter(|found| found.body.len() <= MAX_INSTRUCTIONS);
    let polling = Vec::from_iter(short.filter_map(|found| Some((found, polled(case, found)?))));
    let pcs = std::collections::BTreeSet::from_iter(
        polling.iter().flat_map(|(found, _)| found.body.iter().copied()),
    );
    let claim = case.claim_all(pcs);
    let place = claim.place()?;
    let &(found, flag) = polling.iter().find(|(found, _)| found.body.contains(&place))?;
    let loop_share = found.cycles as f64 / case.wave_cycles;
    let rounds = found.iterations_per_wave();
    let message = format!(
        "The loop at {} polls: {} reads the same address in every round, and its value decides whether the loop goes \
         on. A wave spins for {} rounds, {} of wave time.",
        case.address(found.head),
        case.name(flag),
        decimal(rounds),
        percent(loop_share),
    );
    Some(Proposal { claim, evidence: evidence![rounds, loop_share], message, remedy: REMEDY })
}

/// The access that the loop polls with, if all its accesses keep their addresses and a branch goes by this one.
fn polled(case: &Case<'_>, found: &Loop) -> Option<Pc> {
    let round = case.executed_code().dataflow_of(found);
    let is_fixed = round.has_fixed_inputs();
    let feeds_branch = round.feeds(|step| step.unit == Some(Unit::Branch), FlowStep::is_arithmetic);
    let mut accesses = (0..round.steps.len()).filter(|&index| round.steps[index].is_access());
    if !accesses.clone().all(|index| is_fixed[index]) {
        return None;
    }
    accesses.find(|&index| feeds_branch[index]).map(|index| round.steps[index].pc)
}
