//! Code objects that the caller gives, before or after the traces that ran them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::place;
use crate::store::StoredFile;
use crate::store::names::ObjectName;
use crate::trace::Process;
use crate::trace::Trace;
use att_stream::Placement;
use att_stream::{CodeFile, LazyObject};
use att_stream::{CodeObject, Error, ErrorKind, Pc};

/// One of a file's objects, and where a process has it.
type Choice = (Placement, Arc<LazyObject>);

/// A code object or offload bundle that is offered to every trace.
#[derive(Debug)]
pub(super) struct Given {
    file: StoredFile,
    objects: Vec<Arc<CodeObject>>,
    /// `None` if it has to be inferred.
    placement: Option<Placement>,
    chosen: HashMap<Arc<Process>, Choice>,
    /// Whether it has been held against the entry point of any wave.
    was_tried: bool,
}

impl Given {
    pub(super) fn read(file: StoredFile, placement: Option<Placement>) -> Result<Self, Error> {
        let named = ObjectName::parse(&file.name()).map(|name| Placement::Id(name.id));
        let objects = file.code_objects()?;
        Ok(Self {
            file,
            objects,
            placement: placement.or(named),
            chosen: HashMap::new(),
            was_tried: false,
        })
    }

    pub(super) fn file(&self) -> &StoredFile {
        &self.file
    }

    /// Whether waves have run, and none in this code.
    pub(super) fn fits_nowhere(&self) -> bool {
        self.was_tried && self.chosen.is_empty()
    }

    /// Loads it into those of `traces` whose process it fits.
    pub(super) fn offer(&mut self, traces: &mut [Trace]) -> Result<(), Error> {
        let mut processes: BTreeMap<usize, Vec<&mut Trace>> = BTreeMap::new();
        for trace in traces {
            processes.entry(trace.process).or_default().push(trace);
        }
        for traces in processes.into_values() {
            let process = traces[0].home.clone();
            if !self.chosen.contains_key(&process)
                && let Some(choice) =
                    self.choose(&traces).map_err(|kind| Error::at(self.file.path(), kind))?
            {
                self.chosen.insert(process.clone(), choice);
            }
            if let Some((placement, lazy)) = self.chosen.get(&process) {
                traces.into_iter().for_each(|trace| trace.code.load_lazy(*placement, lazy.clone()));
            }
        }
        Ok(())
    }

    /// Which of the objects the `traces` of one process ran, and where.
    fn choose(&mut self, traces: &[&mut Trace]) -> Result<Option<Choice>, ErrorKind> {
        let slot_of = |object: &Arc<CodeObject>| {
            LazyObject::loaded(object.clone(), Some(Arc::new(self.file.clone())))
        };
        if let (Some(placement), [object]) = (self.placement, &self.objects[..]) {
            return Ok(Some((placement, slot_of(object))));
        }
        let trials: Vec<Trace> = traces.iter().map(|trace| trace.for_trial()).collect();
        let entries: BTreeSet<Pc> =
            if self.placement.is_none() { place::entries(&trials) } else { BTreeSet::new() };
        let mut choices = Vec::new();
        let mut ambiguous = Vec::new();
        for object in place::for_generation(&self.objects, &trials) {
            match self.placement.map_or_else(|| place::fits(object, &entries), |given| vec![given])
                [..]
            {
                [placement] => choices.push((placement, slot_of(object))),
                ref fits => ambiguous.extend_from_slice(fits),
            }
        }
        self.was_tried |= !entries.is_empty();
        match choices.len() {
            0 if !ambiguous.is_empty() => Err(ErrorKind::AmbiguousPlacement(ambiguous)),
            0 | 1 => Ok(choices.pop()),
            // Among equals, the first wins.
            _ => Ok(choices.into_iter().rev().max_by_key(|(placement, object)| {
                let mut trials = trials.clone();
                trials
                    .iter_mut()
                    .for_each(|trial| trial.code.load_lazy(*placement, object.clone()));
                place::agreement(&trials)
            })),
        }
    }
}
