//! The launches that a side file lists, and whether one of them is that of a trace.
//!
//! The number in a trace's name is usually that of its launch. In some modes of rocprofv3 it counts captures
//! instead, and a later run can replace the side file. So a row is used only if all else fits too.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use att_stream::{Declared, Error};
use serde::{Deserialize, Serialize};

/// What the launches of one side file may take in memory.
const MAX_BYTES: usize = 256 << 20;

/// About what a row takes, and a series apart from its names.
const ROW_BYTES: usize = 64;
const SERIES_BYTES: usize = 256;

/// A trace and a side file have their times from two clocks, which agree to this share.
const CLOCK_TOLERANCE: f64 = 0.02;

/// A dispatch as the profiler's kernel trace has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Launch {
    /// How long it took on the whole GPU.
    pub duration_nanoseconds: u64,
    /// Work-items in x, y and z.
    pub grid: [u64; 3],
    /// Work-items of one workgroup in x, y and z.
    pub workgroup: [u32; 3],
    /// The launches of the same kernel with the same grid on the same GPU that were not traced.
    pub others: Option<OtherLaunches>,
}

impl Launch {
    /// The workgroups of its grid, and the work-items of each.
    pub fn workgroups(&self) -> Option<(u64, u64)> {
        let mut groups = 1_u64;
        let mut size = 1_u64;
        for (items, side) in self.grid.into_iter().zip(self.workgroup.map(u64::from)) {
            groups = groups.checked_mul(items.checked_next_multiple_of(side)? / side)?;
            size = size.checked_mul(side)?;
        }
        Some((groups, size))
    }
}

/// The durations of launches that are like a traced one. That one is usually the first, and so cold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct OtherLaunches {
    /// How many there are.
    pub count: u64,
    /// A quarter of them take no longer than this.
    pub lower_quartile_nanoseconds: u64,
    /// Half of them take no longer than this.
    pub median_nanoseconds: u64,
    /// Three quarters of them take no longer than this.
    pub upper_quartile_nanoseconds: u64,
    /// Their mean.
    pub mean_nanoseconds: u64,
    /// Their standard deviation.
    pub deviation_nanoseconds: u64,
}

impl OtherLaunches {
    fn of(mut durations: Vec<u64>) -> Option<Self> {
        durations.sort_unstable();
        let last = durations.len().checked_sub(1)?;
        // Each quartile lies on the line between its two neighbours.
        let [lower, median, upper] = [0.25, 0.5, 0.75].map(|share| {
            let place = share * last as f64;
            let below = durations[place.floor() as usize] as f64;
            let above = durations[place.ceil() as usize] as f64;
            below + (above - below) * place.fract()
        });
        let values = || durations.iter().map(|&duration| duration as f64);
        let count = durations.len() as f64;
        let mean = values().sum::<f64>() / count;
        let variance = values().map(|value| (value - mean).powi(2)).sum::<f64>() / count;
        Some(Self {
            mean_nanoseconds: mean.round() as u64,
            deviation_nanoseconds: variance.sqrt().round() as u64,
            count: durations.len() as u64,
            lower_quartile_nanoseconds: lower.round() as u64,
            median_nanoseconds: median.round() as u64,
            upper_quartile_nanoseconds: upper.round() as u64,
        })
    }
}

/// What a kernel takes of a compute unit, as the profiler counts it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct KernelResources {
    /// Without the `agprs`.
    pub(crate) vgprs: Option<u32>,
    pub(crate) agprs: Option<u32>,
    pub(crate) sgprs: Option<u32>,
    pub(crate) lds_bytes: Option<u32>,
    pub(crate) scratch_bytes: Option<u32>,
}

impl KernelResources {
    pub(crate) fn declared(self, workgroup: Option<[u32; 3]>) -> Declared {
        let Self { vgprs, agprs, sgprs, lds_bytes, scratch_bytes } = self;
        let vgprs = vgprs.and_then(|vgprs| vgprs.checked_add(agprs.unwrap_or(0)));
        Declared { vgprs, sgprs, lds_bytes, scratch_bytes, workgroup }
    }
}

/// What launches must share for their durations to be compared.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Series {
    /// As the profiler shows it: demangled, mangled or cut short, by its options.
    pub(crate) kernel: String,
    /// As the compiler wrote it, if the file has that too.
    pub(crate) symbol: Option<String>,
    /// What the file calls the GPU.
    pub(crate) gpu_label: Option<String>,
    /// What the names of traces call it, if the file tells.
    pub(crate) gpu_handle: Option<u64>,
    pub(crate) grid: [u64; 3],
    pub(crate) workgroup: [u32; 3],
    pub(crate) resources: KernelResources,
}

