//! Folders for ROCprof Compute Viewer.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fs, io};

use att_decoder::Threads;
use att_export::ViewerFolder;

use super::conclude_with_counters;
use crate::health::TraceHealth;
use crate::pass::{Job, Pass, TRACES_PER_THREAD};
use crate::{Error, Health, Inspector};
use att_capture::ExportNote;
use att_capture::sources::{Attached, Audience};
use att_decoder::Group;

/// The engines of one dispatch, and where their folder goes.
struct Planned<'a> {
    group: &'a Group,
    jobs: Vec<&'a Job<'a>>,
    parent: PathBuf,
    name: String,
}

/// What [`Inspector::write_viewer_folders`] writes.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ViewerFolderOptions {
    with_sources: bool,
}

impl ViewerFolderOptions {
    /// Folders without source files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether source files are copied in: those that came with the capture, or lie under a
    /// [source root](crate::Inputs::source_root). Notes in the health name them.
    pub fn sources(self, with_sources: bool) -> Self {
        Self { with_sources }
    }
}

impl Inspector {
    /// Writes a `ui_output_*` folder and a table of totals for each group of engines into `folder`, as
    /// rocprofv3 does.
    ///
    /// # Errors
    ///
    /// As [`write_json`](Self::write_json), or if there is no stream. Nothing in `folder` is replaced.
    pub fn write_viewer_folders(
        &self,
        options: ViewerFolderOptions,
        folder: impl AsRef<Path>,
    ) -> Result<Health, Error> {
        let ViewerFolderOptions { with_sources } = options;
        let attached = Arc::new(Mutex::new(Attached::default()));
        let sources = with_sources.then_some(&attached);
        let pass = Pass::new(self)?;
        let mut healths = Vec::from_iter(pass.jobs.iter().map(|_| TraceHealth::default()));
        let planned = plan(&pass, folder.as_ref()).map_err(Error::output)?;
        for round in planned.chunks(self.threads * TRACES_PER_THREAD) {
            let threads = pass.share_threads(round.iter().map(|one| one.jobs[0].trace));
            let turns = Vec::from_iter(round.iter().zip(threads));
            for written in pass.map(turns, |(one, threads)| write(&pass, one, threads, sources)) {
                for (index, health) in written.map_err(Error::output)? {
                    healths[index] = health;
                }
            }
            pass.check_cancelled()?;
        }
        let mut health = conclude_with_counters(&pass, &healths)?;
        health
            .add_notes(attached.lock().unwrap_or_else(PoisonError::into_inner).notes("the export"));
        Ok(health)
    }
}

fn plan<'a>(pass: &'a Pass<'a>, root: &Path) -> io::Result<Vec<Planned<'a>>> {
    let mut uses = HashMap::<String, u64>::new();
    let mut planned = Vec::new();
    for (position, group) in (1..).zip(pass.groups()) {
        let mut jobs = group.jobs;
        jobs.sort_by_key(|job| job.trace.engine());
        let agent = jobs[0].trace.agent().unwrap_or(0);
        let number = jobs[0].trace.dispatch_number().unwrap_or(position);
        let name = format!("ui_output_agent_{agent}_dispatch_{number}");
        // Two processes can number their GPUs and dispatches alike.
        let count = uses.entry(name.clone()).or_default();
        *count += 1;
        let parent =
            if *count == 1 { root.to_owned() } else { root.join(format!("capture_{count}")) };
        if *count > 1 && !parent.exists() {
            fs::create_dir(&parent)?;
        }
        planned.push(Planned { group: group.group, jobs, parent, name });
    }
    Ok(planned)
}

/// Copies source files if there is `attached` to record them in. Returns the health of each job, with its
/// index.
fn write(
    pass: &Pass<'_>,
    Planned { group, jobs, parent, name }: &Planned<'_>,
    threads: Threads,
    attached: Option<&Arc<Mutex<Attached>>>,
) -> io::Result<Vec<(usize, TraceHealth)>> {
    let first = jobs[0].trace;
    let mut folder = ViewerFolder::create(parent.join(name), first.code().clone())?
        .with_note(serde_json::to_value(ExportNote::new(first, group))?)
        .with_counter_names(pass.inspector.counter_names(group));
    if let Some(attached) = attached.cloned() {
        let sources = group.sources().clone();
        folder = folder.with_source_reader(move |path, pc| {
            let outcome = sources.read(path, pc, Audience::Others);
            attached.lock().unwrap_or_else(PoisonError::into_inner).record(&outcome);
            Some(outcome.ok()?.bytes)
        });
    }
    let mut healths = Vec::new();
    for job in jobs {
        let clock = job.trace.outer_clock();
        let mut engine =
            folder.engine_with_readings(job.trace.engine().unwrap_or(0), clock.later_readings());
        clock.start(&mut engine);
        healths.push((job.index, pass.decode(job, threads, &mut engine)));
    }
    let profile = folder.finish()?;
    // The folder has no checksums, so source files are held against the time of its index.
    if let Some(captured) = group.sources().captured() {
        let index = parent.join(name).join("filenames.json");
        fs::File::options().write(true).open(index)?.set_modified(captured)?;
    }
    let table = fs::File::create_new(parent.join(format!("stats_{name}.csv")))?;
    att_export::write_stats_csv(&profile.instructions, first.code(), table)?;
    Ok(healths)
}
