//! Instructions from the caller's ISA callback.

use att_decoder::limits::MAX_SITES;
use att_decoder::{Generation, InstructionSource, Line};
use foldhash::HashMap;

use crate::{Bound, IsaFunction, Pc, Status};

const FIRST_CAPACITY: usize = 64;

/// A callback that asks for more room than this has no instruction.
const MAX_CAPACITY: u64 = 1 << 20;

pub(crate) struct Callback {
    function: Bound<IsaFunction>,
    text: Vec<u8>,
    /// Callers rely on being asked once for all the buffers of a call.
    known: HashMap<(att_decoder::Pc, Generation), Line>,
}

struct IsaReply {
    status: Status,
    /// The length of the text, or the room that it needs.
    text_length: u64,
    /// The size of the instruction, in bytes.
    size: u64,
}

impl Callback {
    pub(crate) fn new(function: Bound<IsaFunction>) -> Self {
        Self { function, text: vec![0; FIRST_CAPACITY], known: HashMap::default() }
    }

    fn ask(&mut self, pc: Pc) -> IsaReply {
        let Bound(function, userdata) = self.function;
        let mut text_length = self.text.len() as u64;
        let mut size = 0;
        // SAFETY: the buffer has the stated room, and the callback is the caller's to vouch for.
        let status = unsafe {
            function(self.text.as_mut_ptr().cast(), &mut size, &mut text_length, pc, userdata)
        };
        IsaReply { status, text_length, size }
    }

    fn fetch(&mut self, pc: Pc, generation: Generation) -> Option<Line> {
        let mut answer = self.ask(pc);
        if answer.status == Status::ERROR_OUT_OF_RESOURCES && answer.text_length <= MAX_CAPACITY {
            self.text.resize(self.text.len().max(answer.text_length as usize), 0);
            answer = self.ask(pc);
        }
        if answer.status != Status::SUCCESS {
            return None;
        }
        let text = &self.text[..answer.text_length.min(self.text.len() as u64) as usize];
        let text = text.split(|&byte| byte == 0).next()?;
        Line::from_text(&String::from_utf8_lossy(text), answer.size, generation)
    }
}

impl InstructionSource for Callback {
    fn line(&mut self, pc: att_decoder::Pc, generation: Generation) -> Option<Line> {
        if let Some(&line) = self.known.get(&(pc, generation)) {
            return Some(line);
        }
        let line = self.fetch(pc.into(), generation)?;
        if self.known.len() < MAX_SITES {
            self.known.insert((pc, generation), line);
        }
        Some(line)
    }
}
