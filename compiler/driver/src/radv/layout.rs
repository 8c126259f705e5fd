//! The lists of arguments that RADV can declare for a compute shader, and which of them fit the text.
//!
//! In order, and each only if it is needed: the rings' address, the descriptor sets, the address of the push constants,
//! single words of them, the workgroup counts, the workgroup's x, y and z, `tg_size`, the scratch offset, the local id.

use std::collections::BTreeSet;
use std::fmt;

use nir_backend::Error;
use nir_ir::Shader;
use nir_ir::attribute::Mode;
use nir_ir::ops::{HeaderKey, Intrinsic};

use super::reads::{Read, Register};
use super::{Argument, PACKED_LOCAL_ID_BITS};
use crate::constants::push_constant_bytes;
use crate::log::{StartRegisters, start_registers};
use crate::tables::Tables;
use crate::{Options, in_header, instructions};

/// The addresses that may come after the last one that is read, such as the rings' and the push constants'.
const MOST_UNREAD_ADDRESSES: u32 = 2;
const MOST_INLINED_WORDS: u32 = 32;
/// The bound of a workgroup's y and z. Its x has none.
const MAX_WORKGROUP_Y: u32 = 0xffff;

/// The bits of `system_values_read` in Mesa 26.2. Other releases number them otherwise.
mod system_value {
    pub(super) const OF_SUBGROUPS: u128 = 0x1ff;
    pub(super) const NUM_SUBGROUPS: u128 = 1 << 7;
    pub(super) const SUBGROUP_ID: u128 = 1 << 8;
    pub(super) const LOCAL_ID: u128 = 1 << 42;
    pub(super) const LOCAL_INDEX: u128 = 1 << 43;
    pub(super) const WORKGROUP_ID: u128 = 1 << 47;
    pub(super) const NUM_WORKGROUPS: u128 = 1 << 50;
    pub(super) const IN_WAVE_INFO: u128 = NUM_SUBGROUPS | SUBGROUP_ID | LOCAL_INDEX;
    /// All that RADV leaves in a compute shader.
    pub(super) const ALL: u128 = OF_SUBGROUPS | LOCAL_ID | LOCAL_INDEX | WORKGROUP_ID | NUM_WORKGROUPS;
}

/// What follows the addresses in one list of arguments.
struct Layout {
    /// The index of the first of `scalars`.
    first: u32,
    scalars: Vec<Argument>,
    /// GFX11 packs the local id, and has no scratch offset.
    is_packed: bool,
}

/// All that is known besides the reads.
struct Evidence<'a> {
    workgroup_size: [u32; 3],
    /// `None` if the header's numbering is not known.
    system_values: Option<u128>,
    registers: Option<StartRegisters>,
    has_ttmp: bool,
    /// In 25.0 the workgroup id is still an intrinsic, so its arguments are declared and never read.
    loads_workgroup_id: bool,
    /// How many words the push constants have. `None` if the shader has some, and the header doesn't say.
    push_words: Option<u32>,
    inlined: Option<&'a [u32]>,
}

/// The meaning of each read.
pub(super) fn work_out(
    shader: &Shader,
    reads: &[Read],
    options: Options<'_>,
    tables: &mut Tables<'_>,
) -> Result<Vec<Argument>, Error> {
    let evidence = Evidence::new(shader, reads, options)?;
    require_one_subgroup_size(shader, &evidence)?;
    let mut arguments = addresses(reads, &evidence)?;
    let (addresses, others) = reads.split_at(arguments.len());
    let first = match addresses.last().map(|read| read.register) {
        Some(Register::Scalar(last)) => last + 1,
        _ => 0,
    };
    let mut readings = BTreeSet::new();
    for layout in evidence.layouts(first).into_iter().filter(|layout| evidence.allows(layout)) {
        readings.extend(others.iter().map(|read| evidence.meaning(&layout, read)).collect::<Option<Vec<_>>>());
    }
    // The header says that a workgroup id is read, or no layout would have one.
    let has_id = |reading: &Vec<Argument>| reading.iter().any(|meaning| matches!(meaning, Argument::WorkgroupId(_)));
    if evidence.system_values.is_some() && readings.iter().any(has_id) {
        readings.retain(has_id);
    }
    arguments.extend(choose(others, readings.into_iter().collect(), evidence.workgroup_size, tables)?);
    Ok(arguments)
}

