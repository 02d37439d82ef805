//! `att`: the command line of att-decoder.

fn main() -> std::process::ExitCode {
    att_cli::run(std::env::args_os()).into()
}
