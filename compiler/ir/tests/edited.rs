//! A shader that is edited in place is the one that reading its new text gives, but for its ids.

use std::fmt::Write;
use std::ops::Range;

use fastrand::Rng;
use nir_ir::{Op, Source};
use nir_syntax::{Cache, find_shaders};

const SUM: &str = include_str!("../../../examples/sum.nir");
const DRIVER: &str = include_str!("../../../examples/driver.log");

/// All that a feature can see of `source`, with lines and names for ids.
fn described(source: &Source) -> String {
    let (shader, diagnostics) = (source.shader(), source.diagnostics());
    let mut text = format!("{:?}\n{:?}\n{diagnostics:?}\n", shader.header, shader.variables);
    let is_valid = !diagnostics.iter().any(|diagnostic| diagnostic.is_error());
    for (_, body) in shader.bodies() {
        let mut inputs: Vec<_> = body.inputs().map(|input| (body.value_name(input), body.shape(input))).collect();
        inputs.sort_by(|a, b| a.0.cmp(&b.0));
        _ = writeln!(text, "{} {inputs:?}", body.is_fragment());
        for instr in body.instrs() {
            let sources: Vec<_> = body.srcs(instr).map(|src| (body[body[src].value].line, body[src].role)).collect();
            let is_mapped = body[instr].line.and_then(|line| source.instr_at(line)).map(|(_, own)| own == instr);
            let mut uses: Vec<_> =
                body.uses(instr).map(|src| (body[body.user(src)].line, body.src_index(src))).collect();
            // Only passes mind the order, and they take no shader with errors. Binding a literal index upsets it.
            if !is_valid
                || matches!(body.op(instr), Op::Const(_) | Op::Deref(_)) && source.text().contains("deref_array")
            {
                uses.sort_unstable();
            }
            _ = writeln!(text, "{:?} {:?} {sources:?} {uses:?} {is_mapped:?}", body.block_of(instr), body[instr]);
        }
    }
    text
}

/// Makes `count` edits to each shader of `file`, one upon the other. `choose` makes one up for the text as it is.
fn check(file: &str, count: usize, mut choose: impl FnMut(&str) -> Option<(Range<usize>, String)>) {
    let cache = Cache::default();
    for found in find_shaders(file) {
        let mut source = Source::read(file[found.range.clone()].into(), &found, &cache);
        for _ in 0..count {
            let Some((range, typed)) = choose(source.text()) else { continue };
            source = source.edited(range.clone(), &typed, &found, &cache);
            let fresh = Source::read(source.text().into(), &found, &cache);
            let (own, expected) = (described(&source), described(&fresh));
            let difference = own.lines().zip(expected.lines()).find(|(own, expected)| own != expected);
            assert!(own == expected, "{difference:#?}\nafter {typed:?} at {range:?} of\n{}", source.text());
            assert_eq!(nir_ir::validate(source.shader()).len(), nir_ir::validate(fresh.shader()).len());
        }
    }
}

fn files() -> impl Iterator<Item = String> {
    let paths = glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/**/*.nir")).unwrap();
    paths.map(|path| std::fs::read_to_string(path.unwrap()).unwrap())
}

#[test]
fn nothing_of_the_earlier_version_shows() {
    let mut random = Rng::with_seed(0);
    for file in files() {
        let lines: Vec<&str> = file.split_inclusive('\n').collect();
        check(&file, 8, |text| {
            let start = random.usize(..=text.len());
            let range = start..text.len().min(start + random.choice([0, 1, 40, 400]).unwrap());
            let line = random.choice(&lines).unwrap();
            let typed = random.choice(["", "7", "\n", "\nimpl other {\n", line]).unwrap();
            text.get(range.clone()).map(|_| (range, typed.into()))
        });
    }
}

