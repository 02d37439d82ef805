//! `att cut`: standalone traces of some dispatches or bytes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Write;
use std::ops::RangeBounds;
use std::path::{Path, PathBuf};

use att_analysis::window::NumberRange;
use att_capture::cuts::{CutFiles, CutSource};
use att_decoder::{Cut, Group, Trace};

use crate::pass::{Job, MATCHED_NOTHING, Pass};
use crate::{Error, Health, Inspector, Status};

/// The traces that a selection makes, before any is written: one for each engine and run of dispatches.
#[derive(Debug)]
pub struct Cuts<'a> {
    inspector: &'a Inspector,
    planned: Vec<(&'a Trace, Vec<Cut>)>,
    /// The group of each of those traces.
    groups: Vec<&'a Group>,
    /// The new number of each dispatch, where the old ones do not tell cuts apart.
    numbers: BTreeMap<(Option<u64>, u32), u64>,
    has_several_processes: bool,
    health: Health,
}

impl Inspector {
    /// Plans standalone traces of the selected dispatches. Unless the selection picks among them, each is of a whole
    /// stream, with any waves from before its first dispatch.
    ///
    /// # Errors
    ///
    /// Fails if the selection matches nothing in sound traces, or the work is cancelled.
    pub fn cut(&self) -> Result<Cuts<'_>, Error> {
        self.plan_cuts((!self.selection.picks_dispatches()).then_some(NumberRange::ALL))
    }

    /// Plans a standalone trace of the tokens that start within `bytes`, for each selected trace.
    ///
    /// # Errors
    ///
    /// As [`cut`](Self::cut).
    pub fn cut_bytes(&self, bytes: impl RangeBounds<u64>) -> Result<Cuts<'_>, Error> {
        self.plan_cuts(Some(NumberRange::of(bytes)))
    }

    fn plan_cuts(&self, bytes: Option<NumberRange>) -> Result<Cuts<'_>, Error> {
        let pass = Pass::new(self)?;
        let plan = |job: &Job<'_>, _| {
            let mut filter = pass.filter(job);
            job.trace.read_with(|stream| match &bytes {
                Some(bytes) => Ok(Vec::from_iter(Cut::of_bytes(stream, *bytes)?)),
                None => Cut::of_dispatches(stream, |dispatch| {
                    filter.takes(Some(dispatch.index), dispatch.entry)
                }),
            })
        };
        let mut health = self.health();
        let mut planned = Vec::new();
        let mut groups = Vec::new();
        let group_of: HashMap<usize, &Group> = self
            .capture()
            .groups()
            .iter()
            .flat_map(|group| group.traces().iter().map(move |&trace| (trace, group)))
            .collect();
        pass.in_parallel(plan, |job, cuts| match cuts {
            Ok(cuts) if cuts.is_empty() => {}
            Ok(cuts) => {
                planned.push((job.trace, cuts));
                groups.push(group_of[&job.trace_index]);
            }
            Err(error) => health.add_error(&error),
        })?;
        if planned.is_empty() && health.status == Status::Done {
            return Err(Error::nothing(MATCHED_NOTHING).after(health));
        }
        pass.mention_idle_choices(&mut health);

        let keeps_numbers = planned
            .iter()
            .all(|(trace, cuts)| cuts.len() == 1 && trace.dispatch_number().is_some());
        let mut firsts = BTreeSet::new();
        for (trace, cuts) in planned.iter().filter(|_| !keeps_numbers) {
            firsts.extend(cuts.iter().map(|cut| (trace.dispatch_number(), cut.dispatches().start)));
        }
        let processes: BTreeSet<usize> = planned.iter().map(|(trace, _)| trace.process()).collect();
        Ok(Cuts {
            inspector: self,
            planned,
            groups,
            numbers: firsts.into_iter().zip(1..).collect(),
            has_several_processes: processes.len() > 1,
            health,
        })
    }
}

impl Cuts<'_> {
    /// How many traces they are.
    pub fn count(&self) -> usize {
        self.planned.iter().map(|(_, cuts)| cuts.len()).sum()
    }

    /// What was found wrong in planning them.
    pub fn health(&self) -> &Health {
        &self.health
    }

    /// The names of the traces that [`write_folder`](Self::write_folder) would write.
    pub fn names(&self, prefix: &str) -> BTreeSet<PathBuf> {
        let mut names = BTreeSet::new();
        for (index, (_, cuts)) in self.planned.iter().enumerate() {
            names.extend(cuts.iter().map(|cut| self.name(prefix, index, cut)));
        }
        names
    }

    /// Cuts are named as rocprofv3 names traces, so that their engines are joined again.
    fn name(&self, prefix: &str, index: usize, cut: &Cut) -> PathBuf {
        let (trace, _) = self.planned[index];
        let renumbered =
            self.numbers.get(&(trace.dispatch_number(), cut.dispatches().start)).copied();
        let number = renumbered.or(trace.dispatch_number()).unwrap_or(1);
        let agent = trace.agent().unwrap_or(0);
        let engine = trace.engine().map_or(index as u64, u64::from);
        let name = format!("{prefix}_{agent}_shader_engine_{engine}_{number}.att");
        match self.has_several_processes {
            false => name.into(),
            true => trace.process_folder().join(name),
        }
    }

    /// Writes the traces, a note for each and the code that they need into `folder`, under names that start with
    /// `prefix`.
    ///
    /// # Errors
    ///
    /// Fails if a trace cannot be read again, if writing fails, or if one of the files exists.
    pub fn write_folder(&self, folder: impl AsRef<Path>, prefix: &str) -> Result<CutFiles, Error> {
        let mut files = CutFiles::default();
        for index in 0..self.planned.len() {
            let path_of = |cut: &Cut| folder.as_ref().join(self.name(prefix, index, cut));
            self.write_cuts(index, prefix, &path_of, &mut files)?;
        }
        Ok(files)
    }

    /// Writes the only trace to `path`, and its note and code beside it.
    ///
    /// # Errors
    ///
    /// As [`write_folder`](Self::write_folder), or if there is not exactly one.
    pub fn write_file(&self, path: impl AsRef<Path>) -> Result<CutFiles, Error> {
        self.only()?;
        let path = path.as_ref();
        let prefix = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut files = CutFiles::default();
        self.write_cuts(0, &prefix, &|_| path.to_owned(), &mut files)?;
        Ok(files)
    }

    /// Writes the only trace, without its note and code.
    ///
    /// # Errors
    ///
    /// As [`write_file`](Self::write_file).
    pub fn write_trace(&self, writer: impl Write) -> Result<(), Error> {
        let (trace, cut) = self.only()?;
        Ok(trace.write_cut(cut, writer)?)
    }

    fn only(&self) -> Result<(&Trace, &Cut), Error> {
        match &self.planned[..] {
            [(trace, cuts)] if cuts.len() == 1 => Ok((trace, &cuts[0])),
            _ => Err(Error::wrong(format!(
                "the selection makes {} traces; select one with --se and --dispatch, or give a folder as the output",
                self.count()
            ))),
        }
    }

    fn write_cuts(
        &self,
        index: usize,
        prefix: &str,
        path_of: &dyn Fn(&Cut) -> PathBuf,
        files: &mut CutFiles,
    ) -> Result<(), Error> {
        let (trace, cuts) = &self.planned[index];
        let group = self.groups[index];
        let counter_names = self.inspector.counter_names(group);
        Ok(CutSource { trace, group, counter_names, prefix }.write(cuts, path_of, files)?)
    }
}
