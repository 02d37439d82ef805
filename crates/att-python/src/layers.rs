//! The lexer and the disassembler, which need no capture.

use std::panic::{AssertUnwindSafe, catch_unwind};

use att_decoder::isa::Target;
use att_decoder::tokens::{Generation, Payload, PieceLexer, Token};
use att_query::{Disassembly, DisassemblyOptions};
use pyo3::prelude::*;

use crate::answer::Printed;
use crate::capture::GivenFile;
use crate::failure::PythonFailure;
use crate::work::run;

/// The bit offset, time, name and fields of a token.
type TokenRow = (u64, i64, &'static str, Vec<(&'static str, u64)>);

fn row(token: Token<Payload>, generation: Generation) -> TokenRow {
    (token.bit_offset, token.time, token.payload.name(), token.payload.fields(generation).collect())
}

/// Takes a trace piece by piece. Python keeps the pieces small, so that Ctrl-C works.
#[derive(Debug)]
#[pyclass(module = "att_decoder._native")]
pub(crate) struct Lexer(PieceLexer);

impl Lexer {
    fn lex(&mut self, piece: &[u8]) -> Result<Vec<TokenRow>, PythonFailure> {
        let mut tokens = Vec::from_iter(self.0.push(piece).map_err(PythonFailure::bad_header)?);
        let generation = self.0.generation();
        if piece.is_empty() {
            tokens.extend(std::mem::take(&mut self.0).finish().map_err(PythonFailure::bad_header)?);
        }
        // There is no token before the header, which tells the generation.
        Ok(tokens.into_iter().filter_map(|token| Some(row(token, generation?))).collect())
    }
}

#[pymethods]
impl Lexer {
    #[new]
    fn new() -> Self {
        Self(PieceLexer::new())
    }

    /// The tokens that `piece` completes. An empty piece ends the trace.
    fn push(&mut self, py: Python<'_>, piece: &[u8]) -> Result<Vec<TokenRow>, PythonFailure> {
        let lexed = py.detach(|| catch_unwind(AssertUnwindSafe(|| self.lex(piece))));
        lexed.unwrap_or_else(|panic| Err(PythonFailure::of_panic(&*panic)))
    }
}

/// What `att disasm --format json` prints.
#[pyfunction]
pub(crate) fn disassemble(
    py: Python<'_>,
    file: GivenFile,
    target: Option<String>,
    is_wave64: Option<bool>,
    kernels: Vec<String>,
) -> PyResult<Printed> {
    run(py, move |_| {
        let mut options =
            kernels.iter().fold(DisassemblyOptions::new(), DisassemblyOptions::kernel);
        options = is_wave64.into_iter().fold(options, DisassemblyOptions::wave64);
        if let Some(name) = target {
            let unknown =
                || PythonFailure::wrong_request(format!("target={name}: unknown processor"));
            options = options.target(Target::nearest(&name).ok_or_else(unknown)?);
        }
        let code = match file {
            GivenFile::Path(path) => Disassembly::open(path, options)?,
            GivenFile::Content(content) => {
                Disassembly::parse("the bytes", content.to_vec(), options)?
            }
        };
        let mut json = Vec::new();
        code.write_json(&mut json)?;
        Printed::new(json, &code.health())
    })
}
