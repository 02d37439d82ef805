//! The `_kernel.txt` that rocprofv2 writes beside its traces.

use std::path::Path;

use super::file;
use crate::code::slot::Slot;
use crate::{Code, Error, ErrorKind};

#[derive(Clone, Debug, Default)]
pub(super) struct KernelList {
    pub(super) kernel: Option<String>,
    pub(super) dispatch: Option<u64>,
    pub(super) agent: Option<u64>,
    pub(super) code: Code,
}

impl KernelList {
    /// Reads what it can, and adds the first flaw to `problems`.
    pub(super) fn read(path: &Path, problems: &mut Vec<Error>) -> Self {
        let (mut list, mut flaw) = (Self::default(), None);
        let text = file::read_text(path).map_err(|error| flaw = Some(error)).unwrap_or_default();
        for (line, byte_offset, row) in file::lines(&text) {
            if list.take_title(&row).or_else(|| list.take_object(&row, path)).is_none() {
                let expected = "a load address, a size, an id and a file";
                flaw.get_or_insert(ErrorKind::Syntax { line, byte_offset, expected }.into());
            }
        }
        problems.extend(flaw.map(|flaw| Error::at(path, flaw)));
        list
    }

    /// `<kernel> dispatch[<number>] GPU[<number>]: <mangled name>`
    fn take_title(&mut self, row: &str) -> Option<()> {
        let (dispatch, rest) = row.split_once("dispatch[")?.1.split_once("] GPU[")?;
        let (agent, kernel) = rest.split_once("]:")?;
        (self.dispatch, self.agent) = (dispatch.parse().ok(), agent.parse().ok());
        let kernel = kernel.trim();
        self.kernel = Some(kernel.strip_suffix(".kd").unwrap_or(kernel).to_owned());
        Some(())
    }

    /// `0x<load address> 0x<size> <id> <file>`
    fn take_object(&mut self, row: &str, list: &Path) -> Option<()> {
        let [address, _, id, name] = row.splitn(4, ' ').collect::<Vec<&str>>().try_into().ok()?;
        let address = u64::from_str_radix(address.strip_prefix("0x")?, 16).ok()?;
        // Captures move between machines, and must not lead to files outside their folder.
        let slot = Slot::unread(list.with_file_name(Path::new(name.trim()).file_name()?), None);
        self.code.put(id.parse().ok()?, slot.clone());
        self.code.put_at(address, slot);
        Some(())
    }
}
