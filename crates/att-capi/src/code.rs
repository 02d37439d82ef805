//! Questions about the code objects of a handle. AMD's library has no such functions: its C++
//! headers ask ROCm's compiler instead. Ours, in `include/rocprof_trace_decoder/cxx`, ask these.

use std::ffi::{CString, c_void};

use att_analysis::markers::{self, FunctionMap};
use att_decoder::{Code, CodeObject};

use crate::types::*;
use crate::{guard, handle, required};

/// A copy of the handle's code, so that no lock is held while a callback runs.
fn code_of(handle: Handle) -> Result<Code, Status> {
    Ok(handle::find(handle)?.settings().code.clone())
}

fn object_in(code: &Code, load_id: u64) -> Result<&CodeObject, Status> {
    let (object, _) = required(code.locate(att_decoder::Pc::new(load_id, 0)))?;
    Ok(object)
}

/// Where the code at an ELF virtual address lies in the file, or 0.
fn file_offset(object: &CodeObject, address: u64) -> u64 {
    let start = object.bytes().as_ptr().addr();
    object.code_at(address).map_or(0, |code| (code.as_ptr().addr() - start) as u64)
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

/// Gives the instruction at `pc` to `callback`, or returns INVALID_ARGUMENT if there is none.
/// This and the other `att_decoder_` functions are not in AMD's library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn att_decoder_get_instruction(
    handle: Handle,
    pc: Pc,
    callback: InstructionCallback,
    userdata: *mut c_void,
) -> Status {
    guard(|| {
        let callback = required(callback)?;
        let code = code_of(handle)?;
        let pc = att_decoder::Pc::new(pc.code_object_id, pc.address);
        let (object, address) = required(code.locate(pc))?;
        let (text, size) = required(code.text(pc))?;
        let frames: Vec<String> = object.source(address).iter().map(ToString::to_string).collect();
        let text = c_string(&text);
        let source = c_string(&frames.join(" -> "));
        let instruction = InstructionText {
            text: text.as_ptr(),
            source: source.as_ptr(),
            size,
            file_offset: file_offset(object, address),
        };
        // SAFETY: the callback is the caller's to vouch for, and the texts outlive the call.
        unsafe { callback(&instruction, userdata) };
        Ok(())
    })
}

/// Gives each function of a loaded code object to `callback`, by address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn att_decoder_list_functions(
    handle: Handle,
    load_id: u64,
    callback: FunctionCallback,
    userdata: *mut c_void,
) -> Status {
    guard(|| {
        let callback = required(callback)?;
        let code = code_of(handle)?;
        let object = object_in(&code, load_id)?;
        for symbol in object.functions() {
            let name = c_string(symbol.name());
            let function = Function {
                name: name.as_ptr(),
                address: symbol.address(),
                size: symbol.size(),
                file_offset: file_offset(object, symbol.address()),
            };
            // SAFETY: the callback is the caller's to vouch for, and the name outlives the call.
            unsafe { callback(&function, userdata) };
        }
        Ok(())
    })
}

/// Gives each row of a loaded code object's `.sqtt_funcmap` section to `callback`, if it has one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn att_decoder_list_markers(
    handle: Handle,
    load_id: u64,
    callback: MarkerCallback,
    userdata: *mut c_void,
) -> Status {
    guard(|| {
        let callback = required(callback)?;
        let code = code_of(handle)?;
        let map = FunctionMap::of(object_in(&code, load_id)?).unwrap_or_default();
        for row in map.names() {
            let kind = match row.kind {
                markers::MarkerKind::Function => MarkerKind::FUNCTION,
                markers::MarkerKind::Kernel => MarkerKind::KERNEL,
                markers::MarkerKind::User => MarkerKind::USER_SCOPE,
                markers::MarkerKind::Point => MarkerKind::POINT,
                _ => continue,
            };
            let name = c_string(&row.name);
            let source = c_string(&row.location);
            let marker = Marker {
                name: name.as_ptr(),
                source: source.as_ptr(),
                kind,
                id: row.id,
                payload_words: row.payload_words,
            };
            // SAFETY: the callback is the caller's to vouch for, and the texts outlive the call.
            unsafe { callback(&marker, userdata) };
        }
        Ok(())
    })
}
