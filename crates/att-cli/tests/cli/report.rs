//! `att report`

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
fn a_long_trace_is_downsampled_and_says_so() {
    for (trips, is_downsampled) in [(4, false), (6000, true)] {
        let sandbox = hostile(trips);
        sandbox.run("report . --isa isa.tsv -o page.html").succeeds();
        let page = sandbox.read("page.html");
        assert!(
            page.len() < 10_000_000
                && !page.contains(MARKUP)
                && !page.contains("http:")
                && !page.contains("https:")
        );
        assert_eq!(page.contains("The timeline is downsampled"), is_downsampled);
    }
}

#[test]
#[ignore = "needs chromium"]
fn the_page_works_in_a_browser() {
    for (sandbox, options, text) in
        [(Sandbox::sample(), "", "v_mfma"), (hostile(8), " --isa isa.tsv", MARKUP)]
    {
        sandbox.run(&format!("report . -o page.html{options}")).succeeds();
        let driver =
            format!("<script>{}\ndrive({:?})</script>", include_str!("drive_report.js"), text)
                .replace(MARKUP, &MARKUP.replace('<', "\\x3c"));
        fs::write(sandbox.path().join("driven.html"), sandbox.read("page.html") + &driver).unwrap();
        let mut browser = Command::new("chromium");
        browser.current_dir(sandbox.path()).args([
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--user-data-dir=profile",
            "--enable-logging=stderr",
            "--dump-dom",
        ]);
        // Chromium will not start as root with its sandbox.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&sandbox.path().metadata().unwrap()) == 0 {
            browser.arg("--no-sandbox");
        }
        let log = browser
            .arg(format!("file://{}/driven.html", sandbox.path().display()))
            .output()
            .unwrap()
            .stderr;
        let log = String::from_utf8_lossy(&log);
        let console = Vec::from_iter(log.lines().filter(|line| line.contains(":CONSOLE")));
        assert!(matches!(console[..], [only] if only.contains("\"driven\"")), "{console:#?}");
    }
}
