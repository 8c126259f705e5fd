//! Afterwards buffers, push constants, global memory and a kernel's arguments are accessed by offset or by address. So are
//! shared memory and a task's payload, if the header has room for their variables.
//!
//! ```text
//! %3 = deref_cast (Data *)%2 (ssbo Data)          %7 = mov %2.xy
//! %4 = deref_struct &%3->values             =>    %8 = mov %2.z
//! %5 = deref_array &(*%4)[%1]                     %9 = imul %1, 4
//! %6 = @load_deref (%5)                           %10 = iadd %8, %9
//!                                                 %6 = @load_ssbo (%7, %10)
//! ```
//!
//! The text has no offsets, so `layout` assumes them, and says so. `address` follows the derefs, and `access` replaces their uses.

mod access;
mod address;
mod layout;
mod variables;

use nir_ir::attribute::Mode;
use nir_ir::ops::{HeaderKey, Intrinsic, Release, SourceRole};
use nir_ir::{Body, Builder, Cursor, Deref, DerefKind, Instr, Op, Shader, Src, Stage, Value};
use rustc_hash::FxHashMap;

use self::access::Emitter;
use self::address::Address;
use self::layout::{Layouts, Packing};
use self::variables::Placement;
use crate::derefs::pointee;
use crate::pass::{Context, Outcome, Refusal};
use crate::rewrite::{remove_unused, take_over};
use crate::set_aside::SetAside;
use crate::structs::Structs;
use crate::{Options, Pass, lower_var_copies};

/// The memory whose contents come from outside the pipeline. Only a kernel's `uniform` variables count.
const BLOCKS: Mode =
    Mode::UBO.union(Mode::SSBO).union(Mode::PUSH_CONST).union(Mode::GLOBAL).union(Mode::CONSTANT).union(Mode::UNIFORM);

pub(crate) fn run(shader: &mut Shader, context: &Context) -> Outcome {
    let mut modes = BLOCKS;
    for (mode, key) in [(Mode::SHARED, HeaderKey::shared_size), (Mode::TASK_PAYLOAD, HeaderKey::task_payload_size)] {
        // In Mesa an earlier pass sets that size.
        let Some(room) = shader.header.count(key).known() else { continue };
        let placement = Context::lend(shader, context.options, None, &mut Vec::new(), |shader, trial| {
            Placement::new(shader, mode, &mut Layouts::new(&Structs::of(shader), trial))
        });
        modes.set(mode, placement.is_ok_and(|placement| placement.extent(mode) <= room));
    }
    Ok(lower(shader, context, modes)?.is_some())
}

/// Lowers the memory that comes from outside the pipeline, and adds to `assumptions` what that rests on.
pub fn lay_out_blocks(shader: &mut Shader, assumptions: &mut Vec<String>) -> Result<(), Refusal> {
    lay_out(shader, BLOCKS, assumptions).map(drop)
}

/// Likewise for shared variables and a task's payload, whatever the header says. Gives the bytes of shared memory that
/// the variables reach to.
pub fn lay_out_workgroup_memory(shader: &mut Shader, assumptions: &mut Vec<String>) -> Result<u32, Refusal> {
    lay_out(shader, Mode::SHARED | Mode::TASK_PAYLOAD, assumptions)
}

fn lay_out(shader: &mut Shader, modes: Mode, assumptions: &mut Vec<String>) -> Result<u32, Refusal> {
    if Chosen::of(shader, modes).is_none() {
        return Ok(0);
    }
    let (aside, options) =
        (SetAside::take(shader, |_, body| Pass::LOWER_EXPLICIT_IO.obstacle(body))?, Options::default());
    let outcome = Context::lend(shader, &options, None, assumptions, |shader, context| lower(shader, context, modes));
    aside.put_back(shader);
    Ok(outcome?.unwrap_or(0))
}

/// `None` if there was nothing to lower. Otherwise, the bytes of shared memory that its variables reach to.
fn lower(shader: &mut Shader, context: &Context, modes: Mode) -> Result<Option<u32>, Refusal> {
    let Some(chosen) = Chosen::of(shader, modes) else { return Ok(None) };
    let structs = Structs::of(shader);
    lower_var_copies::lower(shader, context, |deref| chosen.mode_of(deref).is_some())?;
    let mut layouts = Layouts::new(&structs, context);
    let placement = Placement::new(shader, chosen.0, &mut layouts)?;
    let mut lowering = Lowering { chosen, layouts, placement, release: shader.oldest_release() };
    for body in shader.bodies_mut() {
        lowering.lower(body, context)?;
    }
    Ok(Some(lowering.placement.extent(Mode::SHARED)))
}

/// The kinds of memory to lower.
#[derive(Clone, Copy)]
struct Chosen(Mode);

impl Chosen {
    /// Those of `modes` that have derefs, and a layout that can be assumed. `None` if there are none.
    fn of(shader: &Shader, mut modes: Mode) -> Option<Self> {
        modes.set(Mode::UNIFORM, modes.contains(Mode::UNIFORM) && shader.header.stage() == Some(Stage::Kernel));
        let (mut used, mut left) = (Mode::empty(), Mode::empty());
        for deref in shader.ops().filter_map(Op::deref) {
            let Some(mode) = Self(modes).mode_of(deref) else { continue };
            used |= mode;
            // The text gives no place for OpenGL's buffer variables, or for constant data.
            if matches!(deref.kind, DerefKind::Var(_))
                && (Mode::UBO | Mode::SSBO | Mode::GLOBAL | Mode::CONSTANT).contains(mode)
            {
                left |= mode;
            }
        }
        (used != left).then_some(Self(used - left))
    }

