//! Reading and printing against real Mesa output. `.ci/steps/text` runs these.

mod respelling;

use std::path::{Path, PathBuf};
use std::process::Command;

use nir_ir::{Code, Severity, Source};
use nir_syntax::{Cache, find_shaders};

/// Each shader in the files under `folder`, with its path.
fn shaders(folder: &str) -> impl Iterator<Item = (PathBuf, Source)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus").join(folder);
    let pattern = format!("{}/**/*.*", root.display());
    let paths: Vec<PathBuf> = glob::glob(&pattern).unwrap().map(Result::unwrap).collect();
    assert!(!paths.is_empty(), "nothing in {pattern}");
    let cache = Cache::default();
    paths.into_iter().flat_map(move |path| {
        let text = text_of(&path).unwrap_or_default();
        let read =
            |found: nir_syntax::Shader| (path.clone(), Source::read(text[found.range.clone()].into(), &found, &cache));
        find_shaders(&text).map(read).collect::<Vec<_>>()
    })
}

/// `None` unless it is a dump or a log.
fn text_of(path: &Path) -> Option<String> {
    match path.extension()?.to_str()? {
        "nir" | "log" => Some(std::fs::read_to_string(path).unwrap()),
        "xz" => {
            let unpacked = Command::new("xz").args(["--decompress", "--stdout"]).arg(path).output().unwrap();
            assert!(unpacked.status.success(), "cannot unpack {}", path.display());
            Some(String::from_utf8(unpacked.stdout).unwrap())
        }
        _ => None,
    }
}

fn valid_shaders() -> impl Iterator<Item = (PathBuf, Source)> {
    let folders = ["dumps", "codegen", "kernels", "passes", "pasted", "logs", "drivers", "features", "every-pass"];
    folders.into_iter().flat_map(shaders).filter(|(path, _)| !path.to_string_lossy().contains("validation-failed"))
}

#[track_caller]
fn assert_none(failures: impl Iterator<Item = String>) {
    let failures: Vec<String> = failures.collect();
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures[..failures.len().min(25)].join("\n"));
}

fn first_difference<'a>(
    ours: impl Iterator<Item = &'a str>,
    theirs: impl Iterator<Item = &'a str>,
    same: impl Fn(&str, &str) -> bool,
) -> Option<String> {
    let mut pairs = ours.chain(["(end)"]).zip(theirs.chain(["(end)"]));
    pairs.find(|(ours, theirs)| !same(ours, theirs)).map(|(ours, theirs)| format!("\n  ours: {ours}\n  Mesa: {theirs}"))
}

#[test]
#[ignore = "needs ../shared"]
fn valid_shaders_are_clean_and_print_as_they_were() {
    assert_none(valid_shaders().filter_map(|(path, source)| {
        let found = source.diagnostics().into_iter().find(|found| found.code.severity() <= Severity::Warning);
        let found =
            found.map(|found| format!("{}\n  {}", found.message, source.line_at(found.range.start).unwrap().content));
        let printed = source.print(source.shader());
        let changed =
            || first_difference(printed.split_inclusive('\n'), source.text().split_inclusive('\n'), |a, b| a == b);
        Some(format!("{}: {}", path.display(), found.or_else(changed)?))
    }));
}

/// Which spellings of a constant Mesa shows depends on type inference that we only approximate.
#[test]
#[ignore = "needs ../shared"]
fn printing_afresh_spells_as_mesa_does() {
    let same = |ours: &str, theirs: &str| {
        let words = |line: &str| -> Vec<String> {
            let shown = if line.contains("load_const") { line.split('=').take(2).collect() } else { line.to_owned() };
            shown.replace(')', "").split_whitespace().map(String::from).collect()
        };
        words(ours) == words(theirs)
    };
    let (mut compared, mut same_bytes, mut same_lines, mut translated) = (0, 0, 0, 0);
    assert_none(valid_shaders().filter_map(|(path, source)| {
        let printed = source.print_afresh(source.shader());
        let failure = if source.text().contains(" ssa_") {
            translated += 1;
            let again = Source::parse(&printed).unwrap();
            assert_eq!(again.shader().instruction_count(), source.shader().instruction_count());
            again.diagnostics().into_iter().find(|found| found.code.severity() <= Severity::Warning)?.message
        } else {
            compared += 1;
            same_bytes += usize::from(printed == source.text());
            same_lines += usize::from(printed.lines().map(str::trim_end).eq(source.text().lines().map(str::trim_end)));
            first_difference(printed.lines(), source.text().lines(), same)?
        };
        Some(format!("{}: {failure}", path.display()))
    }));
    println!("printed afresh: {same_bytes} of {compared} have the same bytes");
    println!("printed afresh: {same_lines} of {compared} have the same lines, but for spaces at their ends");
    println!("printed afresh: {translated} shaders in the ssa_5 syntax read back clean");
}

