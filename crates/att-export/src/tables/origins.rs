//! The columns that say where each row is from. They change seldom, so they are held as runs.

use std::iter::repeat_n;
use std::sync::Arc;

use arrow_array::builder::NullBufferBuilder;
use arrow_array::{ArrayRef, DictionaryArray, Int64Array, StringArray, UInt32Array};
use att_analysis::model::LoopShape;

/// What the tables say of a dispatch, beyond what its stream knows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DispatchLabel {
    /// What tells its run from the others, if there are several.
    pub run: Option<String>,
    /// The name that reports give it.
    pub name: String,
    /// The name of its kernel.
    pub kernel: String,
    /// The loop whose iterations are numbered.
    pub hottest_loop: Option<LoopShape>,
}

/// `None` for a row that belongs to no dispatch.
pub(super) type Label = Option<Arc<DispatchLabel>>;

/// The dispatch of each row of a batch.
#[derive(Debug, Default)]
pub(super) struct Origins {
    /// Each with how many rows in a row have it.
    runs: Vec<(Label, usize)>,
    pub(super) rows: usize,
}

impl Origins {
    #[inline]
    pub(super) fn add(&mut self, label: &Label, rows: usize) {
        let address = |label: &Label| label.as_ref().map(Arc::as_ptr);
        self.rows += rows;
        match self.runs.last_mut() {
            Some((latest, length)) if address(latest) == address(label) => *length += rows,
            _ => self.runs.push((label.clone(), rows)),
        }
    }

    pub(super) fn into_columns(self, engine: Option<u32>, trace: &str) -> Vec<ArrayRef> {
        let engines = match engine {
            Some(engine) => Int64Array::from_value(engine.into(), self.rows),
            None => Int64Array::new_null(self.rows),
        };
        vec![
            self.texts(|label| label?.run.as_deref()),
            self.texts(|label| Some(&label?.name)),
            self.texts(|label| Some(&label?.kernel)),
            Arc::new(engines),
            self.texts(|_| Some(trace)),
        ]
    }

    fn texts<'a>(
        &'a self,
        text_of: impl Fn(Option<&'a DispatchLabel>) -> Option<&'a str>,
    ) -> ArrayRef {
        let mut key_of_text = std::collections::HashMap::new();
        let mut texts = Vec::new();
        let mut keys = Vec::with_capacity(self.rows);
        let mut nulls = NullBufferBuilder::new(self.rows);
        for (label, length) in &self.runs {
            let Some(text) = text_of(label.as_deref()) else {
                keys.extend(repeat_n(0, *length));
                nulls.append_n_nulls(*length);
                continue;
            };
            let key = *key_of_text.entry(text).or_insert_with(|| {
                texts.push(text);
                texts.len() as u32 - 1
            });
            keys.extend(repeat_n(key, *length));
            nulls.append_n_non_nulls(*length);
        }
        let keys = UInt32Array::new(keys.into(), nulls.finish());
        Arc::new(DictionaryArray::new(keys, Arc::new(StringArray::from(texts))))
    }
}