    fn mode_of(self, deref: &Deref) -> Option<Mode> {
        let mode = deref.modes.known().filter(|&mode| mode.iter().count() == 1 && self.0.contains(mode))?;
        deref.ty.without_arrays().resource().is_none().then_some(mode)
    }
}

struct Lowering<'a> {
    chosen: Chosen,
    layouts: Layouts<'a>,
    placement: Placement,
    release: Release,
}

impl Lowering<'_> {
    fn lower(&mut self, body: &mut Body, context: &Context) -> Result<(), Refusal> {
        let is_chosen = |&instr: &Instr| body.op(instr).deref().is_some_and(|it| self.chosen.mode_of(it).is_some());
        let derefs: Vec<Value> = body.instrs().filter(is_chosen).collect();
        let (mut addresses, first_new) = (FxHashMap::default(), body.instr_capacity());
        for &deref in &derefs {
            let address = self.address(&mut Builder::at(Cursor::Before(deref), body), deref, &addresses);
            addresses.insert(deref, address.map_err(|why| Refusal::at(body, deref, why))?);
        }
        for &deref in &derefs {
            let uses = body.uses(deref).map(|src| (body.user(src), body.src_index(src)));
            let mut uses: Vec<_> = uses.filter(|(user, index)| *index != 0 || !addresses.contains_key(user)).collect();
            // A store of a pointer through itself has its data replaced first.
            uses.sort_by_key(|&(user, index)| (user, std::cmp::Reverse(index)));
            for (user, _) in uses {
                let Some(src) = body.srcs(user).rfind(|&src| body[src].value == deref) else { continue };
                self.replace_use(body, src, addresses[&deref]).map_err(|why| Refusal::at(body, user, why))?;
            }
        }
        let is_new_arithmetic = |it: &Instr| it.as_u32() as usize >= first_new && body.op(*it).alu().is_some();
        let leftovers = body.instrs().filter(is_new_arithmetic).chain(derefs).collect();
        remove_unused(body, context, leftovers);
        Ok(())
    }

    fn address(
        &mut self,
        builder: &mut Builder,
        instr: Instr,
        known: &FxHashMap<Value, Address>,
    ) -> Result<Address, String> {
        let deref = builder.body.op(instr).deref().cloned().ok_or("is no deref")?;
        let mode = self.chosen.mode_of(&deref).ok_or("is into other memory")?;
        let parent = builder.body.sources(instr).next();
        if parent.is_some_and(|parent| builder.body.shape(parent) != builder.body.shape(instr)) {
            return Err("changes the size of a pointer".into());
        }
        match (&deref.kind, parent, parent.and_then(|parent| known.get(&parent))) {
            (DerefKind::Var(var), ..) => {
                Ok(Address::of_variable(mode, builder.body.shape(instr), self.placement.offset(*var)?))
            }
            (_, _, Some(address)) if address.mode == mode => {
                address.follow(builder, instr, &mut self.layouts, self.placement.packing(mode))
            }
            (DerefKind::Cast(indices), Some(value), None) if builder.body.op(value).deref().is_none() => {
                Address::of_value(builder, mode, value)?.cast(indices)
            }
            _ => Err(format!("turns a pointer to other memory into one to `{mode}`")),
        }
    }

    fn replace_use(&mut self, body: &mut Body, src: Src, address: Address) -> Result<(), String> {
        let (user, deref, index) = (body.user(src), body[src].value, body.src_index(src));
        let (intrinsic, indices) = match body.op(user).clone() {
            Op::Intrinsic(intrinsic, indices) if intrinsic.source_roles().get(index) != Some(&SourceRole::Data) => {
                (intrinsic, indices)
            }
            // It may need the deref as it is.
            Op::Opaque(_) => return Ok(()),
            Op::Deref(_) if address.mode != Mode::GLOBAL => {
                return Err(format!("is not supported on `{}` memory", address.mode));
            }
            // The pointer itself is passed on.
            _ => {
                let pointer = address.pointer(&mut Builder::at(Cursor::Before(deref), body));
                body.set_value(src, pointer);
                return Ok(());
            }
        };
        let element = pointee(body, deref).and_then(|array| Some(array.element()?.0));
        let builder = &mut Builder::at(Cursor::Before(user), body);
        let mut emitter = Emitter { builder, release: self.release, extent: self.placement.extent(address.mode) };
        let last = match element {
            Some(element) if intrinsic == Intrinsic::deref_buffer_array_length => {
                Some(emitter.length(address, self.layouts.element(&element, Packing::Std430)?.size, &indices)?)
            }
            _ => emitter.access(user, intrinsic, &indices, address)?,
        };
        match last {
            Some(last) => take_over(body, user, last),
            None => body.remove(user),
        }
        Ok(())
    }
}
