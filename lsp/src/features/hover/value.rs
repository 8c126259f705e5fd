//! Hover on a value or a register.

use nir_eval::{Knowledge, kind_of};
use nir_ir::analysis::Divergence;
use nir_ir::ops::Kind;
use nir_ir::{Body, Op, Shape, Value, count, float};

use super::{line_number, list_lines, markdown, quote};
use crate::document::{Function, Shader};
use crate::features::inlay_hints::is_hidden;

/// Nothing for a value that is not defined, which has its diagnostic.
pub(super) fn describe(shader: &Shader, function: Function, value: Value, with_uses: bool) -> Option<Vec<String>> {
    let body = function.body;
    let mut paragraphs: Vec<String> = quote(shader, body[value].line).into_iter().collect();
    paragraphs.push(match body.op(value) {
        Op::Input if body.is_fragment() => {
            format!(
                "{} is an input of this fragment: {}",
                markdown::code(&body.value_name(value)),
                type_of(body, value)
            )
        }
        Op::Input => return None,
        _ => type_and_place(shader, body, value),
    });
    if let Some(components) = body.constant(value) {
        paragraphs.push(constant_table(body.shape(value), components));
    } else if body.register_shape(value).is_none() && body.block_of(value).is_some() && shader.errors().next().is_none()
    {
        paragraphs.push(divergence(shader, function, value));
        paragraphs.extend(range_and_bits(shader, body, value));
    }
    if with_uses {
        paragraphs.push(list_lines(shader, "use", body.users(value).filter_map(|user| body[user].line).collect()));
    }
    Some(paragraphs)
}

/// "32-bit float · block `b1` · loop depth 1 · line 12"
fn type_and_place(shader: &Shader, body: &Body, value: Value) -> String {
    let mut facts = vec![type_of(body, value)];
    if let Some(block) = body.block_of(value) {
        facts.extend(body[block].number.map(|_| format!("block `{}`", body.block_name(block))));
        facts.push(format!("loop depth {}", body.loop_depth(block)));
    }
    facts.extend(body[value].line.map(|line| format!("line {}", line_number(shader, line))));
    facts.join(" · ")
}

/// "4 × 32-bit float". NIR values have no type, so it is what the instruction makes them as.
fn type_of(body: &Body, value: Value) -> String {
    if let Some(shape) = body.register_shape(value) {
        let length =
            body.op(value).indices().and_then(|indices| indices.num_array_elems().known()).filter(|&length| length > 0);
        return length.map_or_else(
            || format!("Register of {}", size(shape)),
            |length| format!("Register array, {length} of {}", size(shape)),
        );
    }
    if let Op::Deref(deref) = body.op(value) {
        let (pointee, modes) = (markdown::code(deref.ty.name()), markdown::code(&deref.modes.to_string()));
        return format!("{} pointer to {pointee} in {modes}", size(body.shape(value)));
    }
    let kind = kind_of(body, value).map_or(String::new(), |kind| format!(" {}", kind.name()));
    format!("{}{kind}", size(body.shape(value)))
}

fn size(shape: Shape) -> String {
    match (shape.bits, shape.components) {
        (0, 0) => "size unknown".into(),
        (0, components) => count(components.into(), "component"),
        (bits, 0 | 1) => format!("{bits}-bit"),
        (bits, components) => format!("{components} × {bits}-bit"),
    }
}

/// ".y: ", or nothing for a scalar.
fn component_label(shape: Shape, component: u8) -> String {
    let letter = nir_ir::Swizzle::splat(component, 1).letters(shape.components);
    if shape.components > 1 { format!(".{letter}: ") } else { String::new() }
}

fn range_and_bits(shader: &Shader, body: &Body, value: Value) -> Option<String> {
    let (knowledge, shape) = (Knowledge::around(&shader.ir().header, body, value), body.shape(value));
    let rows = (0..shape.components).filter_map(|component| {
        let known = knowledge.of(body, value, component);
        let known = match known.as_constant().filter(|_| kind_of(body, value) == Some(Kind::Float)) {
            Some(constant) => format!("always {} ({constant:#x})", float_text(shape.bits, constant)),
            None => known.to_string(),
        };
        (!known.is_empty()).then(|| format!("{}{known}", component_label(shape, component)))
    });
    let rows: Vec<String> = rows.collect();
    (!rows.is_empty())
        .then(|| format!("Known:{}{}", if shape.components > 1 { "  \n" } else { " " }, rows.join("  \n")))
}

/// With no more digits than its size holds.
fn float_text(bits: u8, encoding: u64) -> String {
    let number = float::to_f64(bits, encoding);
    if bits == 64 { format!("{number:?}") } else { format!("{:?}", number as f32) }
}

fn constant_table(shape: Shape, components: &[u64]) -> String {
    let rows = components.iter().zip(0..).map(|(&component, index)| {
        let label = component_label(shape, index);
        if shape.bits == 1 {
            return format!("{label}`{}`", component != 0);
        }
        let signed = shape.signed(component);
        let integer = if signed < 0 { format!("`{signed}`, unsigned `{component}`") } else { format!("`{signed}`") };
        let float =
            if shape.bits >= 16 { format!(" · float `{}`", float_text(shape.bits, component)) } else { String::new() };
        format!("{label}hex `0x{component:0digits$x}` · integer {integer}{float}", digits = usize::from(shape.bits / 4))
    });
    rows.collect::<Vec<_>>().join("  \n")
}

fn divergence(shader: &Shader, function: Function, value: Value) -> String {
    let body = function.body;
    let cause = Divergence::nearby_cause(shader.ir(), body, value).or_else(|| function.divergence().cause(value));
    // The driver knows more than the text says, such as what its hardware keeps uniform.
    let (verdict, cause) = match (body[value].divergent, cause) {
        (Some(true), None) => return "Mesa marks it divergent, which the text alone doesn't show.".into(),
        (_, None) => return "Uniform across the subgroup.".into(),
        (Some(false), Some(cause)) => ("Mesa marks it uniform, which the text alone doesn't show", cause),
        (None, Some(cause)) if is_hidden(body, cause) => ("Its divergence is unknown", cause),
        (_, Some(cause)) => ("Divergent", cause),
    };
    let opcode = markdown::code(&body.op(cause).written_name());
    let place = body[cause].line.map_or(String::new(), |line| format!(" on line {}", line_number(shader, line)));
    let reason = match body.op(cause) {
        Op::Input => format!("{} is not shown", markdown::code(&body.value_name(cause))),
        Op::Gap => format!("code is left out{place}"),
        _ if is_hidden(body, cause) => format!("the text doesn't show what {opcode}{place} gives"),
        _ if cause == value => format!("{opcode} can differ between invocations"),
        _ => format!("it depends on {opcode}{place}"),
    };
    format!("{verdict}: {reason}.")
}
