//! Long lists of rows of numbers, most of which wait in a temporary file.

use std::collections::VecDeque;
use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, PoisonError};

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, SeqAccess, Visitor};

const BLOCK_BYTES: usize = 128 << 10;
const NUMBER_BYTES: usize = size_of::<i64>();

/// A nameless temporary file of blocks, made when the first is put there.
#[derive(Debug, Default)]
pub(super) struct Spill(Mutex<JsonBlocks>);

#[derive(Debug, Default)]
struct JsonBlocks {
    file: Option<File>,
    count: u64,
    free: Vec<u64>,
}

impl Spill {
    fn put(&self, bytes: &[u8]) -> io::Result<u64> {
        let mut blocks = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let JsonBlocks { file, count, free } = &mut *blocks;
        let block = free.pop().unwrap_or_else(|| std::mem::replace(count, *count + 1));
        let file = match file {
            Some(file) => file,
            None => file.insert(crate::temporary_file()?),
        };
        file.seek(SeekFrom::Start(block * BLOCK_BYTES as u64))?;
        file.write_all(bytes).map(|()| block)
    }

    fn get(&self, block: u64, bytes: &mut [u8]) -> io::Result<()> {
        let mut blocks = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let file = blocks.file.as_mut().ok_or(io::ErrorKind::NotFound)?;
        file.seek(SeekFrom::Start(block * BLOCK_BYTES as u64))?;
        file.read_exact(bytes)
    }
}

/// Rows of `N` numbers.
#[derive(Debug)]
pub(super) struct NumberRows<const N: usize> {
    spill: Arc<Spill>,
    /// The full blocks, and after them the rest.
    blocks: Vec<u64>,
    tail: Vec<[i64; N]>,
    /// What makes a row of a single number, where one can stand for it.
    unpack: Option<fn(u64) -> [i64; N]>,
}

impl<const N: usize> NumberRows<N> {
    const PER_BLOCK: usize = BLOCK_BYTES / NUMBER_BYTES / N;

    pub(super) fn new(spill: &Arc<Spill>) -> Self {
        Self { spill: spill.clone(), blocks: Vec::new(), tail: Vec::new(), unpack: None }
    }

    pub(super) fn unpacking_with(mut self, unpack: fn(u64) -> [i64; N]) -> Self {
        self.unpack = Some(unpack);
        self
    }

    fn push(&mut self, row: [i64; N]) -> io::Result<()> {
        self.tail.push(row);
        if self.tail.len() == Self::PER_BLOCK {
            let mut bytes = vec![0; Self::PER_BLOCK * N * NUMBER_BYTES];
            for (place, number) in
                bytes.chunks_exact_mut(NUMBER_BYTES).zip(self.tail.as_flattened())
            {
                place.copy_from_slice(&number.to_ne_bytes());
            }
            self.blocks.push(self.spill.put(&bytes)?);
            self.tail.clear();
        }
        Ok(())
    }

    /// Adds the block with this index to `rows`. Returns whether there is one.
    fn load(&self, index: usize, rows: &mut VecDeque<[i64; N]>) -> io::Result<bool> {
        let Some(&block) = self.blocks.get(index) else {
            if index == self.blocks.len() {
                rows.extend(&self.tail);
            }
            return Ok(index == self.blocks.len());
        };
        let mut bytes = vec![0; Self::PER_BLOCK * N * NUMBER_BYTES];
        self.spill.get(block, &mut bytes)?;
        let (numbers, _) = bytes.as_chunks::<NUMBER_BYTES>();
        let (whole_rows, _) = numbers.as_chunks::<N>();
        rows.extend(whole_rows.iter().map(|row| row.map(i64::from_ne_bytes)));
        Ok(true)
    }
}

impl<const N: usize> Drop for NumberRows<N> {
    fn drop(&mut self) {
        self.spill.0.lock().unwrap_or_else(PoisonError::into_inner).free.append(&mut self.blocks);
    }
}

/// Reads [`NumberRows`] from their start.
#[derive(Debug)]
pub(super) struct JsonCursor<const N: usize> {
    rows: Arc<NumberRows<N>>,
    next_block: usize,
    loaded: VecDeque<[i64; N]>,
}

impl<const N: usize> JsonCursor<N> {
    pub(super) fn new(rows: impl Into<Arc<NumberRows<N>>>) -> Self {
        Self { rows: rows.into(), next_block: 0, loaded: VecDeque::new() }
    }

