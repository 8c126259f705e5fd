//! A test's instructions. Each is the usual call of `nir_builder` where that makes just this instruction.

use cranelift_entity::EntityRef;
use nir_ir::ops::{AluOp, HeaderKey, Kind, Release};
use nir_ir::{Body, Func, Instr, Jump, Operand, Shape, Stage, Value, float};
use nir_passes::Refusal;

use super::Writer;
use super::control::{arms_of_phi, block_name};
use crate::c::{Constant, Setting};
use crate::translate::{DerefStep, Operation, TypeId, refuse};

/// From then on `nir_def_as_alu` and its kin exist.
const DEF_CASTS: Release = Release(25, 3);
/// Larger integers are written in hexadecimal.
const LARGEST_DECIMAL: i64 = 4096;

pub(super) fn value_name(body: &Body, instr: Instr) -> String {
    body[instr].number.map_or_else(|| format!("new{}", instr.index()), |number| format!("v{number}"))
}

impl Writer<'_> {
    /// Each as a `nir_def *`.
    pub(super) fn sources(&self, body: &Body, instr: Instr) -> Result<Vec<String>, Refusal> {
        let too_early = |value| refuse(body, instr, &format!("reads {} above its definition", body.value_name(value)));
        body.sources(instr).map(|value| self.names[value].clone().ok_or_else(|| too_early(value))).collect()
    }

    /// The result of `call` is the instruction's value, if it has one. Gives its name, or none if nothing needs one.
    pub(super) fn define(&mut self, body: &Body, instr: Instr, call: &str, is_needed: bool) -> String {
        let name = value_name(body, instr);
        match body[instr].def {
            _ if !is_needed && !body.has_uses(instr) => self.line(format!("{call};")),
            Some(_) => self.line(format!("nir_def *{name} = {call};")),
            None => self.line(format!("nir_intrinsic_instr *{name} = {call};")),
        }
        self.names[instr] = Some(name.clone());
        name
    }

    /// The instruction of that kind, such as `alu`, that defines a `nir_def *`.
    pub(super) fn instruction_of(&self, kind: &str, def: &str) -> String {
        match self.translator.mesa.has(DEF_CASTS, |headers| headers.has_function("nir_def_as_alu")) {
            true => format!("nir_def_as_{kind}({def})"),
            false => format!("nir_instr_as_{kind}({def}->parent_instr)"),
        }
    }

    pub(super) fn instruction(&mut self, body: &Body, instr: Instr) -> Result<(), Refusal> {
        let Some(operation) = self.translator.instruction(body, instr)? else { return Ok(()) };
        let sources = if body.op(instr).is_phi() { Vec::new() } else { self.sources(body, instr)? };
        let Shape { bits, components } = body.shape(instr);
        match operation {
            Operation::Alu { name, settings } => {
                let call = self.alu(body, instr, name, &sources);
                let name = self.define(body, instr, &call, !settings.is_empty());
                self.set(&format!("{}->", self.instruction_of("alu", &name)), &settings);
            }
            Operation::Const(values) => {
                let call = self.constant(body, instr, values);
                self.define(body, instr, &call, false);
            }
            Operation::Undef => _ = self.define(body, instr, &format!("nir_undef(b, {components}, {bits})"), false),
            Operation::Intrinsic { name, indices } => self.intrinsic(body, instr, name, &sources, indices),
            Operation::Tex { roles, settings } => {
                let name = self.create(body, instr, "tex", &format!(", {}", roles.len()));
                self.set(&format!("{name}->"), &settings);
                for (position, (role, source)) in roles.iter().zip(sources).enumerate() {
                    self.line(format!("{name}->src[{position}] = nir_tex_src_for_ssa({role}, {source});"));
                }
                self.line(format!("nir_builder_instr_insert(b, &{name}->instr);"));
            }
            Operation::Deref { step, modes, ty, settings } => {
                self.deref(body, instr, step, &sources, (modes, ty), &settings);
            }
            Operation::Phi => match arms_of_phi(body, instr) {
                Some(arms) => {
                    let [then, otherwise] = arms.map(|value| self.names[value].clone().unwrap_or_default());
                    self.define(body, instr, &format!("nir_if_phi(b, {then}, {otherwise})"), false);
                }
                None => _ = self.create(body, instr, "phi", ""),
            },
            Operation::Call(callee) => self.call(body, instr, callee, &sources),
            Operation::Jump(Jump::Goto(target), _) => self.line(format!("nir_goto(b, {});", block_name(body, target))),
            Operation::Jump(Jump::GotoIf(then, otherwise), _) => {
                let name = value_name(body, instr);
                self.line(format!("nir_jump_instr *{name} = nir_jump_instr_create(b->shader, nir_jump_goto_if);"));
                self.line(format!("{name}->condition = nir_src_for_ssa({});", sources.concat()));
                self.line(format!("{name}->target = {};", block_name(body, then)));
                self.line(format!("{name}->else_target = {};", block_name(body, otherwise)));
                self.line(format!("nir_builder_instr_insert(b, &{name}->instr);"));
            }
            Operation::Jump(_, kind) => self.line(format!("nir_jump(b, {kind});")),
        }
        Ok(())
    }

    /// Makes an instruction of that kind with its result, to be filled in and inserted. Gives its name.
    fn create(&mut self, body: &Body, instr: Instr, kind: &str, arguments: &str) -> String {
        let (name, Shape { bits, components }) = (value_name(body, instr), body.shape(instr));
        self.line(format!("nir_{kind}_instr *{name} = nir_{kind}_instr_create(b->shader{arguments});"));
        self.line(format!("nir_def_init(&{name}->instr, &{name}->def, {components}, {bits});"));
        self.names[instr] = Some(format!("&{name}->def"));
        name
    }

    fn alu(&mut self, body: &Body, instr: Instr, name: &str, sources: &[String]) -> String {
        let (operands, Shape { bits, components }) = (body.operands(instr).collect::<Vec<_>>(), body.shape(instr));
        let is_whole = |operand: &Operand| operand.swizzle.is_whole(body.shape(operand.value).components);
        let has_builder = self.translator.mesa.headers().is_none_or(|it| it.has_function(&format!("nir_{name}")));
        let op = body.op(instr).alu();
        if op.is_some_and(|op| builds_itself(body, instr, op)) && has_builder && operands.iter().all(is_whole) {
            return format!("nir_{name}(b, {})", sources.join(", "));
        }
        if let (Some(AluOp::mov), [operand], 1) = (op, operands.as_slice(), components) {
            return format!("nir_channel(b, {}, {})", sources.concat(), operand.swizzle.get(0));
        }
        self.needs_alu_helper = true;
        let swizzled = |(source, operand): (&String, &Operand)| {
            let lanes: Vec<String> = operand.swizzle.iter().map(|component| component.to_string()).collect();
            format!("{{{source}, {{{}}}}}", lanes.join(", "))
        };
        let sources: Vec<String> = sources.iter().zip(&operands).map(swizzled).collect();
        format!("alu(nir_op_{name}, {components}, {bits}, {{{}}})", sources.join(", "))
    }

    fn constant(&mut self, body: &Body, instr: Instr, values: &[u64]) -> String {
        let shape = body.shape(instr);
        let floats: Option<Vec<String>> = values.iter().map(|&bits| float_literal(body, instr, bits)).collect();
        let integers: Vec<String> = values.iter().map(|&bits| integer_literal(shape, bits)).collect();
        match (shape.bits, values, floats) {
            (1, &[value], _) => format!("nir_imm_{}(b)", value != 0),
            (32, [_], Some(floats)) => format!("nir_imm_float(b, {})", floats.concat()),
            (32, [_], None) => format!("nir_imm_int(b, {})", integers.concat()),
            (bits, [_], _) => format!("nir_imm_intN_t(b, {}, {bits})", integers.concat()),
            (32, _, Some(floats)) if values.len() <= 4 => {
                format!("nir_imm_vec{}(b, {})", values.len(), floats.join(", "))
            }
            (32, _, None) if values.len() <= 4 => format!("nir_imm_ivec{}(b, {})", values.len(), integers.join(", ")),
            (bits, ..) => {
                let name = format!("values_of_{}", value_name(body, instr));
                self.line(format!("const nir_const_value {name}[] = {{"));
                for value in values {
                    self.line(format!("   nir_const_value_for_raw_uint({value:#x}, {bits}),"));
                }
                self.line("};");
                format!("nir_build_imm(b, {}, {bits}, {name})", values.len())
            }
        }
    }

    fn deref(
        &mut self,
        body: &Body,
        instr: Instr,
        step: DerefStep,
        sources: &[String],
        (modes, ty): (Constant, Option<TypeId>),
        settings: &[Setting],
    ) {
        let parent = body.sources(instr).next().map(|parent| value_name(body, parent)).unwrap_or_default();
        let last_source = sources.last().cloned().unwrap_or_default();
        let call = match step {
            DerefStep::Var(var) => format!("nir_build_deref_var(b, {})", self.variable_name(var)),
            DerefStep::Array => format!("nir_build_deref_array(b, {parent}, {last_source})"),
            DerefStep::Wildcard => format!("nir_build_deref_array_wildcard(b, {parent})"),
            DerefStep::PtrAsArray => format!("nir_build_deref_ptr_as_array(b, {parent}, {last_source})"),
            DerefStep::Struct(position) => format!("nir_build_deref_struct(b, {parent}, {position})"),
            DerefStep::Cast => {
                let ty = ty.map(|id| self.type_expression(id)).unwrap_or_default();
                format!("nir_build_deref_cast(b, {last_source}, {modes}, {ty}, 0)")
            }
        };
        let (name, shape) = (value_name(body, instr), body.shape(instr));
        let is_resized = matches!(step, DerefStep::Var(_)) && shape != self.usual_pointer();
        // A step takes its parent's modes, which a pass may since have narrowed.
        let modes_of = |value: Value| body.op(value).deref().map(|deref| &deref.modes);
        let is_step = !matches!(step, DerefStep::Var(_) | DerefStep::Cast);
        let has_own_modes = is_step && body.sources(instr).next().and_then(modes_of) != modes_of(instr);
        if !body.has_uses(instr) && !is_resized && !has_own_modes && settings.is_empty() {
            return self.line(format!("{call};"));
        }
        self.line(format!("nir_deref_instr *{name} = {call};"));
        self.names[instr] = Some(format!("&{name}->def"));
        self.set(&format!("{name}->"), settings);
        if has_own_modes {
            self.line(format!("{name}->modes = {modes};"));
        }
        if is_resized {
            self.line(format!("{name}->def.num_components = {};", shape.components));
            self.line(format!("{name}->def.bit_size = {};", shape.bits));
        }
    }

    /// What `nir_build_deref_var` gives.
    fn usual_pointer(&self) -> Shape {
        let header = &self.translator.shader.header;
        let size = header.count(HeaderKey::ptr_size).known().filter(|_| header.stage() == Some(Stage::Kernel));
        Shape::scalar(size.map_or(32, |bits| bits as u8))
    }

    fn call(&mut self, body: &Body, instr: Instr, callee: Func, arguments: &[String]) {
        let (name, callee) = (value_name(body, instr), self.function_name(callee));
        self.line(format!("nir_call_instr *{name} = nir_call_instr_create(b->shader, {callee});"));
        for (position, argument) in arguments.iter().enumerate() {
            self.line(format!("{name}->params[{position}] = nir_src_for_ssa({argument});"));
        }
        self.line(format!("nir_builder_instr_insert(b, &{name}->instr);"));
    }
}

