//! Turns accesses to whole input, output and system variables into the intrinsics that targets select.
//!
//! ```text
//! %1 = deref_var &uv (shader_in vec2)    =>    %3 = @load_barycentric_pixel (interp_mode=0)
//! %2 = @load_deref (%1)                        %2 = @load_interpolated_input (%3, 0) (base=1, component=0, …)
//! ```
//!
//! Arrays, matrices and reads of an output stay as they are, for the target to refuse.

use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::ops::Kind;
use nir_ir::{Builder, Cursor, DerefKind, Instr, Shader, Shape, Stage, Var, Variable};
use rustc_hash::FxHashMap;

/// Where a variable is.
struct Slot {
    variable: Variable,
    base: usize,
    component: usize,
}

/// The `VARYING_SLOT_VAR0` and the `zw` of `VARYING_SLOT_VAR0.zw`.
fn location(variable: &Variable) -> (&str, &str) {
    let written = variable.location.first().map_or("", |written| written.as_str());
    written.split_once('.').unwrap_or((written, ""))
}

/// Before a driver assigns its locations they are all 0. The slots are then numbered as they are declared.
fn slots(shader: &Shader, mode: &str) -> Vec<(Var, Slot)> {
    let declared = shader.globals.iter().map(|&var| (var, &shader.variables[var]));
    let declared: Vec<_> = declared.filter(|(_, variable)| variable.mode.as_str() == mode).collect();
    let assigned = |variable: &Variable| variable.location.get(1)?.parse::<usize>().ok();
    let (mut ranks, mut owners, mut sharers) = (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
    let mut is_assigned = true;
    for &(_, variable) in &declared {
        let (name, rank) = (location(variable).0, ranks.len());
        ranks.entry(name).or_insert(rank);
        *sharers.entry(location(variable)).or_insert(0) += 1;
        is_assigned &= assigned(variable).is_some_and(|base| *owners.entry(base).or_insert(name) == name);
    }
    let slot = |(var, variable): (Var, &Variable)| {
        let (name, letters) = location(variable);
        let base = assigned(variable).filter(|_| is_assigned).unwrap_or(ranks[name]);
        let component = letters.chars().next().and_then(|first| "xyzw".find(first)).unwrap_or(0);
        (var, Slot { variable: variable.clone(), base, component })
    };
    // The text doesn't tell apart two variables in one place, such as the sources of a dual blend.
    declared.into_iter().filter(|(_, variable)| sharers[&location(variable)] == 1).map(slot).collect()
}

pub(super) fn lower(shader: &mut Shader) {
    let stage = shader.header.stage();
    let modes = if matches!(stage, Some(Stage::Vertex | Stage::Fragment)) { 3 } else { 1 };
    let modes = ["system", "shader_in", "shader_out"].into_iter().take(modes);
    let slots: FxHashMap<_, _> = modes.flat_map(|mode| slots(shader, mode)).collect();
    for body in shader.bodies_mut().filter(|_| !slots.is_empty()) {
        for instr in body.instrs().collect::<Vec<_>>() {
            let Some(access @ (load_deref | store_deref)) = body.op(instr).intrinsic() else { continue };
            let Some(&DerefKind::Var(var)) = body.op(body.source(instr, 0)).deref().map(|deref| &deref.kind) else {
                continue;
            };
            let mut builder = Builder::at(Cursor::Before(instr), body);
            if let Some(lowered) = slots.get(&var).and_then(|slot| slot.access(&mut builder, instr, access, stage)) {
                body.replace_uses(instr, lowered);
                body.remove(instr);
            }
        }
    }
}

impl Slot {
    fn access(&self, builder: &mut Builder, instr: Instr, access: Intrinsic, stage: Option<Stage>) -> Option<Instr> {
        let (variable, shape, name) = (&self.variable, builder.body[instr].def, location(&self.variable).0);
        let (scalar, is_fragment) = (variable.ty.scalar()?, stage == Some(Stage::Fragment));
        let system_value = match (variable.mode.as_str(), name) {
            ("shader_in", "VARYING_SLOT_POS") if is_fragment => Some(load_frag_coord),
            ("shader_in", "VARYING_SLOT_FACE") if is_fragment => Some(load_front_face),
            ("system", _) => Some(variable.system_value()?),
            _ => None,
        };
        let (place, semantics) =
            (format!("base={}, component={}", self.base, self.component), format!("io location={name} slots=1"));
        let input = format!("{place}, dest_type={scalar}, {semantics}");
        let has = |qualifier| variable.qualifiers.iter().any(|written| written == qualifier);
        let offset = builder.int(32, 0);
        Some(match (access, variable.mode.as_str(), system_value) {
            (load_deref, _, Some(intrinsic)) if intrinsic.signature().sources.is_empty() => {
                builder.intrinsic(intrinsic, shape, &[], "")
            }
            (load_deref, "shader_in", _) if !is_fragment || scalar.kind != Kind::Float || has("INTERP_MODE_FLAT") => {
                builder.intrinsic(load_input, shape, &[offset], &input)
            }
            (load_deref, "shader_in", _) => {
                let points = [("sample", load_barycentric_sample), ("centroid", load_barycentric_centroid)];
                let point =
                    points.into_iter().find(|point| has(point.0)).map_or(load_barycentric_pixel, |point| point.1);
                let mode = if has("INTERP_MODE_NOPERSPECTIVE") { "interp_mode=3" } else { "interp_mode=0" };
                let weights = builder.intrinsic(point, Some(Shape::new(32, 2)), &[], mode);
                builder.intrinsic(load_interpolated_input, shape, &[weights, offset], &input)
            }
            (store_deref, "shader_out", _) => {
                let (value, mask) = (builder.body.source(instr, 1), builder.body.op(instr).indices()?.get("wrmask")?);
                let output = format!("{place}, wrmask={mask}, src_type={scalar}, {semantics}");
                builder.intrinsic(store_output, None, &[value, offset], &output)
            }
            _ => return None,
        })
    }
}
