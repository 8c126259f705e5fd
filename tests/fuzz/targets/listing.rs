//! Any text, as what a driver prints after a shader: reading it never panics, and each instruction is on its line.

#![no_main]

use libfuzzer_sys::fuzz_target;
use nir_driver::{Listing, Variant, foreign_listing};

fuzz_target!(|text: &str| {
    let _ = foreign_listing(text);
    let _ = Variant::all_in(text);
    let Some(listing) = Listing::read(text).or_else(|| Listing::read_variant(text, text)) else { return };
    let _ = listing.statistics_in(text, Some(nir_ir::Stage::Fragment));
    for program in &listing.programs {
        assert!(!program.is_empty());
        for instruction in program {
            assert!(instruction.line < text.lines().count() && !instruction.bytes.is_empty());
            let _ = listing.labels_between(0..instruction.line).count();
        }
    }
});
