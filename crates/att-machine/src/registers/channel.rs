//! The words that the profiler writes to USERDATA2.

use super::Pipe;
use super::field::RegisterField;
use super::objects::Object;

/// The bytes 0, `R`, `O`, `C`.
pub(crate) const ENABLE: u32 = 0x434f_5200;

// The fields of a word that begins a message. Packets for USERDATA3 begin alike.
pub(crate) const OPCODE: RegisterField = RegisterField::new(0, 8);
const SUBJECT: RegisterField = RegisterField::new(8, 4);
pub(crate) const VALUE: RegisterField = RegisterField::new(12, 20);

const OPCODE_CODE_OBJECT: u32 = 4;
const OPCODE_AGENT_INFO: u32 = 6;

// The subjects of agent information.
const FREQUENCY: usize = 0;
const COUNTER_INTERVAL: usize = 1;

// The fields of a marker's tail. An id that is too large for it is 0 there, and comes in two parts.
const IS_UNLOAD: RegisterField = RegisterField::new(0, 1);
const IS_FROM_START: RegisterField = RegisterField::new(1, 1);
const SHORT_ID: RegisterField = RegisterField::new(2, 30);

// The parts of a code-object marker, which are its subjects. A number has a low and a high half.
const TAIL: usize = 0;
const SIZE: [usize; 2] = [1, 4];
const ADDRESS: [usize; 2] = [2, 3];
const ID: [usize; 2] = [5, 6];
const NO_PAYLOAD: usize = 7;

#[derive(Clone, Copy, Debug)]
pub(crate) enum ChannelMessage {
    Frequency(u64),
    CounterInterval(u32),
    Realtime(u64),
    /// It is `complete` if this very marker gave the whole address and size.
    Load {
        object: Object,
        from_start: bool,
        complete: bool,
    },
    Unload(u64),
}

/// The parts that a pipe has sent. They persist from marker to marker.
#[derive(Clone, Copy, Debug, Default)]
struct HeldMessages {
    parts: [u32; NO_PAYLOAD],
    since_tail: [bool; NO_PAYLOAD],
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Channel {
    awaited_part: Option<usize>,
    staging: [HeldMessages; Pipe::COUNT],
}

impl Channel {
    pub(crate) fn take(&mut self, pipe: Pipe, word: u32) -> Option<ChannelMessage> {
        let staging = &mut self.staging[pipe.index()];
        match self.awaited_part.take() {
            None => self.take_header(word),
            Some(TAIL) => Some(staging.complete(word)),
            Some(part) => {
                *staging.parts.get_mut(part)? = word;
                staging.since_tail[part] = true;
                None
            }
        }
    }

    fn take_header(&mut self, word: u32) -> Option<ChannelMessage> {
        match (OPCODE.of(word), SUBJECT.of(word) as usize, VALUE.of(word)) {
            (OPCODE_AGENT_INFO, FREQUENCY, kilohertz) => {
                Some(ChannelMessage::Frequency(u64::from(kilohertz) * 1000))
            }
            (OPCODE_AGENT_INFO, COUNTER_INTERVAL, cycles) => {
                Some(ChannelMessage::CounterInterval(cycles))
            }
            (OPCODE_CODE_OBJECT, part, 0) if part != NO_PAYLOAD => {
                self.awaited_part = Some(part);
                None
            }
            _ => None,
        }
    }
}

impl HeldMessages {
    fn complete(&mut self, tail: u32) -> ChannelMessage {
        let sent = std::mem::take(&mut self.since_tail);
        let join = |[low, high]: [usize; 2]| {
            u64::from(self.parts[high]) << 32 | u64::from(self.parts[low])
        };
        let id = match SHORT_ID.of(tail) {
            0 => join(ID),
            short => short.into(),
        };
        if IS_UNLOAD.of(tail) == 1 {
            return ChannelMessage::Unload(id);
        }
        ChannelMessage::Load {
            object: Object { id, address: join(ADDRESS), size: join(SIZE) },
            from_start: IS_FROM_START.of(tail) == 1,
            complete: SIZE.iter().chain(&ADDRESS).all(|&part| sent[part]),
        }
    }
}

/// The words that announce `object` as loaded before the trace.
pub(crate) fn load_marker(object: Object) -> impl Iterator<Item = u32> {
    let values = [(ID, object.id), (SIZE, object.size), (ADDRESS, object.address)];
    let halves = values
        .into_iter()
        .flat_map(|([low, high], value)| [(low, value as u32), (high, (value >> 32) as u32)]);
    let parts = halves.chain([(TAIL, IS_FROM_START.with(1))]);
    parts.flat_map(|(part, payload)| [SUBJECT.with(part as u32) | OPCODE_CODE_OBJECT, payload])
}
