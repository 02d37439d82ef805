//! How many bytes a memory instruction moves, which its mnemonic says.

/// Whether an instruction brings data or sends it away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From memory or LDS.
    Load,
    /// To memory or LDS. Atomics count here.
    Store,
    /// From lane to lane, through the LDS's crossbar.
    Shuffle,
}

/// What one lane of a vector-memory or LDS instruction moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// Which way.
    pub direction: Direction,
    /// `None` if the mnemonic does not say, as with images.
    pub bytes: Option<u32>,
}

const DWORD_BYTES: u32 = 4;

impl Access {
    /// `None` for an instruction that moves no data, such as one that flushes a cache.
    pub fn of(mnemonic: &str) -> Option<Self> {
        let has = |words: &[&str]| words.iter().any(|word| mnemonic.contains(word));
        let direction = if has(&["permute", "swizzle"]) {
            Direction::Shuffle
        } else if has(&["_load", "_read", "_sample", "_gather"]) {
            Direction::Load
        } else if has(&["_store", "_write", "_atomic"]) || mnemonic.starts_with("ds_") {
            Direction::Store
        } else {
            return None;
        };
        let addresses = if has(&["read2", "write2", "_2addr"]) { 2 } else { 1 };
        // A later word can be the type of the elements, as in `ds_read_b64_tr_b16`.
        let stated = mnemonic.split('_').skip(1).find_map(width);
        let usual = has(&["_atomic", "swizzle"]).then_some(DWORD_BYTES);
        let bytes = stated.or(usual).filter(|_| !has(&["_format", "image_"]));
        Some(Self { direction, bytes: bytes.map(|bytes| bytes * addresses) })
    }
}

/// The bytes that one word of a mnemonic stands for.
fn width(word: &str) -> Option<u32> {
    match word {
        "byte" | "ubyte" | "sbyte" => Some(1),
        "short" | "ushort" | "sshort" => Some(2),
        // Packed atomics add two halves.
        "dword" | "pk" => Some(DWORD_BYTES),
        "x2" => Some(2 * DWORD_BYTES),
        _ => match word.strip_prefix("dwordx") {
            Some(dwords) => Some(dwords.parse::<u8>().ok().map(u32::from)? * DWORD_BYTES),
            None => {
                Some(u32::from(word.strip_prefix(['b', 'u', 'i', 'f'])?.parse::<u8>().ok()?) / 8)
            }
        },
    }
}

#[cfg(test)]
mod tests {
    use super::Direction::{Load, Shuffle, Store};
    use super::*;

    #[test]
    fn widths_in_the_spelling_of_every_generation() {
        for (mnemonic, direction, bytes) in [
            ("buffer_load_dwordx4", Load, Some(16)),
            ("global_load_lds_dword", Load, Some(4)),
            ("global_load_short_d16_hi", Load, Some(2)),
            ("global_load_d16_hi_u8", Load, Some(1)),
            ("global_store_b96", Store, Some(12)),
            ("global_atomic_add", Store, Some(4)),
            ("global_atomic_pk_add_bf16", Store, Some(4)),
            ("flat_atomic_cmpswap_x2", Store, Some(8)),
            ("ds_read2st64_b64", Load, Some(16)),
            ("ds_store_2addr_b32", Store, Some(8)),
            ("ds_read_b64_tr_b16", Load, Some(8)),
            ("ds_bpermute_b32", Shuffle, Some(4)),
            ("buffer_load_format_xy", Load, None),
        ] {
            assert_eq!(Access::of(mnemonic), Some(Access { direction, bytes }), "{mnemonic}");
        }
        assert_eq!(Access::of("buffer_wbl2"), None);
    }
}
