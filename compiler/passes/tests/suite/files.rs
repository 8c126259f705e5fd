//! Runs the pass PASS on each `tests/files/PASS/*.nir`. `docs/internals/passes.md` gives the format.

use std::path::Path;

use nir_passes::{Options, PASSES, Pass};

use crate::{confirm, is_bug, nir_files, read};

const BECOMES: &str = "// becomes\n";
const UNCHANGED: &str = "// stays unchanged\n";
const REFUSED: &str = "// is refused\n";

fn folder() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files")
}

#[test]
fn every_file_gives_its_result() {
    let mut failures = Vec::new();
    for path in nir_files(&folder()) {
        let name = path.parent().and_then(Path::file_name).unwrap().to_str().unwrap();
        let pass = Pass::find(name).unwrap_or_else(|| panic!("{} names no pass", path.display()));
        let text = std::fs::read_to_string(&path).unwrap();
        let end = [BECOMES, UNCHANGED, REFUSED].iter().filter_map(|marker| text.find(marker)).min();
        let input = &text[..end.unwrap_or(text.len())];
        match result(pass, input) {
            Ok(result) => expect_test::expect_file![&path].assert_eq(&format!("{input}{result}")),
            Err(why) => failures.push(format!("{}: {why}", path.display())),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_pass_has_a_case_that_changes_and_one_that_does_not() {
    for pass in PASSES {
        let files = nir_files(&folder().join(pass.name));
        let texts: Vec<String> = files.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
        for marker in [BECOMES, UNCHANGED] {
            assert!(texts.iter().any(|text| text.contains(marker)), "no file of {} says {marker}", pass.name);
        }
    }
}

fn result(pass: &Pass, input: &str) -> Result<String, String> {
    let (mut options, mut selection, mut code) = (Options::default(), None, input);
    while let Some((comment, rest)) = code.strip_prefix("// ").and_then(|rest| rest.split_once('\n')) {
        if let Some((name, value)) = comment.strip_prefix("option ").and_then(|setting| setting.split_once('=')) {
            options.set(name, value).map_err(|error| error.to_string())?;
        } else if let Some((start, end)) = comment.strip_prefix("select ").and_then(|lines| lines.split_once("..")) {
            selection = Some(start.parse().unwrap()..end.parse().unwrap());
        }
        code = rest;
    }
    let source = read(code).map_err(|fault| format!("the input is invalid: {fault}"))?;
    let mut assumptions = Vec::new();
    Ok(match pass.apply_noting(source.shader(), &options, selection, &mut assumptions) {
        Ok(None) => UNCHANGED.into(),
        Ok(Some(changed)) => {
            let output = source.print(&changed);
            read(&output).and_then(|after| confirm(pass, &source, &after)).map_err(|why| format!("{why}\n{output}"))?;
            let notes = assumptions.iter().fold(String::new(), |notes, it| notes + "// assuming that " + it + "\n");
            format!("{BECOMES}{notes}{}\n", output.trim_end())
        }
        Err(refusal) if is_bug(&refusal) => return Err(refusal.reason),
        Err(refusal) => {
            let line = refusal.line.map(|line| format!("line {line}: ")).unwrap_or_default();
            format!("{REFUSED}// {line}{refusal}\n")
        }
    })
}
