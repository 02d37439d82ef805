//! Reading a Python pickle as plain data. Nothing in it is run, and every object is only the fields that it was given.
//!
//! A pickle is a program for a stack machine. The libraries that read one build a tree of its values, which a few
//! kilobytes can make too deep for the stack or too large for memory. Here values refer to each other by number, so
//! each instruction makes at most one, and bytes stay where they are in the file.

use std::collections::HashMap;
use std::ops::Range;

use att_stream::Error;

use crate::limits::MAX_PICKLE_INSTRUCTIONS;

/// The instructions of protocols 3 to 5, under the names that Python's `pickletools` gives them.
mod op {
    pub(super) const MARK: u8 = b'(';
    pub(super) const EMPTY_TUPLE: u8 = b')';
    pub(super) const STOP: u8 = b'.';
    pub(super) const POP: u8 = b'0';
    pub(super) const POP_MARK: u8 = b'1';
    pub(super) const BINBYTES: u8 = b'B';
    pub(super) const SHORT_BINBYTES: u8 = b'C';
    pub(super) const BINFLOAT: u8 = b'G';
    pub(super) const BININT: u8 = b'J';
    pub(super) const BININT1: u8 = b'K';
    pub(super) const BININT2: u8 = b'M';
    pub(super) const NONE: u8 = b'N';
    pub(super) const REDUCE: u8 = b'R';
    pub(super) const BINUNICODE: u8 = b'X';
    pub(super) const EMPTY_LIST: u8 = b']';
    pub(super) const APPEND: u8 = b'a';
    pub(super) const BUILD: u8 = b'b';
    pub(super) const GLOBAL: u8 = b'c';
    pub(super) const APPENDS: u8 = b'e';
    pub(super) const BINGET: u8 = b'h';
    pub(super) const LONG_BINGET: u8 = b'j';
    pub(super) const BINPUT: u8 = b'q';
    pub(super) const LONG_BINPUT: u8 = b'r';
    pub(super) const SETITEM: u8 = b's';
    pub(super) const TUPLE: u8 = b't';
    pub(super) const SETITEMS: u8 = b'u';
    pub(super) const EMPTY_DICT: u8 = b'}';
    pub(super) const PROTO: u8 = 0x80;
    pub(super) const NEWOBJ: u8 = 0x81;
    pub(super) const TUPLE1: u8 = 0x85;
    pub(super) const TUPLE3: u8 = 0x87;
    pub(super) const NEWTRUE: u8 = 0x88;
    pub(super) const NEWFALSE: u8 = 0x89;
    pub(super) const LONG1: u8 = 0x8a;
    pub(super) const LONG4: u8 = 0x8b;
    pub(super) const SHORT_BINUNICODE: u8 = 0x8c;
    pub(super) const BINUNICODE8: u8 = 0x8d;
    pub(super) const BINBYTES8: u8 = 0x8e;
    pub(super) const EMPTY_SET: u8 = 0x8f;
    pub(super) const ADDITEMS: u8 = 0x90;
    pub(super) const FROZENSET: u8 = 0x91;
    pub(super) const NEWOBJ_EX: u8 = 0x92;
    pub(super) const STACK_GLOBAL: u8 = 0x93;
    pub(super) const MEMOIZE: u8 = 0x94;
    pub(super) const FRAME: u8 = 0x95;
    pub(super) const BYTEARRAY8: u8 = 0x96;
}

/// Whether a file that begins with `head` is a pickle of any binary protocol.
pub(crate) fn is_pickle(head: &[u8]) -> bool {
    matches!(
        head,
        [op::PROTO, 2 | 3, op::EMPTY_LIST | op::GLOBAL | op::EMPTY_DICT, ..]
            | [op::PROTO, 4 | 5, op::FRAME, ..]
    )
}

/// The number of a value.
type ValueId = u32;

#[derive(Debug)]
enum Value {
    /// A whole number, as the bytes in the file: the lowest first.
    Number(Range<usize>),
    /// A string or bytes.
    Data(Range<usize>),
    /// A list, tuple or set, or a dictionary with its keys and values in turn.
    Items(Vec<ValueId>),
    Other,
}