/// What a trace shows of its own dispatch. Whatever it does not show cannot contradict a row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Observed<'a> {
    /// The kernel's name, mangled if it comes from a symbol.
    pub kernel: Option<&'a str>,
    /// The profiler's handle for the GPU.
    pub gpu_handle: Option<u64>,
    /// Work-items of one workgroup in x, y and z.
    pub workgroup: Option<[u32; 3]>,
    /// The least time that its waves can have taken.
    pub microseconds: Option<f64>,
}

/// All rows of a side file.
#[derive(Debug, Default)]
pub(crate) struct Launches {
    series: HashSet<Arc<Series>>,
    /// The series and the duration in nanoseconds, by the number of the dispatch.
    rows: HashMap<u64, (Arc<Series>, u64)>,
    bytes: usize,
}

impl Launches {
    pub(crate) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub(crate) fn add(
        &mut self,
        number: u64,
        series: Series,
        nanoseconds: u64,
    ) -> Result<(), Error> {
        let series = match self.series.get(&series) {
            Some(known) => known.clone(),
            None => {
                let names =
                    [series.symbol.as_ref(), series.gpu_label.as_ref(), Some(&series.kernel)];
                self.bytes +=
                    SERIES_BYTES + names.into_iter().flatten().map(String::len).sum::<usize>();
                let series = Arc::new(series);
                self.series.insert(series.clone());
                series
            }
        };
        self.rows.insert(number, (series, nanoseconds));
        self.bytes += ROW_BYTES;
        if self.bytes > MAX_BYTES {
            let cause = format!("its launches take more than the limit of {MAX_BYTES} bytes");
            return Err(Error::unusable(cause, "profile a shorter run", None));
        }
        Ok(())
    }

    /// The kernel and the nanoseconds of each.
    pub(crate) fn durations(&self) -> impl Iterator<Item = (&str, u64)> {
        self.rows
            .values()
            .map(|(series, nanoseconds)| (without_suffix(&series.kernel), *nanoseconds))
    }

    /// The launches of every series that has none of the `traced` numbers.
    pub(crate) fn untraced(&self, traced: &HashSet<u64>) -> UntracedLaunches {
        let mut totals = HashMap::<&Arc<Series>, u64>::new();
        for (series, duration) in self.rows.values() {
            let total = totals.entry(series).or_default();
            *total = total.saturating_add(*duration);
        }
        for (series, _) in traced.iter().filter_map(|number| self.rows.get(number)) {
            totals.remove(series);
        }
        let mut untraced =
            UntracedLaunches { is_listed: !self.is_empty(), ..UntracedLaunches::default() };
        for (series, total) in totals {
            let name = bare_name(without_suffix(&series.kernel));
            untraced.kernels.entry(name).or_default().push((series.clone(), total));
        }
        untraced
    }

    /// The rows with the `traced` numbers, each with the figures of the others of its series.
    pub(crate) fn rows_of(&self, traced: &HashSet<u64>) -> HashMap<u64, LaunchRow> {
        let mut untraced = HashMap::<*const Series, Vec<u64>>::new();
        for (number, (series, duration)) in &self.rows {
            if !traced.contains(number) {
                untraced.entry(Arc::as_ptr(series)).or_default().push(*duration);
            }
        }
        let figures = untraced.into_iter().map(|(series, all)| (series, OtherLaunches::of(all)));
        let figures: HashMap<_, _> = figures.collect();
        let row_of = |&number: &u64| {
            let (series, duration) = self.rows.get(&number)?;
            let launch = Launch {
                duration_nanoseconds: *duration,
                grid: series.grid,
                workgroup: series.workgroup,
                others: figures.get(&Arc::as_ptr(series)).copied().flatten(),
            };
            Some((number, LaunchRow { series: Series::clone(series), launch }))
        };
        traced.iter().filter_map(row_of).collect()
    }
}

/// The launches in side files whose kernel and grid no trace has.
#[derive(Clone, Debug, Default)]
pub struct UntracedLaunches {
    /// The nanoseconds of each series, by the bare name of its kernel.
    kernels: HashMap<String, Vec<(Arc<Series>, u64)>>,
    is_listed: bool,
}

impl UntracedLaunches {
    /// Whether any side file lists launches. Otherwise there is no knowing what else ran.
    pub fn is_listed(&self) -> bool {
        self.is_listed
    }

    /// The time of each kernel, by its name without namespaces, template arguments and parameters.
    pub fn by_kernel(&self) -> impl Iterator<Item = (&str, f64)> {
        let total = |all: &[(Arc<Series>, u64)]| all.iter().map(|&(_, total)| total as f64).sum();
        self.kernels.iter().map(move |(name, series)| (name.as_str(), total(series)))
    }