/// Replaces a word behind the `=` of a line that looks like an ALU instruction.
fn edit_a_word(text: &str, random: &mut Rng) -> Option<(Range<usize>, String)> {
    const OPCODES: [&str; 7] = ["iadd", "fmul", "mov", "ffma_weak", "iad", "fadd!", "iadd.nsw"];
    const ENDINGS: [&str; 9] = ["", "", "", ".x", ".q", " (0x1)", ", %1", " // preserve:sz", " note"];
    let is_alu = |&(start, _): &(usize, &str)| text[start + 3..].starts_with(['i', 'f', 'm', 'u', 'v', 'b']);
    let start = random.choice(text.match_indices(" = ").filter(is_alu).collect::<Vec<_>>())?.0 + 3;
    let rest = text[start..].lines().next()?;
    let word = random.choice(rest.match_indices('%').map(|(at, _)| at).chain([0]).collect::<Vec<_>>())?;
    let length = rest[word..].find([' ', ',']).unwrap_or(rest.len() - word);
    let typed = if word == 0 {
        random.choice(OPCODES)?.into()
    } else {
        let (sign, number) = (if random.u8(..16) == 0 { "-" } else { "" }, random.choice([8, 30, 300])?);
        format!("{sign}%{}{}", random.u32(..number), random.choice(ENDINGS)?)
    };
    Some((start + word..start + word + length, typed))
}

/// Most edits are undone by the next, so that the shader stays nearly valid, as it does under a user's hands.
#[test]
fn an_instruction_that_is_read_alone_is_as_if_all_were_read() {
    let mut random = Rng::with_seed(0);
    let examples = [SUM, DRIVER].into_iter().flat_map(|text| std::iter::repeat_n(text.to_owned(), 20));
    for file in examples.chain(files()) {
        let mut undo: Option<(String, Range<usize>, String)> = None;
        check(&file, 12, |text| {
            if let Some((_, range, old)) = undo.take().filter(|(edited, ..)| edited == text && random.u8(..4) > 0) {
                return Some((range, old));
            }
            let (range, typed) = edit_a_word(text, &mut random)?;
            let edited = [&text[..range.start], &typed, &text[range.end..]].concat();
            undo = Some((edited, range.start..range.start + typed.len(), text[range.clone()].into()));
            Some((range, typed))
        });
    }
}

#[test]
fn an_edit_that_bears_on_another_line_shows_there() {
    let check_edit = |body: &str, old: &str, typed: &str| {
        let text = format!("impl main {{\nblock b0:\n{body}block b1:\n}}\n");
        check(&text, 1, |text| text.find(old).map(|start| (start..start + old.len(), typed.into())));
    };
    check_edit("32 %0 = undefined\n32 %1 = ineg %9\n32 %2 = inot %9\n", "%9", "%0");
    check_edit("32 %1 = iadd %8, %9\n32 %2 = undefined\n", "%8", "%2.q");
    let index_of_one_of_two = "decl_var  INTERP_MODE_NONE none uint[2] a\n32 %0 = load_const (0x00000001)\n\
        32 %1 = load_const (0x00000001)\n32 %2 = ineg %0\n32 %3 = deref_var &a (function_temp uint[2])\n\
        32 %4 = deref_array &(*%3)[1] (function_temp uint)\n";
    check_edit(index_of_one_of_two, "ineg %0", "ineg %1");
}

/// A fresh reading has no room for the input that was dropped.
#[test]
fn mending_an_operand_reads_no_other_line() {
    let (broken, cache) = (SUM.replace("imul %10, %10", "imul %10, %99"), Cache::default());
    let (found, start) = (find_shaders(&broken).next().unwrap(), broken.find("%99").unwrap());
    let mended = Source::read(broken, &found, &cache).edited(start..start + 3, "%10", &found, &cache);
    let capacity = |source: &Source| source.shader().bodies().map(|(_, body)| body.instr_capacity()).sum::<usize>();
    assert_eq!(capacity(&mended), capacity(&Source::parse(SUM).unwrap()) + 1);
}
