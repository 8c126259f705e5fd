//! Afterwards no loop has a continue construct.
//!
//! If one block leads to it, it moves to the end of that block. Otherwise it moves to the top of the loop, where the
//! invocations have come together again, and is skipped the first time.
//!
//! ```text
//! loop {                             loop {
//!     A                                  %1 = phi b0: false, b2: true, b4: true
//!     if %0 { continue }     =>          if %1 { C }
//!     B                                  A
//! } continue {                           if %0 { continue }
//!     C                                  B
//! }                                  }
//! ```

use nir_ir::analysis::{Cfg, Dominance};
use nir_ir::{Block, Body, Builder, Construct, Cursor, Region, Shape, SrcData};

use crate::control_flow::{final_jump, forward_phis, inner_first, remove_jump};
use crate::pass::{Context, Outcome};
use crate::ssa::repair;

pub(crate) fn run(body: &mut Body, _: &Context) -> Outcome {
    // Lowering a loop changes only its own blocks, so the edges of the loops around it stay as these have them.
    let cfg = Cfg::new(body);
    let dominance = Dominance::new(&cfg);
    let mut progress = false;
    for construct in inner_first(body) {
        let Some(piece) = body.cut_continue_construct(construct) else { continue };
        let first = body.first_block(piece);
        let mut continues = cfg.predecessors(first).to_vec();
        continues.retain(|&block| dominance.is_reachable(block));
        match continues[..] {
            [] => body.delete(piece),
            [only] => {
                forward_phis(body, first, only);
                if final_jump(body, piece).is_some() {
                    remove_jump(body, only);
                }
                body.paste(piece, Cursor::End(only));
            }
            _ => move_to_top(body, construct, piece, &continues),
        }
        progress = true;
    }
    if progress {
        repair(body);
    }
    Ok(progress)
}

fn move_to_top(body: &mut Body, construct: Construct, piece: Region, continues: &[Block]) {
    let (before, header) = (body[construct].before(), body.first_block(body[construct].first_arm()));
    let header_phis: Vec<_> = body.phis(header).collect();
    for phi in body.phis(body.first_block(piece)).collect::<Vec<_>>() {
        body.place(phi, Cursor::Start(header));
    }
    let mut builder = Builder::at(Cursor::End(before), body);
    let (no, yes) = (builder.bool(false), builder.bool(true));
    builder.cursor = Cursor::Start(header);
    let has_continued =
        builder.phi(Shape::BOOL, [(before, no)].into_iter().chain(continues.iter().map(|&it| (it, yes))));
    let [(later, ()), (first_time, ())] = builder.if_else(has_continued, |_, _| ());
    let rest = builder.cursor;
    for phi in header_phis {
        body.place(phi, rest);
        if let Some(src) = body.srcs(phi).find(|&src| body[src].predecessor() == Some(before)) {
            body.set_src(src, SrcData::phi(first_time, body[src].value));
        }
    }
    body.paste(piece, Cursor::End(later));
}
