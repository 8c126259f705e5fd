//! The decoder, the encoder and the emulator against code that Asahi compiled.

use std::path::{Path, PathBuf};
use std::process::Command;

use nir_backend::{Binary, Target};
use nir_eval::Dispatch;

use crate::G13;
use crate::isa::{decode, encode};

fn corpus() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus")
}

/// Every listing, by name.
fn listings() -> Vec<(String, String)> {
    let paths = std::fs::read_dir(corpus().join("codegen/agx")).unwrap().map(|entry| entry.unwrap().path());
    let read =
        |path: PathBuf| (path.file_stem().unwrap().display().to_string(), std::fs::read_to_string(path).unwrap());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "txt")).map(read).collect()
}

/// The lines of code in the corpus's whole logs, less those that statistics cut through.
fn logged_code() -> Vec<(String, String)> {
    let entries = |folder| std::fs::read_dir(corpus().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let logs = entries("drivers/asahi").chain(entries("features").map(|folder| folder.join("asahi.log.xz")));
    let is_code = |line: &&str| {
        let offset = line.trim_start().split_once(": ").map_or("", |(offset, _)| offset);
        usize::from_str_radix(offset, 16).is_ok() && !line.contains(" shader: ")
    };
    let read = |path: PathBuf| {
        let text = String::from_utf8(Command::new("xz").arg("-dc").arg(&path).output().unwrap().stdout).unwrap();
        (path.display().to_string(), text.lines().filter(is_code).collect::<Vec<_>>().join("\n"))
    };
    logs.filter(|path| path.exists()).map(read).collect()
}

fn bytes(line: &str) -> Vec<u8> {
    from_hex(line.split_whitespace().nth(1).unwrap_or_default())
}

pub(super) fn from_hex(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn every_instruction_encodes_back_to_its_bytes() {
    let mut count = 0;
    for (name, listing) in [listings(), logged_code()].concat() {
        for line in listing.lines().filter(|line| !line.is_empty()) {
            let theirs = bytes(line);
            let (instruction, length) = decode(&theirs).unwrap_or_else(|| panic!("{name}: {line}"));
            let mut ours = Vec::new();
            encode(&instruction, &mut ours).unwrap();
            assert_eq!((length, ours), (theirs.len(), theirs), "{name}: {line}");
            count += 1;
        }
    }
    println!("{count} instructions encode back");
    assert!(count > 0);
}

/// Asahi's driver puts a shader's larger constants into uniforms, and its listing does not show them. So a kernel
/// either gives the right result or stops at the first such uniform.
#[test]
#[ignore = "needs ../shared"]
fn kernels_run_right_unless_they_read_unlisted_constants() {
    let (mut right, mut incomplete) = (0, 0);
    for (name, listing) in listings() {
        let Some(kernel) = name.strip_prefix("kernel-").and_then(|name| name.strip_suffix(".compute")) else {
            continue;
        };
        let programs: Vec<Vec<u8>> = listing.split("\n\n").map(|code| code.lines().flat_map(bytes).collect()).collect();
        let input = std::fs::read(corpus().join("kernels/input.bin")).unwrap();
        let mut dispatch = Dispatch { groups: [2, 1, 1], buffers: [(0, input), (1, vec![0; 4096])].into() };
        let (code, preamble) = (programs[0].clone(), programs[1].clone());
        match G13.emulate(&Binary { code, preamble, local_size: [64, 1, 1], wave_size: None }, &mut dispatch) {
            Ok(()) => {
                let expected = std::fs::read(corpus().join("kernels").join(kernel).join("expected.bin")).unwrap();
                assert!(dispatch.buffers[&1] == expected, "{kernel} gives a wrong result");
                right += 1;
            }
            Err(error) => {
                assert!(error.to_string().contains("The driver uploads such uniforms"), "{kernel}: {error}");
                incomplete += 1;
            }
        }
    }
    println!("{right} of {} kernels are right, and the others read unlisted constants", right + incomplete);
    assert!(right > 0);
}

/// As Asahi 26.2 encodes them to load a tile and to blend. No listing of the corpus has them.
#[test]
fn the_instructions_of_the_tile_buffer() {
    let text = |hex| {
        let (theirs, mut ours) = (from_hex(hex), Vec::new());
        let (instruction, _) = decode(&theirs).unwrap();
        encode(&instruction, &mut ours).unwrap();
        assert_eq!(ours, theirs);
        format!("{instruction}\n")
    };
    expect_test::expect![[r#"
        texture_load 0, xyzw, r0_r1_r2_r3, ts0, ss0, tex_2d, r0l_r0h, auto_lod
        ld_tile u8norm, xyzw, r0_r1_r2_r3, 0, 255
        st_tile u8norm, xyzw, r12_r13_r14_r15, 0, 255
    "#]]
    .assert_eq(&["7101400000e20f00", "49010004f8fc0003", "09310004f0fc0003"].map(text).concat());
}
