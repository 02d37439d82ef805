//! Giving up a stream before its end.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Sink, Wants};

/// Why a [`Sink`] gives up a stream.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Stop {
    /// It has all that it needs. The decode succeeds, with a
    /// [partial](crate::StreamSummary::is_partial) summary.
    Enough,
    /// Someone has called it off. The decode fails, and says so.
    Cancelled,
    /// The sink cannot go on. The decode fails, with this as its error's source.
    Failed(Arc<dyn Error + Send + Sync>),
}

impl Stop {
    /// A failure with this cause.
    pub fn failed(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self::Failed(cause.into().into())
    }

    /// If several sinks stop at once, the most urgent reason counts.
    pub(crate) fn urgency(&self) -> u8 {
        match self {
            Self::Enough => 0,
            Self::Cancelled => 1,
            Self::Failed(_) => 2,
        }
    }
}

/// A switch that calls off decodes from another thread. It is a sink: pair it with your own.
///
/// Clones share the switch.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// A switch that is off.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops every decode that feeds a clone of it, now and later.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Takes nothing.
impl Sink for () {
    fn wants(&self) -> Wants {
        Wants::NOTHING
    }
}

impl Sink for Cancellation {
    fn wants(&self) -> Wants {
        Wants::NOTHING
    }

    fn should_stop(&mut self) -> Option<Stop> {
        self.is_cancelled().then_some(Stop::Cancelled)
    }
}
