//! On any valid shader, passes give valid text or a refusal, and the back ends don't panic.
#![no_main]

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target, fuzzer_mutate};
use nir_backend::{Stages, Target};
use nir_ir::Source;
use nir_ir::ops::{AluOp, Intrinsic};
use nir_passes::{Options, PASSES};

fn valid(text: &str) -> Result<Source, String> {
    let source = Source::parse(text).ok_or("no shader")?;
    source.diagnostics().into_iter().find(|found| found.is_error()).map_or(Ok(source), |error| Err(error.message))
}

fuzz_target!(|text: &str| -> Corpus {
    let Ok(source) = valid(text) else { return Corpus::Reject };
    // The diagnostics of a fragment leave out the problems that its missing text might explain.
    if !nir_ir::validate(source.shader()).is_empty() {
        return Corpus::Reject;
    }
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    let mut random = Rng::with_seed(hasher.finish());

    let mut shader = source.shader().clone();
    for _ in 0..3 {
        let pass = &PASSES[random.usize(..PASSES.len())];
        match pass.apply(&shader, &Options::default(), None) {
            Ok(None) => {}
            Ok(Some(changed)) => {
                shader = changed;
                let printed = source.print(&shader);
                assert!(valid(&printed).is_ok(), "after {}: {:?}\n{printed}", pass.name, valid(&printed).err());
            }
            Err(refusal) => assert!(!refusal.reason.contains("bug"), "{}: {refusal}", pass.name),
        }
    }
    let targets: [&dyn Target; 2] = [&nir_amd::Gfx1030, &nir_agx::G13];
    if let Err(error) = targets[random.usize(..2)].compile(source.shader(), &mut Stages::default()) {
        assert!(!error.to_string().contains("internal compiler error"), "{error}");
    }
    Corpus::Keep
});

// Changing bytes seldom leaves a shader valid, so this mostly changes lines and words, and tries until one is.
fuzz_mutator!(|data: &mut [u8], size: usize, capacity: usize, seed: u32| {
    let mut random = Rng::with_seed(seed.into());
    let text = String::from_utf8_lossy(&data[..size]).into_owned();
    let attempts = if random.u8(..8) == 0 { 0 } else { 8 };
    match (0..attempts)
        .filter_map(|_| mutated(&text, &mut random))
        .find(|text| text.len() <= capacity && valid(text).is_ok())
    {
        Some(text) => {
            data[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => fuzzer_mutate(data, size, capacity),
    }
});

fn mutated(text: &str, random: &mut Rng) -> Option<String> {
    const NUMBERS: [&str; 10] = ["0", "1", "3", "8", "16", "64", "-1", "65536", "2147483647", "4294967295"];
    const LINES: [&str; 7] = ["break", "continue", "return", "halt", "...", "@terminate", "@unheard_of"];
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    let (index, other) = (random.choice(0..lines.len())?, random.choice(0..lines.len())?);
    match random.u8(..10) {
        0 => drop(lines.remove(index)),
        1 => lines.swap(index, other),
        2 => lines.insert(index, random.choice(LINES)?.into()),
        _ => {
            let is_word = |character: char| character.is_alphanumeric() || "%_".contains(character);
            let words = |line: &str| {
                line.split(|character| !is_word(character))
                    .filter(|word| !word.is_empty())
                    .map(String::from)
                    .collect::<Vec<_>>()
            };
            let old = random.choice(words(&lines[index]))?;
            let new = if AluOp::from_name(&old).is_some() {
                random.choice(AluOp::ALL)?.name().into()
            } else if Intrinsic::from_name(&old).is_some() {
                random.choice(Intrinsic::ALL)?.name().into()
            } else if old.starts_with("0x") {
                format!("{:#x}", random.u32(..) >> random.u8(..32))
            } else if old.parse::<u64>().is_ok() {
                random.choice(NUMBERS)?.into()
            } else {
                random.choice(
                    words(&lines[other])
                        .into_iter()
                        .filter(|word| word.starts_with('%') == old.starts_with('%'))
                        .collect::<Vec<_>>(),
                )?
            };
            lines[index] = lines[index].replacen(&old, &new, 1);
        }
    }
    Some(lines.join("\n") + "\n")
}
