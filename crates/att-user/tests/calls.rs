//! The process-wide table, and what is bound to it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use att_user::{Annotation, Callbacks, Error, Mode, Region, configure};

/// Tests take turns with the table, and find it empty.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    configure(Mode::Replace, Callbacks::new());
    turn
}

fn bound() -> String {
    format!("{:?}", configure(Mode::Union, Callbacks::new()))
}

#[test]
fn tables_are_united_intersected_and_replaced() {
    let _turn = turn();
    assert_eq!(att_user::start_trace(), Err(Error::NoBinding));
    let first = Callbacks::new().on_start_trace(|| Ok(())).on_progress(|_| Ok(()));
    configure(Mode::Union, first.clone());
    configure(
        Mode::Union,
        Callbacks::new().on_progress(|_| Err(Error::BadValue)).on_stop_trace(|| Ok(())),
    );
    assert_eq!((att_user::start_trace(), att_user::progress("")), (Ok(()), Err(Error::Internal)));
    let former = configure(Mode::Intersect, first);
    assert_eq!((bound().as_str(), former.stop_trace()), (r#"{"start_trace"}"#, Ok(())));
    configure(Mode::Replace, Callbacks::new().on_pop_region(|_| Ok(())));
    assert_eq!(bound(), r#"{"pop_region"}"#);
}

#[test]
fn a_guard_closes_only_what_it_opened() {
    let _turn = turn();
    let pops = Arc::new(AtomicUsize::new(0));
    let counter = pops.clone();
    configure(
        Mode::Union,
        Callbacks::new().on_pop_region(move |_| Ok(_ = counter.fetch_add(1, Ordering::SeqCst))),
    );
    assert_eq!(Region::enter("unbound").error(), Some(Error::NoBinding));
    configure(Mode::Union, Callbacks::new().on_push_region(|_| Ok(())));
    std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(Region::enter("left").error())))
        .unwrap_err();
    assert_eq!(pops.load(Ordering::SeqCst), 1);
}

#[test]
fn callbacks_may_reconfigure_while_other_threads_call() {
    fn rebind() -> Result<(), Error> {
        configure(Mode::Replace, Callbacks::new().on_progress(|_| rebind()));
        Ok(())
    }
    let _turn = turn();
    rebind().unwrap();
    let call = || (0..2000).all(|_| att_user::progress("step").is_ok());
    let threads = [(); 4].map(|()| std::thread::spawn(call));
    assert!(threads.into_iter().all(|thread| thread.join().unwrap()));
}

#[cfg(feature = "tracing")]
#[test]
fn regions_become_spans() {
    use tracing::span::{Attributes, Id, Record};

    struct Log(Arc<Mutex<Vec<String>>>);

    impl Log {
        fn fields(&self, record: impl FnOnce(&mut dyn tracing::field::Visit)) -> Id {
            let mut line = String::new();
            record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
                line += &format!("{field}:{value:?};")
            });
            self.0.lock().unwrap().extend((!line.is_empty()).then_some(line));
            Id::from_u64(self.0.lock().unwrap().len() as u64)
        }
    }

    impl tracing::Subscriber for Log {
        fn enabled(&self, _: &tracing::Metadata<'_>) -> bool {
            true
        }
        fn new_span(&self, span: &Attributes<'_>) -> Id {
            self.fields(|visit| span.record(visit))
        }
        fn record(&self, _: &Id, values: &Record<'_>) {
            self.fields(|visit| values.record(visit));
        }
        fn record_follows_from(&self, _: &Id, _: &Id) {}
        fn event(&self, event: &tracing::Event<'_>) {
            self.fields(|visit| event.record(visit));
        }
        fn enter(&self, _: &Id) {}
        fn exit(&self, span: &Id) {
            self.0.lock().unwrap().push(format!("exit {}", span.into_u64()));
        }
    }

    let _turn = turn();
    let lines = Arc::default();
    configure(Mode::Replace, Callbacks::tracing());
    tracing::subscriber::with_default(Log(Arc::clone(&lines)), || {
        let _outer =
            Region::annotated("outer", &[Annotation::new("n", 3), Annotation::new("to", "gpu")]);
        att_user::stop_thread_trace().unwrap();
        assert_eq!(Region::enter("unseen").error(), None);
        att_user::start_thread_trace().unwrap();
        att_user::push_region("inner").unwrap();
        att_user::progress("step").unwrap();
        att_user::pop_annotated_region("inner", &[Annotation::new("loss", 0.5)]).unwrap();
        assert_eq!(att_user::pop_region("inner"), Err(Error::Internal));
    });
    assert_eq!(
        *lines.lock().unwrap(),
        [
            r#"name:"outer";annotations:n=3 to="gpu";"#,
            r#"name:"inner";"#,
            r#"message:progress;name:"step";"#,
            "closing:loss=0.5;",
            "exit 2",
            "exit 1"
        ]
    );
}
