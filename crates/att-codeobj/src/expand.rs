//! Expanding zlib and zstd data whose size is declared beforehand.

use std::io::Read;

use flate2::bufread::ZlibDecoder;
use ruzstd::decoding::StreamingDecoder;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Method {
    Zlib,
    Zstd,
}

/// Expands the start of `input`, and leaves the rest in it. `None` unless that gives exactly `size`
/// bytes, so the caller bounds memory by checking `size`.
pub(crate) fn expand(method: Method, input: &mut &[u8], size: u64) -> Option<Vec<u8>> {
    // It grows with what really comes out, since the declared size may be a lie.
    let mut output = Vec::new();
    // Linkers compress a large section as several zstd frames in a row.
    loop {
        // Asking for a byte too many makes the reader go on to the end of its frame.
        let wanted = (size - output.len() as u64).saturating_add(1);
        let frame: Box<dyn Read> = match method {
            Method::Zlib => Box::new(ZlibDecoder::new(&mut *input)),
            Method::Zstd => Box::new(StreamingDecoder::new(&mut *input).ok()?),
        };
        let gained = frame.take(wanted).read_to_end(&mut output).ok()?;
        if output.len() as u64 >= size || gained == 0 {
            return (output.len() as u64 == size).then_some(output);
        }
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};

    use super::*;

    pub(crate) fn compress(method: Method, plain: &[u8]) -> Vec<u8> {
        match method {
            Method::Zstd => compress_to_vec(plain, CompressionLevel::Fastest),
            Method::Zlib => {
                let mut packed = Vec::new();
                let mut encoder =
                    flate2::read::ZlibEncoder::new(plain, flate2::Compression::fast());
                encoder.read_to_end(&mut packed).unwrap();
                packed
            }
        }
    }

    #[test]
    fn only_the_declared_size_is_accepted_and_what_follows_is_left() {
        for method in [Method::Zlib, Method::Zstd] {
            let file = [&compress(method, &[7; 1000])[..], b"rest"].concat();
            let mut input = &file[..];
            assert_eq!(expand(method, &mut input, 1000), Some(vec![7; 1000]));
            assert_eq!(input, b"rest");
            for wrong in [0, 999, 1001, u64::MAX] {
                assert_eq!(expand(method, &mut &file[..], wrong), None, "{method:?} {wrong}");
            }
        }
    }

    #[test]
    fn zstd_frames_in_a_row_are_joined() {
        let file = [compress(Method::Zstd, b"one "), compress(Method::Zstd, b"two")].concat();
        assert_eq!(expand(Method::Zstd, &mut &file[..], 7).unwrap(), b"one two");
    }
}
