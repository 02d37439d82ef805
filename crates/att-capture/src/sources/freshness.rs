//! Whether a source file still has the text that ran. After an edit, cycles would stand under other lines.

use std::time::{Duration, SystemTime};

/// Files that are copied or unpacked together get times that are up to this far apart, in any order.
const SAME_MOMENT: Duration = Duration::from_secs(1);

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Whether `bytes` are the text that has this MD5 sum. A checkout or an editor on another system changes
/// the ends of lines and the byte order mark, but moves no line, so those do not count.
pub(super) fn has_checksum(bytes: &[u8], checksum: [u8; 16]) -> bool {
    if md5::compute(bytes).0 == checksum {
        return true;
    }
    let unmarked = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let lines = unmarked.split(|&byte| byte == b'\n');
    let lines = Vec::from_iter(lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line)));
    for line_end in [&b"\n"[..], b"\r\n"] {
        let text = lines.join(line_end);
        for mark in [&[][..], BYTE_ORDER_MARK] {
            if md5::compute([mark, &text].concat()).0 == checksum {
                return true;
            }
        }
    }
    false
}

/// Whether a file was changed after the capture was made.
pub(super) fn is_newer(modified: SystemTime, captured: SystemTime) -> bool {
    modified.duration_since(captured).is_ok_and(|later| later > SAME_MOMENT)
}
