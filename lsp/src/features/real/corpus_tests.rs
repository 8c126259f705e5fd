//! Checks against a real debug build of Mesa 23.3 or 26.0, with the corpus that it printed. CI has no Mesa, so run:
//!
//!     NIR_LSP_MESA=BUILD cargo test -p nir-lsp --bin nir-lsp real::corpus -- --ignored --nocapture

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use nir_ir::ops::Release;
use rayon::prelude::*;

use super::*;
use crate::document::{Document, Shader};
use crate::features::edits::Diff;
use crate::features::{export, log};
use crate::mesa::{Call, Checkout, Library};

const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/corpus");
/// The kernels are of this release, and the logs of every pass of a later one.
const KERNELS_RELEASE: Release = Release(23, 3);
const SHOWN_FAILURES: usize = 40;
const SHOWN_LINES: usize = 4;

fn checkout() -> Checkout {
    Checkout::open(&Checkout::named_by_environment().expect("NIR_LSP_MESA names a build")).unwrap()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

/// The documents that this release printed, with their names.
fn documents(release: Release) -> Vec<(String, Document)> {
    let corpus = Path::new(CORPUS);
    let (files, program): (Vec<_>, _) = match release {
        KERNELS_RELEASE => (files_in(&corpus.join("kernels")).iter().flat_map(|it| files_in(it)).collect(), "cat"),
        _ => (files_in(&corpus.join("every-pass")), "xzcat"),
    };
    let read = |path: &PathBuf| {
        let text = String::from_utf8(Command::new(program).arg(path).output().unwrap().stdout).unwrap();
        (path.strip_prefix(corpus).unwrap().display().to_string(), Document::new(&text))
    };
    files.iter().filter(|path| path.extension().is_some_and(|it| it == "nir" || it == "xz")).map(read).collect()
}

fn runner<'a>(program: &'a Program<'a>) -> Runner<'a> {
    Runner { program, limit: USUAL_TIME_LIMIT, is_needless: &|| false }
}

/// A line without its comment, its spacing, and the `#1` that the printer gives to a name that is taken.
fn bare(line: &str) -> String {
    let mut pieces = line.split("//").next().unwrap().split('#');
    let first = pieces.next().into_iter();
    let unnumbered = pieces.map(|piece| piece.trim_start_matches(|it: char| it.is_ascii_digit()));
    first.chain(unnumbered).flat_map(str::split_whitespace).collect()
}

/// The lines that only one of two shaders has, apart from numbering.
fn changed_lines(expected: &Source, actual: &Source) -> Vec<String> {
    let text = |text: &str| text.lines().map(bare).filter(|line| !line.is_empty()).map(|line| line + "\n").collect();
    let diff = Diff::new(text(&log::diff::renumbered(expected, actual)), text(actual.text()), Default::default());
    diff.unified.lines().skip(2).filter(|line| line.starts_with(['+', '-'])).map(String::from).collect()
}

fn difference(expected: &Source, actual: &Source) -> Result<(), String> {
    let changed = changed_lines(expected, actual);
    if changed.is_empty() { Ok(()) } else { Err(changed[..changed.len().min(SHOWN_LINES)].join("\n    ")) }
}

/// Prints how many passed and the commonest failures, and gives the share that passed.
fn report(title: &str, results: Vec<(String, Result<(), String>)>) -> f64 {
    let mut failures: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (name, result) in &results {
        let kind = result.as_ref().err().map(|reason| reason.replace(|it: char| it.is_ascii_digit(), ""));
        kind.into_iter().for_each(|kind| failures.entry(kind).or_default().push(name));
    }
    let passed = results.iter().filter(|(_, result)| result.is_ok()).count();
    println!("{title}: {passed} of {}", results.len());
    let mut failures: Vec<_> = failures.into_iter().collect();
    failures.sort_by_key(|(_, names)| std::cmp::Reverse(names.len()));
    for (kind, names) in failures.iter().take(SHOWN_FAILURES) {
        println!("  {} such as {}:\n    {kind}", names.len(), names[0]);
    }
    passed as f64 / results.len() as f64
}

fn for_each_shader(
    documents: &[(String, Document)],
    check: impl Fn(&Document, Shader) -> Option<Result<(), String>> + Sync,
) -> Vec<(String, Result<(), String>)> {
    let all = documents.iter().flat_map(|it| (0..it.1.entries().len()).map(move |index| (it, index)));
    let checked = all.collect::<Vec<_>>().into_par_iter().filter_map(|((name, document), index)| {
        Some((format!("{name} shader {}", index + 1), check(document, document.shader(index)?)?))
    });
    checked.collect()
}

#[test]
#[ignore = "needs NIR_LSP_MESA and the corpus"]
fn shaders_go_into_mesa_and_print_back_the_same() {
    let (checkout, never) = (checkout(), || false);
    let library = Library::open(&checkout, &never).unwrap();
    let with_marks = Call { code: "/* divergence */".into(), options: Vec::new() };
    let program = library.program(&with_marks, &never).unwrap();
    let round_trip = |source: &Source| {
        let input = runner::input(source, library.mesa()).map_err(|refusal| refusal.reason)?;
        match runner(&program).run(source, &input.commands(false)).map_err(|refusal| refusal.reason)? {
            Run::Done { after, .. } => difference(source, &read_result(source, &after)?),
            Run::Rejected(complaints) => Err(complaints[0].message.clone()),
            Run::Faulty(fault) => Err(fault.to_string()),
        }
    };
    let results = for_each_shader(&documents(checkout.release), |_, shader| Some(round_trip(&shader.source)));
    assert!(report("print back the same", results) >= 0.9);
}

#[test]
#[ignore = "needs NIR_LSP_MESA and the corpus"]
fn a_logs_next_pass_gives_its_next_copy() {
    let (checkout, never) = (checkout(), || false);
    let (library, documents) = (Library::open(&checkout, &never).unwrap(), documents(checkout.release));
    assert!(checkout.release > KERNELS_RELEASE, "the logs are of Mesa 26.0");
    let mut shares = Vec::new();
    for pass in ["nir_opt_dce", "nir_opt_cse", "nir_opt_copy_prop", "nir_opt_constant_folding"] {
        let program = library
            .program(&Call { code: format!("{pass}(nir) /* divergence */"), options: Vec::new() }, &never)
            .unwrap();
        let results = for_each_shader(&documents, |document, after| {
            log::pass_of(document, after.index).filter(|name| name == pass)?;
            let before = document.shader(document.lineage().previous(after.index)?)?;
            let call = || {
                let called = runner(&program).call(&before.source).map_err(|refusal| refusal.reason)?;
                let text = called.result.map_err(|fault| fault.to_string())?;
                difference(&after.source, &read_result(&before.source, &text)?)
            };
            Some(call())
        });
        shares.push(report(pass, results));
    }
    assert!(shares.iter().all(|&share| share >= 0.9), "{shares:?}");
}

/// Compiles and runs `source` as the build does NIR's own tests, and gives what they print.
fn run_as_mesas_tests(build: &Path, source: &str, folder: &Path) -> String {
    let commands: serde_json::Value =
        serde_json::from_slice(&fs::read(build.join("compile_commands.json")).unwrap()).unwrap();
    let is_test = |entry: &&serde_json::Value| entry["file"].as_str().unwrap().ends_with("nir/tests/builder_tests.cpp");
    let entry = commands.as_array().unwrap().iter().find(is_test).expect("the build has -Dbuild-tests=true");
    let compile = entry["command"].as_str().unwrap().split_once(" -MD ").unwrap().0;
    let ninja_file = fs::read_to_string(build.join("build.ninja")).unwrap();
    let link =
        ninja_file.split_once("build src/compiler/nir/nir_tests:").unwrap().1.split_once("LINK_ARGS = ").unwrap().1;
    fs::write(folder.join("exported.cpp"), source).unwrap();
    let (headers, link) = (entry["file"].as_str().unwrap().rsplit_once('/').unwrap().0, link.lines().next().unwrap());
    let script = format!(
        "{compile} -Werror -fdiagnostics-color=never -I{headers} \"$0/exported.cpp\" -o \"$0/tests\" {link} && \"$0/tests\""
    );
    let output = Command::new("sh").args(["-c", &script]).arg(folder).current_dir(build).output().unwrap();
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{}",
        complaints.lines().filter(|line| !line.starts_with(" ")).take(SHOWN_FAILURES).collect::<Vec<_>>().join("\n")
    );
    String::from_utf8(output.stdout).unwrap()
}

