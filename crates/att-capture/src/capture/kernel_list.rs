//! The `_kernel.txt` that rocprofv2 writes beside its traces.

use std::path::Path;
use std::sync::Arc;

use att_stream::Placement;

use crate::store::StoredFile;
use crate::text;
use att_stream::LazyObject;
use att_stream::{Code, Error};

#[derive(Clone, Debug, Default)]
pub(super) struct KernelList {
    pub(super) kernel: Option<String>,
    pub(super) dispatch: Option<u64>,
    pub(super) agent: Option<u64>,
    pub(super) code: Code,
}

/// Finds the file with this name beside the list.
type Find<'a> = dyn Fn(&str) -> Option<&'a StoredFile> + 'a;

impl KernelList {
    /// Reads what it can, and adds the first flaw to `problems`.
    pub(super) fn read<'a>(file: &StoredFile, find: &Find<'a>, problems: &mut Vec<Error>) -> Self {
        let mut list = Self::default();
        let mut flaw = None;
        let text = file.read_text().map_err(|error| flaw = Some(error)).unwrap_or_default();
        for line in text::lines(&text) {
            if list.take_title(line.text).or_else(|| list.take_object(line.text, find)).is_none() {
                flaw.get_or_insert(line.lacks("a load address, a size, an id and a file"));
            }
        }
        problems.extend(flaw.map(|flaw| flaw.with_path(file.path())));
        list
    }

    /// `<kernel> dispatch[<number>] GPU[<number>]: <mangled name>`
    fn take_title(&mut self, row: &str) -> Option<()> {
        let (_, rest) = row.split_once("dispatch[")?;
        let (dispatch, rest) = rest.split_once("] GPU[")?;
        let (agent, kernel) = rest.split_once("]:")?;
        let kernel = kernel.trim();
        self.dispatch = dispatch.parse().ok();
        self.agent = agent.parse().ok();
        self.kernel = Some(kernel.strip_suffix(".kd").unwrap_or(kernel).to_owned());
        Some(())
    }

    /// `0x<load address> 0x<size> <id> <file>`
    fn take_object(&mut self, row: &str, find: &Find<'_>) -> Option<()> {
        let [address, _, id, path] = row.splitn(4, ' ').collect::<Vec<&str>>().try_into().ok()?;
        let address = u64::from_str_radix(address.strip_prefix("0x")?, 16).ok()?;
        let id = id.parse().ok()?;
        // Captures move between machines, and must not lead to files outside their folder. If a file is
        // not there, the decode says so when a wave needs it.
        if let Some(file) = find(Path::new(path.trim()).file_name()?.to_str()?) {
            let lazy = LazyObject::found(Arc::new(file.clone()), None);
            self.code.load_lazy(Placement::Id(id), lazy.clone());
            self.code.load_lazy(Placement::Address(address), lazy);
        }
        Some(())
    }
}
