//! Choosing between builds that have one prefix and id, as when two runs were saved into one folder.

use std::sync::Arc;

use att_stream::{LazyObject, Placement};

use super::{Capture, place};
use crate::groups::Group;
use crate::store::{StoredFile, names};

impl Capture {
    /// Gives each group from the trace `first` on the build that its waves follow best. Among equals that is the one
    /// which a browser numbered as it did the trace, or else the one without a number.
    pub(super) fn choose_among_rivals(&mut self, first: usize) {
        if self.traces[first..].iter().all(|trace| self.surroundings.rivals(trace).is_empty()) {
            return;
        }
        for group in Group::all_of(&self.traces[first..]) {
            let indices = Vec::from_iter(group.traces.iter().map(|index| first + index));
            let rivals = self.surroundings.rivals(&self.traces[indices[0]]);
            for (id, file) in
                Vec::from_iter(rivals.into_iter().map(|(id, file)| (id, file.clone())))
            {
                self.consider(&indices, id, &file);
            }
        }
    }

    fn consider(&mut self, indices: &[usize], id: u64, rival: &StoredFile) {
        let mut trials = place::trials(indices.iter().map(|&index| &self.traces[index]));
        let with_own = place::agreement(&trials);
        let object = LazyObject::found(Arc::new(rival.clone()), None);
        trials.iter_mut().for_each(|trial| trial.code.load_lazy(Placement::Id(id), object.clone()));
        let with_rival = place::agreement(&trials);
        let mark = names::copy_mark(&trials[0].path.to_string_lossy());
        if with_rival > with_own
            || with_rival == with_own && mark == names::copy_mark(&rival.name())
        {
            indices.iter().for_each(|&index| {
                self.traces[index].code.load_lazy(Placement::Id(id), object.clone())
            });
        } else if with_rival == with_own {
            let reason = "another build with the same name, which some traces follow as well as the one that they got; \
                          keep each run in a folder of its own";
            self.pass_over(rival.path(), reason.to_owned());
        }
    }
}