/// RADV may run a shader in waves that are narrower than the subgroups it was promised. If that shader counts its
/// subgroups, the size is folded into its arithmetic, and no count fits both it and the waves.
fn require_one_subgroup_size(shader: &Shader, evidence: &Evidence<'_>) -> Result<(), Error> {
    let size = |key| shader.header.count(key).known();
    let (Some(promised), Some(wave)) = (size(HeaderKey::api_subgroup_size), size(HeaderKey::max_subgroup_size)) else {
        return Ok(());
    };
    let counts = evidence.system_values.unwrap_or(0) & (system_value::NUM_SUBGROUPS | system_value::SUBGROUP_ID) != 0;
    let invocations = evidence.workgroup_size.into_iter().fold(1, u32::saturating_mul);
    if counts && wave < promised && wave < invocations {
        let reason = format!(
            "the shader counts its subgroups, and was told that they have {promised} lanes, but its waves have {wave}. \
             That looks like a fault of the driver. To run it in those waves, set `api_subgroup_size` to {wave}"
        );
        return Err(Error::new(None, reason));
    }
    Ok(())
}

/// The meanings of the first reads, which are addresses.
fn addresses(reads: &[Read], evidence: &Evidence<'_>) -> Result<Vec<Argument>, Error> {
    let has_push_constants = evidence.push_words != Some(0);
    let mut arguments = Vec::new();
    // Only the rings can come before them.
    let first = u32::from(reads.first().is_some_and(|read| read.register != Register::Scalar(0)));
    for (index, read) in (first..).zip(reads) {
        let refuse = |reason: &str| Err(Error::new(read.line, format!("{} {reason}", read.register)));
        if read.is_in_descriptor && matches!(read.register, Register::Scalar(_)) {
            return refuse("is made into a descriptor, as for an inline uniform block. A run has only plain buffers");
        }
        if !read.is_address {
            break;
        }
        let is_set = read.is_aligned.unwrap_or(read.points_to_descriptors || !has_push_constants);
        let is_in_order = read.register == Register::Scalar(index)
            && read.components == 1
            && arguments.last() != Some(&Argument::PushConstantAddress);
        if !is_set && (read.points_to_descriptors || !has_push_constants) {
            return refuse(
                "points to driver state such as the dynamic descriptors, whose bindings the text doesn't give",
            );
        } else if !is_in_order {
            return refuse("is an address, but not where RADV has one. The ABI of other drivers is not known");
        }
        arguments.push(if is_set { Argument::Set(arguments.len()) } else { Argument::PushConstantAddress });
    }
    Ok(arguments)
}

impl<'a> Evidence<'a> {
    fn new(shader: &Shader, reads: &[Read], options: Options<'a>) -> Result<Self, Error> {
        let header = &shader.header;
        let workgroup_size =
            header.workgroup_size().ok_or_else(|| Error::new(None, "the text gives no fixed `workgroup_size`"))?;
        // Mesa leaves the line out when it is empty, but so may someone who shortens a header.
        let system_values = in_header(header.bits(HeaderKey::system_values_read))?
            .or(header.has(HeaderKey::source_blake3).then_some(0))
            .filter(|bits| bits & !system_value::ALL == 0 && reads.iter().any(|read| read.is_aligned.is_some()));
        let declares_push_constants = shader.globals.iter().any(|&var| shader.variables[var].mode.is(Mode::PUSH_CONST));
        let push_words = push_constant_bytes(shader)?.map(|bytes| bytes.div_ceil(4));
        Ok(Self {
            workgroup_size,
            system_values,
            registers: start_registers(options.log),
            has_ttmp: reads.iter().any(|read| matches!(read.register, Register::Ttmp(_))),
            loads_workgroup_id: instructions(shader)
                .any(|(body, instr)| body.op(instr).intrinsic() == Some(Intrinsic::load_workgroup_id)),
            push_words: push_words.or((!declares_push_constants).then_some(0)),
            inlined: options.inlined_push_constants,
        })
    }

