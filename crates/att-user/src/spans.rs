//! Regions as `tracing` spans.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tracing::field::{DisplayValue, display};
use tracing::span::EnteredSpan;

use crate::{Annotation, Callbacks, Error};

/// The open regions of a thread. One that opened while tracing was stopped has no span.
struct Open(Vec<(String, Option<EnteredSpan>)>);

impl Drop for Open {
    fn drop(&mut self) {
        // The subscriber's own thread-locals may be gone, and leaving a span would then panic.
        self.0.drain(..).for_each(|(_, span)| std::mem::forget(span));
    }
}

thread_local! {
    static OPEN: RefCell<Open> = const { RefCell::new(Open(Vec::new())) };
    static IS_THREAD_TRACED: Cell<bool> = const { Cell::new(true) };
}

struct Listed<'a>(&'a [Annotation<'a>]);

impl fmt::Display for Listed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, annotation) in self.0.iter().enumerate() {
            let separator = if index == 0 { "" } else { " " };
            write!(f, "{separator}{annotation}")?;
        }
        Ok(())
    }
}

fn listed<'a>(annotations: &'a [Annotation<'a>]) -> Option<DisplayValue<Listed<'a>>> {
    (!annotations.is_empty()).then(|| display(Listed(annotations)))
}

/// The process-wide switch.
#[derive(Clone)]
struct Spans(Arc<AtomicBool>);

impl Spans {
    fn is_on(&self) -> bool {
        self.0.load(Ordering::Relaxed) && IS_THREAD_TRACED.get()
    }

    fn switch(&self, is_on: bool) -> Result<(), Error> {
        self.0.store(is_on, Ordering::Relaxed);
        switch_thread(is_on)
    }

    fn push(&self, name: &str, annotations: &[Annotation<'_>]) -> Result<(), Error> {
        let span = self.is_on().then(|| {
            let closing = tracing::field::Empty;
            tracing::info_span!("region", name, annotations = listed(annotations), closing)
                .entered()
        });
        OPEN.try_with(|open| open.borrow_mut().0.push((name.to_owned(), span)))
            .or(Err(Error::Internal))
    }

    fn progress(&self, name: &str, annotations: &[Annotation<'_>]) -> Result<(), Error> {
        if self.is_on() {
            tracing::info!(name, annotations = listed(annotations), "progress");
        }
        Ok(())
    }
}

fn switch_thread(is_on: bool) -> Result<(), Error> {
    IS_THREAD_TRACED.set(is_on);
    Ok(())
}

fn pop(name: &str, annotations: &[Annotation<'_>]) -> Result<(), Error> {
    let closed = OPEN.try_with(|open| {
        let open = &mut open.borrow_mut().0;
        open.iter().rposition(|(own, _)| own == name).map(|index| open.remove(index))
    });
    let (_, span) = closed.ok().flatten().ok_or(Error::BadValue)?;
    if let Some(span) = span {
        span.record("closing", listed(annotations));
    }
    Ok(())
}

impl Callbacks {
    /// Callbacks that make each region a `tracing` span called `region`, and each progress point an
    /// event. Both have the fields `name` and `annotations`, and a span has those of its pop in
    /// `closing`. Tracing starts out on. Popping a region that is not open fails.
    pub fn tracing() -> Self {
        let [start, stop, push, push_with, progress, progress_with] =
            std::array::repeat(Spans(Arc::new(AtomicBool::new(true))));
        Self::new()
            .on_start_trace(move || start.switch(true))
            .on_stop_trace(move || stop.switch(false))
            .on_start_thread_trace(|| switch_thread(true))
            .on_stop_thread_trace(|| switch_thread(false))
            .on_push_region(move |name| push.push(name, &[]))
            .on_pop_region(|name| pop(name, &[]))
            .on_progress(move |name| progress.progress(name, &[]))
            .on_push_annotated_region(move |name, annotations| push_with.push(name, annotations))
            .on_pop_annotated_region(pop)
            .on_annotated_progress(move |name, annotations| {
                progress_with.progress(name, annotations)
            })
    }
}
