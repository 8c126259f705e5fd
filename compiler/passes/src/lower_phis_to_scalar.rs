//! Afterwards every phi has one component. Each predecessor picks the components apart, and a `vec` joins them.
//!
//! ```text
//!                                    block b1:  %4 = mov %0.x, %5 = mov %0.y
//!                                    block b2:  %6 = mov %1.x, %7 = mov %1.y
//! 32x2 %3 = phi b1: %0, b2: %1  =>   %8 = phi b1: %4, b2: %6
//!                                    %9 = phi b1: %5, b2: %7
//!                                    %3 = vec2 %8, %9
//! ```

use cranelift_entity::SecondaryMap;
use nir_ir::ops::AluOp;
use nir_ir::{AluFlags, Block, Body, Builder, Cursor, Instr, Op, Operand, Shape, SrcData};

use crate::pass::{Context, Outcome};
use crate::rewrite::{each_instruction, redefine};

pub(crate) fn run(body: &mut Body, context: &Context) -> Outcome {
    let mut places = SecondaryMap::<Block, Option<usize>>::new();
    body.blocks().enumerate().for_each(|(place, block)| places[block] = Some(place));
    each_instruction(body, context, |builder, instr| {
        // In a fragment, the end of a predecessor or the value from it may be in, or past, the text that was left out.
        let body = &*builder.body;
        let is_here = |(block, value)| {
            let is_cut_short = body.last_instr(block).is_some_and(|last| matches!(body.op(last), Op::Gap));
            let comes_first = |home| !body.is_fragment() || places[home] <= places[block];
            places[block].is_some() && !is_cut_short && body.block_of(value).is_some_and(comes_first)
        };
        let can_split = body.op(instr).is_phi() && body.incoming(instr).all(is_here);
        Ok(can_split && split(builder, instr).is_some())
    })
}

fn split(builder: &mut Builder, phi: Instr) -> Option<()> {
    let Shape { bits, components } = builder.body.shape(phi);
    let vec = AluOp::vec(components).filter(|vec| vec.is_vec())?;
    let (block, scalar) = (builder.body.block_of(phi)?, Shape::scalar(bits));
    let incoming: Vec<_> = builder.body.incoming(phi).collect();
    let mut scalar_phi = |component| {
        let mut pick = |(predecessor, value): (Block, _)| {
            builder.cursor = Cursor::End(predecessor);
            (predecessor, builder.alu(AluOp::mov, [Operand::component(value, component)]))
        };
        let picked: Vec<_> = incoming.iter().copied().map(&mut pick).collect();
        builder.cursor = Cursor::Start(block);
        SrcData::from(Operand::component(builder.phi(scalar, picked), 0))
    };
    let phis: Vec<SrcData> = (0..components).map(&mut scalar_phi).collect();
    redefine(builder.body, phi, Op::Alu(vec, AluFlags::empty()), phis);
    Some(())
}