    /// Each list of words that may be inlined. Their offsets are known only if that is all of them, or the user says.
    fn inlined_words(&self) -> Vec<Vec<Argument>> {
        if let Some(offsets) = self.inlined {
            return vec![offsets.iter().map(|&offset| Argument::PushConstant(Some(offset))).collect()];
        }
        let words = |count: u32| {
            let is_all = self.push_words == Some(count);
            (0..count).map(|word| Argument::PushConstant(is_all.then_some(4 * word))).collect()
        };
        (0..=self.push_words.map_or(MOST_INLINED_WORDS, |all| all.min(MOST_INLINED_WORDS))).map(words).collect()
    }

    /// Every layout whose addresses end at `first`, or soon after it.
    fn layouts(&self, first: u32) -> Vec<Layout> {
        use Argument::*;
        let mut lists = self.inlined_words();
        for optional in [WorkgroupCounts, WorkgroupId(0), WorkgroupId(1), WorkgroupId(2), WaveInfo] {
            let longer: Vec<_> = lists.iter().map(|list| [list, &[optional][..]].concat()).collect();
            lists.extend(longer);
        }
        let mut layouts = Vec::new();
        for scalars in lists {
            for first in first..=first + MOST_UNREAD_ADDRESSES {
                layouts.extend([false, true].map(|is_packed| Layout { first, scalars: scalars.clone(), is_packed }));
            }
        }
        layouts
    }

    /// Whether the header and ACO's registers agree with the layout.
    fn allows(&self, layout: &Layout) -> bool {
        let has = |argument| layout.scalars.contains(&argument);
        let has_workgroup_id = (0..3).any(|axis| has(Argument::WorkgroupId(axis)));
        let fits_generation = !self.has_ttmp || layout.is_packed && !has_workgroup_id;
        let fits_header = self.system_values.is_none_or(|read| {
            let reads = |values| read & values != 0;
            has(Argument::WorkgroupCounts) == reads(system_value::NUM_WORKGROUPS)
                && has(Argument::WaveInfo) == reads(system_value::IN_WAVE_INFO)
                && (self.has_ttmp || has_workgroup_id == reads(system_value::WORKGROUP_ID))
        });
        let fits_registers = self.registers.is_none_or(|registers| {
            let further_words = u32::from(registers.starts_with_pair) + 2 * u32::from(has(Argument::WorkgroupCounts));
            registers.scalars == layout.first_vector() + further_words
                && registers.vectors == if layout.is_packed { 1 } else { 3 }
        });
        fits_generation && fits_header && fits_registers
    }

    /// What `read` gives under `layout`, if it looks like that.
    fn meaning(&self, layout: &Layout, read: &Read) -> Option<Argument> {
        let argument = match read.register {
            Register::Scalar(index) => *layout.scalars.get(index.checked_sub(layout.first)? as usize)?,
            Register::Vector(index) => match index.checked_sub(layout.first_vector())? {
                0 if layout.is_packed && self.workgroup_size[1..] != [1, 1] => Argument::PackedLocalId,
                0 => Argument::LocalId(0),
                axis @ (1 | 2) if !layout.is_packed => Argument::LocalId(axis as usize),
                _ => return None,
            },
            // The hardware adds z only if the shader uses it.
            Register::Ttmp(7) if read.upper_bound == Some(MAX_WORKGROUP_Y) => Argument::WorkgroupId(1),
            Register::Ttmp(7) => Argument::WorkgroupIdYAndZ,
            Register::Ttmp(8) => Argument::WaveIndex,
            Register::Ttmp(9) => Argument::WorkgroupId(0),
            Register::Ttmp(_) => return None,
        };
        let last = self.workgroup_size.map(|size| size.saturating_sub(1));
        let is_bounded_by = |bound| read.upper_bound.is_none_or(|own| own == bound);
        let fits = match argument {
            Argument::WaveInfo => self.system_values.is_some() || read.is_only_split_into_fields,
            _ if read.differs_between_waves => false,
            Argument::PushConstant(_) => read.upper_bound.is_none(),
            Argument::WorkgroupId(_) if self.loads_workgroup_id => false,
            // A release that can promise an alignment also gives these bounds.
            Argument::WorkgroupId(axis) if read.is_aligned.is_some() => {
                read.upper_bound == (axis > 0).then_some(MAX_WORKGROUP_Y)
            }
            Argument::LocalId(axis) => is_bounded_by(last[axis]) && (axis == 0 || last[axis] > 0),
            Argument::PackedLocalId => {
                is_bounded_by(last[0] | last[1] << PACKED_LOCAL_ID_BITS | last[2] << (2 * PACKED_LOCAL_ID_BITS))
            }
            _ => true,
        };
        let components = if argument == Argument::WorkgroupCounts { 3 } else { 1 };
        (fits && !read.is_address && read.components == components).then_some(argument)
    }
}

