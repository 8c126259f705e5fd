//! RADV's compute ABI. The text numbers the arguments, and doesn't say what they are.
//!
//! [`reads`] collects what it does show, and [`layout`] tries each list of arguments that RADV could have declared.
//! An argument has a meaning if all the lists that fit agree on it.

mod arguments;
mod layout;
mod reads;

use std::collections::BTreeMap;

use nir_backend::Error;
use nir_ir::ops::{AluOp, Intrinsic, Vendor};
use nir_ir::{Builder, Cursor, Index, Operand, Shader, Shape, Value, count};

pub use self::arguments::Arguments;
use self::reads::{Read, Register};
use crate::constants::{push_constant_bytes, push_constants};
use crate::tables::Tables;
use crate::{Options, require_vulkan};

/// The last word of a plain buffer's descriptor on GFX10.3. No generation's NIR looks at it.
const RAW_BUFFER: u32 = 0x3101_6fac;

/// Where `tg_size` has the wave's index, above the count of waves. Older GPUs have only the first field.
const WAVE_INDEX_SHIFTS: [u32; 2] = [6, 20];
const PACKED_LOCAL_ID_BITS: u32 = 10;
const TTMP7_Z_SHIFT: u32 = 16;
const TTMP8_WAVE_INDEX_SHIFT: u32 = 25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Argument {
    /// The address of a descriptor set, counting only those that the shader reads.
    Set(usize),
    PushConstantAddress,
    /// A word of the push constants, with its byte offset if that is known.
    PushConstant(Option<u32>),
    WorkgroupCounts,
    WorkgroupId(usize),
    /// `tg_size`.
    WaveInfo,
    LocalId(usize),
    /// All three in one register, since GFX11.
    PackedLocalId,
    /// GFX12's `ttmp7`.
    WorkgroupIdYAndZ,
    /// GFX12's `ttmp8`.
    WaveIndex,
}

type Meanings = BTreeMap<Register, Argument>;

/// What each argument that the NIR reads is, and the address of each table.
fn work_out(
    shader: &Shader,
    options: Options<'_>,
    tables: &mut Tables<'_>,
) -> Result<(Meanings, BTreeMap<Argument, u64>), Error> {
    let reads = reads::collect(shader)?;
    if reads.is_empty() {
        return Ok(Default::default());
    }
    require_vulkan(shader, Vendor::Amd)?;
    let arguments = layout::work_out(shader, &reads, options, tables)?;
    let addresses = add_tables(shader, &reads, &arguments, tables)?;
    Ok((reads.iter().map(|read| read.register).zip(arguments).collect(), addresses))
}

pub(crate) fn bind(shader: &mut Shader, options: Options<'_>, tables: &mut Tables<'_>) -> Result<(), Error> {
    let (meanings, addresses) = work_out(shader, options, tables)?;
    for body in shader.bodies_mut() {
        for instr in body.instrs().collect::<Vec<_>>() {
            let Some(register) = Register::read_by(body, instr)? else { continue };
            let mut builder = Builder::at(Cursor::Before(instr), body);
            let value = build(&mut builder, meanings[&register], &addresses);
            body.replace_uses(instr, value);
            body.remove(instr);
        }
    }
    Ok(())
}

/// Adds the tables that arguments point to, and gives their addresses.
fn add_tables(
    shader: &Shader,
    reads: &[Read],
    arguments: &[Argument],
    tables: &mut Tables<'_>,
) -> Result<BTreeMap<Argument, u64>, Error> {
    let sets = set_numbers(arguments.iter().filter(|argument| matches!(argument, Argument::Set(_))).count(), tables)?;
    let mut addresses = BTreeMap::new();
    for (read, &argument) in reads.iter().zip(arguments) {
        let address = match argument {
            Argument::Set(position) => tables.add_set(shader, sets[position], RAW_BUFFER)?,
            Argument::PushConstantAddress => {
                let needed = push_constant_bytes(shader)?.map_or(0, u64::from);
                let bytes = push_constants(tables.dispatch, needed, read.line)?.to_vec();
                tables.add(&bytes)
            }
            _ => continue,
        };
        addresses.insert(argument, address);
    }
    Ok(addresses)
}

