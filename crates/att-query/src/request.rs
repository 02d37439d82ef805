//! Requests that are answered for each dispatch.

use std::any::Any;
use std::cmp::Reverse;
use std::io::{self, Write};
use std::sync::Arc;

use att_analysis::Analysis;
use att_analysis::window::Window;
use att_analysis::words::counted;
use serde::{Deserialize, Serialize};

use crate::cache::AnalysedDispatch;
use crate::dispatch::JoinedDispatch;
use crate::driver::{Plan, drive};
use crate::error::Error;
use crate::health::{Health, Level, Status, TraceHealth};
use crate::info::DispatchInfo;
use crate::inspector::Inspector;
use crate::pass::Pass;
use att_export::SCHEMA;
use att_export::json::JsonArrays;

/// How many dispatches get a warning of their own that their code contradicts them.
const MAX_CONTRADICTIONS: usize = 20;

pub(crate) const NO_INSTRUCTIONS: &str = "no instruction was traced; `att check` says why";

pub(crate) const EMPTY_WINDOW: &str = "no instruction is in the chosen waves, cycles or iterations; `att waves` \
                                       and `att loops` show what there is";

/// A question that has an answer for each dispatch. You can implement it for an analysis of your own.
pub trait Request: Sync {
    /// What it adds up.
    type Analysis: Analysis<Output: Any + Send + Sync> + Any;
    /// The answer for one dispatch.
    type Answer: AsRef<DispatchInfo> + Serialize + Send;

    /// What to run for each dispatch of `inspector`.
    ///
    /// # Errors
    ///
    /// Fails if that takes a pass of its own, and the pass does.
    fn plan(&self, inspector: &Inspector) -> Result<Plan<'_, Self::Analysis>, Error>;

    /// The dispatch's wave cycles, or the like. One with none has nothing to show.
    fn weight(&self, output: &Output<Self>) -> i64;

    /// Puts the answer together. It must hold `info`.
    fn answer(
        &self,
        dispatch: &JoinedDispatch,
        info: DispatchInfo,
        output: &Output<Self>,
    ) -> Self::Answer;

    /// Whether the request is about this dispatch at all.
    fn is_about(&self, _: &JoinedDispatch, _: &Output<Self>) -> bool {
        true
    }

    /// What to say if no dispatch has any weight.
    fn lack(&self) -> String {
        NO_INSTRUCTIONS.to_owned()
    }
}

/// The result of a request's analysis.
pub type Output<R> = <<R as Request>::Analysis as Analysis>::Output;

/// What is known after all dispatches have been seen.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    dispatches: u64,
    with_results: u64,
    /// The first of the dispatches that their code contradicts, and how many there are.
    contradictions: Vec<String>,
    contradicted: u64,
}

impl Tally {
    pub(crate) fn add(&mut self, dispatch: &JoinedDispatch, weight: i64) {
        self.dispatches += 1;
        self.with_results += u64::from(weight > 0);
        let Some(found) = dispatch.contradictions().into_iter().next() else { return };
        self.contradicted += 1;
        if self.contradictions.len() < MAX_CONTRADICTIONS {
            self.contradictions.push(format!("{}: {found}", dispatch.info().title()));
        }
    }

    /// `lack` is what to say if nothing was found.
    pub(crate) fn health(
        &self,
        pass: &Pass<'_>,
        healths: &[TraceHealth],
        has_samples: bool,
        lack: &str,
    ) -> Health {
        let mut health = pass.health(healths);
        if has_samples {
            pass.mention_unnamed_counters(healths, &mut health);
        }
        self.contradictions.iter().for_each(|warning| health.say(Level::Warning, warning));
        if let more @ 1.. = self.contradicted - self.contradictions.len() as u64 {
            health.say(
                Level::Warning,
                format!("the same holds for {}", counted(more, "more dispatch")),
            );
        }
        if self.with_results == 0 {
            health.worsen(Status::Damaged);
            // Otherwise the reason has been given.
            if !pass.matched_nothing() && healths.iter().any(|health| health.error.is_none()) {
                health.fail(if pass.inspector.window == Window::new() {
                    lack
                } else {
                    EMPTY_WINDOW
                });
            }
        }
        health
    }
}

/// Gives `take` the answers for all selected dispatches or, with `most`, for so many of the heaviest.
fn run<R: Request>(
    request: &R,
    inspector: &Inspector,
    most: Option<usize>,
    take: &mut dyn FnMut(R::Answer) -> io::Result<()>,
) -> Result<(Tally, Health), Error> {
    let pass = Pass::with_any_window(inspector)?;
    let plan = request.plan(inspector)?;
    let mut answer_all = |weighed: Vec<Weighed>| {
        let answers = pass.map_results(weighed, |(weight, analysed)| {
            let info = DispatchInfo { weight, ..analysed.dispatch.info() };
            request.answer(&analysed.dispatch, info, analysed.output())
        });
        answers.into_iter().try_for_each(&mut *take).map_err(Error::output)
    };
    let weigh = |analysed: &AnalysedDispatch| {
        let output = analysed.output();
        request.is_about(&analysed.dispatch, output).then(|| request.weight(output))
    };

    let mut tally = Tally::default();
    // Putting an answer together takes time, which is wasted unless it is among the heaviest.
    let mut heaviest = Vec::new();
    let healths = drive(&pass, &plan.recipe, &mut |round| {
        let weighed = Vec::from_iter(round.into_iter().filter_map(|one| Some((weigh(&one)?, one))));
        weighed.iter().for_each(|(weight, analysed)| tally.add(&analysed.dispatch, *weight));
        match most {
            Some(most) => keep_heaviest(&mut heaviest, weighed, most),
            None => answer_all(weighed)?,
        }
        Ok(())
    })?;
    answer_all(heaviest)?;
    let health = tally.health(&pass, &healths, plan.recipe.wants_samples, &request.lack());
    Ok((tally, health))
}