/// All values of a pickle.
pub(super) struct Pickle<'a> {
    bytes: &'a [u8],
    values: Vec<Value>,
    /// The state of each object, in the order in which they were completed.
    states: Vec<ValueId>,
}

/// A dictionary with strings for keys, such as the fields of an object.
#[derive(Clone, Copy)]
pub(super) struct PickledFields<'a> {
    pickle: &'a Pickle<'a>,
    id: ValueId,
}

impl<'a> PickledFields<'a> {
    /// No object of interest has more.
    const MAX_FIELDS: usize = 64;

    fn id_of(self, name: &str) -> Option<ValueId> {
        let Pickle { bytes, values, .. } = self.pickle;
        let Value::Items(items) = &values[self.id as usize] else { return None };
        let is_named = |key: ValueId| matches!(&values[key as usize], Value::Data(own) if bytes[own.clone()] == *name.as_bytes());
        let (pairs, _) = items.as_chunks();
        pairs
            .iter()
            .take(Self::MAX_FIELDS)
            .find(|&&[key, _]| is_named(key))
            .map(|&[_, value]| value)
    }

    /// Where the string or bytes with this name are in the file.
    pub(super) fn data(self, name: &str) -> Option<Range<usize>> {
        match &self.pickle.values[self.id_of(name)? as usize] {
            Value::Data(place) => Some(place.clone()),
            _ => None,
        }
    }

    /// None of those that are needed is negative.
    pub(super) fn number(self, name: &str) -> Option<u64> {
        match &self.pickle.values[self.id_of(name)? as usize] {
            Value::Number(place) => Some(little_endian(&self.pickle.bytes[place.clone()])),
            _ => None,
        }
    }

    pub(super) fn dictionary(self, name: &str) -> Option<Self> {
        Some(Self { id: self.id_of(name)?, ..self })
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().take(size_of::<u64>()).rfold(0, |higher, &byte| higher << 8 | u64::from(byte))
}

impl<'a> Pickle<'a> {
    /// Reads as far as it can, and says what stopped it early.
    pub(super) fn read(bytes: &'a [u8]) -> (Self, Option<Error>) {
        let pickle = Self { bytes, values: Vec::new(), states: Vec::new() };
        let mut machine = PickleMachine {
            pickle,
            position: 0,
            stack: Vec::new(),
            marks: Vec::new(),
            memo: HashMap::new(),
        };
        // Each instruction adds at most one entry to each table.
        for _ in 0..MAX_PICKLE_INSTRUCTIONS {
            let start = machine.position;
            if bytes.get(start) == Some(&op::STOP) {
                return (machine.pickle, None);
            }
            if machine.step().is_none() {
                let what =
                    if machine.position > bytes.len() { "is cut short" } else { "makes no sense" };
                let cause = format!("the pickle {what} at byte {start}");
                return (
                    machine.pickle,
                    Some(Error::unusable(
                        cause,
                        "copy it again, or capture again",
                        Some(start as u64),
                    )),
                );
            }
        }
        let cause =
            format!("the pickle has more than the limit of {MAX_PICKLE_INSTRUCTIONS} instructions");
        let error = Error::unusable(cause, "profile a shorter run", Some(machine.position as u64));
        (machine.pickle, Some(error))
    }

    /// The fields of each object, whatever its class.
    pub(super) fn objects(&self) -> impl Iterator<Item = PickledFields<'_>> {
        self.states.iter().map(|&id| PickledFields { pickle: self, id })
    }
}

struct PickleMachine<'a> {
    pickle: Pickle<'a>,
    /// It is past the end once more has been asked for than there is.
    position: usize,
    stack: Vec<ValueId>,
    /// The height of the stack at each mark.
    marks: Vec<usize>,
    memo: HashMap<u64, ValueId>,
}

