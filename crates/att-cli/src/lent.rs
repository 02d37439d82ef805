//! Running a command on captures that the caller has opened, for the text of a report in Python.

use std::cell::RefCell;
use std::collections::VecDeque;

use att_query::Inspector;

thread_local! {
    /// While a command runs on lent captures, those that it has yet to open.
    static LENT: RefCell<Option<VecDeque<Inspector>>> = const { RefCell::new(None) };
}

/// Does `work` while `captures` take the place of the inputs.
pub(crate) fn with_captures<T>(captures: Vec<Inspector>, work: impl FnOnce() -> T) -> T {
    LENT.set(Some(captures.into()));
    let outcome = work();
    LENT.set(None);
    outcome
}

/// The next capture, if the command runs on lent ones.
pub(crate) fn next_capture() -> Option<Inspector> {
    LENT.with_borrow_mut(|lent| lent.as_mut()?.pop_front())
}

pub(crate) fn is_lent() -> bool {
    LENT.with_borrow(Option::is_some)
}
