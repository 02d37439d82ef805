//! `att view`

use std::io::Write;
use std::net::Ipv4Addr;

use att_query::Status;
use att_viewer::{Refusal, View};
use clap::Args;
use tiny_http::{Header, Method, Request, Response, Server};

use crate::args::Shown;
use crate::input::Usage;
use crate::outcome::{Failure, Outcome, conclude};
use crate::text::complain;

/// So that a slow question does not hold up the drawing.
const WORKERS: usize = 4;

const TOKEN_BYTES: usize = 16;

/// Any other name is that of a page elsewhere whose address was made to lead here. The port may differ, as
/// at the near end of a tunnel.
const OWN_HOSTS: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// The port on 127.0.0.1, as for an SSH tunnel [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    shown: Shown,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let (inspector, later) = options.shown.open(Usage::StreamingAfterPasses)?;
    let port = options.port.unwrap_or(0);
    let server = Server::http((Ipv4Addr::LOCALHOST, port))
        .map_err(|error| Failure::unusable(format!("port {port} cannot be used: {error}")))?;
    let view = View::new(inspector, later, |health| _ = conclude(health))?;
    let mut random = [0; TOKEN_BYTES];
    getrandom::fill(&mut random).map_err(|error| Failure::unusable(error.to_string()))?;
    let token = format!("{:032x}", u128::from_le_bytes(random));

    let address = format!("http://{}/{token}/", server.server_addr());
    writeln!(output, "{address}")?;
    output.flush()?;
    if !options.no_open && open::that_detached(&address).is_err() {
        complain("note", "no browser could be started; open that address in one");
    }
    complain("note", "serving until Ctrl-C");
    std::thread::scope(|scope| {
        for _ in 0..WORKERS {
            scope.spawn(|| {
                server.incoming_requests().for_each(|request| respond(request, &view, &token))
            });
        }
    });
    Ok(Status::Done)
}

/// What follows the token in the address, if the request is one of the page's own.
fn admitted<'a>(request: &'a Request, token: &str) -> Option<&'a str> {
    let host = request.headers().iter().find(|header| header.field.equiv("Host"))?.value.as_str();
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(host, |(name, _)| name);
    let (given, rest) = request.url().strip_prefix('/')?.split_once('/')?;
    // The comparison takes as long wherever the first difference is.
    let difference =
        given.bytes().zip(token.bytes()).fold(0, |bits, (one, other)| bits | (one ^ other));
    let has_token = difference == 0 && given.len() == token.len();
    (has_token && OWN_HOSTS.contains(&name) && *request.method() == Method::Get).then_some(rest)
}

fn respond(request: Request, view: &View, token: &str) {
    let (status, kind, body) = match admitted(&request, token) {
        None => (403, "text/plain", b"Use the address that `att view` printed.".to_vec()),
        Some("") => (200, "text/html", view.html().into_bytes()),
        Some(rest) => {
            let (question, arguments) = rest.split_once('?').unwrap_or((rest, ""));
            match view.answer(question, arguments) {
                Ok(json) => (200, "application/json", json),
                Err(Refusal::NotFound) => (404, "text/plain", b"There is no such thing.".to_vec()),
                Err(Refusal::Failed(cause)) => (400, "text/plain", cause.into_bytes()),
            }
        }
    };
    let headers = [
        ("Content-Type", &*format!("{kind}; charset=utf-8")),
        ("X-Content-Type-Options", "nosniff"),
        ("X-Frame-Options", "DENY"),
        ("Referrer-Policy", "no-referrer"),
        ("Cache-Control", "no-store"),
    ]
    .map(|(name, value)| Header::from_bytes(name, value));
    let response =
        Response::from_data(body).with_status_code(status).with_chunked_threshold(usize::MAX);
    // A browser that has gone away needs no answer.
    let _ = request.respond(headers.into_iter().flatten().fold(response, Response::with_header));
}
