//! Any text can be found, read, checked, printed and formatted, and every range that comes back is one of the text.
#![no_main]

use std::sync::LazyLock;

use nir_ir::Source;
use nir_syntax::{Cache, find_shaders, format};

static CACHE: LazyLock<Cache> = LazyLock::new(Cache::default);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    for found in find_shaders(&text) {
        let source = Source::read(text[found.range.clone()].into(), &found, &CACHE);
        let diagnostics = source.diagnostics();
        for diagnostic in &diagnostics {
            let related = diagnostic.related.iter().map(|(range, _)| range);
            for range in related.chain(diagnostic.fix.as_ref().map(|fix| &fix.range)).chain([&diagnostic.range]) {
                assert!(source.text().get(range.clone()).is_some());
            }
        }
        for line in (0..).map_while(|index| source.line(index)) {
            source.mentions_on(line).for_each(|mention| assert!(source.text().get(mention.range).is_some()));
        }
        // The server analyses a shader even while it has errors.
        for (_, body) in source.shader().bodies() {
            nir_ir::analysis::Divergence::new(source.shader(), body);
        }
        if !diagnostics.iter().any(|diagnostic| diagnostic.is_error()) {
            source.print(source.shader());
        }
    }
    if let Ok(formatted) = format(&text, &CACHE) {
        let visible = |text: &str| text.chars().filter(|character| !character.is_whitespace()).collect::<String>();
        assert_eq!(visible(&formatted), visible(&text));
    }
});
