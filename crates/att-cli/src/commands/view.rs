//! `att view`

use std::io::Write;

use att_viewer::{Server, View};
use clap::Args;

use crate::args::PageArguments;
use crate::input::Reading;
use crate::outcome::{Failure, Outcome, conclude};
use crate::text::complain;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// The port on 127.0.0.1, as for an SSH tunnel [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    shown: PageArguments,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let (inspector, later) = options.shown.open(Reading::StreamingAfterPasses)?;
    let port = options.port.unwrap_or(0);
    let server = Server::bind(port)
        .map_err(|error| Failure::unusable(format!("port {port} cannot be used: {error}")))?;
    let view = View::new(inspector, later, |health| _ = conclude(health))?;
    let address = server.address();
    writeln!(output, "{address}")?;
    output.flush()?;
    if !options.no_open && open::that_detached(&address).is_err() {
        complain("note", "no browser could be started; open that address in one");
    }
    complain("note", "serving until Ctrl-C");
    let Err(error) = server.serve(view);
    Err(Failure::unusable(format!("the page cannot be served: {error}")))
}
