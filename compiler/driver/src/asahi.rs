//! Asahi's Vulkan ABI: the first uniforms hold the address of the root table, and then that of each descriptor set.

use std::collections::BTreeMap;
use std::ops::Range;

use nir_backend::Error;
use nir_eval::Dispatch;
use nir_ir::ops::{AluOp, Intrinsic, SourceRole, Vendor};
use nir_ir::{Body, Builder, Cursor, Instr, Op, Shader, Shape};

use crate::constants::{push_constant_bytes, push_constants};
use crate::tables::Tables;
use crate::{Options, instructions, require_vulkan};

/// The uniforms that an address takes, which have 16 bits each.
const ADDRESS_UNIFORMS: i32 = 4;
const SETS: i32 = 8;

/// In the root table: the address of the three workgroup counts, and then the base workgroup, which is zero.
const ROOT_COMPUTE_STATE: Range<u64> = 72..92;
const ROOT_PUSH_CONSTANTS: Range<u64> = 488..744;

/// A robust load that is out of bounds goes to a page of zeros instead.
const ZERO_PAGE: u64 = 1 << 32;
const PAGE_BYTES: usize = 16384;

/// What the driver has put in a pair of uniforms.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pointer {
    Root,
    Set(u32),
}

pub(crate) fn bind(shader: &mut Shader, options: Options<'_>, tables: &mut Tables<'_>) -> Result<(), Error> {
    if !instructions(shader).any(|(body, instr)| body.op(instr).vendor() == Some(Vendor::Agx)) {
        return Ok(());
    }
    if options.target.is_none() {
        shader.bodies_mut().for_each(define_bit_fields);
    }
    let first_stored = instructions(shader).filter_map(|(body, instr)| uniform(body, instr, Intrinsic::store_preamble));
    let first_stored = first_stored.min().unwrap_or(i32::MAX);
    let pointer_of = |body: &Body, instr| pointer(body, instr, first_stored);
    let reads: Vec<_> =
        instructions(shader).filter_map(|(body, instr)| Some((pointer_of(body, instr)?, body, instr))).collect();
    if reads.is_empty() {
        return Ok(());
    }
    require_vulkan(shader, Vendor::Agx)?;
    if instructions(shader).any(|(body, instr)| selects_zero_page(body, instr)) {
        make_room_for_zero_page(tables)?;
    }

    let (mut addresses, mut push) = (BTreeMap::new(), Vec::new());
    for &(pointer, body, instr) in &reads {
        match pointer {
            Pointer::Set(set) if !addresses.contains_key(&pointer) => {
                addresses.insert(pointer, tables.add_set(shader, set, 0)?);
            }
            Pointer::Set(_) => {}
            Pointer::Root => {
                for user in body.users(instr) {
                    if let Some(needed) = push_constants_read(shader, body, user)? {
                        push = push_constants(tables.dispatch, needed, body[user].line)?.to_vec();
                    }
                }
            }
        }
    }
    addresses.insert(Pointer::Root, add_root_table(tables, &push));

    for body in shader.bodies_mut() {
        for instr in body.instrs().collect::<Vec<_>>() {
            let Some(pointer) = pointer_of(body, instr) else { continue };
            let address = Builder::at(Cursor::Before(instr), body).constant(64, [addresses[&pointer]]);
            body.replace_uses(instr, address);
            body.remove(instr);
        }
    }
    Ok(())
}

/// Asahi makes `ubitfield_extract` of a shift and a mask, even where the field passes the end of the word. NIR leaves
/// that undefined, and the hardware does what `ubfe` does.
fn define_bit_fields(body: &mut Body) {
    for instr in body.instrs().collect::<Vec<_>>() {
        let &Op::Alu(AluOp::ubitfield_extract, flags) = body.op(instr) else { continue };
        let widths = body.constant_lanes(body.operand(instr, 2));
        if body.shape(instr).bits == 32 && widths.is_some_and(|widths| widths.iter().all(|&width| width < 32)) {
            body[instr].op = Op::Alu(AluOp::ubfe, flags);
        }
    }
}

