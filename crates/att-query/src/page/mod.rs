//! The viewer: one page, which `att report` writes with its data inside and `att view` serves.
//!
//! The page itself is in `web`. The types here serialise to those of `web/types.js`.

mod detail;
mod html;
mod lanes;
mod listing;
pub(crate) mod live;
pub(crate) mod report;
mod signals;
mod survey;
mod timeline;
mod units;

use att_decoder::Pc;
use base64::Engine as _;

/// How the page names an instruction, whichever dispatch it is in.
fn key(pc: Pc) -> String {
    format!("{}:{:x}", pc.code_object, pc.address)
}

fn parse_key(key: &str) -> Option<Pc> {
    let (code_object, address) = key.split_once(':')?;
    Some(Pc::new(code_object.parse().ok()?, u64::from_str_radix(address, 16).ok()?))
}

fn base64(bytes: &[u8]) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}
