//! What to trace, and rocprofv3's options for that.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::ops::RangeInclusive;

use crate::Error;

/// rocprofv3's options that say where its files go, by their names and their shortest abbreviations.
const FOLDER_OPTIONS: [&str; 4] = ["-d", "-o", "--output-d", "--output-fi"];

/// What has a meaning in the regular expressions of C++.
const REGEX_SIGNS: &str = r"\^$.|?*+()[]{}";

/// The streamed counters of gfx9.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Counters {
    /// rocprofv3's own choice, which shows how busy each kind of unit is.
    Activity,
    /// These counters of the sequencer, such as `SQ_INSTS_VALU`.
    Named(Vec<String>),
}

/// What to trace. Whatever is `None` or empty is left to rocprofv3's default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recipe {
    /// Only the kernels whose name contains any of these.
    pub kernels: Vec<String>,
    /// Which launch of each kernel, from 1. Without one it is [`WARM_LAUNCH`](Self::WARM_LAUNCH).
    pub launch: Option<u32>,
    /// The compute unit whose instructions are traced.
    pub unit: Option<u8>,
    /// On gfx9 a mask of the unit's SIMDs, and from gfx10 on the number of one.
    pub simd: Option<u8>,
    /// The shader engines.
    pub engines: BTreeSet<u8>,
    /// The counters to stream into the trace.
    pub counters: Option<Counters>,
    /// How rarely those are sampled. Without one it is [`COUNTER_PERIOD`](Self::COUNTER_PERIOD).
    pub counter_period: Option<u8>,
    /// The size of the buffer that all engines share.
    pub buffer_bytes: Option<u64>,
    /// Further arguments of rocprofv3.
    pub passed_through: Vec<OsString>,
}

impl Recipe {
    /// The first launch of a kernel finds the caches cold, and takes 10 to 48% longer than the others.
    pub const WARM_LAUNCH: u32 = 2;
    /// What rocprofv3 recommends.
    pub const COUNTER_PERIOD: u8 = 8;
    /// rocprofv3's default.
    pub const BUFFER_BYTES: u64 = 256 << 20;

    /// The units that rocprofv3 takes.
    pub const UNITS: RangeInclusive<u8> = 0..=15;
    /// Its values for the SIMD.
    pub const SIMDS: RangeInclusive<u8> = 0..=15;
    /// Its engines.
    pub const ENGINES: RangeInclusive<u8> = 0..=31;
    /// Its sizes of the buffer.
    pub const BUFFERS: RangeInclusive<u64> = 1 << 20..=2 << 30;

    pub(crate) fn traced_launch(&self) -> u32 {
        self.launch.unwrap_or(Self::WARM_LAUNCH)
    }

    pub(crate) fn period(&self) -> u8 {
        self.counter_period.unwrap_or(Self::COUNTER_PERIOD)
    }

    /// The periods that rocprofv3 takes for its counters.
    pub(crate) fn periods(&self) -> RangeInclusive<u8> {
        if self.counters == Some(Counters::Activity) { 1..=16 } else { 1..=32 }
    }

    pub(crate) fn has_kernel(&self, name: &str) -> bool {
        self.kernels.is_empty() || self.kernels.iter().any(|text| name.contains(text))
    }

    /// Finds what rocprofv3 would refuse, or would take for something else.
    ///
    /// # Errors
    ///
    /// Names the first such setting.
    pub fn check(&self) -> Result<(), Error> {
        within("the launch", self.launch, 1..=u32::MAX)?;
        within("the unit", self.unit, Self::UNITS)?;
        within("the SIMD", self.simd, Self::SIMDS)?;
        within("an engine", self.engines.last().copied(), Self::ENGINES)?;
        within("the period of these counters", self.counter_period, self.periods())?;
        if self.buffer_bytes.is_some_and(|bytes| !Self::BUFFERS.contains(&bytes)) {
            return Err(Error::Refused("the buffer must have from 1M to 2G bytes".to_owned()));
        }
        if let Some(Counters::Named(names)) = &self.counters
            && names.iter().any(|name| name.eq_ignore_ascii_case("activity"))
        {
            return Err(Error::Refused(
                "`activity` cannot be combined with other counters".to_owned(),
            ));
        }
        if self.kernels.iter().any(String::is_empty) {
            return Err(Error::Refused("the text of --kernel is empty".to_owned()));
        }
        for argument in self.passed_through.iter().map(|argument| argument.to_string_lossy()) {
            if argument == "--" || FOLDER_OPTIONS.iter().any(|option| argument.starts_with(option))
            {
                let reason = "--output says where the files go, and the program comes last";
                return Err(Error::Refused(format!(
                    "{argument} cannot be passed through: {reason}"
                )));
            }
        }
        Ok(())
    }

    /// rocprofv3's options for a thread trace, without those that are passed through.
    pub(crate) fn options(&self) -> Vec<String> {
        let mut options = vec!["--att".to_owned()];
        let mut add = |name: &str, value: String| options.push(format!("--{name}={value}"));
        add("kernel-iteration-range", self.traced_launch().to_string());
        if !self.kernels.is_empty() {
            let alternatives = Vec::from_iter(self.kernels.iter().map(|text| literal(text)));
            add("kernel-include-regex", alternatives.join("|"));
        }
        if let Some(unit) = self.unit {
            add("att-target-cu", unit.to_string());
        }
        if let Some(simd) = self.simd {
            add("att-simd-select", format!("{simd:#x}"));
        }
        if !self.engines.is_empty() {
            let mask = self.engines.iter().fold(0_u32, |mask, &engine| mask | 1 << engine);
            add("att-shader-engine-mask", format!("{mask:#x}"));
        }
        if let Some(bytes) = self.buffer_bytes {
            add("att-buffer-size", bytes.to_string());
        }
        match &self.counters {
            Some(Counters::Activity) => add("att-activity", self.period().to_string()),
            Some(Counters::Named(names)) => {
                add("att-perfcounters", names.join(" "));
                add("att-perfcounter-ctrl", self.period().to_string());
            }
            None => {}
        }
        options
    }
}

fn within<T: PartialOrd + std::fmt::Display>(
    name: &str,
    value: Option<T>,
    range: RangeInclusive<T>,
) -> Result<(), Error> {
    match value.filter(|value| !range.contains(value)) {
        Some(value) => {
            let (least, most) = range.into_inner();
            Err(Error::Refused(format!("{name} must be from {least} to {most}, and not {value}")))
        }
        None => Ok(()),
    }
}

/// A regular expression that matches `text`.
fn literal(text: &str) -> String {
    let mut pattern = String::new();
    for sign in text.chars() {
        if REGEX_SIGNS.contains(sign) {
            pattern.push('\\');
        }
        pattern.push(sign);
    }
    pattern
}