/// RADV passes only the sets that a shader uses, in order. The run's buffers must say which those are.
fn set_numbers(used: usize, tables: &Tables<'_>) -> Result<Vec<u32>, Error> {
    let given: Vec<u32> = tables.sets().into_iter().collect();
    if used == 0 || given.len() == used {
        return Ok(given);
    }
    let reason = format!(
        "the shader reads {}, and the run has buffers of {}. The text doesn't number the sets, so give buffers of \
         just those that it reads: a buffer's number is its binding plus 1000 times its set",
        count(used, "descriptor set"),
        given.len()
    );
    Err(Error::new(None, reason))
}

fn build(builder: &mut Builder, argument: Argument, addresses: &BTreeMap<Argument, u64>) -> Value {
    let word = Shape::scalar(32);
    match argument {
        // The shader itself supplies the high half.
        Argument::Set(_) | Argument::PushConstantAddress => builder.constant(32, [addresses[&argument]]),
        Argument::PushConstant(offset) => {
            let offset = offset.expect("an argument whose offset is open has been refused");
            let indices =
                [Index::base(offset.cast_signed()), Index::range(4), Index::align_mul(4), Index::align_offset(0)];
            let zero = builder.int(32, 0);
            builder.push_intrinsic(Intrinsic::load_push_constant, Some(word), &[zero], indices)
        }
        Argument::WorkgroupCounts => {
            builder.push_intrinsic(Intrinsic::load_num_workgroups, Some(Shape::new(32, 3)), &[], [])
        }
        Argument::WorkgroupId(axis) => {
            let id = axes(builder, Intrinsic::load_workgroup_id)[axis];
            builder.value_of(id)
        }
        Argument::LocalId(axis) => {
            let id = axes(builder, Intrinsic::load_local_invocation_id)[axis];
            builder.value_of(id)
        }
        Argument::PackedLocalId => {
            let [x, y, z] = axes(builder, Intrinsic::load_local_invocation_id);
            pack(builder, &[(x, 0), (y, PACKED_LOCAL_ID_BITS), (z, 2 * PACKED_LOCAL_ID_BITS)])
        }
        Argument::WorkgroupIdYAndZ => {
            let [_, y, z] = axes(builder, Intrinsic::load_workgroup_id);
            pack(builder, &[(y, 0), (z, TTMP7_Z_SHIFT)])
        }
        Argument::WaveInfo => {
            let waves = scalar(builder, Intrinsic::load_num_subgroups);
            let index = scalar(builder, Intrinsic::load_subgroup_id);
            pack(builder, &[(waves, 0), (index, WAVE_INDEX_SHIFTS[0]), (index, WAVE_INDEX_SHIFTS[1])])
        }
        Argument::WaveIndex => {
            let index = scalar(builder, Intrinsic::load_subgroup_id);
            pack(builder, &[(index, TTMP8_WAVE_INDEX_SHIFT)])
        }
    }
}

fn scalar(builder: &mut Builder, system_value: Intrinsic) -> Operand {
    Operand::component(builder.push_intrinsic(system_value, Some(Shape::scalar(32)), &[], []), 0)
}

fn axes(builder: &mut Builder, system_value: Intrinsic) -> [Operand; 3] {
    let vector = builder.push_intrinsic(system_value, Some(Shape::new(32, 3)), &[], []);
    [0, 1, 2].map(|axis| Operand::component(vector, axis))
}

/// A word with each field at its shift.
fn pack(builder: &mut Builder, fields: &[(Operand, u32)]) -> Value {
    let mut word = builder.int(32, 0);
    for &(field, shift) in fields {
        let shift = Operand::component(builder.int(32, shift.into()), 0);
        let shifted = builder.alu(AluOp::ishl, [field, shift]);
        word = builder.alu(AluOp::ior, [word, shifted]);
    }
    word
}