/// Printing afresh still looks at an instruction's old line for its comment and for how its constants were spelled.
/// Here it has no such line. `docs/figures.md` holds the count.
#[test]
#[ignore = "needs ../shared"]
fn instructions_print_from_the_ir_alone() {
    let (mut instructions, mut spelled_alike) = (0, 0);
    for (path, source) in shaders("dumps").filter(|(_, source)| !source.text().contains(" ssa_")) {
        let mut shader = source.shader().clone();
        let mut lines = Vec::new();
        for body in shader.bodies_mut() {
            for instr in body.instrs().collect::<Vec<_>>() {
                lines.extend(body[instr].line.take());
            }
        }
        let printed = source.print_afresh(&shader);
        let [ours, mesas] = [&printed[..], source.text()].map(words_of_lines);
        assert_eq!(ours.len(), mesas.len(), "{}", path.display());
        instructions += lines.len();
        spelled_alike += lines.iter().filter(|&&line| ours[line as usize] == mesas[line as usize]).count();
    }
    println!("printed from the IR alone: {spelled_alike} of {instructions} instructions have the same words");
}

fn words_of_lines(text: &str) -> Vec<Vec<&str>> {
    text.lines().map(|line| line.split_whitespace().collect()).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn mesas_dce_leaves_nothing_unused() {
    let results = shaders("passes/opt_dce")
        .chain(shaders("passes/optimize"))
        .filter(|(path, _)| path.to_string_lossy().ends_with(".after.nir"));
    assert_none(results.filter_map(|(path, source)| {
        Some(format!(
            "{}: {}",
            path.display(),
            source.diagnostics().into_iter().find(|found| found.code == Code::Unused)?.message
        ))
    }));
}

#[test]
#[ignore = "needs ../shared"]
fn verdicts_are_mesas() {
    let table =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/corpus/verdicts/verdicts.tsv"))
            .unwrap();
    assert_none(shaders("verdicts").filter_map(|(path, source)| {
        let is_invalid = table.contains(&format!("\n{}\tinvalid", path.file_name()?.display()));
        let error = source.diagnostics().into_iter().find(|found| found.is_error()).map(|error| error.message);
        (error.is_some() != is_invalid).then(|| format!("{}: {error:?}", path.display()))
    }));
}

/// As people paste it: some lines of a shader, perhaps with more after a `...`.
#[test]
#[ignore = "needs ../shared"]
fn no_excerpt_of_a_valid_shader_has_an_error() {
    let mut random = fastrand::Rng::with_seed(0);
    assert_none(["dumps", "kernels"].into_iter().flat_map(shaders).filter_map(|(path, source)| {
        let lines: Vec<&str> = source.text().split_inclusive('\n').collect();
        let body = source.lines_of(random.choice(source.shader().bodies().collect::<Vec<_>>())?.0)?;
        // Text that stops at the end block's label has lost its brace, and is told so.
        let mut cuts = [0; 2].map(|_| random.usize(body.start as usize..body.end as usize - 1));
        cuts.sort_unstable();
        let start = if random.bool() { cuts[0] } else { random.usize(..=cuts[0]) };
        let rest = if random.bool() {
            format!("...\n{}", lines[random.usize(cuts[1]..lines.len())..].concat())
        } else {
            String::new()
        };
        let excerpt = lines[start..cuts[1]].concat() + &rest;
        let found =
            Source::parse(&excerpt)?.diagnostics().into_iter().find(|it| it.code.severity() <= Severity::Warning)?;
        Some(format!("{}, from line {start} with cuts at {cuts:?}: {}", path.display(), found.message))
    }));
}