/// Whether `nir_OP` on whole sources makes this instruction. It cannot tell how often to replicate a result, and it
/// leaves out a conversion to the same size.
fn builds_itself(body: &Body, instr: Instr, op: AluOp) -> bool {
    let signature = op.signature();
    let is_replicated = signature.output.components == 0 && signature.inputs.iter().all(|input| input.components != 0);
    let keeps_the_type = |input: &nir_ir::ops::AluOperand| {
        input.ty.bits == 0
            && input.ty.kind == signature.output.ty.kind
            && body.shape(body.source(instr, 0)) == body.shape(instr)
    };
    let is_idle_conversion =
        signature.output.ty.bits != 0 && matches!(signature.inputs, [input] if keeps_the_type(input));
    !is_replicated && !is_idle_conversion
}

/// `1.5f`, for a finite 32-bit constant that some instruction reads as a float.
fn float_literal(body: &Body, constant: Value, bits: u64) -> Option<String> {
    let reads_a_float = |src| {
        let input = body.op(body.user(src)).alu().and_then(|op| op.signature().inputs.get(body.src_index(src)));
        input.is_some_and(|input| input.ty.kind == Kind::Float)
    };
    let value = Some(float::to_f64(32, bits) as f32).filter(|value| value.is_normal() || *value == 0.0)?;
    (body.shape(constant).bits == 32 && body.uses(constant).any(reads_a_float)).then(|| format!("{value:?}f"))
}

fn integer_literal(shape: Shape, bits: u64) -> String {
    match shape.signed(bits) {
        small if (-LARGEST_DECIMAL..=LARGEST_DECIMAL).contains(&small) => small.to_string(),
        _ => format!("{bits:#x}"),
    }
}
