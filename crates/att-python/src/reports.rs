//! The reports on one capture, by the names of their commands.

use att_query::{
    Advise, Annotate, Dispatches, Grouping, Health, Hotspots, Inspector, Loops, Ranking, Schedule,
    Stats, Summary, Waits, Waves,
};
use pyo3::prelude::*;

use crate::failure::Failure;

/// `att_decoder._questions.Question`.
#[derive(Debug, FromPyObject)]
pub(crate) struct Question {
    command: String,
    by: String,
    sort: String,
    around: Option<u64>,
    rows: Option<usize>,
}

/// What a command would print, and its health as JSON.
#[derive(Debug, IntoPyObject)]
pub(crate) struct Answer(Vec<u8>, String);

impl Answer {
    pub(crate) fn new(output: Vec<u8>, health: &Health) -> Result<Self, Failure> {
        Ok(Self(output, serde_json::to_string(health)?))
    }
}

impl Question {
    pub(crate) fn answer(&self, inspector: &Inspector) -> Result<Answer, Failure> {
        let mut json = Vec::new();
        let health = match &*self.command {
            "advise" => inspector.write_json(&Advise::new(), &mut json)?,
            "annotate" => inspector.write_json(&self.annotate(), &mut json)?,
            "dispatches" => inspector.write_json(&Dispatches::new(), &mut json)?,
            "hotspots" => inspector.write_json(&self.hotspots()?, &mut json)?,
            "loops" => inspector.write_json(&Loops::new(), &mut json)?,
            "schedule" => inspector.write_json(&Schedule::new(), &mut json)?,
            "stats" => inspector.write_json(&Stats::new(), &mut json)?,
            "summary" => inspector.write_json(&Summary::new(), &mut json)?,
            "waits" => inspector.write_json(&Waits::new(), &mut json)?,
            "waves" => inspector.write_json(&Waves::new(), &mut json)?,
            "check" => {
                let report = inspector.check()?;
                serde_json::to_writer(&mut json, &report)?;
                report.health
            }
            "markers" => {
                let report = inspector.markers()?;
                serde_json::to_writer(&mut json, &report)?;
                report.health
            }
            "scan" => {
                let report = inspector.scan()?;
                report.write_json(&mut json)?;
                report.health
            }
            other => return Err(Failure::wrong_request(format!("there is no report `{other}`"))),
        };
        Answer::new(json, &health)
    }

    fn annotate(&self) -> Annotate {
        let request = self.around.into_iter().fold(Annotate::new(), Annotate::around);
        self.rows.into_iter().fold(request, Annotate::rows)
    }

    fn hotspots(&self) -> Result<Hotspots, Failure> {
        let grouping = match &*self.by {
            "instruction" => Grouping::Instruction,
            "line" => Grouping::Line,
            "opcode" => Grouping::Opcode,
            "block" => Grouping::Block,
            _ => return Err(Failure::wrong_request("`by` is instruction, line, opcode or block")),
        };
        let ranking = match &*self.sort {
            "exposed" => Ranking::Exposed,
            "total" => Ranking::Total,
            "stall" => Ranking::Stall,
            "idle" => Ranking::Idle,
            _ => return Err(Failure::wrong_request("`sort` is exposed, total, stall or idle")),
        };
        Ok(Hotspots::new().by(grouping).sort(ranking))
    }
}
