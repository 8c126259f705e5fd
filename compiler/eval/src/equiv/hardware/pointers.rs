//! Which inputs are pointers. A compiler takes those to be aligned and apart, which made-up floats and integers are not.

use cranelift_entity::SecondaryMap;
use nir_ir::ops::AluOp::*;
use nir_ir::ops::{Intrinsic, SourceRole};
use nir_ir::{Body, Func, Instr, Op, Operand, Shader, Value};
use rustc_hash::FxHashSet;

use crate::interpreter::Site;

/// The bits of one of the units in which AGX counts its uniforms.
const UNIFORM_BITS: u8 = 16;

/// For each value, a bit for each component that is a part of an address.
#[derive(Default)]
pub(in crate::equiv) struct Pointers {
    masks: SecondaryMap<Func, SecondaryMap<Value, u16>>,
    /// The slots from which `load_preamble` reads one.
    slots: FxHashSet<i64>,
}

impl Pointers {
    pub(super) fn of(shader: &Shader) -> Self {
        let mut pointers = Self::default();
        // The second walk takes in what flows round loops, and from the main function back to its preamble.
        for (func, body) in shader.bodies().chain(shader.bodies()) {
            for instr in body.instrs().collect::<Vec<_>>().into_iter().rev() {
                pointers.follow(func, body, instr);
            }
        }
        pointers
    }

    pub(in crate::equiv) fn has(&self, site: Site<'_>) -> bool {
        self.masks[site.func][site.instr] >> (site.component % 16) & 1 == 1
    }

    fn follow(&mut self, func: Func, body: &Body, instr: Instr) {
        let own = self.masks[func][instr];
        let (op, masks) = (body.op(instr), &mut self.masks[func]);
        let slot = |value: Value, component: u8| {
            let base = op.indices().and_then(|indices| indices.base().known()).unwrap_or(0);
            i64::from(base) + i64::from(component) * i64::from(body.shape(value).bits / UNIFORM_BITS)
        };
        if op.intrinsic() == Some(Intrinsic::load_preamble) {
            self.slots.extend((0..16).filter(|it| own >> it & 1 == 1).map(|component| slot(instr, component)));
        }
        for (index, src) in body.srcs(instr).enumerate() {
            let Operand { value, swizzle } = body.read_by(src);
            let all_if = |condition| if condition { u16::MAX } else { 0 };
            let lanes = match op {
                Op::Phi | Op::Alu(mov | iadd | unpack_64_2x32_split_x | unpack_64_2x32_split_y, _) => own,
                Op::Alu(pack_64_2x32_split, _) => own,
                Op::Alu(bcsel | b32csel, _) if index > 0 => own,
                Op::Alu(pack_64_2x32 | unpack_64_2x32, _) => all_if(own != 0),
                Op::Alu(op, _) if op.is_vec() => own >> (index % 16),
                Op::Intrinsic(Intrinsic::read_first_invocation | Intrinsic::as_uniform, _) => own,
                Op::Intrinsic(Intrinsic::store_preamble, _) => {
                    let components = 0..body.shape(value).components.min(16);
                    components.fold(0, |mask, it| mask | u16::from(self.slots.contains(&slot(value, it))) << it)
                }
                Op::Intrinsic(intrinsic, _) => all_if(intrinsic.source_with(SourceRole::Address) == Some(index)),
                _ => 0,
            };
            let used = (0..16).zip(swizzle.iter()).filter(|(lane, _)| lanes >> lane & 1 == 1);
            masks[value] |= used.fold(0, |mask, (_, component)| mask | 1 << (component % 16));
        }
    }
}
