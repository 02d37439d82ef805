//! Finding the next execution of an instruction, or the next instruction of a wave.

use std::ops::Range;

use att_decoder::{Pc, Sink, Wants, WavePiece};
use serde::{Deserialize, Serialize};

use super::indexed::IndexedDispatch;
use super::totals::MAX_SEARCHED_BYTES;
use super::{MAX_TIME, Refusal};
use crate::keys::{key, parse_key};

/// The first window that is searched, and how much wider each further one is.
const FIRST_CYCLES: i64 = 1 << 14;
const WIDENING: i64 = 8;

/// Each field that is given narrows what is found.
#[derive(Deserialize)]
pub(super) struct FindQuestion {
    key: Option<String>,
    wave: Option<u64>,
    least_stall: u32,
    /// The execution to go on from.
    time: i64,
    after_wave: i64,
    after_ordinal: i64,
    is_backward: bool,
}

/// Executions are in the order of the first three fields.
#[derive(Clone, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Execution {
    time: i64,
    wave: i64,
    /// Its place among the instructions of its wave.
    ordinal: i64,
    duration: i32,
    /// `None` if it has no place in the code.
    key: Option<String>,
}

#[derive(Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct SearchResult {
    execution: Option<Execution>,
    /// Why there may be one all the same.
    note: Option<&'static str>,
}

struct ExecutionSearch<'a> {
    question: &'a FindQuestion,
    pc: Option<Pc>,
    times: Range<i64>,
    nearest: Option<Execution>,
}

impl Sink for ExecutionSearch<'_> {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let question = self.question;
        let wave = piece.info().id as i64;
        if question.wave.is_some_and(|wanted| wanted != piece.info().id) {
            return;
        }
        let origin = (question.time, question.after_wave, question.after_ordinal);
        let is_ahead = |one, other| if question.is_backward { one < other } else { one > other };
        for (ordinal, one) in (piece.first_index() as i64..).zip(piece.instructions()) {
            let place = (one.time, wave, ordinal);
            let fits = self.pc.is_none_or(|pc| one.pc == pc)
                && one.stall >= question.least_stall
                && self.times.contains(&one.time);
            let is_nearer =
                |known: &Execution| is_ahead((known.time, known.wave, known.ordinal), place);
            if fits && is_ahead(place, origin) && self.nearest.as_ref().is_none_or(is_nearer) {
                let key = one.is_placed().then(|| key(one.pc));
                self.nearest =
                    Some(Execution { time: one.time, wave, ordinal, duration: one.duration, key });
            }
        }
    }
}

/// The nearest execution that fits, looked for in ever wider windows.
pub(super) fn find(
    subject: &IndexedDispatch,
    question: &FindQuestion,
) -> Result<SearchResult, Refusal> {
    let pc =
        question.key.as_deref().map(|key| parse_key(key).ok_or(Refusal::NotFound)).transpose()?;
    let time = question.time.clamp(-1, MAX_TIME);
    let reach = |cycles: i64| {
        if question.is_backward { time - cycles..time + 1 } else { time..time + cycles }
    };
    let Some(all_bytes) = subject.cost(&reach(MAX_TIME)) else {
        return Ok(SearchResult { execution: None, note: Some("The trace is not yet indexed.") });
    };
    let mut cycles = FIRST_CYCLES;
    loop {
        let bytes = subject.cost(&reach(cycles)).unwrap_or(0);
        if bytes >= MAX_SEARCHED_BYTES {
            let note = Some("There is none nearby. Move the cursor to search elsewhere.");
            return Ok(SearchResult { execution: None, note });
        }
        // Once all that is left has to be decoded, all of it is searched.
        let is_last = bytes == all_bytes;
        let times = reach(if is_last { MAX_TIME } else { cycles });
        let mut search = ExecutionSearch { question, pc, times: times.clone(), nearest: None };
        subject.decode(times, &mut search)?;
        if search.nearest.is_some() || is_last {
            return Ok(SearchResult { execution: search.nearest, note: None });
        }
        cycles = cycles.saturating_mul(WIDENING).min(MAX_TIME);
    }
}