/// A test may number its values anew and declare its registers in another order, so this leaves out what names them.
fn instructions(source: &Source) -> Vec<String> {
    let mut rows = Vec::new();
    for (_, body) in source.shader().bodies() {
        for instr in body.instrs() {
            let operands = body.srcs(instr).map(|src| (body.op(body[src].value).name(), body.read_by(src).swizzle));
            let mut operands: Vec<String> = operands.map(|operand| format!("{operand:?}")).collect();
            if body.op(instr).is_phi() {
                operands.sort();
            }
            let op = match body.op(instr) {
                nir_ir::Op::Deref(deref) => format!("{} {} {}", body.op(instr).name(), deref.modes, deref.ty.kind()),
                nir_ir::Op::Call { .. } => "call".into(),
                op => format!("{op:?}"),
            };
            let depth = body
                .block_of(instr)
                .filter(|_| *body.op(instr) != nir_ir::Op::Undef)
                .map(|it| body.enclosing(it).count());
            rows.push(format!("{depth:?} {:?} {op} {operands:?}", body[instr].def));
        }
    }
    rows.sort();
    rows
}

#[test]
#[ignore = "needs NIR_LSP_MESA with its tests, and the corpus"]
fn exported_tests_compile_pass_and_build_the_same_instructions() {
    const EVERY: usize = 11;
    let (checkout, folder) = (checkout(), tempfile::tempdir().unwrap());
    let mut documents = documents(checkout.release);
    let seed = fs::read_to_string(Path::new(CORPUS).join("pasted/load-hazard.nir")).unwrap();
    documents.insert(0, ("the seed".into(), Document::new(&seed)));
    let all = documents.iter().flat_map(|it| (0..it.1.entries().len()).map(move |index| (it, index)));
    let sample = all
        .step_by(EVERY)
        .map(|((name, it), index)| (format!("{name} shader {}", index + 1), it.shader(index).unwrap()));
    let sample: Vec<_> = sample.collect();
    let (call, mut file) = (Call { code: "nir_print_shader(nir, stdout)".into(), options: Vec::new() }, String::new());
    for (number, (name, shader)) in sample.iter().enumerate() {
        let test = export::test(&shader.source, Some(&checkout), &format!("t{number}"), Some(&call), None, &|| false);
        let (include, rest) = test.as_deref().expect(name).split_once('\n').unwrap();
        file += &format!("{include}\nnamespace n{number} {{\n{rest}}}\n");
    }
    let printed = Document::new(&run_as_mesas_tests(checkout.build.as_ref().unwrap(), &file, folder.path()));
    assert_eq!(printed.entries().len(), sample.len());
    let compare = |(index, (name, shader)): (usize, &(String, Shader))| {
        let (expected, built) = (instructions(&shader.source), instructions(&printed.shader(index).unwrap().source));
        let differing = expected.iter().zip(&built).find(|(a, b)| a != b).map(|(a, b)| format!("{a}\n    {b}"));
        (name.clone(), if expected == built { Ok(()) } else { Err(differing.unwrap_or_default()) })
    };
    // The seed is a fragment, and gains its inputs.
    assert!(report("build the same instructions", sample.iter().enumerate().skip(1).map(compare).collect()) >= 0.9);
}

