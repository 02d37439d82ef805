//! The one driver: it runs an analysis for each selected dispatch, on all threads, in memory that follows the
//! dispatches in flight.
//!
//! A stream is decoded in *steps*, and pauses whenever some dispatches have ended. In a *round*, the streams of a
//! few groups take a step side by side. The dispatches that have then ended on all their engines are joined,
//! handed over in order, and forgotten. A dispatch that outlives many later ones is *overtaken*: the others do not
//! wait for it.
//!
//! Within a step, the analyses' work can go to the decoder's threads as [`Errand`](att_stream::Errand)s.

mod plan;
mod rounds;
mod running;
mod samples;
mod splitter;
mod stream;

use std::any::Any;
use std::sync::Arc;

use att_analysis::window::Window;
use att_analysis::{Analysis, Overview, Parts};
use att_decoder::Trace;

use crate::cache::{AnalysedDispatch, KeptPass};
use crate::dispatch::JoinedDispatch;
use crate::error::Error;
use crate::health::{Health, TraceHealth};
use crate::inspector::Inspector;
use crate::pass::Pass;
pub(crate) use plan::HottestLoops;
pub use plan::Plan;
use plan::Recipe;
use rounds::Take;

/// How many dispatches that have been kept are handed over at once. It bounds the answers that wait.
const KEPT_PER_ROUND: usize = 64;

/// About what is kept of one diagnostic, and of the health of one trace.
const DIAGNOSTIC_BYTES: usize = 256;

impl AnalysedDispatch {
    pub(crate) fn output<T: Any>(&self) -> &T {
        self.output.downcast_ref().expect("a plan has the type of its analysis")
    }
}

/// Gives `take` the selected dispatches in order, some at a time. Returns the health of each job.
pub(crate) fn drive(
    pass: &Pass<'_>,
    recipe: &Recipe<'_>,
    take: &mut Take<'_>,
) -> Result<Vec<TraceHealth>, Error> {
    let take: &mut Take<'_> = &mut |round| {
        let mut remarks = pass.remarks();
        for analysed in &round {
            let seen = &analysed.dispatch.seen;
            remarks.shortfalls.extend(&seen.shortfalls);
            remarks
                .unmatched_waves
                .retain(|index| !recipe.ignores_window && !seen.named_waves.contains(index));
        }
        drop(remarks);
        take(round)
    };
    let inspector = pass.inspector;
    // What a table of totals gives depends on the request.
    if pass.jobs.iter().any(|job| job.trace.totals().is_some()) {
        return rounds::run(pass, recipe, &HottestLoops::default(), take);
    }
    if recipe.is_summary
        && let Some(kept) = inspector.cache.find(&inspector.selection, &inspector.window)
    {
        return hand_over(pass, &kept, take);
    }
    let mut loops = HottestLoops::default();
    if inspector.window.has_iterations() && !recipe.ignores_window {
        loops = HottestLoops::find(inspector)?;
    }
    if !recipe.fills_cache || inspector.cache.max_bytes == 0 {
        return rounds::run(pass, recipe, &loops, take);
    }

    let everything = Plan::measures(Parts::ALL).with_samples();
    let mut dispatches = Vec::new();
    let mut bytes = 0;
    let healths = rounds::run(pass, &everything.recipe, &loops, &mut |round| {
        for analysed in &round {
            bytes += analysed.output::<Overview>().size_in_bytes();
            bytes += DIAGNOSTIC_BYTES * analysed.dispatch.seen.diagnostics.len();
        }
        if bytes <= inspector.cache.max_bytes {
            dispatches.extend(round.iter().cloned());
        } else {
            dispatches = Vec::new();
        }
        take(round)
    })?;
    bytes += healths
        .iter()
        .map(|health| DIAGNOSTIC_BYTES * (1 + health.diagnostics.len()))
        .sum::<usize>();
    if bytes <= inspector.cache.max_bytes {
        inspector.cache.keep(KeptPass {
            selection: inspector.selection.clone(),
            window: inspector.window.clone(),
            dispatches,
            healths: pass
                .jobs
                .iter()
                .map(|job| job.trace_index)
                .zip(healths.iter().cloned())
                .collect(),
            bytes,
        });
    }
    Ok(healths)
}

