//! Turns the text in `tables/` into the enums and static data of `src/ops/`. The format is in `docs/opcodes.md`.

use std::path::Path;
use std::{env, fs};

/// Gives the Rust expression for one indented line, or `None` if the line is malformed.
type Detail = fn(&str) -> Option<String>;

fn main() {
    println!("cargo::rerun-if-changed=tables");
    generate("alu", "AluOp", Some(("AluSignature", alu_signature)));
    generate("intrinsics", "Intrinsic", Some(("IntrinsicSignature", intrinsic_signature)));
    generate("indices", "IntrinsicIndex", Some(("IndexValue", index_value)));
    generate("tex_ops", "TexOp", None);
    generate("tex_sources", "TexSource", None);
}

/// Writes a call of `table!` for `tables/{table}.txt`. `detail` is the type and the reader of its indented lines.
fn generate(table: &str, enum_name: &str, detail: Option<(&str, Detail)>) {
    let path = format!("tables/{table}.txt");
    let text = fs::read_to_string(&path).expect("the table is readable");
    let mut entries = String::new();
    let mut details: Vec<String> = Vec::new();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
        if line.starts_with(' ') {
            let (Some(list), Some(code)) = (details.last_mut(), detail.and_then(|(_, read)| read(line.trim()))) else {
                panic!("{path}:{number}: cannot read `{line}`");
            };
            *list += &format!("{code},");
        } else {
            let (name, description) = first_word(line);
            entries += &format!("r#{name} {name:?} {description:?}\n");
            details.push(String::new());
        }
    }
    let mut code = format!("table! {{ {enum_name}, \"{path}\":\n{entries}}}\n");
    if let Some((type_name, _)) = detail {
        code += &format!("static DETAILS: &[&[{type_name}]] = &[\n&[{}]];\n", details.join("],\n&["));
    }
    let directory = env::var("OUT_DIR").expect("Cargo sets OUT_DIR");
    fs::write(Path::new(&directory).join(format!("{table}.rs")), code).expect("OUT_DIR is writable");
}

fn first_word(line: &str) -> (&str, &str) {
    line.split_once(' ').map_or((line, ""), |(word, rest)| (word, rest.trim()))
}

/// The parts of a line `RELEASES INPUTS -> OUTPUT PROPERTIES`, the first two as Rust expressions.
struct Signature<'a> {
    releases: String,
    inputs: String,
    output: &'a str,
    properties: Vec<&'a str>,
}

impl<'a> Signature<'a> {
    fn read(line: &'a str, input: Detail, known_properties: &[&str]) -> Option<Self> {
        let (span, rest) = first_word(line);
        let (inputs, rest) = rest.split_once("->")?;
        let inputs: Vec<String> = inputs.split_whitespace().map(input).collect::<Option<_>>()?;
        let (output, properties) = first_word(rest.trim());
        let properties: Vec<&str> = properties.split_whitespace().collect();
        let all_known = properties.iter().all(|word| known_properties.iter().any(|known| word.starts_with(known)));
        all_known.then_some(Self { releases: releases(span)?, inputs: inputs.join(","), output, properties })
    }

    /// What follows `key` in the property that starts with it.
    fn property(&self, key: &str) -> Option<&'a str> {
        self.properties.iter().find_map(|word| word.strip_prefix(key))
    }
}

fn releases(span: &str) -> Option<String> {
    let release = |text: &str| text.split_once('.').map(|(year, number)| format!("Release({year},{number})"));
    let (first, last) = match span.strip_suffix('+') {
        Some(first) => (first, "None".to_owned()),
        None => {
            let (first, last) = span.split_once('-').unwrap_or((span, span));
            (first, format!("Some({})", release(last)?))
        }
    };
    Some(format!("Releases{{first:{},last:{last}}}", release(first)?))
}

fn alu_signature(line: &str) -> Option<String> {
    let signature = Signature::read(line, alu_operand, &["commutative", "associative"])?;
    let Signature { releases, inputs, output, .. } = &signature;
    let output = alu_operand(output)?;
    let commutative = signature.property("commutative").is_some();
    let associative = signature.property("associative").is_some();
    Some(format!(
        "AluSignature{{releases:{releases},inputs:&[{inputs}],output:{output},\
         commutative:{commutative},associative:{associative}}}"
    ))
}

/// Reads `float`, `uint32` or `float32[3]`.
fn alu_operand(word: &str) -> Option<String> {
    let (type_name, components) = word.trim_end_matches(']').split_once('[').unwrap_or((word, "0"));
    let (kind, bits) = ["Int", "Uint", "Float", "Bool"]
        .into_iter()
        .find_map(|kind| Some((kind, type_name.strip_prefix(&kind.to_lowercase())?)))?;
    let bits = if bits.is_empty() { "0" } else { bits };
    Some(format!("AluOperand{{ty:AluType{{kind:Kind::{kind},bits:{bits}}},components:{components}}}"))
}

fn intrinsic_signature(line: &str) -> Option<String> {
    let signature = Signature::read(line, components, &["bits=", "eliminate", "reorder", "indices="])?;
    let Signature { releases, inputs, output, .. } = &signature;
    let result = if *output == "none" { "None".to_owned() } else { format!("Some({})", components(output)?) };
    let bits = match (signature.property("bits=source"), signature.property("bits=")) {
        (Some(source), _) => format!("OfSource({source})"),
        (None, Some(sizes)) => format!("OneOf(&[{sizes}])"),
        (None, None) => "Any".to_owned(),
    };
    let indices = signature.property("indices=").unwrap_or("0");
    let names: Vec<&str> = indices.split(',').filter(|name| name.parse::<u8>().is_err()).collect();
    let count = indices.parse().unwrap_or(names.len());
    let can_eliminate = signature.property("eliminate").is_some();
    let can_reorder = signature.property("reorder").is_some();
    Some(format!(
        "IntrinsicSignature{{releases:{releases},sources:&[{inputs}],result:{result},result_bits:ResultBits::{bits},\
         index_count:{count},index_names:&{names:?},can_eliminate:{can_eliminate},can_reorder:{can_reorder}}}"
    ))
}

fn index_value(line: &str) -> Option<String> {
    let (name, description) = first_word(line);
    Some(format!("IndexValue{{name:{name:?},description:{description:?}}}"))
}

fn components(word: &str) -> Option<String> {
    Some(match word {
        "n" => "Components::Variable".to_owned(),
        "?" => "Components::Unchecked".to_owned(),
        _ => format!("Components::Fixed({})", word.parse::<u8>().ok()?),
    })
}