/// Removes or moves a line, or puts another word of the shader in place of one that starts alike.
fn mutate(text: &str, random: &mut fastrand::Rng) -> String {
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    let is_code = |line: &String| line.contains('%') || line.contains("decl_var");
    let code: Vec<usize> = (0..lines.len()).filter(|&line| is_code(&lines[line])).collect();
    let [line, other] = [(); 2].map(|()| random.choice(&code).copied().unwrap_or(0));
    // Sizes, names of values, swizzles, opcodes and indices each have their own first character or key.
    let kind = |word: &str| match word.split_once('=') {
        Some((key, _)) => key.to_owned(),
        None => word.chars().take(1).map(|it| if it.is_ascii_digit() { '0' } else { it }).collect(),
    };
    let words = |line: &str| -> Vec<String> {
        let words = line.split("//").next().unwrap().split([' ', ',', '(', ')']);
        words.filter(|word| !word.is_empty() && *word != "=").map(String::from).collect()
    };
    match random.usize(..8) {
        0 => _ = lines.remove(line),
        1 => lines.swap(line, other),
        _ => {
            let old = random.choice(words(&lines[line])).unwrap_or_default();
            let alike =
                code.iter().flat_map(|&line| words(&lines[line])).filter(|new| kind(new) == kind(&old) && *new != old);
            let new = random.choice(alike.collect::<Vec<_>>()).unwrap_or(old.clone());
            lines[line] = lines[line].replacen(&old, &new, 1);
        }
    }
    lines.join("\n") + "\n"
}

