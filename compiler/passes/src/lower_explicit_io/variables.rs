//! Where each variable starts.

use cranelift_entity::EntitySet;
use nir_ir::attribute::Mode;
use nir_ir::ops::{HeaderKey, Memory};
use nir_ir::{DerefKind, Op, Shader, Stage, Var};
use rustc_hash::FxHashMap;

use super::address::VARIABLE_ALIGNMENT;
use super::layout::{Extent, Layouts, Packing};
use crate::pass::Refusal;

pub(super) struct Placement {
    offsets: FxHashMap<Var, u32>,
    /// How far the variables of each kind of memory reach.
    extents: FxHashMap<Mode, u32>,
    is_kernel: bool,
    /// The shared variables are blocks, which all start at 0.
    has_shared_blocks: bool,
}

impl Placement {
    /// Shared variables and a kernel's arguments follow one another as they are declared. Any other starts at 0.
    pub(super) fn new(shader: &Shader, modes: Mode, layouts: &mut Layouts) -> Result<Self, Refusal> {
        let in_header = |error| Refusal { reason: format!("the header {error}"), line: None };
        let has_shared_blocks = shader.header.flag(HeaderKey::shared_memory_explicit_layout).or_if_absent(false);
        let mut placement = Self {
            offsets: FxHashMap::default(),
            extents: FxHashMap::default(),
            is_kernel: shader.header.stage() == Some(Stage::Kernel),
            has_shared_blocks: has_shared_blocks.map_err(in_header)?,
        };
        // Unless offsets are in use already, the header's size is that of these very variables.
        if modes.contains(Mode::SHARED) && uses_offsets(shader, Memory::Shared) {
            let taken = shader.header.count(HeaderKey::shared_size).or_if_absent(0).map_err(in_header)?;
            placement.extents.insert(Mode::SHARED, taken);
        }
        let used = used_variables(shader);
        for &var in &shader.globals {
            let variable = &shader.variables[var];
            let Some(mode) = variable.mode.known().filter(|&mode| modes.contains(mode)) else { continue };
            let is_argument = mode == Mode::UNIFORM && variable.ty.without_arrays().resource().is_none();
            if variable.has_initializer() || !is_argument && (mode == Mode::UNIFORM || !used.contains(var)) {
                continue;
            }
            let offset = layouts.extent(&variable.ty, placement.packing(mode)).and_then(|it| placement.place(mode, it));
            let refuse = |why| Refusal { reason: format!("a deref of `{}` {why}", variable.name), line: variable.line };
            let offset = offset.map_err(refuse)?;
            if is_argument {
                layouts.assume(format!("the argument `{}` is at byte {offset}", variable.name));
            }
            placement.offsets.insert(var, offset);
        }
        Ok(placement)
    }

    fn place(&mut self, mode: Mode, extent: Extent) -> Result<u32, String> {
        let end = self.extents.entry(mode).or_default();
        match mode {
            Mode::UNIFORM => extent.place(end),
            Mode::SHARED if !self.has_shared_blocks => {
                Extent { alignment: extent.alignment.max(VARIABLE_ALIGNMENT), ..extent }.place(end)
            }
            _ => {
                *end = extent.size.max(*end);
                Ok(0)
            }
        }
    }

    pub(super) fn packing(&self, mode: Mode) -> Packing {
        Packing::of(mode, self.is_kernel, self.has_shared_blocks)
    }

    pub(super) fn offset(&self, var: Var) -> Result<u32, String> {
        Ok(*self
            .offsets
            .get(&var)
            .ok_or("is not supported on a variable with an initializer, or with no declaration")?)
    }

    pub(super) fn extent(&self, mode: Mode) -> u32 {
        self.extents.get(&mode).copied().unwrap_or(0)
    }
}

fn used_variables(shader: &Shader) -> EntitySet<Var> {
    let mut used = EntitySet::new();
    for deref in shader.ops().filter_map(Op::deref) {
        if let DerefKind::Var(var) = deref.kind {
            used.insert(var);
        }
    }
    used
}

fn uses_offsets(shader: &Shader, memory: Memory) -> bool {
    let mut ops = shader.ops();
    ops.any(|op| op.intrinsic().and_then(|intrinsic| intrinsic.effect().memory()) == Some(memory))
}