type Weighed = (i64, Arc<AnalysedDispatch>);

/// Leaves the `most` heaviest of both in `kept`, in the order of the capture.
fn keep_heaviest(kept: &mut Vec<Weighed>, more: Vec<Weighed>, most: usize) {
    kept.extend(more);
    kept.sort_by_key(|(weight, analysed)| (Reverse(*weight), analysed.dispatch.order()));
    kept.truncate(most);
    kept.sort_by_key(|(_, analysed)| analysed.dispatch.order());
}

/// The answers to a [`Request`]. It serialises to what `att` prints with `--format json`, and can be read
/// back from that. What the JSON lacks, such as the health, is then empty, and no comparison goes by it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Report<T> {
    /// The [version](crate::SCHEMA) of the JSON's layout.
    pub schema: u32,
    /// An answer for each dispatch, in order.
    pub dispatches: Vec<T>,
    /// How many dispatches are selected. Only [`Inspector::ask_heaviest`] answers for fewer.
    #[serde(skip)]
    pub selected: u64,
    /// How many of those have anything to show, such as traced instructions.
    #[serde(skip)]
    pub with_results: u64,
    /// What was found wrong on the way.
    #[serde(skip)]
    pub health: Health,
}

impl<T: PartialEq> PartialEq for Report<T> {
    fn eq(&self, other: &Self) -> bool {
        self.schema == other.schema && self.dispatches == other.dispatches
    }
}

impl<T: AsRef<DispatchInfo>> Report<T> {
    /// At most `most` answers, in their order: of those that have anything to show, the ones with the most
    /// wave time.
    pub fn heaviest(&self, most: usize) -> Vec<&T> {
        let weight = |index: &usize| self.dispatches[*index].as_ref().weight;
        let mut indices =
            Vec::from_iter((0..self.dispatches.len()).filter(|index| weight(index) > 0));
        indices.sort_by_key(|index| Reverse(weight(index)));
        indices.truncate(most);
        indices.sort_unstable();
        indices.into_iter().map(|index| &self.dispatches[index]).collect()
    }
}

impl Inspector {
    /// Answers `request` for every selected dispatch.
    ///
    /// # Errors
    ///
    /// Fails if the selection admits no trace, or the work is cancelled.
    pub fn ask<R: Request>(&self, request: &R) -> Result<Report<R::Answer>, Error> {
        self.collect(request, None)
    }

    /// Answers for at most `most` dispatches, those with the most wave time. Memory does not grow with the
    /// number of the others.
    ///
    /// # Errors
    ///
    /// As [`ask`](Self::ask).
    pub fn ask_heaviest<R: Request>(
        &self,
        request: &R,
        most: usize,
    ) -> Result<Report<R::Answer>, Error> {
        self.collect(request, Some(most))
    }

    /// Hands `take` each answer as soon as its dispatch has ended, and keeps none.
    ///
    /// They come in order, except that a dispatch which outlives 32 later ones of its stream comes after
    /// the others of that stream.
    ///
    /// # Errors
    ///
    /// As [`ask`](Self::ask), or with the first error of `take`.
    pub fn ask_each<R: Request>(
        &self,
        request: &R,
        mut take: impl FnMut(R::Answer) -> io::Result<()>,
    ) -> Result<Health, Error> {
        run(request, self, None, &mut take).map(|(_, health)| health)
    }

    /// Writes the report as JSON, a dispatch a line, without holding it.
    ///
    /// # Errors
    ///
    /// As [`ask`](Self::ask), or if writing fails.
    pub fn write_json<R: Request>(&self, request: &R, writer: impl Write) -> Result<Health, Error> {
        // Nothing is written for a selection that admits no trace.
        Pass::with_any_window(self)?;
        let mut arrays = JsonArrays::new(writer).map_err(Error::output)?;
        arrays.begin("dispatches").map_err(Error::output)?;
        let health = self.ask_each(request, |answer| arrays.push(&answer))?;
        arrays.finish().map_err(Error::output)?;
        Ok(health)
    }

    fn collect<R: Request>(
        &self,
        request: &R,
        most: Option<usize>,
    ) -> Result<Report<R::Answer>, Error> {
        let mut dispatches = Vec::new();
        let mut take = |answer| {
            dispatches.push(answer);
            Ok(())
        };
        let (tally, health) = run(request, self, most, &mut take)?;
        Ok(Report {
            schema: SCHEMA,
            dispatches,
            selected: tally.dispatches,
            with_results: tally.with_results,
            health,
        })
    }
}