#[test]
#[ignore = "needs NIR_LSP_MESA and the corpus"]
fn our_verdicts_on_mutants_are_the_real_validators() {
    const MUTANTS: u64 = 2_000;
    const MOST_LINES: usize = 300;
    let (checkout, never) = (checkout(), || false);
    let (library, documents) = (Library::open(&checkout, &never).unwrap(), documents(checkout.release));
    let program = library.program(&Call::default(), &never).unwrap();
    let texts =
        documents.iter().flat_map(|(_, it)| it.entries().iter().map(|entry| it.text().byte_slice(entry.range.clone())));
    let texts: Vec<String> = texts.filter(|text| text.len_lines() < MOST_LINES).map(String::from).collect();
    let judge = |seed: u64| {
        let mut random = fastrand::Rng::with_seed(seed);
        let mutant = Source::parse(&mutate(random.choice(&texts)?, &mut random))?;
        let real = runner(&program).validate(&mutant).ok()?.into_iter().next();
        let verdict = match (real, mutant.diagnostics().into_iter().find(|found| found.is_error())) {
            (Some(real), None) => Err(format!("only Mesa: {}", real.message)),
            (None, Some(ours)) => Err(format!("only ours: {}", ours.message)),
            _ => Ok(()),
        };
        Some((format!("seed {seed}"), verdict))
    };
    assert!(report("the same verdict", (0..MUTANTS).into_par_iter().filter_map(judge).collect()) >= 0.98);
}

/// The fault is planted in the call, so that the checkout stays as it is: constant folding, and then a signed shift
/// wherever there was an unsigned one.
#[test]
#[ignore = "needs NIR_LSP_MESA and the corpus"]
fn a_planted_fault_is_reduced_to_a_few_instructions() {
    const MOST_INSTRUCTIONS: usize = 15;
    let code = "nir_opt_constant_folding(nir); \
        nir_foreach_block(block, nir_shader_get_entrypoint(nir)) nir_foreach_instr(instr, block) \
        if (instr->type == nir_instr_type_alu && nir_instr_as_alu(instr)->op == nir_op_ushr) \
        nir_instr_as_alu(instr)->op = nir_op_ishr";
    let (library, never) = (Library::open(&checkout(), &|| false).unwrap(), || false);
    let program = library.program(&Call { code: code.into(), options: Vec::new() }, &never).unwrap();
    let is_miscompiled = |source: &Source| {
        let after =
            runner(&program).call(source).ok().and_then(|called| read_result(source, &called.result.ok()?).ok());
        let report = after.and_then(|after| compare(source, &after, &never));
        report.is_some_and(|report| matches!(report.verdict, equiv::Verdict::Different(_)))
    };
    let kernels = documents(KERNELS_RELEASE).into_iter().filter(|(name, _)| name.ends_with("opt.nir"));
    let shaders = kernels.filter_map(|(_, document)| document.shader(0)).filter(|it| it.source.text().contains("ushr"));
    let largest = shaders.filter(|it| is_miscompiled(&it.source)).max_by_key(|it| it.ir().instruction_count()).unwrap();
    let reduced = nir_reduce::reduce(&largest.source, &|it| is_miscompiled(it.source), Default::default()).unwrap();
    println!("{:?}", reduced.progress);
    assert!(reduced.progress.instructions <= MOST_INSTRUCTIONS);
}