    /// What [`by_kernel`](Self::by_kernel) calls the kernel with this symbol.
    pub fn name_of(symbol: &str) -> String {
        bare_name(without_suffix(symbol))
    }

    /// The time of those of one kernel, whose name is mangled if it comes from a symbol.
    pub fn nanoseconds_of(&self, kernel: &str) -> f64 {
        let namesakes = self.kernels.get(&Self::name_of(kernel)).into_iter().flatten();
        namesakes
            .filter(|(series, _)| series.has_kernel(kernel))
            .map(|&(_, total)| total as f64)
            .sum()
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.is_listed |= other.is_listed;
        for (name, series) in other.kernels {
            self.kernels.entry(name).or_default().extend(series);
        }
    }
}

/// The row that has the number of a trace.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LaunchRow {
    series: Series,
    launch: Launch,
}

impl LaunchRow {
    /// What it says of its kernel, if that is the one with this name.
    pub(crate) fn declared(&self, kernel: &str) -> Option<Declared> {
        let series = &self.series;
        series.has_kernel(kernel).then(|| series.resources.declared(Some(series.workgroup)))
    }

    /// The launch, or why it is not that of the trace.
    pub(crate) fn launch_of(&self, trace: &Observed<'_>) -> Result<Launch, String> {
        let series = &self.series;
        if trace.kernel.is_some_and(|kernel| !series.has_kernel(kernel)) {
            return Err(format!("it is of the kernel {}", bare_name(&series.kernel)));
        }
        if series.gpu_handle.zip(trace.gpu_handle).is_some_and(|(own, traced)| own != traced) {
            return Err("it is of another GPU".to_owned());
        }
        if trace.workgroup.is_some_and(|workgroup| workgroup != series.workgroup) {
            return Err("its workgroups have another size".to_owned());
        }
        let microseconds = self.launch.duration_nanoseconds as f64 / 1e3;
        if trace.microseconds.is_some_and(|traced| microseconds < traced * (1.0 - CLOCK_TOLERANCE))
        {
            return Err("it is shorter than the trace".to_owned());
        }
        Ok(self.launch)
    }
}

impl Series {
    fn has_kernel(&self, traced: &str) -> bool {
        let traced = without_suffix(traced);
        // Only mangled names tell the instances of a template apart, since demanglers word them differently.
        let own = without_suffix(self.symbol.as_ref().unwrap_or(&self.kernel));
        if own.starts_with("_Z") && traced.starts_with("_Z") && own != traced {
            return false;
        }
        bare_name(without_suffix(&self.kernel)) == bare_name(traced)
    }
}

/// The profiler names a kernel by the symbol of its descriptor.
pub(crate) fn without_suffix(name: &str) -> &str {
    name.strip_suffix(".kd").or(name.strip_suffix(" [clone .kd]")).unwrap_or(name)
}

/// The name of a function without its namespaces, template arguments, parameters and type.
fn bare_name(name: &str) -> String {
    let mut outside = String::new();
    let mut depth = 0_usize;
    for character in att_codeobj::demangle(name).chars() {
        match character {
            '<' | '(' | '[' => depth += 1,
            '>' | ')' | ']' => depth = depth.saturating_sub(1),
            _ if depth == 0 => outside.push(character),
            _ => {}
        }
    }
    outside.trim().rsplit([' ', ':']).next().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_is_known_in_each_spelling_of_the_profiler() {
        let series = |kernel: &str, symbol: Option<&str>| Series {
            kernel: kernel.to_owned(),
            symbol: symbol.map(str::to_owned),
            gpu_label: None,
            gpu_handle: None,
            grid: [1; 3],
            workgroup: [1; 3],
            resources: KernelResources::default(),
        };
        let traced = "_ZN2ns4gemmILi4EEEvPf";
        for shown in ["void ns::gemm<4>(float*)", "void ns::gemm<4>(float*) [clone .kd]", "gemm"] {
            assert!(series(shown, None).has_kernel(traced), "{shown}");
            assert!(series(shown, Some("_ZN2ns4gemmILi4EEEvPf.kd")).has_kernel(traced));
            assert!(!series(shown, Some("_ZN2ns4gemmILi8EEEvPf.kd")).has_kernel(traced));
        }
        assert!(series("_ZN2ns4gemmILi4EEEvPf.kd", None).has_kernel(traced));
        assert!(!series("void ns::fill<4>(float*)", None).has_kernel(traced));
    }
}
