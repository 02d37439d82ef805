//! `att report` and `att view`. The tests in att-viewer's `tests/page` drive their page in a browser.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;

use super::*;

const MARKUP: &str = "</script><img src=x onerror=alert(1)>";

/// An RDNA capture with markup in the text of an instruction.
fn hostile(trips: u32) -> Sandbox {
    let launch = Launch { trips, ..Launch::of(kernels::tiled_product(0x100, Generation::Gfx12)) };
    let simulation = Simulation::new(Generation::Gfx12, [launch]);
    let listing = simulation.listing().replace("s6, s6, 1", MARKUP);
    Sandbox::with(&[("se0.att", &simulation.run().0), ("isa.tsv", listing.as_bytes())])
}

#[test]
fn a_long_trace_keeps_the_instructions_that_fit_and_says_so() {
    for (trips, is_partial) in [(4, false), (6000, true)] {
        let sandbox = hostile(trips);
        sandbox.run("report . --isa isa.tsv -o page.html").succeeds();
        let page = sandbox.read("page.html");
        assert!(page.len() < 10_000_000);
        assert!([MARKUP, "http:", "https:"].iter().all(|text| !page.contains(text)));
        assert_eq!(page.contains("This file has every instruction of"), is_partial);
    }
}

/// `att view` on the sample. It ends with the test.
struct Server {
    child: std::process::Child,
    host: String,
    token: String,
}

impl Server {
    fn start(sandbox: &Sandbox) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_att"));
        command.current_dir(sandbox.path()).args(["view", ".", "--no-open"]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let address = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let [_, _, host, token, ""] = Vec::from_iter(address.split('/'))[..] else {
            panic!("{address}")
        };
        Self { child, host: host.to_owned(), token: token.to_owned() }
    }

    fn wait_until_ready(&self) {
        while !self.ask("status").1.contains(r#""is_ready":true"#) {
            assert!(self.ask("status").1.contains(r#""error":null"#));
        }
    }

    fn get(&self, host: &str, path: &str) -> (u16, String) {
        get_on(TcpStream::connect(&self.host).unwrap(), host, path)
    }

    fn ask(&self, question: &str) -> (u16, String) {
        self.get(&self.host, &format!("/{}/{question}", self.token))
    }
}

/// The status and the body.
fn get_on(mut stream: TcpStream, host: &str, path: &str) -> (u16, String) {
    write!(stream, "GET {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
    let response = std::io::read_to_string(stream).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body.to_owned())
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

#[test]
fn the_server_answers_only_its_own_page() {
    let sandbox = Sandbox::sample();
    let server = Server::start(&sandbox);
    let own = format!("/{}/", server.token);
    assert!(server.host.starts_with("127.0.0.1:"));
    assert_ne!(server.token, Server::start(&sandbox).token);
    for host in [&server.host, "localhost:9000"] {
        assert_eq!(server.get(host, &own).0, 200);
    }
    for host in ["example.com", "localhost.example.com:80", "127.0.0.1.example.com", ""] {
        assert_eq!(server.get(host, &own).0, 403, "{host}");
    }
    let shortened = format!("/{}/status", &server.token[..8]);
    for path in ["/", "/status", "//status", &shortened, &format!("/{}/status", "0".repeat(32))] {
        assert_eq!(server.get(&server.host, path).0, 403, "{path}");
    }
}

#[test]
fn the_server_gives_no_file_but_the_sources() {
    let sandbox = Sandbox::with(&[
        (TRACE_NAME, TRACE),
        (ELF_NAME, ELF),
        ("samples/gemm.cpp", SOURCE.as_bytes()),
        ("samples/secret.txt", b"not for the page"),
    ]);
    let server = Server::start(&sandbox);
    server.wait_until_ready();
    assert!(server.ask("source?dispatch=0.1&file=./samples/gemm.cpp").1.contains("multiply_tile"));
    let absolute = sandbox.path().join("samples/secret.txt").display().to_string();
    for file in ["./samples/secret.txt", "./samples/gemm.cpp/../secret.txt", &absolute, TRACE_NAME]
    {
        assert_eq!(server.ask(&format!("source?dispatch=0.1&file={file}")).0, 404, "{file}");
        assert_eq!(server.ask(file).0, 404, "{file}");
    }
}

#[test]
fn twenty_connections_at_once_are_all_answered() {
    let sandbox = Sandbox::sample();
    let server = Server::start(&sandbox);
    server.wait_until_ready();
    let question = "timeline?dispatch=0.1&trace=0&position=1&from=9000&to=9500&columns=500";
    while server.ask(question).1.contains(r#""is_growing":true"#) {}
    let expected = server.ask(question);
    assert_eq!(expected.0, 200);
    // The first ones stay silent until the later ones have their answers, as a browser's spare connections do.
    let connections = Vec::from_iter((0..20).map(|_| TcpStream::connect(&server.host).unwrap()));
    for stream in connections.into_iter().rev() {
        assert_eq!(
            get_on(stream, &server.host, &format!("/{}/{question}", server.token)),
            expected
        );
    }
    std::thread::scope(|scope| {
        for _ in 0..20 {
            scope.spawn(|| assert_eq!(server.ask(question), expected));
        }
    });
}
