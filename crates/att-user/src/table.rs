//! The table of callbacks, for any kind of callback. The C library shares it.

#![allow(missing_docs)]

use std::sync::{PoisonError, RwLock};

/// How [`configure`](crate::configure) combines new callbacks with those that are bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// Binds the new ones, and keeps the others.
    Union,
    /// Binds the new ones, and unbinds the others.
    Replace,
    /// Keeps only those that are the same in both.
    Intersect,
}

impl Mode {
    fn apply<T: Clone + PartialEq>(self, bound: &mut Option<T>, new: &Option<T>) {
        match self {
            Self::Union if new.is_none() => {}
            Self::Union | Self::Replace => bound.clone_from(new),
            Self::Intersect if bound == new => {}
            Self::Intersect => *bound = None,
        }
    }
}

/// A callback or none for each call. The three kinds differ in the arguments that they take.
#[derive(Clone, Copy, Debug)]
pub struct Table<Switch, Named, Annotated> {
    pub start_trace: Option<Switch>,
    pub stop_trace: Option<Switch>,
    pub start_thread_trace: Option<Switch>,
    pub stop_thread_trace: Option<Switch>,
    pub push_region: Option<Named>,
    pub pop_region: Option<Named>,
    pub progress: Option<Named>,
    pub push_annotated_region: Option<Annotated>,
    pub pop_annotated_region: Option<Annotated>,
    pub annotated_progress: Option<Annotated>,
}

impl<S, N, A> Table<S, N, A> {
    pub const EMPTY: Self = Self {
        start_trace: None,
        stop_trace: None,
        start_thread_trace: None,
        stop_thread_trace: None,
        push_region: None,
        pop_region: None,
        progress: None,
        push_annotated_region: None,
        pop_annotated_region: None,
        annotated_progress: None,
    };
}

/// No lock is held while a callback runs, so a callback may reconfigure.
#[derive(Debug)]
pub struct Shared<S, N, A>(RwLock<Table<S, N, A>>);

impl<S: Clone + PartialEq, N: Clone + PartialEq, A: Clone + PartialEq> Shared<S, N, A> {
    pub const fn empty() -> Self {
        Self(RwLock::new(Table::EMPTY))
    }

    pub fn get<T: Clone>(&self, pick: impl FnOnce(&Table<S, N, A>) -> &T) -> T {
        pick(&self.0.read().unwrap_or_else(PoisonError::into_inner)).clone()
    }

    /// Returns the table as it was.
    pub fn configure(&self, mode: Mode, new: &Table<S, N, A>) -> Table<S, N, A> {
        let mut bound = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let former = bound.clone();
        mode.apply(&mut bound.start_trace, &new.start_trace);
        mode.apply(&mut bound.stop_trace, &new.stop_trace);
        mode.apply(&mut bound.start_thread_trace, &new.start_thread_trace);
        mode.apply(&mut bound.stop_thread_trace, &new.stop_thread_trace);
        mode.apply(&mut bound.push_region, &new.push_region);
        mode.apply(&mut bound.pop_region, &new.pop_region);
        mode.apply(&mut bound.progress, &new.progress);
        mode.apply(&mut bound.push_annotated_region, &new.push_annotated_region);
        mode.apply(&mut bound.pop_annotated_region, &new.pop_annotated_region);
        mode.apply(&mut bound.annotated_progress, &new.annotated_progress);
        former
    }
}
