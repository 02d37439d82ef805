//! A program on the library says what `att` says.

#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../../att-query/examples/summary_from_buffers.rs"]
mod example;

use crate::{ELF, ELF_NAME, Sandbox, TRACE, TRACE_NAME};

#[test]
fn the_example_prints_the_summary_from_buffers() {
    let buffers =
        vec![(ELF_NAME.to_owned(), ELF.to_vec()), (TRACE_NAME.to_owned(), TRACE.to_vec())];
    let mut printed = Vec::new();
    example::summarise(buffers, &mut printed).unwrap();

    let ran = Sandbox::sample().run(&format!("summary --format json {TRACE_NAME}")).succeeds();
    assert_eq!(ran.json()["dispatches"][0]["health"]["placed_share"], 1.0);
    assert_eq!(String::from_utf8(printed).unwrap(), ran.out);
}
