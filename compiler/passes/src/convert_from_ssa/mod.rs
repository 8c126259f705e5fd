//! Afterwards there are no phis. Each web of values that phis connect has one register: a value of the web is stored
//! where it is made and loaded where it is used. A source that cannot join its phi's web is copied on its edge.
//!
//! ```text
//!                                    %4 = @decl_reg ()
//!                                    @store_reg (%0, %4)
//! loop {                             loop {
//!     %1 = phi b0: %0, b1: %2   =>       %5 = @load_reg (%4)
//!     %2 = iadd %1, %1                   %2 = iadd %5, %5
//! }                                      @store_reg (%2, %4)
//!                                    }
//! ```

mod webs;

use cranelift_entity::SecondaryMap;
use nir_ir::analysis::{Cfg, Dominance};
use nir_ir::{Block, Body, Builder, Cursor, Instr, Op, Value};
use smallvec::SmallVec;

use crate::pass::{Context, Outcome};
use crate::registers::{self, Location};
use crate::rewrite::redefine;

/// The register of each value that has one.
type Registers = SecondaryMap<Value, Option<Value>>;

pub(crate) fn run(body: &mut Body, _: &Context) -> Outcome {
    let phis: Vec<Instr> = body.blocks().flat_map(|block| body.phis(block)).collect();
    if phis.is_empty() {
        return Ok(false);
    }
    let cfg = Cfg::new(body);
    let dominance = Dominance::new(&cfg);
    let mut top = Cursor::Start(body.entry());
    let mut declare = |body: &mut Body, value: Value| {
        let shape = body.shape(value);
        let register = registers::declare(&mut Builder::at(top, body), shape, 0);
        top = Cursor::After(register);
        register
    };

    // A copy before a branch also runs on the way to the other successor, where it must overwrite nothing.
    let follows_branch = |&phi: &Instr| body.incoming(phi).any(|(from, _)| cfg.successors(from).len() > 1);
    let (isolated, phis): (Vec<Instr>, Vec<Instr>) = phis.into_iter().partition(follows_branch);
    for phi in isolated {
        let register = declare(body, phi);
        for (from, value) in body.incoming(phi).collect::<Vec<_>>() {
            store(&mut Builder::at(Cursor::End(from), body), value, register);
        }
        let (op, srcs) = Location::whole(register).load();
        redefine(body, phi, op, srcs);
    }

    let mut registers = Registers::new();
    for web in webs::find(body, &cfg, &dominance, &phis) {
        let register = declare(body, web[0]);
        web.into_iter().for_each(|value| registers[value] = Some(register));
    }
    let instrs: Vec<Instr> = body.instrs().filter(|&instr| !body.op(instr).is_phi()).collect();
    instrs.into_iter().for_each(|instr| load_and_store(body, &registers, instr));
    copy_on_edges(body, &dominance, &registers, &phis);
    phis.into_iter().for_each(|phi| body.remove(phi));
    Ok(true)
}

fn load_and_store(body: &mut Body, registers: &Registers, instr: Instr) {
    let mut loads = SmallVec::<[(Value, Value); 4]>::new();
    for src in body.srcs(instr) {
        let value = body[src].value;
        let Some(register) = registers[value] else { continue };
        let earlier = loads.iter().find_map(|&(loaded, load)| (loaded == value).then_some(load));
        let load = earlier.unwrap_or_else(|| load(&mut Builder::at(Cursor::Before(instr), body), value, register));
        loads.push((value, load));
        body.set_value(src, load);
    }
    if let Some(register) = registers[instr] {
        store(&mut Builder::at(Cursor::After(instr), body), instr, register);
    }
}

/// The phis of a block read all their sources before any writes, so on each edge the loads come before the stores.
fn copy_on_edges(body: &mut Body, dominance: &Dominance, registers: &Registers, phis: &[Instr]) {
    let mut stores: Vec<(Block, Value, Value)> = Vec::new();
    for &phi in phis {
        let Some(register) = registers[phi] else { continue };
        for (from, value) in body.incoming(phi).collect::<Vec<_>>() {
            if registers[value] != Some(register) && *body.op(value) != Op::Undef && dominance.is_reachable(from) {
                let mut builder = Builder::at(Cursor::End(from), body);
                stores.push((from, registers[value].map_or(value, |own| load(&mut builder, value, own)), register));
            }
        }
    }
    for (from, value, register) in stores {
        store(&mut Builder::at(Cursor::End(from), body), value, register);
    }
}

fn load(builder: &mut Builder, value: Value, register: Value) -> Value {
    let (op, srcs) = Location::whole(register).load();
    builder.push(op, builder.body[value].def, srcs)
}

fn store(builder: &mut Builder, value: Value, register: Value) {
    let (op, srcs) = Location::whole(register).store(builder.body, value, u16::MAX);
    builder.push(op, None, srcs);
}
