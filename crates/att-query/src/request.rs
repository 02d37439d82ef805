//! Requests that are answered for each dispatch.

use std::cmp::Reverse;
use std::io::{self, Write};

use att_analysis::Analysis;
use att_decoder::Trace;
use serde::Serialize;

use crate::gather::{Joined, gather};
use crate::json::{Arrays, SCHEMA};
use crate::pass::Pass;
use crate::reports::DispatchInfo;
use crate::window::HottestLoops;
use crate::words::counted;
use crate::{Error, Health, Inspector, Level};

/// How many dispatches get a warning of their own that their code contradicts them.
const MAX_CONTRADICTIONS: usize = 20;

pub(crate) const NO_INSTRUCTIONS: &str = "no instruction was traced; `att check` says why";

pub(crate) const EMPTY_WINDOW: &str = "no instruction is in the chosen waves, cycles or iterations; `att waves` \
                                       and `att loops` show what there is";

/// A question that has an answer for each dispatch. Only this crate implements it.
pub trait Request: Sync {
    /// The answer for one dispatch.
    type Answer: AsRef<DispatchInfo> + Serialize + Send;

    #[doc(hidden)]
    fn run(&self, order: Order<'_, Self::Answer>) -> Result<Tally, Error>;
}

/// Whom to ask, for how many answers, and where to put them. Other crates cannot name it.
#[allow(missing_debug_implementations, unreachable_pub)]
pub struct Order<'a, T> {
    pub(crate) inspector: &'a Inspector,
    /// Only so many of the heaviest dispatches.
    pub(crate) most: Option<usize>,
    pub(crate) take: &'a mut dyn FnMut(T) -> io::Result<()>,
}

/// What is known after all dispatches have been seen.
#[derive(Debug, Default)]
#[allow(unreachable_pub)]
pub struct Tally {
    dispatches: u64,
    with_results: u64,
    health: Health,
}

/// How a [`Request`] is answered.
pub(crate) trait Query: Sync {
    type Analysis: Analysis<Output: Send>;
    type Answer: Send;

    /// Whether the answer has counters, or a length in real time.
    const WANTS_SAMPLES: bool = false;

    fn analysis(&self, trace: &Trace) -> Self::Analysis;

    /// The dispatch's wave cycles, or the like. One with none has nothing to show.
    fn weight(&self, output: &Output<Self>) -> i64;

    fn answer(
        &self,
        dispatch: &Joined<'_>,
        info: DispatchInfo,
        output: Output<Self>,
    ) -> Self::Answer;

    /// Whether the request is about this dispatch at all.
    fn is_about(&self, _: &Joined<'_>, _: &Output<Self>) -> bool {
        true
    }

    /// What to say if no dispatch has any weight.
    fn lack(&self) -> String {
        NO_INSTRUCTIONS.to_owned()
    }
}

pub(crate) type Output<Q> = <<Q as Query>::Analysis as Analysis>::Output;

/// Makes a [`Query`] a [`Request`], whose answer has a field `info`.
macro_rules! request {
    ($request:ty => $answer:ty) => {
        impl $crate::Request for $request {
            type Answer = $answer;

            fn run(
                &self,
                order: $crate::request::Order<'_, $answer>,
            ) -> Result<$crate::request::Tally, $crate::Error> {
                $crate::request::run(self, order)
            }
        }

        impl AsRef<$crate::reports::DispatchInfo> for $answer {
            fn as_ref(&self) -> &$crate::reports::DispatchInfo {
                &self.info
            }
        }
    };
}
pub(crate) use request;

/// What is kept of a dispatch once it has been analysed.
enum Kept<'a, Q: Query> {
    Answer(Q::Answer),
    /// Putting an answer together takes time, which is wasted unless it is among the heaviest.
    Candidate(Box<Candidate<'a, Q>>),
}

struct Candidate<'a, Q: Query> {
    weight: i64,
    dispatch: Joined<'a>,
    output: Output<Q>,
}

impl<Q: Query> Candidate<'_, Q> {
    fn answer(self, query: &Q) -> Q::Answer {
        let info = DispatchInfo { weight: self.weight, ..self.dispatch.info() };
        query.answer(&self.dispatch, info, self.output)
    }
}

