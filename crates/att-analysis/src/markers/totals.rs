//! Time per scope.

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::sync::Arc;

use att_stream::Pc;

use super::{Marker, MarkerEnd, MarkerKind, MarkerName};

/// How many distinct stacks of scopes are told apart. Further ones count as one unknown marker.
const MAX_NODES: usize = 1 << 16;

/// Totals over all waves, for one marker under one stack of scopes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MarkerSums {
    /// How often it occurred, by how it ended.
    pub counts: BTreeMap<MarkerEnd, u64>,
    /// Cycles from enter to exit.
    pub cycles: i64,
    /// Those of them outside inner scopes.
    pub self_cycles: i64,
    /// The length of the longest.
    pub max_cycles: i64,
}

impl MarkerSums {
    /// How often it occurred.
    pub fn count(&self) -> u64 {
        self.counts.values().sum()
    }
}

impl AddAssign for MarkerSums {
    fn add_assign(&mut self, other: Self) {
        other.counts.into_iter().for_each(|(end, n)| *self.counts.entry(end).or_default() += n);
        self.cycles = self.cycles.saturating_add(other.cycles);
        self.self_cycles = self.self_cycles.saturating_add(other.self_cycles);
        self.max_cycles = self.max_cycles.max(other.max_cycles);
    }
}

/// A marker and those that occurred within it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MarkerTree {
    /// Its own totals. A kernel's root has none.
    pub sums: MarkerSums,
    /// The markers directly within it.
    pub children: BTreeMap<Arc<MarkerName>, MarkerTree>,
}

impl MarkerTree {
    /// Calls `visit` with the stack and totals of each marker below, outer and longer ones first.
    pub fn walk(&self, visit: &mut dyn FnMut(&[&MarkerName], &MarkerSums)) {
        self.walk_below(&mut Vec::new(), visit);
    }

    fn walk_below<'a>(
        &'a self,
        stack: &mut Vec<&'a MarkerName>,
        visit: &mut dyn FnMut(&[&MarkerName], &MarkerSums),
    ) {
        let mut children = Vec::from_iter(&self.children);
        children.sort_by_key(|(_, child)| std::cmp::Reverse(child.sums.cycles));
        for (name, child) in children {
            stack.push(name);
            visit(stack, &child.sums);
            child.walk_below(stack, visit);
            stack.pop();
        }
    }

    fn child(&mut self, name: &Arc<MarkerName>, nodes: &mut usize) -> &mut Self {
        let is_new = !self.children.contains_key(name);
        *nodes += usize::from(is_new);
        let is_surplus = is_new && *nodes > MAX_NODES && name.kind == MarkerKind::Unknown
            || is_new && *nodes > 2 * MAX_NODES;
        let name = if is_surplus { Arc::new(MarkerName::unknown(0)) } else { name.clone() };
        self.children.entry(name).or_default()
    }

    fn merge(&mut self, other: Self) {
        self.sums += other.sums;
        for (name, child) in other.children {
            self.children.entry(name).or_default().merge(child);
        }
    }
}

/// Adds up [`Marker`]s.
#[derive(Clone, Debug, Default)]
pub struct MarkerTotals {
    kernels: BTreeMap<Pc, MarkerTree>,
    nodes: usize,
}

impl MarkerTotals {
    /// Counts one.
    pub fn add(&mut self, marker: &Marker<'_>) {
        let mut node = self.kernels.entry(marker.writer.entry).or_default();
        let parents = if self.nodes > 2 * MAX_NODES { &[] } else { marker.parents };
        for scope in parents.iter().chain([marker.scope]) {
            node = node.child(&scope.name, &mut self.nodes);
        }
        let counts = [(marker.ending, 1)].into();
        let cycles = marker.cycles();
        node.sums +=
            MarkerSums { counts, cycles, self_cycles: marker.self_cycles(), max_cycles: cycles };
    }

    /// Adds what `other` has counted in the same process.
    pub fn merge(&mut self, other: Self) {
        for (entry, tree) in other.kernels {
            self.kernels.entry(entry).or_default().merge(tree);
        }
    }

    /// The markers of each kernel, by its entry point.
    pub fn kernels(&self) -> &BTreeMap<Pc, MarkerTree> {
        &self.kernels
    }
}