/// The first of the ordinary uniforms that `instr` accesses, if it is that intrinsic.
fn uniform(body: &Body, instr: Instr, intrinsic: Intrinsic) -> Option<i32> {
    let indices = body.op(instr).indices().filter(|_| body.op(instr).intrinsic() == Some(intrinsic))?;
    let is_plain = indices.decoded().count() == 1;
    indices.base().known().filter(|_| is_plain)
}

/// The driver's uniforms come before those that the preamble stores.
fn pointer(body: &Body, instr: Instr, first_stored: i32) -> Option<Pointer> {
    let base = uniform(body, instr, Intrinsic::load_preamble)?;
    if body.shape(instr) != Shape::scalar(64) || base % ADDRESS_UNIFORMS != 0 || base >= first_stored {
        return None;
    }
    match base / ADDRESS_UNIFORMS {
        0 => Some(Pointer::Root),
        pair @ 1..=SETS => Some(Pointer::Set(pair as u32 - 1)),
        _ => None,
    }
}

/// How many bytes of push constants a user of the root table's address needs, if any. Refuses other driver state.
fn push_constants_read(shader: &Shader, body: &Body, user: Instr) -> Result<Option<u64>, Error> {
    let block = push_constant_bytes(shader)?.map(u64::from);
    let what = match constant_offset(body, user) {
        Some(offset) if ROOT_COMPUTE_STATE.contains(&offset) => return Ok(None),
        Some(offset) if ROOT_PUSH_CONSTANTS.contains(&offset) => {
            return Ok(Some(block.unwrap_or(offset - ROOT_PUSH_CONSTANTS.start + 1)));
        }
        None if block.is_some() => return Ok(block),
        Some(offset) => format!("byte {offset}"),
        None => "a varying part".into(),
    };
    let reason = format!(
        "this reads {what} of Asahi's root table. A run fills in only the workgroup counts and the push constants, \
         where Mesa 26.2 has them, and not the dynamic descriptors"
    );
    Err(Error::new(body[user].line, reason))
}

/// How far from its address a load such as `load_constant_agx` reads, if that is constant.
fn constant_offset(body: &Body, load: Instr) -> Option<u64> {
    let (intrinsic, indices) = (body.op(load).intrinsic()?, body.op(load).indices()?);
    let element = body.sources(load).nth(intrinsic.source_with(SourceRole::Element)?)?;
    let (_, bits, _) = indices.format().known()?.as_rgba()?;
    let scaled = body.constant(element)?.first()?.checked_mul(u64::from(bits / 8))?;
    scaled.checked_shl(indices.base().known()?.try_into().ok()?)
}

fn add_root_table(tables: &mut Tables<'_>, push_constants: &[u8]) -> u64 {
    let counts = tables.add(&tables.dispatch.groups.map(u32::to_le_bytes).concat());
    let mut root = vec![0; ROOT_COMPUTE_STATE.start as usize];
    root.extend(counts.to_le_bytes());
    root.resize(ROOT_PUSH_CONSTANTS.start as usize, 0);
    root.extend(push_constants);
    tables.add(&root)
}

/// Whether it is a `bcsel` of the zero page's address, or of that address's high half.
fn selects_zero_page(body: &Body, instr: Instr) -> bool {
    if body.op(instr).alu() != Some(AluOp::bcsel) {
        return false;
    }
    let is_packed = |user| body.op(user).alu() == Some(AluOp::pack_64_2x32_split) && body.source(user, 1) == instr;
    let wanted = if body.users(instr).any(is_packed) { ZERO_PAGE >> 32 } else { ZERO_PAGE };
    body.operands(instr).skip(1).any(|choice| body.constant_lanes(choice).is_some_and(|lanes| lanes[..] == [wanted]))
}

/// The zero page is where a buffer would be.
fn make_room_for_zero_page(tables: &mut Tables<'_>) -> Result<(), Error> {
    let Some((number, _)) = Dispatch::locate(ZERO_PAGE) else { return Ok(()) };
    tables.assume(format!("no pointer leads to buffer {number}, whose address is that of the driver's page of zeros"));
    tables.move_buffer(number)?;
    tables.add_buffer(number, vec![0; PAGE_BYTES]);
    Ok(())
}
