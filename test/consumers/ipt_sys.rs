//! A small `-sys` crate. rustc copies the members of libipt.a into its rlib.

use std::os::raw::{c_char, c_int, c_void};

/// The start of `struct pt_config`. Its `size` tells the library that the rest is missing.
#[repr(C)]
pub struct Config {
    pub size: usize,
    pub begin: *const u8,
    pub end: *const u8,
}

pub const EVENT_PENDING: c_int = 1;
pub const END_OF_TRACE: c_int = 4;

extern "C" {
    pub fn pt_insn_alloc_decoder(config: *const Config) -> *mut c_void;
    pub fn pt_insn_free_decoder(decoder: *mut c_void);
    pub fn pt_insn_get_image(decoder: *mut c_void) -> *mut c_void;
    pub fn pt_insn_sync_forward(decoder: *mut c_void) -> c_int;
    pub fn pt_insn_event(decoder: *mut c_void, event: *mut u64, size: usize) -> c_int;
    pub fn pt_insn_next(decoder: *mut c_void, insn: *mut u64, size: usize) -> c_int;
    pub fn pt_image_add_file(
        image: *mut c_void,
        file: *const c_char,
        offset: u64,
        size: u64,
        asid: *const c_void,
        address: u64,
    ) -> c_int;
}
