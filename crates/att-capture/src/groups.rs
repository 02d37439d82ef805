//! The one rule for which traces are the shader engines of the same dispatches.
//!
//! Files join only on evidence: the same folder and process, GPU, dispatch number, generation and stem, and
//! different engines. A file whose name gives no engine stands alone.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use crate::trace::Trace;

use crate::gpu::Gpu;
use crate::launches::{Launch, Observed};
use crate::provenance::{ExportNote, Provenance};
use crate::side::SideFacts;
use crate::sources::Sources;

/// Traces that were recorded together: the shader engines of the same dispatches.
#[derive(Debug, Default)]
pub struct Group {
    pub(crate) traces: Vec<usize>,
    run: Option<String>,
    pub(crate) side: SideFacts,
    pub(crate) sources: Arc<Sources>,
}

impl Group {
    /// Indices into the [capture's traces](crate::Capture::traces), in order.
    pub fn traces(&self) -> &[usize] {
        &self.traces
    }

    /// What tells its dispatches from others with the same number, if the capture has several runs.
    pub fn run(&self) -> Option<&str> {
        self.run.as_deref()
    }

    /// The GPU, if a side file describes it.
    pub fn gpu(&self) -> Option<&Gpu> {
        self.side.gpu.as_ref()
    }

    /// The names that side files give the streamed counters, in order.
    pub fn counter_names(&self) -> Vec<String> {
        self.side.counter_names()
    }

    /// The launch with the number of its traces in a side file, if it fits what the traces show of their dispatch. If it
    /// does not, the capture gets a [warning](crate::Capture::side_file_warnings).
    pub fn launch(&self, observed: &Observed<'_>) -> Option<Launch> {
        self.side.launch(observed)
    }

    /// The source files of its code.
    pub fn sources(&self) -> &Arc<Sources> {
        &self.sources
    }

    /// All groups, in the order in which their dispatches are reported. They have no side files yet.
    pub(crate) fn all_of(traces: &[Trace]) -> Vec<Self> {
        let mut by_name = BTreeMap::<_, Vec<Vec<usize>>>::new();
        for (index, trace) in traces.iter().enumerate() {
            let name = (trace.process(), trace.dispatch_number(), trace.agent(), trace.series());
            let candidates = by_name.entry(name).or_default();
            let fits = |group: &&mut Vec<usize>| {
                group.iter().all(|&member| are_engines_of_one(&traces[member], trace))
            };
            match trace.engine().and_then(|_| candidates.iter_mut().find(fits)) {
                Some(group) => group.push(index),
                None => candidates.push(vec![index]),
            }
        }

        let mut groups = Vec::new();
        let mut origins = Vec::new();
        for namesakes in by_name.into_values() {
            let needs_file = namesakes.len() > 1;
            for members in namesakes {
                origins.push(origin_of(&traces[members[0]], needs_file));
                groups.push(Group { traces: members, ..Group::default() });
            }
        }
        for (group, run) in groups.iter_mut().zip(run_names(&origins)) {
            group.run = run;
        }
        groups
    }
}

fn are_engines_of_one(one: &Trace, other: &Trace) -> bool {
    // An empty or damaged file has no generation, and is not taken for another run because of that.
    let generations = one.generation().zip(other.generation());
    one.engine().zip(other.engine()).is_some_and(|(one, other)| one != other)
        && generations.is_none_or(|(one, other)| one == other)
}

/// Where a group comes from: its folder, and what can differ within one.
#[derive(Clone, PartialEq, Eq, Hash)]
struct RunOrigin<'a> {
    folder: &'a Path,
    details: [String; DETAILS],
}

const DETAILS: usize = 4;

