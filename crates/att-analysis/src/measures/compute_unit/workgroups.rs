//! Which workgroup a wave belongs to.

use std::collections::VecDeque;

use att_stream::{Code, Dispatch, Generation, WaveInfo};

use crate::measures::resources::{kernel_at, wave_size, workgroup_size};

/// Far more dispatches than can run at once.
const REMEMBERED_DISPATCHES: usize = 64;

/// Tells apart the workgroups that are resident together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Workgroup {
    dispatch: Option<u32>,
    number: u32,
}

/// The latest dispatches of a stream, which give the size of their workgroups.
#[derive(Clone, Debug, Default)]
pub(crate) struct Workgroups {
    dispatches: VecDeque<Dispatch>,
}

impl Workgroups {
    pub(crate) fn add(&mut self, dispatch: &Dispatch) {
        self.dispatches.truncate(REMEMBERED_DISPATCHES - 1);
        self.dispatches.push_front(*dispatch);
    }

    pub(crate) fn clear(&mut self) {
        self.dispatches = VecDeque::new();
    }

    /// The workgroup that `wave` shares with other waves, if there is one and the trace tells which.
    pub(crate) fn of(
        &self,
        wave: &WaveInfo,
        code: &Code,
        generation: Generation,
    ) -> Option<Workgroup> {
        let record = self.dispatches.iter().find(|record| Some(record.index) == wave.dispatch);
        let kernel = kernel_at(code, wave.entry);
        let lanes = wave_size(kernel, generation, wave.lanes);
        let waves = workgroup_size(kernel, record).map(|size| size.div_ceil(lanes));
        let number = match wave.workgroup {
            _ if waves == Some(1) => return None,
            Some(number) => number.into(),
            // The launch tokens of RDNA have no number, but a workgroup's waves follow each other.
            None => wave.launch_order.checked_div(waves?)?,
        };
        Some(Workgroup { dispatch: wave.dispatch, number })
    }
}
