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
    fn apply<T: PartialEq>(self, bound: &mut Option<T>, new: Option<T>) {
        match self {
            Self::Union if new.is_none() => {}
            Self::Union | Self::Replace => *bound = new,
            Self::Intersect if *bound == new => {}
            Self::Intersect => *bound = None,
        }
    }
}

/// With function pointers, this has the layout of `rocprofsys_user_callbacks_t`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Table<Switch, Named, Annotated> {
    pub switches: [Option<Switch>; 4],
    pub named: [Option<Named>; 3],
    pub annotated: [Option<Annotated>; 3],
}

impl<S, N, A> Table<S, N, A> {
    pub const EMPTY: Self = Self {
        switches: [const { None }; 4],
        named: [const { None }; 3],
        annotated: [const { None }; 3],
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
        bound
            .switches
            .iter_mut()
            .zip(new.switches.clone())
            .for_each(|(own, new)| mode.apply(own, new));
        bound.named.iter_mut().zip(new.named.clone()).for_each(|(own, new)| mode.apply(own, new));
        bound
            .annotated
            .iter_mut()
            .zip(new.annotated.clone())
            .for_each(|(own, new)| mode.apply(own, new));
        former
    }
}
