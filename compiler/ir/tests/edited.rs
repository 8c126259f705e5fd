//! A shader that is edited in place is the very one that reading its new text gives.

use nir_ir::Source;
use nir_syntax::{Cache, find_shaders};

#[test]
fn nothing_of_the_earlier_version_shows() {
    const EDITS_A_SHADER: usize = 8;
    let (cache, mut random) = (Cache::default(), fastrand::Rng::with_seed(0));
    for path in glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/**/*.nir")).unwrap().map(Result::unwrap) {
        let file = std::fs::read_to_string(&path).unwrap();
        let lines: Vec<&str> = file.split_inclusive('\n').collect();
        for found in find_shaders(&file) {
            let mut source = Source::read(file[found.range.clone()].into(), &found, &cache);
            for _ in 0..EDITS_A_SHADER {
                let text = source.text();
                let start = random.usize(..=text.len());
                let range = start..text.len().min(start + random.choice([0, 1, 40, 400]).unwrap());
                if text.get(range.clone()).is_none() {
                    continue;
                }
                let line = random.choice(&lines).unwrap();
                let typed = random.choice(["", "7", "\n", "\nimpl other {\n", line]).unwrap();
                source = source.edited(range, typed, &found, &cache);
                let fresh = Source::read(source.text().into(), &found, &cache);
                assert!(format!("{source:?}") == format!("{fresh:?}"), "{}:\n{}", path.display(), source.text());
            }
        }
    }
}