/// All answers to a query that is no public request.
pub(crate) fn collect<Q: Query>(
    query: &Q,
    inspector: &Inspector,
) -> Result<(Vec<Q::Answer>, Health), Error> {
    let mut answers = Vec::new();
    let mut take = |answer| {
        answers.push(answer);
        Ok(())
    };
    let tally = run(query, Order { inspector, most: None, take: &mut take })?;
    Ok((answers, tally.health))
}

pub(crate) fn run<Q: Query>(query: &Q, order: Order<'_, Q::Answer>) -> Result<Tally, Error> {
    let Order { inspector, most, take } = order;
    let mut pass = Pass::with_any_window(inspector)?;
    pass.wants_samples = Q::WANTS_SAMPLES;
    if inspector.window.iterations.is_some() {
        pass.loops = HottestLoops::find(inspector)?;
    }
    let mut tally = Tally::default();
    let mut heaviest: Vec<Box<Candidate<'_, Q>>> = Vec::new();
    let mut contradictions = Vec::new();
    let mut contradicted = 0;

    let new = |trace: &Trace| query.analysis(trace);
    let healths = gather(
        &pass,
        &new,
        |dispatch, output| {
            if !query.is_about(&dispatch, &output) {
                return None;
            }
            let contradiction = dispatch.contradictions().into_iter().next();
            let warning =
                contradiction.map(|found| format!("{}: {found}", dispatch.info().title()));
            let weight = query.weight(&output);
            let candidate = Candidate::<Q> { weight, dispatch, output };
            let kept = match most {
                Some(_) => Kept::Candidate(Box::new(candidate)),
                None => Kept::Answer(candidate.answer(query)),
            };
            Some((weight, warning, kept))
        },
        |digest| {
            let Some((weight, warning, kept)) = digest else { return Ok(()) };
            tally.dispatches += 1;
            tally.with_results += u64::from(weight > 0);
            contradicted += usize::from(warning.is_some());
            if contradictions.len() < MAX_CONTRADICTIONS {
                contradictions.extend(warning);
            }
            match kept {
                Kept::Answer(answer) => take(answer).map_err(Error::output)?,
                Kept::Candidate(candidate) => {
                    heaviest.push(candidate);
                    heaviest.sort_by_key(|one| (Reverse(one.weight), one.dispatch.order));
                    heaviest.truncate(most.unwrap_or(0));
                }
            }
            Ok(())
        },
    )?;
    heaviest.sort_by_key(|candidate| candidate.dispatch.order);
    let answers = pass.map_results(heaviest, |candidate| candidate.answer(query));
    answers.into_iter().try_for_each(take).map_err(Error::output)?;

    tally.health = pass.health(&healths);
    if Q::WANTS_SAMPLES {
        pass.mention_unnamed_counters(&healths, &mut tally.health);
    }
    contradictions.iter().for_each(|warning| tally.health.say(Level::Warning, warning));
    if contradicted > contradictions.len() {
        let more = counted((contradicted - contradictions.len()) as u64, "more dispatch");
        tally.health.say(Level::Warning, format!("the same holds for {more}"));
    }
    if tally.with_results == 0 {
        tally.health.worsen(crate::Status::Damaged);
        // Otherwise the reason has been given.
        if !pass.matched_nothing() && healths.iter().any(|health| health.error.is_none()) {
            let is_whole = inspector.window.is_whole();
            tally.health.fail(if is_whole { query.lack() } else { EMPTY_WINDOW.to_owned() });
        }
    }
    Ok(tally)
}

/// The answers to a [`Request`]. It serialises to what `att` prints with `--format json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report<T> {
    /// [`SCHEMA`](crate::SCHEMA).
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
        Ok(request.run(Order { inspector: self, most: None, take: &mut take })?.health)
    }

    /// Writes the report as JSON, a dispatch a line, without holding it.
    ///
    /// # Errors
    ///
    /// As [`ask`](Self::ask), or if writing fails.
    pub fn write_json<R: Request>(&self, request: &R, writer: impl Write) -> Result<Health, Error> {
        // Nothing is written for a selection that admits no trace.
        Pass::with_any_window(self)?;
        let mut arrays = Arrays::new(writer).map_err(Error::output)?;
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
        let tally = request.run(Order { inspector: self, most, take: &mut take })?;
        Ok(Report {
            schema: SCHEMA,
            dispatches,
            selected: tally.dispatches,
            with_results: tally.with_results,
            health: tally.health,
        })
    }
}