fn origin_of(trace: &Trace, needs_file: bool) -> RunOrigin<'_> {
    let file_name = trace.path().file_name().unwrap_or_default().to_string_lossy();
    // A container's streams, and a pipe, are a process of their own without a prefix.
    let is_own_process = trace.prefix().is_none() && trace.is_self_contained();
    let details = [
        trace.prefix().unwrap_or_default().to_owned(),
        trace.series().trim_end_matches(['_', '-', '.']).to_owned(),
        trace.agent().map(|agent| format!("GPU {agent}")).unwrap_or_default(),
        if needs_file || is_own_process { file_name.into_owned() } else { String::new() },
    ];
    RunOrigin { folder: trace.path().parent().unwrap_or(Path::new("")), details }
}

/// For each origin, just enough of it to tell it from the others. `None` if there are no others.
fn run_names(origins: &[RunOrigin<'_>]) -> Vec<Option<String>> {
    if origins.iter().all(|origin| *origin == origins[0]) {
        return vec![None; origins.len()];
    }
    let folder_names = folder_names(origins.iter().map(|origin| origin.folder).collect());
    // Which details differ among the runs of each folder.
    let mut differing = HashMap::<&Path, (&RunOrigin<'_>, [bool; DETAILS])>::new();
    for origin in origins {
        let (first, differs) = differing.entry(origin.folder).or_insert((origin, [false; DETAILS]));
        for (index, differs) in differs.iter_mut().enumerate() {
            *differs |= first.details[index] != origin.details[index];
        }
    }
    let name = |origin: &RunOrigin<'_>| {
        let (_, differs) = differing[origin.folder];
        let details = origin.details.iter().zip(differs).filter(|&(_, differs)| differs);
        let parts = [&folder_names[origin.folder]].into_iter().chain(details.map(|(text, _)| text));
        let parts: Vec<&str> = parts.map(String::as_str).filter(|part| !part.is_empty()).collect();
        Some(if parts.is_empty() { ".".to_owned() } else { parts.join(" ") })
    };
    origins.iter().map(name).collect()
}

/// Each folder's path without the beginning and the end that all of them share.
fn folder_names(folders: BTreeSet<&Path>) -> HashMap<&Path, String> {
    let paths: Vec<Vec<&OsStr>> = folders.iter().map(|folder| folder.iter().collect()).collect();
    let shortest = paths.iter().map(Vec::len).min().unwrap_or(0);
    let is_shared = |part: &dyn Fn(&[&OsStr]) -> usize| {
        paths.iter().all(|path| path[part(path)] == paths[0][part(&paths[0])])
    };
    let mut start = (0..shortest).take_while(|&index| is_shared(&|_| index)).count();
    if paths.len() > 1 && start == shortest {
        // One folder holds the others, and would be left without a name.
        start = start.saturating_sub(1);
    }
    let most_trailing = (shortest - start).saturating_sub(1);
    let trailing =
        (1..=most_trailing).take_while(|&back| is_shared(&|path| path.len() - back)).count();
    let name = |path: &Vec<&OsStr>| {
        let own = &path[start..path.len() - trailing];
        own.iter().collect::<std::path::PathBuf>().display().to_string()
    };
    folders.into_iter().zip(paths.iter().map(name)).collect()
}

impl ExportNote {
    /// For the folder of a `group`, of which `trace` is one engine.
    pub fn new(trace: &Trace, group: &Group) -> Self {
        let provenance = Provenance {
            tool: trace.tool(),
            gpu: group.gpu().cloned(),
            launch: group.side.row().map(|(_, row)| row.clone()),
            // The folder has files for the clock and the names of counters.
            ..Provenance::default()
        };
        Self { kernel: trace.kernel_name().map(str::to_owned), provenance }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_are_named_by_where_they_differ() {
        let names = |paths: [&'static str; 2]| {
            let names = folder_names(paths.map(Path::new).into());
            paths.map(|path| names[Path::new(path)].replace('\\', "/"))
        };
        assert_eq!(names(["/runs/baseline/host", "/runs/unrolled/host"]), ["baseline", "unrolled"]);
        assert_eq!(names(["runs/a", "runs/a/old"]), ["a", "a/old"]);
        assert_eq!(names(["a/x/1", "a/y/2"]), ["x/1", "y/2"]);
    }
}
