//! How instructions and bytes are spelled for the page.

use att_decoder::Pc;
use base64::Engine as _;

/// How the page names an instruction, whichever dispatch it is in.
pub(crate) fn key(pc: Pc) -> String {
    format!("{}:{:x}", pc.code_object, pc.address)
}

pub(crate) fn parse_key(key: &str) -> Option<Pc> {
    let (code_object, address) = key.split_once(':')?;
    Some(Pc::new(code_object.parse().ok()?, u64::from_str_radix(address, 16).ok()?))
}

pub(crate) fn base64(bytes: &[u8]) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}
