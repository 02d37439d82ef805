//! Questions and answers as data, for front ends that are not written in Rust.

use att_analysis::window::Window;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::requests::AnyRequest;
use crate::{Error, Health, Inspector, Selection};

/// Any question, with its selection and window. `ask` names it as `att` names its command.
///
/// ```
/// # let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/gemm");
/// let question = r#"{"ask": "hotspots", "by": "line", "selection": {"kernels": ["gemm"]}}"#;
/// let answer = att_query::Inspector::open(folder)?.answer(&question.parse()?, &[])?;
/// assert!(answer.report.get().contains("gemm.cpp"));
/// # Ok::<(), att_query::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Question {
    /// What is asked.
    #[serde(flatten)]
    pub asked: Asked,
    /// Takes the place of the inspector's own.
    pub selection: Option<Selection>,
    /// Takes the place of the inspector's own.
    pub window: Option<Window>,
}

/// What a [`Question`] asks.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "ask", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Asked {
    /// [`Inspector::check`]
    Check,
    /// [`Inspector::markers`]
    Markers,
    /// [`Inspector::scan`]
    Scan,
    /// [`Inspector::compare_variants`]
    Diff {
        /// Whether to [assume the same work](crate::Comparison::assume_same_work).
        #[serde(default)]
        same_work: bool,
    },
    /// A request with an answer for each dispatch.
    #[serde(untagged)]
    Request(AnyRequest),
}

impl std::str::FromStr for Question {
    type Err = Error;

    /// Reads its JSON.
    fn from_str(json: &str) -> Result<Self, Error> {
        serde_json::from_str(json).map_err(|error| {
            // What fits no variant is told only that, so the request is read once more for the reason.
            let error = serde_json::from_str::<AnyRequest>(json)
                .err()
                .filter(|_| error.to_string().contains("untagged"))
                .unwrap_or(error);
            Error::wrong(format!("the question makes no sense: {error}"))
        })
    }
}

/// The answer to a [`Question`].
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Answer {
    /// What `att` prints with `--format json`.
    #[cfg_attr(feature = "schema", schemars(with = "serde_json::Value"))]
    pub report: Box<RawValue>,
    /// What was found wrong on the way.
    pub health: Health,
}

impl Inspector {
    /// Answers any question. A comparison is with the `variants`, which no other question reads.
    ///
    /// # Errors
    ///
    /// As the method that it stands for.
    pub fn answer(&self, question: &Question, variants: &[Self]) -> Result<Answer, Error> {
        let narrow = |inspector: &Self| {
            let selection = question.selection.as_ref().unwrap_or(&inspector.selection);
            let window = question.window.as_ref().unwrap_or(&inspector.window);
            inspector.select(selection.clone()).within(window.clone())
        };
        let inspector = narrow(self);
        match &question.asked {
            Asked::Check => {
                inspector.check().and_then(|report| Answer::of(&report, &report.health))
            }
            Asked::Markers => {
                inspector.markers().and_then(|report| Answer::of(&report, &report.health))
            }
            Asked::Scan => inspector.scan().and_then(|report| Answer::of(&report, &report.health)),
            Asked::Diff { same_work } => {
                let mut comparison =
                    inspector.compare_variants(&Vec::from_iter(variants.iter().map(narrow)))?;
                if *same_work {
                    comparison = comparison.assume_same_work();
                }
                Answer::of(&comparison, comparison.health())
            }
            Asked::Request(request) => {
                let mut json = Vec::new();
                let health = request.write_json(&inspector, &mut json)?;
                let report =
                    serde_json::from_slice(&json).map_err(|error| Error::output(error.into()))?;
                Ok(Answer { report, health })
            }
        }
    }
}

impl Answer {
    fn of(report: &impl Serialize, health: &Health) -> Result<Self, Error> {
        let report =
            serde_json::value::to_raw_value(report).map_err(|error| Error::output(error.into()))?;
        Ok(Self { report, health: health.clone() })
    }
}

/// One JSON schema whose `$defs` have [`Question`], [`Answer`] and all their parts. Its `reports` have the
/// schema of each question's report.
#[cfg(feature = "schema")]
pub fn schemas() -> serde_json::Value {
    use schemars::JsonSchema;
    use schemars::generate::SchemaSettings;

    let mut questions = SchemaSettings::default().for_deserialize().into_generator();
    questions.subschema_for::<Question>();

    let mut answers = SchemaSettings::default().for_serialize().into_generator();
    answers.subschema_for::<Answer>();
    answers.subschema_for::<crate::info::DispatchInfo>();
    let mut reports = AnyRequest::report_schemas(&mut answers);
    reports.extend([
        ("Check", crate::check::Check::json_schema(&mut answers)),
        ("Markers", crate::markers::MarkerReport::json_schema(&mut answers)),
        ("Scan", crate::scan::ScanReport::json_schema(&mut answers)),
        ("Diff", crate::diff::DiffReport::json_schema(&mut answers)),
        ("Disassembly", crate::disassembly::DisassemblyReport::json_schema(&mut answers)),
    ]);
    let reports = serde_json::Map::from_iter(
        reports.into_iter().map(|(name, own)| (name.to_owned(), own.into())),
    );
    let mut definitions = answers.take_definitions(true);
    definitions.extend(questions.take_definitions(true));
    serde_json::json!({ "$defs": definitions, "reports": reports })
}
