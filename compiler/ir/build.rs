//! Turns the text in `tables/` into the enums and static data of `src/ops/`.
//! The format is in `docs/internals/opcodes.md`.

use std::path::Path;
use std::{env, fs};

/// Gives the Rust expression for one indented line, or `None` if the line is malformed.
type Detail = fn(&str) -> Option<String>;
/// Likewise for the facts of an entry.
type Columns = fn(&mut Facts) -> Option<String>;

fn main() {
    println!("cargo::rerun-if-changed=tables");
    generate("alu", "AluOp", Some(("AluFacts", alu_facts)), Some(("AluSignature", alu_signature)));
    let signatures = ("IntrinsicSignature", intrinsic_signature as Detail);
    generate("intrinsics", "Intrinsic", Some(("IntrinsicFacts", intrinsic_facts)), Some(signatures));
    generate("indices", "IntrinsicIndex", Some(("IndexFacts", index_facts)), None);
    generate("header", "HeaderKey", Some(("HeaderFacts", header_facts)), None);
    generate("tex_ops", "TexOp", Some(("TexFacts", tex_facts)), None);
    generate("tex_sources", "TexSource", None, None);
    generate_index_types();
}

/// An unindented line of a table, and the indented ones below it.
struct Entry<'a> {
    name: &'a str,
    facts: Facts<'a>,
    description: &'a str,
    details: Vec<&'a str>,
}

fn read_entries(text: &str) -> Vec<Entry<'_>> {
    let mut entries: Vec<Entry> = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if line.starts_with(' ') {
            entries.last_mut().expect("a table starts with an entry").details.push(line.trim());
            continue;
        }
        let (name, rest) = first_word(line);
        let (facts, description) = rest.strip_prefix('{').and_then(|rest| rest.split_once('}')).unwrap_or(("", rest));
        let facts = Facts(facts.split_whitespace().map(|fact| fact.split_once('=').unwrap_or((fact, ""))).collect());
        entries.push(Entry { name, facts, description: description.trim(), details: Vec::new() });
    }
    entries
}

/// Writes a call of `table!` for `tables/{table}.txt`. `columns` and `detail` are the type and the reader of its facts
/// and of its indented lines.
fn generate(table: &str, enum_name: &str, columns: Option<(&str, Columns)>, detail: Option<(&str, Detail)>) {
    let path = format!("tables/{table}.txt");
    let text = fs::read_to_string(&path).expect("the table is readable");
    let (mut names, mut all_facts, mut all_details) = (String::new(), String::new(), String::new());
    for Entry { name, mut facts, description, details } in read_entries(&text) {
        names += &format!("r#{name} {name:?} {description:?}\n");
        if let Some((_, read)) = columns {
            all_facts += &read(&mut facts).unwrap_or_else(|| panic!("{path}: cannot read the facts of `{name}`"));
            all_facts += ",\n";
        }
        assert!(facts.0.is_empty(), "{path}: `{name}` has unknown facts: {:?}", facts.0);
        let read =
            |line| detail.and_then(|(_, read)| read(line)).unwrap_or_else(|| panic!("{path}: cannot read `{line}`"));
        all_details += &format!("&[{}],\n", details.into_iter().map(read).collect::<Vec<_>>().join(","));
    }
    let mut code = format!("table! {{ {enum_name}, \"{path}\":\n{names}}}\n");
    if let Some((type_name, _)) = columns {
        code += &format!("static FACTS: &[{type_name}] = &[\n{all_facts}];\n");
    }
    if let Some((type_name, _)) = detail {
        code += &format!("static DETAILS: &[&[{type_name}]] = &[\n{all_details}];\n");
    }
    write(table, &code);
}

/// Writes a call of `index_types!`, with each index's name, getter and type.
fn generate_index_types() {
    let text = fs::read_to_string("tables/indices.txt").expect("the table is readable");
    let mut rows = String::new();
    for Entry { name, mut facts, description, .. } in read_entries(&text) {
        let type_name = facts.take("type").unwrap_or_else(|| panic!("the index `{name}` has no type"));
        rows += &format!("{name} {} {type_name} {description:?}\n", facts.take("getter").unwrap_or(name));
    }
    write("index_types", &format!("index_types! {{\n{rows}}}\n"));
}

fn write(name: &str, code: &str) {
    let directory = env::var("OUT_DIR").expect("Cargo sets OUT_DIR");
    fs::write(Path::new(&directory).join(format!("{name}.rs")), code).expect("OUT_DIR is writable");
}

