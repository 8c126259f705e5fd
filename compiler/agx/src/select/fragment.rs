//! What only a fragment shader has: its position, derivatives, coverage, depth and stencil, and the tile buffer.

use nir_backend::Source;
use nir_ir::ops::Derivative;
use nir_ir::ops::Intrinsic::{self, *};
use nir_ir::{Indices, Stage};
use smallvec::smallvec;

use super::memory::moving;
use super::{Result, Selector};
use crate::builder::{Parts, float};
use crate::isa::settings::truth_table::{A, B};
use crate::isa::settings::{Format, SpecialRegister};
use crate::isa::{Opcode, Operation, Setting};
use crate::op::{Exit, Op, ZERO, constant_of, immediate};

pub(super) const ALL_SAMPLES: Source = immediate(0xff);

// The `base` of a `store_zs_agx`.
const DEPTH: u8 = 1;
const STENCIL: u8 = 2;
const DEPTH_AND_STENCIL: u8 = DEPTH | STENCIL;

// What `wait_pix` can wait for earlier fragments of the pixel to be done with.
const DEPTH_TESTS: u16 = 0x1;
const TILE_READS: u16 = 0x8;
const TILE_WRITES: u16 = 0xc;

impl Selector<'_> {
    pub(super) fn fragment_intrinsic(&mut self, intrinsic: Intrinsic, indices: &Indices) -> Result<Option<Parts>> {
        use SpecialRegister::*;
        // Compute shaders can have derivatives too.
        if let Some(derivative) = intrinsic.derivative() {
            return self.derivative(derivative, &self.vector(0)).map(Some);
        }
        let components = match intrinsic {
            load_pixel_coord => self.specials(&[GlobalX, GlobalY]),
            load_layer_id => self.specials(&[GroupZ]),
            load_back_face_agx => self.specials(&[BackFacing]),
            load_samples_log2_agx => self.specials(&[SamplesLog2]),
            load_sample_mask_in if self.shades_each_sample => {
                let (covered, own) = (self.specials(&[InputCoverage])[0], self.active_samples()?);
                let own = self.code.resize(own, self.result_halves());
                smallvec![self.code.bitwise(A & B, covered, own)]
            }
            load_sample_mask_in => self.specials(&[InputCoverage]),
            load_sample_id => smallvec![self.sample_id(self.result_halves())?],
            load_sample_pos | load_sample_pos_or_center => self.sample_position()?,
            load_sample_mask => self.specials(&[Coverage]),
            load_front_face => self.special_is_zero(BackFacing)?,
            load_helper_invocation | is_helper_invocation => self.special_is_zero(IsNotHelper)?,
            load_frag_coord => {
                let [x, y] =
                    [GlobalX, GlobalY].map(|axis| self.code.special(axis, 1)).map(|pixel| self.pixel_center(pixel));
                smallvec![x, y, self.depth_coordinate(false), self.depth_coordinate(true)]
            }
            sample_mask_agx => {
                let (target, live) = (self.sized(0, 1), self.sized(1, 1));
                self.set_coverage(target, live)
            }
            demote | discard | terminate => self.discard(immediate(1), intrinsic == terminate)?,
            demote_if | discard_if | terminate_if => self.discard(self.scalar(0), intrinsic == terminate_if)?,
            store_zs_agx => self.store_depth_stencil(self.byte("base", indices.base())?)?,
            begin_invocation_interlock => self.wait_for_pixel(TILE_WRITES),
            end_invocation_interlock => Parts::new(),
            load_local_pixel_agx => self.load_pixel(indices)?,
            store_local_pixel_agx => self.store_pixel(indices)?,
            _ => return Ok(None),
        };
        self.require_stage(Stage::Fragment).map(|()| Some(components))
    }

    /// The hardware's are fine, which serves for coarse ones too.
    pub(super) fn derivative(&mut self, derivative: Derivative, sources: &[Source]) -> Result<Parts> {
        let opcode = if derivative.is_horizontal() { Opcode::DerivativeX } else { Opcode::DerivativeY };
        self.require_bits(self.result().bits, &[16, 32])?;
        Ok(sources.iter().map(|&source| self.code.compute(opcode, self.result_halves(), [source])).collect())
    }

    fn special_is_zero(&mut self, register: SpecialRegister) -> Result<Parts> {
        self.require_bits(self.result().bits, &[1])?;
        let value = self.code.special(register, 2);
        Ok(smallvec![self.code.equals(value, ZERO)])
    }

    pub(super) fn pixel_center(&mut self, pixel: Source) -> Source {
        let corner = self.integer_to_float(pixel, 16, false, 2);
        self.code.compute(Opcode::FloatAdd, 2, [corner, float(0.5, 2)])
    }

    fn wait_for_pixel(&mut self, fences: u16) -> Parts {
        if fences & !self.pixel_fences != 0 {
            self.code.perform(Opcode::WaitForPixel, &[immediate(fences & !self.pixel_fences)]);
        }
        if self.is_at_top_level() {
            self.pixel_fences |= fences;
        }
        Parts::new()
    }

    fn set_coverage(&mut self, target: Source, live: Source) -> Parts {
        if constant_of(live) != Some(0) {
            self.wait_for_pixel(DEPTH_TESTS);
        }
        self.perform(Opcode::SampleMask, &[target, live])
    }

    fn discard(&mut self, condition: Source, halts: bool) -> Result<Parts> {
        self.discards = true;
        let samples = self.active_samples()?;
        let killed = if condition == immediate(1) { samples } else { self.code.select(condition, samples, ZERO) };
        self.set_coverage(killed, ZERO);
        if halts {
            self.code.when(condition, |code| code.perform(Op::Leave(Exit::Halt), &[]));
        }
        Ok(Parts::new())
    }

    /// A shader that kills samples must itself start the tests of the others, unless the epilog has yet to change them.
    pub(super) fn finish_fragment(&mut self) -> Result {
        if self.discards && !self.outputs.affects_tests() {
            let samples = self.active_samples()?;
            self.set_coverage(samples, ALL_SAMPLES);
        }
        Ok(())
    }

    fn store_depth_stencil(&mut self, which: u8) -> Result<Parts> {
        let samples = self.sized(0, 1);
        let data = match which {
            DEPTH => self.sized(1, 2),
            STENCIL => self.sized(2, 1),
            DEPTH_AND_STENCIL => {
                let both = [self.sized(1, 2), self.sized(2, 2)];
                self.code.collect(&both)
            }
            _ => return Err(self.error("has its `base` out of range")),
        };
        self.wait_for_pixel(DEPTH_TESTS);
        Ok(self.perform(Operation::from(Opcode::EmitDepthStencil).with(Setting::DepthStencil, which), &[samples, data]))
    }

    /// The format of the pixel, and its offset in the tile buffer.
    fn pixel(&self, indices: &Indices, shape: nir_ir::Shape) -> Result<(Format, Source)> {
        self.require_bits(shape.bits, &[16, 32])?;
        if shape.components > 4 {
            return Err(self.error("has too many components"));
        }
        Ok((self.format(indices)?, immediate(self.byte("base", indices.base())?.into())))
    }

    fn load_pixel(&mut self, indices: &Indices) -> Result<Parts> {
        let (format, offset) = self.pixel(indices, self.result())?;
        let (count, halves, samples) = (self.result().components, self.result_halves(), self.sized(0, 1));
        self.wait_for_pixel(TILE_READS);
        let pixel = self.code.compute(
            moving(Opcode::TileLoad, format, count.into(), halves),
            count * halves,
            [offset, samples],
        );
        Ok(self.code.split(pixel, halves))
    }

    fn store_pixel(&mut self, indices: &Indices) -> Result<Parts> {
        let shape = self.source(0).map(|value| self.body.shape(value)).unwrap_or_default();
        let (format, offset) = self.pixel(indices, shape)?;
        let mask = self.write_mask(indices)?.bits as u8 & ((1 << shape.components) - 1);
        let written: Parts =
            (0..).zip(self.vector(0)).filter(|(bit, _)| mask >> bit & 1 != 0).map(|part| part.1).collect();
        if written.is_empty() {
            return Ok(written);
        }
        let (data, samples) = (self.code.collect(&written), self.sized(1, 1));
        self.stores_pixels = true;
        self.wait_for_pixel(TILE_WRITES);
        Ok(self.perform(
            moving(Opcode::TileStore, format, 0, shape.bits / 16).with(Setting::Mask, mask),
            &[data, offset, samples],
        ))
    }
}
