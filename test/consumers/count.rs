//! Counts instructions as examples/decode.c does, through the crate in ipt_sys.rs.
//!
//!     count --count TRACE FILE:0:SIZE:0x1000

use ipt_sys::*;
use std::{env, ffi::CString, fs, mem, ptr};

fn main() {
    let arguments: Vec<String> = env::args().collect();
    let trace = fs::read(&arguments[2]).unwrap();
    let code = CString::new(arguments[3].split(':').next().unwrap()).unwrap();
    let range = trace.as_ptr_range();
    let config = Config { size: mem::size_of::<Config>(), begin: range.start, end: range.end };
    let mut count = 0;
    unsafe {
        let decoder = pt_insn_alloc_decoder(&config);
        let image = pt_insn_get_image(decoder);
        assert_eq!(pt_image_add_file(image, code.as_ptr(), 0, u64::MAX, ptr::null(), 0x1000), 0);
        // Of each result, only the first word is asked for.
        let mut word = 0;
        let mut status = pt_insn_sync_forward(decoder);
        while status & END_OF_TRACE == 0 {
            if status & EVENT_PENDING != 0 {
                status = pt_insn_event(decoder, &mut word, 8);
            } else {
                status = pt_insn_next(decoder, &mut word, 8);
                count += 1;
            }
            assert!(status >= 0);
        }
        pt_insn_free_decoder(decoder);
    }
    println!("{} instructions", count);
}