/// The `key=value` pairs in an entry's braces. Each is taken once, so that what is left is a mistake.
struct Facts<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Facts<'a> {
    fn take(&mut self, key: &str) -> Option<&'a str> {
        let position = self.0.iter().position(|&(written, _)| written == key)?;
        Some(self.0.remove(position).1)
    }

    /// `load=task_payload` gives `Memory::TaskPayload`.
    fn variant(&mut self, key: &str, enum_name: &str) -> Option<String> {
        Some(variant(enum_name, self.take(key)?))
    }

    /// For the enums whose variants are spelled as Mesa spells them.
    fn entries(&mut self, key: &str, enum_name: &str) -> Option<String> {
        let entries: Vec<String> = self.take(key)?.split(',').map(|name| format!("{enum_name}::r#{name}")).collect();
        Some(entries.join(","))
    }
}

fn variant(enum_name: &str, word: &str) -> String {
    let mut code = format!("{enum_name}::");
    for part in word.split('_') {
        code += &part[..1].to_uppercase();
        code += &part[1..];
    }
    code
}

fn optional(code: Option<String>) -> String {
    code.map_or("None".into(), |code| format!("Some({code})"))
}

fn alu_facts(facts: &mut Facts) -> Option<String> {
    let vendor = optional(facts.variant("vendor", "Vendor"));
    let derivative = optional(facts.variant("derivative", "Derivative"));
    let compares = optional(facts.entries("compares", "AluOp").map(|pair| format!("({pair})")));
    let like = optional(facts.entries("like", "AluOp"));
    Some(format!("AluFacts{{vendor:{vendor},derivative:{derivative},compares:{compares},like:{like}}}"))
}

fn intrinsic_facts(facts: &mut Facts) -> Option<String> {
    let mut effect = None;
    for kind in ["load", "store", "atomic", "copy", "query"] {
        if let Some(memory) = facts.variant(kind, "Memory") {
            effect = Some(format!("{}({memory})", variant("Effect", kind)));
        }
    }
    let effect = facts.take("barrier").map(|_| "Effect::Barrier".into()).or(effect).unwrap_or("Effect::Other".into());
    let roles = facts.take("sources").unwrap_or_default().split_terminator(',');
    let sources = roles.map(|role| variant("SourceRole", role)).collect::<Vec<_>>().join(",");
    let op = optional(facts.variant("op", "AtomicOp"));
    let successor = optional(facts.entries("successor", "Intrinsic"));
    let like = optional(facts.entries("like", "Intrinsic"));
    let derivative = optional(facts.variant("derivative", "Derivative"));
    let lanes = facts.variant("lanes", "Lanes").unwrap_or("Lanes::Own".into());
    let uniform = facts.variant("uniform", "Uniformity").unwrap_or("Uniformity::Never".into());
    let hints = facts.entries("hints", "IntrinsicIndex").unwrap_or_default();
    let vendor = optional(facts.variant("vendor", "Vendor"));
    Some(format!(
        "IntrinsicFacts{{effect:{effect},sources:&[{sources}],op:{op},successor:{successor},like:{like},\
         derivative:{derivative},lanes:{lanes},uniform:{uniform},hints:&[{hints}],vendor:{vendor}}}"
    ))
}

fn index_facts(facts: &mut Facts) -> Option<String> {
    facts.take("type")?;
    facts.take("getter");
    let is_hint = facts.take("hint").is_some();
    let is_numeric = facts.take("numeric").is_some();
    let syntax = ["bare", "phrase", "call"].into_iter().find(|syntax| facts.take(syntax).is_some());
    let syntax = variant("Syntax", syntax.unwrap_or("assignment"));
    Some(format!("IndexFacts{{is_hint:{is_hint},is_numeric:{is_numeric},syntax:{syntax}}}"))
}

fn header_facts(facts: &mut Facts) -> Option<String> {
    let (form, bits) = (facts.variant("form", "HeaderForm")?, optional(facts.variant("of", "HeaderBits")));
    Some(format!("HeaderFacts{{form:{form},bits:{bits}}}"))
}

fn tex_facts(facts: &mut Facts) -> Option<String> {
    let lanes = facts.variant("lanes", "Lanes").unwrap_or("Lanes::Own".into());
    Some(format!("TexFacts{{lanes:{lanes},vendor:{}}}", optional(facts.variant("vendor", "Vendor"))))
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

fn components(word: &str) -> Option<String> {
    Some(match word {
        "n" => "Components::Variable".to_owned(),
        "?" => "Components::Unchecked".to_owned(),
        _ => format!("Components::Fixed({})", word.parse::<u8>().ok()?),
    })
}
