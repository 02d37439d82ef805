//! Decodes a capture from buffers, alike on this machine and as WebAssembly under `run.js`.

use std::error::Error;
use std::hash::{DefaultHasher, Hasher};

use att_analysis::{Analysis, Summary};
use att_decoder::Capture;
use att_export::RecordText;

/// A line for each trace in these named buffers, with a hash of its records and of its summary.
///
/// # Errors
///
/// Fails if there is no trace, or one cannot be decoded.
pub fn describe(files: Vec<(String, Vec<u8>)>) -> Result<String, Box<dyn Error + Send + Sync>> {
    let mut capture = Capture::new();
    capture.add_buffers(files)?;
    let mut lines = String::new();
    for trace in capture.traces() {
        let mut sinks = (RecordText::new(Vec::new()), Summary::new(trace.code().clone()));
        let placed = trace.decode(&mut sinks)?.placed_instructions;
        let (records, summary) = sinks;
        let mut hasher = DefaultHasher::new();
        hasher.write(&records.finish()?);
        hasher.write(format!("{:?}", summary.finish()).as_bytes());
        lines += &format!("{}: {placed} placed, {:x}\n", trace.name(), hasher.finish());
    }
    if lines.is_empty() { Err("no trace".into()) } else { Ok(lines) }
}

#[cfg(target_family = "wasm")]
#[allow(unsafe_code)]
mod exports {
    use std::ffi::{CString, c_char};
    use std::sync::Mutex;

    /// Names and contents by turns.
    static BUFFERS: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

    /// Room for the caller to fill.
    #[unsafe(no_mangle)]
    extern "C" fn add_buffer(size: usize) -> *mut u8 {
        let mut buffers = BUFFERS.lock().unwrap();
        buffers.push_mut(vec![0; size]).as_mut_ptr()
    }

    #[unsafe(no_mangle)]
    extern "C" fn describe() -> *const c_char {
        let mut buffers = std::mem::take(&mut *BUFFERS.lock().unwrap()).into_iter();
        let mut files = Vec::new();
        while let (Some(name), Some(contents)) = (buffers.next(), buffers.next()) {
            files.push((String::from_utf8(name).unwrap(), contents));
        }
        let text = super::describe(files).unwrap_or_else(|error| error.to_string());
        CString::new(text).unwrap().into_raw()
    }
}
