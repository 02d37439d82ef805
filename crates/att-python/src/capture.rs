//! An opened capture with a selection, as Python holds it.

use std::io::{BufWriter, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::str::FromStr;

use att_query::{
    Cancellation, DispatchChoice, Inputs, Inspector, NumberRange, PerfettoOptions, Placement,
    Question, Selection, ViewerFolderOptions, Window,
};
use att_viewer::{PageOptions, write_page};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::answer::Printed;
use crate::failure::PythonFailure;
use crate::reader::Reader;
use crate::work::{run, run_to_its_end};

/// A file that is given by its path or by its content.
#[derive(Debug, FromPyObject)]
pub(crate) enum GivenFile {
    Content(PyBackedBytes),
    Path(PathBuf),
}

/// `att_decoder.CodeObject`.
#[derive(Debug, FromPyObject)]
pub(crate) struct GivenCodeObject {
    source: GivenFile,
    address: Option<u64>,
    id: Option<u64>,
}

/// `att_decoder._inputs.Inputs`.
#[derive(Debug, FromPyObject)]
pub(crate) struct GivenInputs {
    paths: Vec<PathBuf>,
    buffers: Vec<(String, PyBackedBytes)>,
    code_objects: Vec<GivenCodeObject>,
    isa: Option<PathBuf>,
    counter_names: Vec<String>,
    source_roots: Vec<PathBuf>,
    jobs: Option<NonZero<usize>>,
}

impl GivenInputs {
    fn open(self) -> Result<Inspector, PythonFailure> {
        // One bad input among several is a warning, as it is for the command.
        let mut inputs =
            Inputs::new().keep_going(self.paths.len() > 1).counter_names(self.counter_names);
        inputs = self.paths.into_iter().fold(inputs, Inputs::path);
        inputs = self.source_roots.into_iter().fold(inputs, Inputs::source_root);
        inputs = self.isa.into_iter().fold(inputs, Inputs::listing);
        for (name, content) in self.buffers {
            inputs = inputs.buffer(name, bytes::Bytes::from_owner(content));
        }
        for (number, object) in (1..).zip(self.code_objects) {
            let placement = object.address.map(Placement::Address).or(object.id.map(Placement::Id));
            inputs = match object.source {
                GivenFile::Path(path) => inputs.code_object(path, placement),
                GivenFile::Content(content) => {
                    let content = bytes::Bytes::from_owner(content);
                    inputs.code_object_buffer(format!("code object {number}"), content, placement)
                }
            };
        }
        let inspector = inputs.open()?;
        Ok(self.jobs.into_iter().fold(inspector, Inspector::with_threads))
    }
}

/// `att_decoder._selection.Choices`: each as the command line spells it.
#[derive(Debug, FromPyObject)]
pub(crate) struct Choices {
    dispatch: Vec<String>,
    kernel: Vec<String>,
    engine: Vec<String>,
    wave: Vec<String>,
    time: Vec<String>,
    iterations: Vec<String>,
    reported: Vec<(Vec<String>, u64)>,
}

fn parse<T: FromStr<Err: std::fmt::Display>>(
    name: &str,
    texts: &[String],
) -> Result<impl Iterator<Item = T>, PythonFailure> {
    let parse = |text: &String| {
        text.parse()
            .map_err(|error| PythonFailure::wrong_request(format!("{name}={text}: {error}")))
    };
    Ok(texts.iter().map(parse).collect::<Result<Vec<T>, _>>()?.into_iter())
}

#[derive(Debug)]
#[pyclass(frozen, module = "att_decoder._native")]
pub(crate) struct Capture(Inspector);

impl Capture {
    /// Makes the inspector that a worker's cancellation stops.
    fn lend(&self) -> impl FnOnce(&Cancellation) -> Inspector + use<> {
        let inspector = self.0.clone();
        |cancellation| inspector.with_cancellation(cancellation.clone())
    }
}

#[pymethods]
impl Capture {
    #[new]
    fn new(py: Python<'_>, inputs: GivenInputs) -> PyResult<Self> {
        run(py, |_| inputs.open()).map(Self)
    }

    fn select(&self, choices: Choices) -> Result<Self, PythonFailure> {
        let mut selection = choices.kernel.iter().fold(Selection::new(), Selection::kernel);
        selection = parse::<DispatchChoice>("dispatch", &choices.dispatch)?
            .fold(selection, Selection::dispatch);
        selection =
            parse::<NumberRange>("engine", &choices.engine)?.fold(selection, Selection::engine);
        for (traces, position) in choices.reported {
            selection = selection.position_in(traces, position);
        }
        let mut window =
            parse::<NumberRange>("wave", &choices.wave)?.fold(Window::new(), Window::wave);
        window = parse::<NumberRange>("time", &choices.time)?.fold(window, Window::time);
        window = parse::<NumberRange>("iterations", &choices.iterations)?
            .fold(window, Window::iterations);
        Ok(Self(self.0.select(selection).within(window)))
    }

    fn trace_names(&self) -> Vec<String> {
        self.0.capture().traces().iter().map(|trace| trace.name().to_owned()).collect()
    }

    /// Answers a [`Question`] in JSON. Only a comparison has `variants`.
    fn ask(
        &self,
        py: Python<'_>,
        question: String,
        variants: Vec<PyRef<'_, Self>>,
    ) -> PyResult<Printed> {
        let lend = self.lend();
        let variants = Vec::from_iter(variants.iter().map(|variant| variant.lend()));
        run(py, move |cancellation| {
            let question: Question = question.parse()?;
            let variants = Vec::from_iter(variants.into_iter().map(|lend| lend(&cancellation)));
            let answer = lend(&cancellation).answer(&question, &variants)?;
            Printed::new(answer.report.get().into(), &answer.health)
        })
    }

    /// What the command with these `arguments` prints as text. Only a comparison has `variants`.
    fn text(
        &self,
        py: Python<'_>,
        arguments: Vec<String>,
        variants: Vec<PyRef<'_, Self>>,
    ) -> PyResult<Option<String>> {
        let lent = Vec::from_iter(
            [self].into_iter().chain(variants.iter().map(|variant| &**variant)).map(Self::lend),
        );
        run(py, move |cancellation| {
            Ok(att_cli::text_of(
                &arguments,
                lent.into_iter().map(|lend| lend(&cancellation)).collect(),
            ))
        })
    }

    /// Fails if the selection matches nothing.
    fn check_selection(&self, py: Python<'_>) -> PyResult<()> {
        let lend = self.lend();
        run(py, move |cancellation| Ok(lend(&cancellation).check_selection()?))
    }

    fn page(
        &self,
        py: Python<'_>,
        later: Option<PyRef<'_, Self>>,
        with_sources: bool,
    ) -> PyResult<Printed> {
        let lend = self.lend();
        let later = later.map(|later| later.lend());
        run(py, move |cancellation| {
            let inspector = lend(&cancellation);
            let comparison = later.map(|lend| inspector.compare(&lend(&cancellation)));
            let mut html = Vec::new();
            let comparison = comparison.transpose()?;
            let options = PageOptions::new().comparison(comparison.as_ref()).sources(with_sources);
            let health = write_page(&inspector, options, &mut html)?;
            Printed::new(html, &health)
        })
    }

    /// `path` is an empty folder, or for Perfetto a new file. `is_detailed` adds each instruction to
    /// Perfetto's timeline, and source files to the viewer's folder.
    fn export(
        &self,
        py: Python<'_>,
        format: String,
        path: PathBuf,
        is_detailed: bool,
    ) -> PyResult<Printed> {
        let lend = self.lend();
        run_to_its_end(py, move |cancellation| {
            let inspector = lend(&cancellation);
            let health = match &*format {
                "parquet" => inspector.write_parquet(path)?,
                "viewer" => inspector
                    .write_viewer_folders(ViewerFolderOptions::new().sources(is_detailed), path)?,
                _ => {
                    let file = std::fs::File::create_new(path).map_err(PythonFailure::output)?;
                    let mut writer = BufWriter::new(file);
                    let options = PerfettoOptions::new().instructions(is_detailed);
                    let health = inspector.write_perfetto(options, &mut writer)?;
                    writer.flush().map_err(PythonFailure::output)?;
                    health
                }
            };
            Printed::new(Vec::new(), &health)
        })
    }

    fn read_table(&self, py: Python<'_>, name: &str, on_end: Py<PyAny>) -> PyResult<Reader> {
        Reader::start(py, self.0.clone(), name, on_end)
    }
}
