//! A tree of marker totals as the rows of a report.

use serde::{Deserialize, Serialize};

use super::map::MarkerName;
use super::scopes::MarkerEnd;
use super::totals::MarkerTree;
use crate::named::Name;
use crate::words::share;

/// What a marker's id stands for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NamedMarker {
    /// The id.
    pub id: u32,
    /// The [name](super::MarkerKind::name) of its kind.
    #[serde(deserialize_with = "crate::named::read")]
    pub kind: Name,
    /// Its name, demangled.
    pub name: String,
    /// `file:line`, or nothing.
    pub location: String,
}

impl NamedMarker {
    /// What reports say of the marker with this `name`.
    pub fn of(name: &MarkerName) -> Self {
        Self {
            id: name.id,
            kind: name.kind.name(),
            name: name.label(),
            location: name.location.clone(),
        }
    }
}

/// The totals of one marker under one stack of scopes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MarkerRow {
    /// The marker.
    #[serde(flatten)]
    pub marker: NamedMarker,
    /// How many scopes are around it.
    pub depth: usize,
    /// How often it occurred.
    pub count: u64,
    /// The same by the [name](MarkerEnd::name) of how it ended.
    #[serde(with = "crate::named::in_order")]
    #[cfg_attr(feature = "schema", schemars(with = "std::collections::BTreeMap<String, u64>"))]
    pub endings: Vec<(Name, u64)>,
    /// Cycles from enter to exit.
    pub total_cycles: i64,
    /// Those of them outside inner scopes.
    pub self_cycles: i64,
    /// The length of the longest.
    pub max_cycles: i64,
    /// The length of the mean one.
    #[serde(skip)]
    pub mean_cycles: i64,
    /// Its share of the cycles in the kernel's outermost scopes.
    #[serde(skip)]
    pub share: f64,
}

crate::equal_as_json!(MarkerRow);

impl MarkerTree {
    /// The cycles in the scopes right under it.
    pub fn outermost_cycles(&self) -> i128 {
        self.children.values().map(|child| i128::from(child.sums.cycles)).sum()
    }

    /// Each marker under it, followed by those within that. Longer ones come first.
    pub fn rows(&self) -> Vec<MarkerRow> {
        let total = self.outermost_cycles();
        let mut markers = Vec::new();
        self.walk(&mut |stack, sums| {
            let endings =
                sums.counts.iter().map(|(&ending, &count)| (MarkerEnd::name(ending), count));
            markers.push(MarkerRow {
                marker: NamedMarker::of(stack[stack.len() - 1]),
                depth: stack.len() - 1,
                count: sums.count(),
                endings: endings.collect(),
                total_cycles: sums.cycles,
                self_cycles: sums.self_cycles,
                max_cycles: sums.max_cycles,
                mean_cycles: sums.cycles / sums.count().max(1) as i64,
                share: share(sums.cycles, total),
            });
        });
        markers
    }
}
