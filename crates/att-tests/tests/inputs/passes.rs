//! The short cuts that a request takes for small traces and for many threads change nothing.

use std::num::NonZero;

use att_export::tables::{Batch, Table};
use att_query::{Cancellation, ErrorKind, Inspector, Summary};

use crate::{ELF, ELF_NAME, Folder, TRACE, TRACE_NAME, answers, gzip};

const HEADER_BYTES: usize = 8;

/// The table's values, column by column, without the name of the trace.
fn columns(inspector: &Inspector, table: Table) -> Vec<Vec<String>> {
    let mut columns = vec![Vec::new(); table.columns().count()];
    let add = |batch: Batch| {
        let found = batch.columns.iter().zip(table.columns()).zip(&mut columns);
        for ((column, (_, is_text)), values) in found.filter(|((_, (name, _)), _)| *name != "trace")
        {
            let show = |&value: &i64| match column.texts.get(value as usize).filter(|_| is_text) {
                Some(text) => text.to_string(),
                None => value.to_string(),
            };
            values.extend(column.values.iter().map(show));
        }
    };
    inspector.read_table(table, add).unwrap();
    columns
}

/// The size of a compressed trace is not known, so it is decoded for each pass.
#[test]
fn a_recorded_trace_gives_the_rows_of_one_that_is_decoded_twice() {
    let compressed = Folder::with(&[(&format!("{TRACE_NAME}.gz"), &gzip(TRACE)), (ELF_NAME, ELF)]);
    let recorded = columns(&Folder::sample().open(), Table::Instructions);
    assert!(recorded.iter().any(|values| values.len() > 1000));
    assert!(recorded == columns(&compressed.open(), Table::Instructions));
}

#[test]
fn threads_share_a_summary_and_can_be_cancelled_in_the_midst_of_it() {
    let trace = [&TRACE[..HEADER_BYTES], &TRACE[HEADER_BYTES..].repeat(45)].concat();
    let folder = Folder::with(&[(TRACE_NAME, &trace), (ELF_NAME, ELF)]);
    let [one, four] =
        [1, 4].map(|threads| folder.open().with_threads(NonZero::new(threads).unwrap()));
    assert!(answers(&four, &Summary::new()) == answers(&one, &Summary::new()));

    let cancellation = Cancellation::new();
    let trigger = cancellation.clone();
    let half = trace.len() as u64 / 2;
    let cancelled = four.with_cancellation(cancellation).with_progress(move |progress| {
        if progress.bytes > half {
            trigger.cancel();
        }
    });
    assert!(matches!(cancelled.ask(&Summary::new()).unwrap_err().kind(), ErrorKind::Cancelled));
}
