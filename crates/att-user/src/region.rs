//! A region that closes itself.

use std::marker::PhantomData;

use crate::{Annotation, Error};

/// A region that is open until this is dropped, also by a panic. It stays on its thread.
#[derive(Debug)]
#[must_use = "the region closes when this is dropped"]
pub struct Region<'a> {
    name: &'a str,
    is_annotated: bool,
    opened: Result<(), Error>,
    thread: PhantomData<*const ()>,
}

impl<'a> Region<'a> {
    /// Opens a region. If that fails, as it does without a profiler, nothing is closed either.
    pub fn enter(name: &'a str) -> Self {
        Self { name, is_annotated: false, opened: crate::push_region(name), thread: PhantomData }
    }

    /// The same, with annotations.
    pub fn annotated(name: &'a str, annotations: &[Annotation<'_>]) -> Self {
        let opened = crate::push_annotated_region(name, annotations);
        Self { name, is_annotated: true, opened, thread: PhantomData }
    }

    /// Why it was not opened, if it was not.
    pub fn error(&self) -> Option<Error> {
        self.opened.err()
    }
}

impl Drop for Region<'_> {
    fn drop(&mut self) {
        // A destructor has no one to tell.
        let _ = self.opened.and_then(|()| match self.is_annotated {
            true => crate::pop_annotated_region(self.name, &[]),
            false => crate::pop_region(self.name),
        });
    }
}
