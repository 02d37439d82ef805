//! The `.sqtt_funcmap` section.

use std::collections::BTreeMap;
use std::sync::Arc;

use att_stream::CodeObject;

const MAX_WARNINGS: usize = 20;

/// What a marker's id stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum MarkerKind {
    /// A function that the compiler instrumented.
    Function,
    /// A scope that the programmer named.
    User,
    /// A moment.
    Point,
    /// A kernel. It has no id and writes no marker.
    Kernel,
    /// The map has no row for the id.
    Unknown,
}

impl MarkerKind {
    /// A short name in snake case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::User => "user",
            Self::Point => "point",
            Self::Kernel => "kernel",
            Self::Unknown => "unknown",
        }
    }
}

/// One row of a [`FunctionMap`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct MarkerName {
    /// The number in the marker's word.
    pub id: u32,
    /// What it stands for.
    pub kind: MarkerKind,
    /// The name as the section has it, which for a function is mangled.
    pub name: String,
    /// `file:line`, with ` -> file:line` for each call through which it was inlined. It can be empty.
    pub location: String,
    /// How many words of data follow each such marker.
    pub payload_words: u32,
}

impl MarkerName {
    pub(super) fn unknown(id: u32) -> Self {
        Self {
            id,
            kind: MarkerKind::Unknown,
            name: String::new(),
            location: String::new(),
            payload_words: 0,
        }
    }

    /// The name for people: demangled, or `marker 7` if there is none.
    pub fn label(&self) -> String {
        match self.kind {
            MarkerKind::Unknown => format!("marker {}", self.id),
            _ => att_codeobj::demangle(&self.name).into_owned(),
        }
    }
}

/// The names of one code object's markers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FunctionMap {
    pub(super) markers: BTreeMap<u32, Arc<MarkerName>>,
    kernels: Vec<MarkerName>,
    wave_size: Option<u32>,
    clock: Option<(u32, u32)>,
    pub(super) has_payloads: bool,
    warnings: Vec<String>,
}

fn number(text: &str) -> Result<u32, &'static str> {
    let digits = Some(text).filter(|text| text.bytes().all(|byte| byte.is_ascii_digit()));
    digits.and_then(|digits| digits.parse().ok()).ok_or("a bad number")
}

/// The last value of `key` among `key=value;...`.
fn setting(pairs: &str, key: &str) -> Result<Option<u32>, &'static str> {
    let value = pairs.rsplit(';').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
    value.map(number).transpose()
}

fn named(id: u32, kind: MarkerKind, text: &str) -> Result<MarkerName, &'static str> {
    let (name, location) = text.split_once('@').unwrap_or((text, ""));
    if name.is_empty() {
        return Err("no name");
    }
    Ok(MarkerName { id, kind, name: name.into(), location: location.into(), payload_words: 0 })
}

impl FunctionMap {
    /// The map of `object`, if it was instrumented.
    pub fn of(object: &CodeObject) -> Option<Self> {
        object.section(".sqtt_funcmap").map(Self::parse)
    }

    /// Reads a section's contents. A bad row becomes a [warning](Self::warnings).
    pub fn parse(section: &[u8]) -> Self {
        let mut map = Self::default();
        let mut payloads = BTreeMap::new();
        let mut offset = 0;
        for bytes in section.split(|&byte| matches!(byte, b'\n' | 0)) {
            let row = String::from_utf8_lossy(bytes);
            let row = row.trim_end_matches([' ', '\t', '\r']);
            if !row.is_empty()
                && let Err(flaw) = map.add(row, &mut payloads)
                && map.warnings.len() < MAX_WARNINGS
            {
                map.warnings.push(format!(".sqtt_funcmap: the row at byte {offset} has {flaw}"));
            }
            offset += bytes.len() + 1;
        }
        if section.is_empty() {
            map.warnings.push(".sqtt_funcmap is empty".to_owned());
        }
        for (id, count) in payloads {
            if let Some(name) = map.markers.get_mut(&id) {
                Arc::make_mut(name).payload_words = count;
                map.has_payloads |= count > 0;
            }
        }
        map
    }

    fn add(&mut self, row: &str, payloads: &mut BTreeMap<u32, u32>) -> Result<(), &'static str> {
        let (letter, rest) = row.split_once(':').ok_or("no colon")?;
        let with_id = || {
            let (id, rest) = rest.split_once(':').ok_or("no id")?;
            number(id).map(|id| (id, rest))
        };
        match letter {
            "F" | "U" | "P" => {
                let kind = match letter {
                    "F" => MarkerKind::Function,
                    "U" => MarkerKind::User,
                    _ => MarkerKind::Point,
                };
                let (id, text) = with_id()?;
                if self.markers.insert(id, Arc::new(named(id, kind, text)?)).is_some() {
                    return Err("the id of an earlier one, which it replaces");
                }
            }
            "K" => self.kernels.push(named(0, MarkerKind::Kernel, rest)?),
            "W" => self.wave_size = Some(number(rest)?),
            "R" => {
                let (id, pairs) = with_id()?;
                payloads.extend(setting(pairs, "extra_payload_count")?.map(|count| (id, count)));
            }
            "M" => {
                match (setting(rest, "shader_clock_bits")?, setting(rest, "shader_clock_shift")?) {
                    (None, _) => {}
                    (Some(0), None | Some(..=32)) => self.clock = None,
                    (Some(bits @ ..=29), Some(shift)) if shift <= 32 - bits => {
                        self.clock = Some((bits, shift));
                    }
                    _ => return Err("a clock that does not fit the word"),
                }
            }
            _ => return Err("an unknown kind"),
        }
        Ok(())
    }

    /// The row for `id`.
    pub fn get(&self, id: u32) -> Option<&MarkerName> {
        self.markers.get(&id).map(Arc::as_ref)
    }

    /// The markers by id, and then the kernels.
    pub fn names(&self) -> impl Iterator<Item = &MarkerName> {
        self.markers.values().map(Arc::as_ref).chain(&self.kernels)
    }

    /// Lanes per wave. It is stated where payloads hold an address for each lane.
    pub fn wave_size(&self) -> Option<u32> {
        self.wave_size
    }

    /// If markers carry a sample of the shader clock: its width, and the clock's bit where it begins.
    pub fn packed_clock(&self) -> Option<(u32, u32)> {
        self.clock
    }

    /// What was wrong with its first few bad rows.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
