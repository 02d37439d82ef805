//! Boiling each dispatch of a capture down to what is compared.

use std::collections::{BTreeMap, HashMap, HashSet};

use att_analysis::compare::{Circumstances, Compared, Digest, LaunchTiming, OtherTimings};
use att_analysis::{Overview, Parts};
use att_capture::{Launch, UntracedLaunches};

use super::pair::Side;
use crate::dispatch::JoinedDispatch;
use crate::driver::{Plan, gather};
use crate::pass::Pass;
use crate::request::Tally;
use crate::{Error, Health, Inspector, Status};

const NANOSECONDS_PER_MICROSECOND: f64 = 1e3;

/// The dispatches of one capture. `digests` and `sides` have the same order.
#[derive(Clone, Debug)]
pub(super) struct MeasuredCapture {
    pub(super) inspector: Inspector,
    pub(super) digests: Vec<Digest>,
    pub(super) sides: Vec<Side>,
    /// The symbol of each kernel that has one, by its name.
    symbols: HashMap<String, String>,
    is_damaged: bool,
}

impl MeasuredCapture {
    /// Adds what is wrong with it to `health`.
    pub(super) fn of(inspector: &Inspector, health: &mut Health) -> Result<Self, Error> {
        let pass = Pass::with_any_window(inspector)?;
        let mut measured = Self {
            inspector: inspector.clone(),
            digests: Vec::new(),
            sides: Vec::new(),
            symbols: HashMap::new(),
            is_damaged: false,
        };
        let mut tally = Tally::default();
        let mut has_waves = false;
        let plan = Plan::measures(Parts::ADVICE).with_samples();
        let healths =
            gather(&pass, &plan, boil_down, |(dispatch, digest, side, has_own_waves)| {
                tally.add(&dispatch, has_own_waves.into());
                has_waves |= has_own_waves;
                // A launch keeps its place even if no wave of it was seen. What comes before the first is no launch.
                if side.info.position > 0 || side.waves > 0 {
                    let symbol = dispatch
                        .symbol()
                        .map(|symbol| (side.info.kernel.clone(), symbol.to_owned()));
                    measured.symbols.extend(symbol);
                    measured.digests.push(digest);
                    measured.sides.push(side);
                }
                Ok(())
            })?;
        if !has_waves {
            measured.digests.clear();
            measured.sides.clear();
        }
        let lack = format!("{}: no wave was traced; `att check` says why", inspector.opened.name);
        let own = tally.health(&pass, &healths, false, &lack);
        measured.is_damaged = own.status != Status::Done;
        health.absorb(own);
        Ok(measured)
    }

    /// It as one side of a comparison with `other`.
    pub(super) fn against(&self, other: &Self) -> Compared<'_> {
        let mut untraced_microseconds = HashMap::new();
        if self.has_all_launches() && other.has_all_launches() {
            let untraced = self.inspector.capture().untraced_launches();
            for (kernel, symbol) in self.symbols.iter().chain(&other.symbols) {
                untraced_microseconds.insert(
                    kernel.clone(),
                    untraced.nanoseconds_of(symbol) / NANOSECONDS_PER_MICROSECOND,
                );
            }
        }
        let mut other_kernels = BTreeMap::new();
        if self.is_timed() && other.is_timed() {
            let symbols = self.symbols.values().chain(other.symbols.values());
            let traced: HashSet<String> =
                symbols.map(|symbol| UntracedLaunches::name_of(symbol)).collect();
            for (name, nanoseconds) in self.inspector.capture().untraced_launches().by_kernel() {
                if !traced.contains(name) {
                    other_kernels
                        .insert(name.to_owned(), nanoseconds / NANOSECONDS_PER_MICROSECOND);
                }
            }
        }
        Compared {
            digests: &self.digests,
            untraced_microseconds,
            other_kernels,
            lists_launches: self.is_timed(),
            is_damaged: self.is_damaged,
        }
    }

    /// Whether its own side files list all its launches, and nothing is picked. An export keeps only its own.
    fn is_timed(&self) -> bool {
        let is_listed = self.inspector.capture().untraced_launches().is_listed();
        is_listed && self.has_all_launches() && self.sides.iter().any(|side| side.launch.is_some())
    }

    /// Whether the question is about more than some chosen dispatches, or some part of each.
    fn has_all_launches(&self) -> bool {
        !self.inspector.selection.has_dispatches() && self.inspector.window.is_whole()
    }
}

/// The last is whether it has any wave, traced or not.
fn boil_down(
    dispatch: &JoinedDispatch,
    overview: &Overview,
) -> (JoinedDispatch, Digest, Side, bool) {
    let info = dispatch.info();
    let seen = &dispatch.seen;
    let launch =
        dispatch.launch(overview.residency.span_cycles).filter(|_| dispatch.window.is_whole());
    let circumstances = Circumstances {
        kernel: info.kernel.clone(),
        is_named: dispatch.symbol().is_some(),
        run: (info.process, info.agent),
        window: dispatch.window.clone(),
        is_cut_off: seen.is_unread || seen.unfinished_waves > 0,
        record: seen.record,
        span_microseconds: seen.span_microseconds,
        timing: launch.map(timing),
    };
    let digest =
        dispatch.as_advised(overview, |subject| Digest::of(subject, circumstances, overview));
    let side = Side { info, waves: digest.waves, launch };
    let has_waves = digest.waves > 0 || overview.residency.waves > 0 && dispatch.window.is_whole();
    (dispatch.clone(), digest, side, has_waves)
}

fn timing(launch: Launch) -> LaunchTiming {
    let microseconds = |nanoseconds: u64| nanoseconds as f64 / NANOSECONDS_PER_MICROSECOND;
    LaunchTiming {
        microseconds: microseconds(launch.duration_nanoseconds),
        size: (launch.grid, launch.workgroup),
        others: launch.others.map(|others| OtherTimings {
            count: others.count,
            mean: microseconds(others.mean_nanoseconds),
            deviation: microseconds(others.deviation_nanoseconds),
            median: microseconds(others.median_nanoseconds),
            quartile_range: microseconds(
                others.upper_quartile_nanoseconds - others.lower_quartile_nanoseconds,
            ),
        }),
    }
}
