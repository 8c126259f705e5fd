//! The parts of an instruction besides its opcode and operands.

/// Which of its encodings a vector ALU instruction takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    /// The opcode's own format.
    #[default]
    Native,
    /// VOP3, for an opcode that also has a short format.
    Long,
    /// Sub-dword addressing: sources and result may be a byte or a half of a register.
    Sdwa,
    /// Data-parallel primitives: the first source comes from another lane.
    Dpp,
    /// The same, with any permutation of each eight lanes.
    Dpp8,
    /// Those two after VOP3, for an opcode that also has a short format.
    LongDpp,
    LongDpp8,
    /// The first and the second half of a pair that issues at once (VOPD).
    DualX,
    DualY,
}

impl Form {
    pub(crate) fn is_long(self) -> bool {
        matches!(self, Self::Long | Self::LongDpp | Self::LongDpp8)
    }

    pub(crate) fn is_dpp16(self) -> bool {
        matches!(self, Self::Dpp | Self::LongDpp)
    }

    pub(crate) fn is_dpp8(self) -> bool {
        matches!(self, Self::Dpp8 | Self::LongDpp8)
    }
}

/// A small number in an instruction's encoding. Those marked "by source" hold a bit for each source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    /// By source.
    Negate,
    /// By source. In a packed instruction, negates the high half instead.
    Absolute,
    /// By source, and bit 3 for the result: the high half.
    OpSel,
    /// By source: what a packed instruction's high half reads, or which sources of a mixed one are 16-bit.
    OpSelHi,
    /// By source.
    SignExtend,
    Clamp,
    /// Multiplies the result by 1, 2, 4 or 0.5.
    Scale,
    Source0Part,
    Source1Part,
    ResultPart,
    /// What becomes of the rest of the result register: zeros, the sign, or its old contents.
    ResultRest,
    /// A comparison writes exec instead of a mask.
    WritesExec,
    RowMask,
    BankMask,
    BoundControl,
    FetchInactive,
    /// Globally coherent; an atomic returns the old value. On RDNA4 this and the next two are the temporal hint.
    Glc,
    Slc,
    Dlc,
    /// How far RDNA4 makes an access visible: the compute unit, the shader engine, the device or the system.
    Scope,
    /// The global data share instead of the local one.
    Gds,
    /// A typed buffer access's format, as its generation numbers it.
    BufferFormat,
    /// The address holds an offset. After RDNA2, scratch accesses have this too.
    Offen,
    Idxen,
    /// The enabled channels of an image access or an export; the channel that is interpolated.
    Channels,
    Dimension,
    Unnormalized,
    /// The resource is 128 bits.
    R128,
    /// Addresses are 16-bit.
    A16,
    /// Data is 16-bit.
    D16,
    /// A further result tells whether the texel is resident.
    Tfe,
    /// A further result tells whether the level was clamped.
    Lwe,
    Done,
    /// A mesh shader exports the row that `m0` names.
    Row,
    Compressed,
    ValidMask,
    /// How many attribute loads and exports may still be in flight.
    WaitExport,
    /// How many vector ALU results may still be in flight.
    WaitResults,
    /// Whether memory instructions may still be reading their sources.
    WaitSources,
    /// The attribute is the high one of two 16-bit ones.
    HighAttribute,
    /// Which vertex `v_interp_mov_f32` reads.
    Vertex,
}

const FIELDS: usize = Field::Vertex as usize + 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Modifiers {
    pub form: Form,
    /// An offset, a 16-bit constant, an export target, an attribute or a DPP pattern.
    pub immediate: i32,
    pub(super) fields: [u8; FIELDS],
}

impl Default for Modifiers {
    fn default() -> Self {
        Self { form: Form::Native, immediate: 0, fields: [0; FIELDS] }
    }
}

impl Modifiers {
    pub(crate) fn immediate(immediate: i32) -> Self {
        Self { immediate, ..Self::default() }
    }

    /// Reads the first source from the lane that `pattern` picks, even an inactive one.
    pub(crate) fn dpp(pattern: i32) -> Self {
        let all = Self { form: Form::Dpp, ..Self::immediate(pattern) };
        all.with(Field::RowMask, 0xf).with(Field::BankMask, 0xf).with(Field::FetchInactive, 1)
    }

    /// Switches to sub-dword addressing, at first of whole registers.
    pub(crate) fn into_sdwa(self) -> Self {
        if self.form == Form::Sdwa {
            return self;
        }
        let parts = [Field::Source0Part, Field::Source1Part, Field::ResultPart];
        parts.iter().fold(Self { form: Form::Sdwa, ..self }, |all, &part| all.with(part, Part::WHOLE.0))
    }

    pub(crate) fn with(mut self, field: Field, value: impl Into<u8>) -> Self {
        self[field] = value.into();
        self
    }

    pub(crate) fn has(&self, field: Field) -> bool {
        self[field] != 0
    }

    pub(crate) fn bit(&self, field: Field, index: usize) -> bool {
        self[field] >> index & 1 != 0
    }

    pub(crate) fn set_bit(&mut self, field: Field, index: usize, on: bool) {
        self[field] = self[field] & !(1 << index) | u8::from(on) << index;
    }
}

impl std::ops::Index<Field> for Modifiers {
    type Output = u8;

    fn index(&self, field: Field) -> &u8 {
        &self.fields[field as usize]
    }
}

impl std::ops::IndexMut<Field> for Modifiers {
    fn index_mut(&mut self, field: Field) -> &mut u8 {
        &mut self.fields[field as usize]
    }
}

/// The part of a register that sub-dword addressing picks: four bytes, two halves, then the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Part(pub u8);

impl Part {
    pub(crate) const WHOLE: Self = Self(6);

    pub(crate) fn of_bits(offset: u32, width: u32) -> Option<Self> {
        (0..6).map(Self).find(|part| part.bits() == (offset, width))
    }

    /// The offset and the width.
    pub(crate) fn bits(self) -> (u32, u32) {
        match u32::from(self.0) {
            byte @ 0..4 => (8 * byte, 8),
            half @ 4..6 => (16 * (half - 4), 16),
            _ => (0, 32),
        }
    }
}

/// DPP patterns. A row is 16 lanes. Those below `SHIFT_LEFT` permute each quad, with two bits a lane.
pub(crate) mod dpp {
    /// These add a number from 0 to 15.
    pub(crate) const SHIFT_LEFT: i32 = 0x100;
    pub(crate) const SHIFT_RIGHT: i32 = 0x110;
    pub(crate) const ROTATE_RIGHT: i32 = 0x120;
    pub(crate) const SHARE: i32 = 0x150;
    pub(crate) const XOR: i32 = 0x160;

    pub(crate) const MIRROR: i32 = 0x140;
    pub(crate) const HALF_MIRROR: i32 = 0x141;

    pub(crate) const fn quad(lanes: [i32; 4]) -> i32 {
        lanes[0] | lanes[1] << 2 | lanes[2] << 4 | lanes[3] << 6
    }
}
