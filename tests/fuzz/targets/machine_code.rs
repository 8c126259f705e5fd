//! Any bytes, as a listing for each AMD generation and for AGX: decoding, printing and explaining must agree and never panic.

#![no_main]

use libfuzzer_sys::fuzz_target;
use nir_amd::{Generation, Register, explain};

fuzz_target!(|code: &[u8]| {
    for generation in Generation::ALL {
        for wave_size in [32, 64] {
            disassemble(code, generation, wave_size);
        }
    }
    disassemble_agx(code);
});

fn disassemble(mut code: &[u8], generation: Generation, wave_size: u32) {
    while let Ok(found) = explain(code, generation, wave_size) {
        let (own, rest) = code.split_at(found.length);
        assert_eq!(explain(own, generation, wave_size).expect("what follows does not matter").text, found.text);
        assert!(explain(&own[..own.len() - 1], generation, wave_size).is_err());
        for register in found.reads.iter().chain(&found.writes) {
            assert!(register.index() < Register::COUNT && register.to_string() != "off");
        }
        assert!(found.merges.iter().all(|register| found.writes.contains(register)));
        let line = [(own, found.text.as_str())];
        let _ = (Generation::of(&line), generation.wave_size(&line));
        code = rest;
    }
}

fn disassemble_agx(mut code: &[u8]) {
    while let Some(found) = nir_agx::explain(code) {
        let (own, rest) = code.split_at(found.length);
        assert_eq!(nir_agx::explain(own).expect("what follows does not matter").text, found.text);
        assert!(nir_agx::explain(&own[..own.len() - 1]).is_none());
        assert!(found.reads.iter().chain(&found.writes).all(|register| register.index() < nir_agx::Register::COUNT));
        code = rest;
    }
}
