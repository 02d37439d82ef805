//! Prints the instruction that costs each dispatch most.
//!
//! `cargo run -p att-query --example top_hotspot -- samples/gemm`

use att_query::{Hotspots, Inspector};

fn main() -> Result<(), att_query::Error> {
    let folder = std::env::args().nth(1).unwrap_or(".".to_owned());
    for dispatch in Inspector::open(folder)?.ask(&Hotspots::new())?.dispatches {
        if let Some(top) = dispatch.hotspots.first() {
            println!("{}: {:.0}% at {}", dispatch.info.title(), 100.0 * top.share, top.subject);
        }
    }
    Ok(())
}
