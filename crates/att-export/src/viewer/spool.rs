//! JSON lists that are built a little at a time, and wait on disk once they are long.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::sync::LazyLock;

/// How much of one list stays in memory.
const HELD_BYTES: usize = 256 << 10;

/// The digits of a number below 4,096, a comma, and in the last byte how many bytes those are.
type ShortNumber = [u8; 8];

/// Most numbers of a row are that small. Copying eight bytes takes one instruction, and copying a variable number a call.
static SHORT_NUMBERS: LazyLock<Vec<ShortNumber>> = LazyLock::new(|| {
    let spell = |number: u32| {
        let text = format!("{number},");
        let mut bytes = [text.len() as u8; _];
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        bytes
    };
    (0..1 << 12).map(spell).collect()
});

#[derive(Debug, Default)]
pub(super) struct List {
    bytes: Vec<u8>,
    file: Option<File>,
    pub(super) length: u64,
}

impl List {
    /// Where to write the next element.
    pub(super) fn next(&mut self) -> &mut Vec<u8> {
        self.bytes.extend((self.length > 0).then_some(b','));
        self.length += 1;
        &mut self.bytes
    }

    /// Adds an array of numbers.
    #[inline]
    pub(super) fn row<const N: usize>(&mut self, numbers: [i64; N]) {
        let bytes = self.next();
        let short_numbers = &SHORT_NUMBERS[..];
        bytes.push(b'[');
        for number in numbers {
            if let Some(short @ [.., length]) =
                usize::try_from(number).ok().and_then(|index| short_numbers.get(index))
            {
                let end = bytes.len() + usize::from(*length);
                bytes.extend_from_slice(short);
                bytes.truncate(end);
            } else {
                bytes.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
                bytes.push(b',');
            }
        }
        bytes.pop_if(|last| *last == b',');
        bytes.push(b']');
    }

    /// Adds `"key":` and then `inner` between `brackets`.
    pub(super) fn member(
        &mut self,
        key: &str,
        brackets: &str,
        inner: Self,
        folder: &Path,
    ) -> io::Result<()> {
        write!(self.next(), "\"{key}\":")?;
        if inner.file.is_none() {
            inner.write(brackets, &mut self.bytes)?;
            return self.bound(folder);
        }
        inner.write(brackets, self.spill(folder)?)
    }

    /// Moves it to a nameless file in `folder` if it is long.
    pub(super) fn bound(&mut self, folder: &Path) -> io::Result<()> {
        if self.bytes.len() >= HELD_BYTES { self.spill(folder).map(drop) } else { Ok(()) }
    }

    fn spill(&mut self, folder: &Path) -> io::Result<&mut File> {
        let file = self.file.take().map_or_else(|| tempfile::tempfile_in(folder), Ok)?;
        let file = self.file.insert(file);
        file.write_all(&self.bytes)?;
        self.bytes.clear();
        Ok(file)
    }

    /// Writes it between the two characters of `brackets`, if there are any.
    pub(super) fn write(self, brackets: &str, to: &mut dyn Write) -> io::Result<()> {
        let (open, close) = brackets.split_at(brackets.len() / 2);
        to.write_all(open.as_bytes())?;
        if let Some(mut file) = self.file {
            file.rewind()?;
            io::copy(&mut file, to)?;
        }
        to.write_all(&self.bytes)?;
        to.write_all(close.as_bytes())
    }
}

/// Writes a new file with one object: the members of `fields`, and then each list between its brackets.
pub(super) fn write_object<const N: usize>(
    path: &Path,
    fields: &serde_json::Value,
    lists: [(&str, &str, List); N],
) -> io::Result<()> {
    let mut file = io::BufWriter::new(File::create_new(path)?);
    let fields = fields.to_string();
    let fields = fields.strip_suffix('}').unwrap_or("{");
    file.write_all(fields.as_bytes())?;
    let mut is_first = fields == "{";
    // A list without a name holds members of the object itself.
    for (name, brackets, list) in
        lists.into_iter().filter(|(name, _, list)| !name.is_empty() || list.length > 0)
    {
        write!(file, "{}", if std::mem::take(&mut is_first) { "" } else { "," })?;
        if !name.is_empty() {
            write!(file, "\"{name}\":")?;
        }
        list.write(brackets, &mut file)?;
    }
    file.write_all(b"}")?;
    file.flush()
}
