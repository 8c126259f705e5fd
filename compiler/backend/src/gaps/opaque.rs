//! Hides from preparation the instructions that it refuses: they become opaque, as an unknown opcode is.

use std::collections::BTreeSet;

use nir_ir::attribute::Mode;
use nir_ir::{Body, Func, Instr, Op, Opaque, Shader, Shape, SrcData, Var};
use nir_passes::{Options, Pass};
use rustc_hash::FxHashMap;

use super::Record;
use super::record::can_be_gap;
use crate::prepare::check_attributes;
use crate::{Error, Prepared};

/// Hides the instruction on the line of `refusal`, and all that would be refused in turn, so that few rounds are needed.
/// The `refusal` stands if there is nothing to hide.
pub(super) fn hide(shader: &mut Shader, refusal: Error, record: &Record) -> Result<(), Error> {
    // Afterwards a variable's accesses all name it, and not a parameter. What cannot be inlined is hidden below.
    if shader.bodies().any(|(_, body)| body.callees().next().is_some()) {
        for pass in [Pass::LOWER_CONTINUE_CONSTRUCTS, Pass::LOWER_RETURNS, Pass::INLINE_FUNCTIONS] {
            _ = pass.run_unchecked(shader, &Options::default());
        }
    }
    let refused = shader.bodies().find_map(|(_, body)| {
        let on_line = body.instrs().filter(|&instr| body[instr].line == refusal.line && can_be_gap(body.op(instr)));
        // In the `ssa_5` syntax a line also has the moves that its registers and modifiers stand for.
        on_line.max_by_key(|&instr| refusal.message.contains(body.op(instr).name())).map(|instr| form(body, instr))
    });
    let Some(refused) = refused else { return Err(refusal) };

    let mut hidden = Vec::new();
    for (func, body) in shader.bodies() {
        let reason = |instr| match body.op(instr) {
            Op::Call { indirect: true, .. } => Some("`call` is indirect, so it cannot be inlined".into()),
            Op::Call { callee, .. } if shader.functions[*callee].body.is_none() => {
                Some(format!("`call` needs the `impl` of `{}`", shader.functions[*callee].name))
            }
            Op::Opaque(_) => Some(Error::unsupported(None, body.op(instr).name()).message),
            op if *op == refused[0].0 && form(body, instr) == refused => Some(refusal.message.clone()),
            op => check_attributes(op).err().map(|error| Error::at(body, instr, error).message),
        };
        hidden.extend(body.instrs().filter_map(|instr| Some((func, instr, reason(instr)?))));
    }
    add_sharers(shader, &mut hidden);

    let mut progress = false;
    for (func, instr, reason) in hidden {
        let Some(body) = &mut shader.functions[func].body else { continue };
        let sources: Vec<_> = Prepared::gap_sources(body, instr).iter().map(|source| source.value).collect();
        if matches!(body.op(instr), Op::Opaque(_)) && body.sources(instr).eq(sources.iter().copied()) {
            continue;
        }
        body[instr].op = Op::Opaque(Opaque::new(body.op(instr).name(), sources.len()).into());
        body.set_srcs(instr, sources.into_iter().map(SrcData::from));
        record.note_hidden(body[instr].line, reason);
        progress = true;
    }
    if progress { Ok(()) } else { Err(refusal) }
}

/// What a refusal can depend on: the operation, and its sources' sizes, constants and paths. A path's constant indices
/// don't count.
fn form(body: &Body, instr: Instr) -> Vec<(Op, Shape)> {
    let mut form = vec![(body.op(instr).clone(), body.shape(instr))];
    let mut pending: Vec<_> = body.sources(instr).map(|source| (source, false)).collect();
    while let Some((value, is_in_path)) = pending.pop() {
        let op = match body.op(value) {
            op @ Op::Deref(_) => {
                pending.extend(body.sources(value).map(|source| (source, true)));
                op.clone()
            }
            Op::Const(_) if is_in_path => Op::Const(Default::default()),
            op @ (Op::Const(_) | Op::Intrinsic(..)) => op.clone(),
            _ => Op::Input,
        };
        form.push((op, body.shape(value)));
    }
    form
}

/// A variable that only this shader sees would lose what a gap stores, or the stores that only a gap reads.
/// So if one of its accesses is a gap, all are.
fn add_sharers(shader: &Shader, hidden: &mut Vec<(Func, Instr, String)>) {
    let is_ours = |var: &Var| {
        [Mode::FUNCTION_TEMP, Mode::SHADER_TEMP, Mode::SHARED].iter().any(|&mode| shader.variables[*var].mode.is(mode))
    };
    let mut done: BTreeSet<_> = hidden.iter().map(|&(func, instr, _)| (func, instr)).collect();
    let mut users = FxHashMap::<Var, Vec<_>>::default();
    for (func, body) in shader.bodies() {
        for instr in body.instrs().filter(|&instr| body.op(instr).deref().is_none() && can_be_gap(body.op(instr))) {
            for var in body.sources(instr).filter_map(|source| body.root_variable(source)).filter(is_ours) {
                users.entry(var).or_default().push((func, instr, body.op(instr).name()));
            }
        }
    }
    let mut next = 0;
    while let Some(&(func, instr, _)) = hidden.get(next) {
        next += 1;
        let Some(body) = &shader.functions[func].body else { continue };
        for var in body.sources(instr).filter_map(|source| body.root_variable(source)) {
            let cause = body.op(instr).name();
            for (func, instr, name) in users.remove(&var).into_iter().flatten() {
                if done.insert((func, instr)) {
                    let variable = &shader.variables[var].name;
                    hidden.push((func, instr, format!("`{name}` uses `{variable}`, as a `{cause}` with no code does")));
                }
            }
        }
    }
}