impl PickleMachine<'_> {
    fn take(&mut self, count: usize) -> Option<Range<usize>> {
        let start = self.position;
        self.position = start.saturating_add(count);
        (self.position <= self.pickle.bytes.len()).then_some(start..self.position)
    }

    fn number(&mut self, width: usize) -> Option<u64> {
        let place = self.take(width)?;
        Some(little_endian(&self.pickle.bytes[place]))
    }

    /// Bytes that follow their count, which is `width` bytes long.
    fn counted(&mut self, width: usize) -> Option<Range<usize>> {
        let count = self.number(width)?;
        self.take(count.try_into().unwrap_or(usize::MAX))
    }

    fn pop(&mut self, count: usize) -> Option<Vec<ValueId>> {
        Some(self.stack.split_off(self.stack.len().checked_sub(count)?))
    }

    fn pop_to_mark(&mut self) -> Option<Vec<ValueId>> {
        let height = self.marks.pop()?;
        self.pop(self.stack.len().checked_sub(height)?)
    }

    /// Runs one instruction.
    fn step(&mut self) -> Option<()> {
        let code = self.number(1)? as u8;
        let value = match code {
            op::NONE | op::NEWTRUE | op::NEWFALSE => Value::Other,
            op::BINFLOAT => self.take(8).map(|_| Value::Other)?,
            op::BININT1 => Value::Number(self.take(1)?),
            op::BININT2 => Value::Number(self.take(2)?),
            op::BININT => Value::Number(self.take(4)?),
            op::LONG1 => Value::Number(self.counted(1)?),
            op::LONG4 => Value::Number(self.counted(4)?),
            op::SHORT_BINBYTES | op::SHORT_BINUNICODE => Value::Data(self.counted(1)?),
            op::BINBYTES | op::BINUNICODE => Value::Data(self.counted(4)?),
            op::BINBYTES8 | op::BINUNICODE8 | op::BYTEARRAY8 => Value::Data(self.counted(8)?),
            op::EMPTY_LIST | op::EMPTY_DICT | op::EMPTY_TUPLE | op::EMPTY_SET => {
                Value::Items(Vec::new())
            }
            op::TUPLE1..=op::TUPLE3 => Value::Items(self.pop(usize::from(code - op::TUPLE1) + 1)?),
            op::TUPLE | op::FROZENSET => Value::Items(self.pop_to_mark()?),
            // A class, or a call, which is not made.
            op::STACK_GLOBAL | op::REDUCE | op::NEWOBJ => self.pop(2).map(|_| Value::Other)?,
            op::NEWOBJ_EX => self.pop(3).map(|_| Value::Other)?,
            op::GLOBAL => {
                let lines = self.pickle.bytes[self.position..].split(|&byte| byte == b'\n');
                self.take(lines.take(2).map(|line| line.len() + 1).sum()).map(|_| Value::Other)?
            }
            _ => return self.rearrange(code),
        };
        self.stack.push(self.pickle.values.len() as ValueId);
        self.pickle.values.push(value);
        Some(())
    }

    /// Runs an instruction that makes no new value.
    fn rearrange(&mut self, code: u8) -> Option<()> {
        let width = if matches!(code, op::LONG_BINGET | op::LONG_BINPUT) { 4 } else { 1 };
        let items = match code {
            op::APPEND => self.pop(1)?,
            op::SETITEM => self.pop(2)?,
            op::APPENDS | op::SETITEMS | op::ADDITEMS => self.pop_to_mark()?,
            _ => Vec::new(),
        };
        match code {
            op::APPEND | op::SETITEM | op::APPENDS | op::SETITEMS | op::ADDITEMS => {
                if let Value::Items(own) = &mut self.pickle.values[*self.stack.last()? as usize] {
                    own.extend(items);
                }
            }
            op::PROTO => _ = self.take(1)?,
            op::FRAME => _ = self.take(8)?,
            op::POP => drop(self.pop(1)?),
            op::POP_MARK => drop(self.pop_to_mark()?),
            op::MARK => self.marks.push(self.stack.len()),
            op::BUILD => self.pickle.states.push(self.stack.pop()?),
            op::MEMOIZE | op::BINPUT | op::LONG_BINPUT => {
                let key =
                    if code == op::MEMOIZE { self.memo.len() as u64 } else { self.number(width)? };
                self.memo.insert(key, *self.stack.last()?);
            }
            op::BINGET | op::LONG_BINGET => {
                let key = self.number(width)?;
                self.stack.push(*self.memo.get(&key)?);
            }
            _ => return None,
        }
        Some(())
    }
}
