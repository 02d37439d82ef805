//! Regenerates the tables of `att-isa`; `--check` only compares them.

fn main() -> anyhow::Result<()> {
    let workspace = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    att_isa_gen::generate(&workspace, std::env::args().any(|argument| argument == "--check"))
}
