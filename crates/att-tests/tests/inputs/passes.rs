//! The short cuts that a request takes for small traces and for many threads change nothing.

use std::io::Read;
use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use att_export::tables::{RecordBatch, Table};
use att_query::{
    Advise, Annotate, Cancellation, ErrorKind, Hotspots, Inspector, Loops, Selection, Stats,
    Summary, Waits, Waves,
};

use crate::{ELF, ELF_NAME, Folder, TRACE, TRACE_NAME, answers, gzip};

const HEADER_BYTES: usize = 8;

/// The table's batches, without the name of the trace.
fn batches(inspector: &Inspector, table: Table) -> Vec<RecordBatch> {
    let mut batches = Vec::new();
    let add = |mut batch: RecordBatch| {
        batch.remove_column(batch.schema().index_of("trace").unwrap());
        batches.push(batch);
    };
    inspector.read_table(table, add).unwrap();
    batches
}

/// The size of a compressed trace is not known, so it is decoded for each pass.
#[test]
fn a_recorded_trace_gives_the_rows_of_one_that_is_decoded_twice() {
    let compressed = Folder::with(&[(&format!("{TRACE_NAME}.gz"), &gzip(TRACE)), (ELF_NAME, ELF)]);
    let recorded = batches(&Folder::sample().open(), Table::Instructions);
    assert!(recorded.iter().any(|batch| batch.num_rows() > 1000));
    assert!(recorded == batches(&compressed.open(), Table::Instructions));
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
    let cancelled =
        four.with_cache(0).with_cancellation(cancellation).with_progress(move |progress| {
            if progress.bytes > half {
                trigger.cancel();
            }
        });
    assert!(matches!(cancelled.ask(&Summary::new()).unwrap_err().kind(), ErrorKind::Cancelled));
}

/// All the answers that the kept measures serve.
fn all_answers(inspector: &Inspector) -> [Vec<serde_json::Value>; 8] {
    [
        answers(inspector, &Summary::new()),
        answers(inspector, &Advise::new()),
        answers(inspector, &Hotspots::new()),
        answers(inspector, &Annotate::new()),
        answers(inspector, &Loops::new()),
        answers(inspector, &Waits::new()),
        answers(inspector, &Waves::new()),
        answers(inspector, &Stats::new()),
    ]
}

#[test]
fn a_second_question_decodes_nothing_and_gets_the_same_answer() {
    let trace = [&TRACE[..HEADER_BYTES], &TRACE[HEADER_BYTES..].repeat(3)].concat();
    let folder = Folder::with(&[(TRACE_NAME, &trace), (ELF_NAME, ELF)]);
    let steps = Arc::new(AtomicU64::new(0));
    let counter = steps.clone();
    let keeping = folder.open().with_progress(move |_| _ = counter.fetch_add(1, Ordering::Relaxed));
    keeping.ask(&Loops::new()).unwrap();
    assert!(steps.swap(0, Ordering::Relaxed) > 0);

    let afresh = folder.open().with_cache(0);
    for selection in [Selection::new(), Selection::new().dispatch(2)] {
        let kept = all_answers(&keeping.select(selection.clone()));
        assert!(!kept[0].is_empty() && kept == all_answers(&afresh.select(selection)));
    }
    assert_eq!(steps.load(Ordering::Relaxed), 0);

    // What does not fit is not kept.
    let cramped = keeping.with_cache(1000);
    for _ in 0..2 {
        cramped.ask(&Loops::new()).unwrap();
        assert!(steps.swap(0, Ordering::Relaxed) > 0);
    }
}

#[test]
fn a_table_names_the_waves_that_it_lacks() {
    let folder = Folder::sample();
    let messages = |wave: u64| {
        let inspector = folder.open().within(att_query::Window::new().wave(wave));
        let health = inspector.read_table(Table::Waves, drop).unwrap();
        Vec::from_iter(health.messages.into_iter().map(|message| message.text))
    };
    assert_eq!(messages(99), ["the selection has no wave 99"]);
    assert_eq!(messages(3), [""; 0]);
}

#[test]
#[ignore = "needs ATT_CORPUS"]
fn each_dispatch_has_its_own_counter_samples_where_the_clock_starts_again() {
    let case = att_tests::cases().into_iter().find(|case| case.folder.ends_with("gfx950-counters"));
    let mut once = Vec::new();
    case.unwrap().traces()[0].reader().unwrap().read_to_end(&mut once).unwrap();
    let tokens = &once[HEADER_BYTES..];
    let thrice = Folder::with(&[("all.att", &[&once, tokens, tokens].concat())]);
    let rows = |inspector: Inspector| -> usize {
        batches(&inspector, Table::Counters).iter().map(RecordBatch::num_rows).sum()
    };
    let expected = rows(Folder::with(&[("one.att", &once)]).open());
    assert!(expected > 0);
    for position in 1..=3 {
        let selected = thrice.open().select(Selection::new().dispatch(position));
        assert_eq!(rows(selected), expected, "dispatch {position}");
    }
}
