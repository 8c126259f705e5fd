//! Reads all of Mesa's output in `../shared/corpus`.

use std::fs;
use std::path::{Path, PathBuf};

use nir_syntax::{Cache, Kind, find_shaders, format, parse};

fn corpus() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus")
}

/// The dumps and logs under these folders, with their text.
fn files(folders: &[&str]) -> impl Iterator<Item = (PathBuf, String)> {
    let mut pending: Vec<PathBuf> = folders.iter().map(|folder| corpus().join(folder)).collect();
    let mut found = Vec::new();
    while let Some(folder) = pending.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                pending.push(path);
            } else if path.extension().is_some_and(|extension| extension == "nir" || extension == "log") {
                found.push(path);
            }
        }
    }
    assert!(!found.is_empty());
    found.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

fn assert_none(failures: Vec<String>) {
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures[..failures.len().min(30)].join("\n"));
}

#[test]
#[ignore = "needs ../shared"]
fn no_line_is_broken() {
    let (cache, mut failures) = (Cache::default(), Vec::new());
    for (path, text) in files(&["dumps", "codegen", "logs", "pasted", "verdicts", "passes", "kernels"]) {
        for shader in find_shaders(&text) {
            let text = &text[shader.range];
            let syntax = parse(text, &shader.prefix, &cache);
            for line in &syntax.lines {
                if let Kind::Broken(broken) = &syntax.statement(line).kind {
                    let content = line.content(text);
                    failures.push(format!("{}: {content}: {}", path.display(), broken.error.message(content)));
                }
            }
        }
    }
    assert_none(failures);
}

#[test]
#[ignore = "needs ../shared"]
fn a_dump_is_one_whole_shader() {
    let is_whole = |text: &str| match &find_shaders(text).collect::<Vec<_>>()[..] {
        [shader] => text[shader.range.clone()].trim() == text.trim() && !shader.cut_off && !shader.elided,
        _ => false,
    };
    let dumps = files(&["dumps", "codegen", "verdicts", "passes", "kernels"]);
    assert_none(dumps.filter(|(_, text)| !is_whole(text)).map(|(path, _)| path.display().to_string()).collect());
}

#[test]
#[ignore = "needs ../shared"]
fn logs_have_their_shaders() {
    let table = fs::read_to_string(corpus().join("logs/shaders.tsv")).unwrap();
    for (log, count) in table.lines().skip(1).map(|row| row.split_once('\t').unwrap()) {
        let text = fs::read_to_string(corpus().join("logs").join(log)).unwrap();
        let shaders: Vec<_> = find_shaders(&text).collect();
        assert_eq!(shaders.len().to_string(), count, "{log}");
        assert_eq!(shaders.iter().any(|shader| shader.cut_off), log.contains("cut-off"), "{log}");
    }
    for (path, text) in files(&["pasted"]) {
        assert_eq!(find_shaders(&text).count(), 1, "{}", path.display());
    }
}

#[test]
#[ignore = "needs ../shared"]
fn formatting_restores_the_dumps() {
    let (cache, mut failures) = (Cache::default(), Vec::new());
    for (path, text) in files(&["dumps", "codegen", "kernels", "passes"]) {
        let flat: String = text.split_inclusive('\n').map(|line| line.trim_start_matches([' ', '\t'])).collect();
        let tidy = format(&flat, &cache).unwrap();
        if let Some((ours, theirs)) = tidy.lines().zip(text.lines()).find(|(ours, theirs)| ours != theirs) {
            failures.push(format!("{}:\n{ours:?}\n{theirs:?}", path.display()));
        }
    }
    assert_none(failures);
}
