//! What the driver of `att-query`, or any other, needs of a sink that adds up.

use att_stream::{Sink, WavePiece};

use crate::shortfall::Shortfalls;

/// A sink whose records add up to a result.
pub trait Analysis: Sink + Send + Sized {
    /// The result.
    type Output;

    /// Adds what `other` has taken from streams that have ended.
    fn merge(&mut self, other: Self);

    /// The result of all that was taken.
    fn finish(self) -> Self::Output;

    /// The caps that have changed `output`.
    fn shortfalls(_output: &Self::Output) -> Shortfalls {
        Shortfalls::new()
    }

    /// Frees working memory. It may be called whenever no wave is half delivered, after which waves
    /// that come later are not related to those before, as at barriers.
    fn compact(&mut self) {}

    /// Takes instructions that are not to be counted, but come before those of the same wave that are. It
    /// is the wave's last piece only if none follows.
    fn prime(&mut self, _: &WavePiece<'_>) {}

    /// Whether [`split_off`](Self::split_off) gives any.
    fn has_shares(&self) -> bool {
        false
    }

    /// Takes out shares of its work for other threads. Until they [rejoin](Self::rejoin) it, it and each of
    /// them must get every call. For many threads, it is called once more on each, and all rejoin the first.
    fn split_off(&mut self) -> Vec<Self> {
        Vec::new()
    }

    /// Takes one of those shares back.
    fn rejoin(&mut self, _: Self) {}
}

/// A pair of analyses takes the same records.
impl<A: Analysis, B: Analysis> Analysis for (A, B) {
    type Output = (A::Output, B::Output);

    fn merge(&mut self, other: Self) {
        self.0.merge(other.0);
        self.1.merge(other.1);
    }

    fn finish(self) -> Self::Output {
        (self.0.finish(), self.1.finish())
    }

    fn shortfalls(output: &Self::Output) -> Shortfalls {
        &A::shortfalls(&output.0) | &B::shortfalls(&output.1)
    }

    fn compact(&mut self) {
        self.0.compact();
        self.1.compact();
    }

    fn prime(&mut self, piece: &WavePiece<'_>) {
        self.0.prime(piece);
        self.1.prime(piece);
    }
}

/// An analysis that may not be wanted.
impl<A: Analysis> Analysis for Option<A> {
    type Output = Option<A::Output>;

    fn merge(&mut self, other: Self) {
        if let Some((own, other)) = self.as_mut().zip(other) {
            own.merge(other);
        }
    }

    fn finish(self) -> Self::Output {
        self.map(A::finish)
    }

    fn compact(&mut self) {
        self.iter_mut().for_each(A::compact);
    }

    fn prime(&mut self, piece: &WavePiece<'_>) {
        self.iter_mut().for_each(|own| own.prime(piece));
    }
}