    #[inline]
    pub(super) fn peek(&mut self) -> io::Result<Option<[i64; N]>> {
        while self.loaded.is_empty() && self.rows.load(self.next_block, &mut self.loaded)? {
            self.next_block += 1;
        }
        Ok(self.loaded.front().copied())
    }

    /// The next row, if there is one and `wants` it.
    #[inline]
    pub(super) fn next_if(
        &mut self,
        wants: impl FnOnce(&[i64; N]) -> bool,
    ) -> io::Result<Option<[i64; N]>> {
        Ok(self.peek()?.filter(wants).and_then(|_| self.loaded.pop_front()))
    }
}

/// Parses a JSON list of lists of numbers, or `null`. Missing columns are 0, and further ones are passed over.
impl<'de, const N: usize> DeserializeSeed<'de> for &mut NumberRows<N> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de, const N: usize> Visitor<'de> for &mut NumberRows<N> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of rows")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(row) = list.next_element_seed(NumberRow(self))? {
            self.push(row).map_err(|error| {
                de::Error::custom(format!("no room in a temporary file: {error}"))
            })?;
        }
        Ok(())
    }
}

/// Parses one row.
struct NumberRow<'a, const N: usize>(&'a mut NumberRows<N>);

impl<'de, const N: usize> DeserializeSeed<'de> for NumberRow<'_, N> {
    type Value = [i64; N];

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de, const N: usize> Visitor<'de> for NumberRow<'_, N> {
    type Value = [i64; N];

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a row of whole numbers")
    }

    fn visit_u64<E: de::Error>(self, packed: u64) -> Result<Self::Value, E> {
        let unpack = self
            .0
            .unpack
            .ok_or_else(|| E::invalid_type(de::Unexpected::Unsigned(packed), &self))?;
        Ok(unpack(packed))
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, mut numbers: A) -> Result<Self::Value, A::Error> {
        let mut row = [0; N];
        for place in &mut row {
            match numbers.next_element()? {
                Some(Number(number)) => *place = number,
                None => return Ok(row),
            }
        }
        while numbers.next_element::<IgnoredAny>()?.is_some() {}
        Ok(row)
    }
}

/// A whole number of 64 bits with or without a sign, or a truth value.
struct Number(i64);

impl<'de> de::Deserialize<'de> for Number {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Any;
        impl Visitor<'_> for Any {
            type Value = Number;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a whole number")
            }

            fn visit_i64<E>(self, number: i64) -> Result<Number, E> {
                Ok(Number(number))
            }

            fn visit_u64<E>(self, number: u64) -> Result<Number, E> {
                Ok(Number(number as i64))
            }

            fn visit_bool<E>(self, truth: bool) -> Result<Number, E> {
                Ok(Number(truth.into()))
            }
        }
        deserializer.deserialize_any(Any)
    }
}

/// Parses an object, or `null`, into some [`Fields`].
pub(super) struct Members<F>(pub(super) F);

/// Takes the members of an object.
pub(super) trait Fields {
    fn field<'de, A: de::MapAccess<'de>>(
        &mut self,
        name: &str,
        object: &mut A,
    ) -> Result<(), A::Error>;
}

impl<'de, F: Fields> DeserializeSeed<'de> for Members<&mut F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de, F: Fields> Visitor<'de> for Members<&mut F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    /// rocprofv3 writes `null` for one that is empty.
    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some(name) = object.next_key::<String>()? {
            self.0.field(&name, &mut object)?;
        }
        Ok(())
    }
}

pub(super) fn pass_over<'de, A: de::MapAccess<'de>>(object: &mut A) -> Result<(), A::Error> {
    object.next_value::<IgnoredAny>().map(drop)
}

/// The rows of one member of an object.
pub(super) struct JsonMember<'a, const N: usize> {
    pub(super) name: &'a str,
    pub(super) rows: NumberRows<N>,
}

impl<const N: usize> Fields for JsonMember<'_, N> {
    fn field<'de, A: de::MapAccess<'de>>(
        &mut self,
        name: &str,
        object: &mut A,
    ) -> Result<(), A::Error> {
        if name == self.name { object.next_value_seed(&mut self.rows) } else { pass_over(object) }
    }
}

/// Times further from 0 than this are no hardware's, and would make sums overflow.
const MAX_TIME: i64 = 1 << 56;

pub(super) fn time(number: i64) -> i64 {
    number.clamp(-MAX_TIME, MAX_TIME)
}
