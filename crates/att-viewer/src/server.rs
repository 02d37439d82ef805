//! Serving a [`View`] to a browser on this machine, and to nobody else.

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;

use crate::live::{Refusal, View};

/// So that a slow question does not hold up the drawing.
const WORKERS: usize = 8;

const TOKEN_BYTES: usize = 16;

/// Any other name is that of a page elsewhere whose address was made to lead here. The port may differ, as
/// at the near end of a tunnel.
const OWN_HOSTS: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

const PLAIN_TEXT: &str = "text/plain; charset=utf-8";

/// A port on 127.0.0.1. Other users of the machine can reach that, so each address has a random token.
#[derive(Debug)]
pub struct Server {
    listener: TcpListener,
    socket: SocketAddr,
    token: Arc<str>,
}

impl Server {
    /// Takes `port`, or any free one if that is 0.
    ///
    /// # Errors
    ///
    /// Fails if the port cannot be used.
    pub fn bind(port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let mut random = [0; TOKEN_BYTES];
        getrandom::fill(&mut random).map_err(|error| io::Error::other(error.to_string()))?;
        let token = format!("{:032x}", u128::from_le_bytes(random)).into();
        Ok(Self { socket: listener.local_addr()?, listener, token })
    }

    /// The address of the page.
    pub fn address(&self) -> String {
        format!("http://{}/{}/", self.socket, self.token)
    }

    /// Answers the page's requests for as long as the program runs.
    ///
    /// # Errors
    ///
    /// Fails if it cannot begin.
    pub fn serve(self, view: View) -> io::Result<Infallible> {
        let view = Arc::new(view);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_io()
            .max_blocking_threads(WORKERS)
            .build()?;
        self.listener.set_nonblocking(true)?;
        runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            loop {
                // A browser that has gone away needs no answer.
                let Ok((connection, _)) = listener.accept().await else { continue };
                let view = view.clone();
                let token = self.token.clone();
                let service = service_fn(move |request| {
                    let view = view.clone();
                    let asked = admitted(&request, &token).map(str::to_owned);
                    tokio::task::spawn_blocking(move || respond(&view, asked.as_deref()))
                });
                tokio::spawn(
                    http1::Builder::new().serve_connection(TokioIo::new(connection), service),
                );
            }
        })
    }
}

/// What follows the token in the address, if the request is one of the page's own.
fn admitted<'a>(request: &'a Request<Incoming>, token: &str) -> Option<&'a str> {
    let host = request.headers().get(header::HOST)?.to_str().ok()?;
    let name = match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    };
    let (given, rest) =
        request.uri().path_and_query()?.as_str().strip_prefix('/')?.split_once('/')?;
    // The comparison takes as long wherever the first difference is.
    let difference =
        given.bytes().zip(token.bytes()).fold(0, |bits, (one, other)| bits | (one ^ other));
    let has_token = difference == 0 && given.len() == token.len();
    (has_token && OWN_HOSTS.contains(&name) && request.method() == Method::GET).then_some(rest)
}

fn respond(view: &View, asked: Option<&str>) -> Response<Full<Bytes>> {
    let Some(asked) = asked else {
        return response(
            StatusCode::FORBIDDEN,
            PLAIN_TEXT,
            "Use the address that was printed.".into(),
        );
    };
    if asked.is_empty() {
        return response(StatusCode::OK, "text/html; charset=utf-8", view.html().into());
    }
    let (question, arguments) = asked.split_once('?').unwrap_or((asked, ""));
    match view.answer(question, arguments) {
        Ok(json) => response(StatusCode::OK, "application/json; charset=utf-8", json.into()),
        Err(Refusal::NotFound) => {
            response(StatusCode::NOT_FOUND, PLAIN_TEXT, "There is no such thing.".into())
        }
        Err(Refusal::Failed(cause)) => response(StatusCode::BAD_REQUEST, PLAIN_TEXT, cause.into()),
    }
}

fn response(status: StatusCode, content_type: &'static str, body: Bytes) -> Response<Full<Bytes>> {
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    response
        .headers_mut()
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