/// Selects among the dispatches of an earlier pass, as a decode would have.
fn hand_over(
    pass: &Pass<'_>,
    kept: &KeptPass,
    take: &mut Take<'_>,
) -> Result<Vec<TraceHealth>, Error> {
    let is_selected = |analysed: &&Arc<AnalysedDispatch>| {
        let dispatch = &analysed.dispatch;
        let index = dispatch.seen.record.map(|record| record.index);
        let mut jobs = dispatch.traces.iter().filter_map(|&trace| pass.job_of(trace));
        jobs.any(|job| pass.filter(job).takes(index, dispatch.entry()))
    };
    for round in kept.dispatches.chunks(KEPT_PER_ROUND) {
        pass.check_cancelled()?;
        take(round.iter().filter(is_selected).cloned().collect())?;
    }
    Ok(pass
        .jobs
        .iter()
        .map(|job| kept.healths.get(&job.trace_index).cloned().unwrap_or_default())
        .collect())
}

/// The same as [`drive`], with the types of a plan. `digest` turns the result of each analysis into what is kept
/// of it, on any thread, and `take` gets that in order.
pub(crate) fn gather<A: Analysis<Output: Any>, T: Send>(
    pass: &Pass<'_>,
    plan: &Plan<'_, A>,
    digest: impl Fn(&JoinedDispatch, &A::Output) -> T + Sync,
    mut take: impl FnMut(T) -> Result<(), Error>,
) -> Result<Vec<TraceHealth>, Error> {
    drive(pass, &plan.recipe, &mut |round| {
        let digests =
            pass.map_results(round, |analysed| digest(&analysed.dispatch, analysed.output()));
        digests.into_iter().try_for_each(&mut take)
    })
}

impl HottestLoops {
    /// Whatever is wrong with the traces is left for the pass that follows to report.
    pub(crate) fn find(inspector: &Inspector) -> Result<Self, Error> {
        let whole = inspector.within(Window::new());
        let mut loops = Self::default();
        drive(&Pass::new(&whole)?, &Plan::light_measures(Parts::FLOW).recipe, &mut |round| {
            for analysed in round {
                let Some(hottest) = analysed.output::<Overview>().flow.hottest_loop() else {
                    continue;
                };
                let shape = hottest.shape();
                for trace in analysed.dispatch.traces() {
                    let of_trace = loops.by_trace.entry(trace.name().to_owned()).or_default();
                    Arc::make_mut(of_trace).insert(analysed.dispatch.position, shape.clone());
                }
            }
            Ok(())
        })?;
        Ok(loops)
    }
}

impl Inspector {
    /// Runs an analysis of your own for each selected dispatch, within the window and on all threads.
    ///
    /// `new` makes one for each dispatch in each trace, as for a [`Plan`]. `take` gets the merged result of
    /// each dispatch as soon as that has ended, in the order of [`ask_each`](Self::ask_each).
    ///
    /// # Errors
    ///
    /// Fails if the selection admits no trace, or the work is cancelled.
    pub fn analyse<A: Analysis<Output: Send + Sync> + Any>(
        &self,
        new: impl Fn(&Trace) -> A + Sync,
        take: impl FnMut(JoinedDispatch, A::Output),
    ) -> Result<Health, Error> {
        let pass = Pass::with_any_window(self)?;
        let healths = analyse(&pass, new, take)?;
        let mut health = pass.health(&healths);
        pass.mention_unnamed_counters(&healths, &mut health);
        Ok(health)
    }

    /// The same for about the first so many `bytes` of the capture, for a first look at a large one. Traces are read
    /// as if they were cut off there, so there is no health to report.
    ///
    /// # Errors
    ///
    /// As [`analyse`](Self::analyse).
    pub fn analyse_beginning<A: Analysis<Output: Send + Sync> + Any>(
        &self,
        bytes: u64,
        new: impl Fn(&Trace) -> A + Sync,
        take: impl FnMut(JoinedDispatch, A::Output),
    ) -> Result<(), Error> {
        let mut pass = Pass::with_any_window(self)?;
        pass.keep_to_beginning(bytes);
        analyse(&pass, new, take).map(drop)
    }
}

fn analyse<A: Analysis<Output: Send + Sync> + Any>(
    pass: &Pass<'_>,
    new: impl Fn(&Trace) -> A + Sync,
    mut take: impl FnMut(JoinedDispatch, A::Output),
) -> Result<Vec<TraceHealth>, Error> {
    drive(pass, &Plan::new(new).with_samples().recipe, &mut |round| {
        for analysed in round {
            let analysed = Arc::into_inner(analysed).expect("only the usual measures are kept");
            let output = analysed.output.downcast().expect("a plan has the type of its analysis");
            take(analysed.dispatch, *output);
        }
        Ok(())
    })
}
