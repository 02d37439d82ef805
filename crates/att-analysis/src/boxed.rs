//! Analyses of any type behind one interface, so that a driver is compiled once.

use std::any::Any;

use att_stream::{Sink, WavePiece};

use crate::analysis::Analysis;
use crate::shortfall::Shortfalls;

/// An analysis whose type is not known.
pub type BoxedAnalysis = Box<dyn AnyAnalysis>;

/// [`Analysis`], with boxes where that has its own types. Merging or rejoining one of another type panics.
#[expect(missing_docs, reason = "each method is that of `Analysis`")]
pub trait AnyAnalysis: Sink + Send + Any {
    fn merge(&mut self, other: BoxedAnalysis);
    fn finish(self: Box<Self>) -> (Box<dyn Any + Send + Sync>, Shortfalls);
    fn compact(&mut self);
    fn prime(&mut self, piece: &WavePiece<'_>);
    fn has_shares(&self) -> bool;
    fn split_off(&mut self) -> Vec<BoxedAnalysis>;
    fn rejoin(&mut self, share: BoxedAnalysis);
}

fn unbox<A: Any>(other: BoxedAnalysis) -> A {
    *(other as Box<dyn Any>).downcast().expect("all analyses of one pass have the same type")
}

impl<A: Analysis<Output: Send + Sync> + Any> AnyAnalysis for A {
    fn merge(&mut self, other: BoxedAnalysis) {
        Analysis::merge(self, unbox(other));
    }

    fn finish(self: Box<Self>) -> (Box<dyn Any + Send + Sync>, Shortfalls) {
        let output = Analysis::finish(*self);
        let shortfalls = A::shortfalls(&output);
        (Box::new(output), shortfalls)
    }

    fn compact(&mut self) {
        Analysis::compact(self);
    }

    fn prime(&mut self, piece: &WavePiece<'_>) {
        Analysis::prime(self, piece);
    }

    fn has_shares(&self) -> bool {
        Analysis::has_shares(self)
    }

    fn split_off(&mut self) -> Vec<BoxedAnalysis> {
        Analysis::split_off(self)
            .into_iter()
            .map(|share| Box::new(share) as BoxedAnalysis)
            .collect()
    }

    fn rejoin(&mut self, share: BoxedAnalysis) {
        Analysis::rejoin(self, unbox(share));
    }
}