impl Layout {
    fn first_vector(&self) -> u32 {
        let scratch_offsets = u32::from(!self.is_packed);
        self.first + self.scalars.len() as u32 + scratch_offsets
    }
}

/// The one reading of `reads` that the run can rest on.
fn choose(
    reads: &[Read],
    mut readings: Vec<Vec<Argument>>,
    workgroup_size: [u32; 3],
    tables: &mut Tables<'_>,
) -> Result<Vec<Argument>, Error> {
    for (position, read) in reads.iter().enumerate() {
        let meanings: BTreeSet<Argument> = readings.iter().map(|reading| reading[position]).collect();
        let refuse = |reason: String| Err(Error::new(read.line, format!("{} {reason}", read.register)));
        let names: Vec<String> = meanings.iter().map(Argument::to_string).collect();
        let is_push_constant = |meaning: &Argument| matches!(meaning, Argument::PushConstant(_));
        if meanings.contains(&Argument::PushConstant(None)) || names.len() > 1 && meanings.iter().any(is_push_constant)
        {
            return refuse(format!(
                "{} a word of the push constants, and the text doesn't say which words RADV passes in registers. \
                 Give their byte offsets with `--inlined-push`: those of the words that the shader reads at a constant \
                 offset, or the lowest 8 of them",
                if meanings.iter().all(is_push_constant) { "is" } else { "may be" }
            ));
        }
        if names.len() > 1 {
            let Some(axis) = workgroup_axis(&meanings, workgroup_size, read, tables) else {
                let advice = if names.len() == axes(&meanings).len() {
                    "Only a dispatch that extends along just one of them can run"
                } else {
                    "A whole log, with its header and ACO's `p_startpgm` line, may settle it"
                };
                return refuse(format!("may be {}, and the text doesn't say which. {advice}", names.join(" or ")));
            };
            readings.retain(|reading| reading[position] == Argument::WorkgroupId(axis));
        }
    }
    readings.pop().ok_or_else(|| {
        let reason = "the arguments that the shader reads fit no list that RADV declares for a compute shader";
        Error::new(reads.first().and_then(|read| read.line), reason)
    })
}

fn axes(meanings: &BTreeSet<Argument>) -> Vec<usize> {
    (0..3).filter(|&axis| meanings.contains(&Argument::WorkgroupId(axis))).collect()
}

/// RADV declares only the workgroup ids that are read, so a lone y looks just like a lone z. If the dispatch is flat
/// along all but one of them, it is that one: otherwise its workgroups would repeat each other.
fn workgroup_axis(
    meanings: &BTreeSet<Argument>,
    size: [u32; 3],
    read: &Read,
    tables: &mut Tables<'_>,
) -> Option<usize> {
    let axes = Some(axes(meanings)).filter(|axes| axes.len() == meanings.len())?;
    let extended: Vec<usize> = axes.iter().copied().filter(|&axis| tables.dispatch.groups[axis] > 1).collect();
    match extended[..] {
        // It is zero whichever it is.
        [] => axes.first().copied(),
        [axis] if size[axis] > 1 || axes.iter().all(|&other| size[other] == 1) => {
            let (register, meaning) = (read.register, Argument::WorkgroupId(axis));
            tables.assume(format!("{register} is {meaning}, along which the dispatch extends"));
            Some(axis)
        }
        _ => None,
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const AXES: [char; 3] = ['x', 'y', 'z'];
        match *self {
            Self::Set(_) => f.write_str("a descriptor set"),
            Self::PushConstantAddress | Self::PushConstant(_) => f.write_str("push constants"),
            Self::WorkgroupCounts => f.write_str("the workgroup counts"),
            Self::WorkgroupId(axis) => write!(f, "the workgroup's {}", AXES[axis]),
            Self::WorkgroupIdYAndZ => f.write_str("the workgroup's y and z"),
            Self::WaveInfo | Self::WaveIndex => f.write_str("the wave's index"),
            Self::LocalId(axis) => write!(f, "the local {}", AXES[axis]),
            Self::PackedLocalId => f.write_str("the packed local id"),
        }
    }
}
