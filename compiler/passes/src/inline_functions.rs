//! Afterwards the only calls are those that cannot be inlined: indirect or recursive ones, and those of a function
//! that has no `impl` or has a local with an initializer. The functions themselves stay.
//!
//! ```text
//! call twice %0                      %2 = @load_deref (%0)
//!                            =>      …
//! impl twice {
//!     %0 = @load_param ()
//!     %1 = @load_deref (%0)
//!     …
//! ```

use cranelift_entity::SecondaryMap;
use nir_ir::ops::Intrinsic;
use nir_ir::{Body, Builder, Copier, Cursor, DerefKind, Func, Instr, Op, Shader, Shape, Value, Var, Variable};
use rustc_hash::FxHashMap;

use crate::control_flow::{MAX_INSTRUCTIONS, final_jump};
use crate::locals::Variables;
use crate::lower_returns;
use crate::pass::{Context, Outcome, Refusal};
use crate::ssa::repair;

pub(crate) fn run(shader: &mut Shader, _: &Context) -> Outcome {
    let (order, is_recursive) = callees_first(shader);
    let mut templates = FxHashMap::<Func, Result<Template, &str>>::default();
    let (mut size, mut progress, mut obstacle) = (shader.instruction_count(), false, None);
    for caller in order {
        let Some(mut body) = shader.functions[caller].body.take() else { continue };
        let calls: Vec<Instr> = body.instrs().filter(|&instr| matches!(body.op(instr), Op::Call { .. })).collect();
        let mut has_inlined = false;
        // Backward, so that what follows a call is moved to a new block only once.
        for &call in calls.iter().rev() {
            let template = match *body.op(call) {
                Op::Call { callee, indirect: false } if is_recursive[callee] => Err("is recursive"),
                Op::Call { callee, indirect: false } => {
                    let template = templates.entry(callee).or_insert_with(|| Template::new(shader, callee));
                    template.as_ref().map_err(|reason| *reason)
                }
                _ => Err("is indirect"),
            };
            match template.and_then(|template| Ok((template, template.arguments(&body, call)?))) {
                Ok((template, arguments)) => {
                    size += template.size;
                    if size > MAX_INSTRUCTIONS {
                        let reason = format!("would take the shader past {MAX_INSTRUCTIONS} instructions");
                        return Err(Refusal::at(&body, call, reason));
                    }
                    template.inline(&mut body, call, arguments, &mut shader.variables);
                    has_inlined = true;
                }
                Err(reason) => obstacle = Some(Refusal::at(&body, call, format!("{reason}, so it cannot be inlined"))),
            }
        }
        if has_inlined {
            repair(&mut body);
            progress = true;
        }
        shader.functions[caller].body = Some(body);
    }
    obstacle.filter(|_| !progress).map_or(Ok(progress), Err)
}

/// The functions, each after those that it calls, and a function of each cycle of calls.
fn callees_first(shader: &Shader) -> (Vec<Func>, SecondaryMap<Func, bool>) {
    let callees = |func: Func| shader.functions[func].body.iter().flat_map(Body::callees).collect::<Vec<_>>();
    let (mut order, mut is_recursive) = (Vec::new(), SecondaryMap::new());
    let mut is_finished = SecondaryMap::<Func, Option<bool>>::new();
    let mut path = vec![(None, shader.functions.keys().collect::<Vec<_>>())];
    while let Some((caller, unvisited)) = path.last_mut() {
        match unvisited.pop().map(|callee| (callee, is_finished[callee])) {
            Some((callee, None)) => {
                is_finished[callee] = Some(false);
                path.push((Some(callee), callees(callee)));
            }
            Some((callee, Some(is_finished))) => is_recursive[callee] |= !is_finished,
            None => {
                if let Some(caller) = *caller {
                    is_finished[caller] = Some(true);
                    order.push(caller);
                }
                path.pop();
            }
        }
    }
    (order, is_recursive)
}

/// A function made ready for copying.
struct Template {
    code: Copier,
    size: usize,
    /// Each `@load_param`, with the parameter's position and size.
    parameters: Vec<(Value, Option<usize>, Shape)>,
    locals: Vec<Var>,
    /// The instructions that a copy must adjust.
    variable_derefs: Vec<Instr>,
    registers: Vec<Value>,
    ends_in_jump: bool,
}

impl Template {
    fn new(shader: &Shader, func: Func) -> Result<Self, &'static str> {
        let mut body = shader.functions[func].body.clone().ok_or("names a function with no complete `impl`")?;
        if body.locals.iter().any(|&var| shader.variables[var].has_initializer()) {
            return Err("names a function whose locals have initializers");
        }
        lower_returns::lower(&mut body);
        let all = |intrinsic| body.instrs().filter(|&instr| body.op(instr).intrinsic() == Some(intrinsic)).collect();
        let loads: Vec<Value> = all(Intrinsic::load_param);
        let position = |load| body.op(load).indices()?.param_idx().known()?.try_into().ok();
        let is_root = |&instr: &Instr| body.op(instr).deref().is_some_and(|it| matches!(it.kind, DerefKind::Var(_)));
        Ok(Self {
            code: Copier::new(&body, body.root()),
            size: body.instruction_count() + body.locals.len(),
            parameters: loads.into_iter().map(|load| (load, position(load), body.shape(load))).collect(),
            locals: body.locals.clone(),
            variable_derefs: body.instrs().filter(is_root).collect(),
            registers: all(Intrinsic::decl_reg),
            ends_in_jump: final_jump(&body, body.root()).is_some(),
        })
    }

    /// The argument of `call` that stands for each `@load_param`.
    fn arguments(&self, body: &Body, call: Instr) -> Result<FxHashMap<Value, Value>, &'static str> {
        let bind = |&(load, position, shape): &(Value, Option<usize>, Shape)| {
            let argument = body[body.srcs(call).nth(position?)?].value;
            (body.shape(argument) == shape).then_some((load, argument))
        };
        self.parameters.iter().map(bind).collect::<Option<_>>().ok_or("has other arguments than its function loads")
    }

    fn inline(&self, body: &mut Body, call: Instr, mut values: FxHashMap<Value, Value>, variables: &mut Variables) {
        let (piece, _) = self.code.copy(body, &mut values);
        let copy_of = |&var: &Var| variables.push(Variable { line: None, ..variables[var].clone() });
        let copies: Vec<Var> = self.locals.iter().map(copy_of).collect();
        body.locals.extend(&copies);
        let copies: FxHashMap<Var, Var> = self.locals.iter().copied().zip(copies).collect();
        for original in &self.variable_derefs {
            if let Op::Deref(deref) = &mut body[values[original]].op
                && let DerefKind::Var(var) = &mut deref.kind
            {
                *var = *copies.get(var).unwrap_or(var);
            }
        }
        self.registers.iter().for_each(|register| body.place(values[register], Cursor::Start(body.entry())));
        let mut cursor = Cursor::Before(call);
        if self.ends_in_jump {
            // Nothing may follow a `halt` in its block.
            let mut builder = Builder::at(cursor, body);
            let always = builder.bool(true);
            let [(then, ()), _] = builder.if_else(always, |_, _| ());
            cursor = Cursor::End(then);
        }
        body.paste(piece, cursor);
        body.remove(call);
    }
}
