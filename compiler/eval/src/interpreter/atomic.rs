//! What an atomic operation stores, in both spellings: `ssbo_atomic (atomic_op=iadd)` and 22.3's `ssbo_atomic_add`.

use nir_ir::ops::{AluOp, Intrinsic};
use nir_ir::{Indices, float};

use crate::alu::{self, Source};

#[derive(Clone, Copy)]
pub(crate) enum Atomic {
    Combine(AluOp),
    Exchange,
    CompareExchange,
    FloatCompareExchange,
    IncrementWrap,
    DecrementWrap,
}

impl Atomic {
    /// The operation, and the parts of the intrinsic's name before and after it: `global` and `_amd`.
    pub(crate) fn of(intrinsic: Intrinsic, indices: &Indices) -> Option<(Self, &'static str, &'static str)> {
        let (memory, rest) = intrinsic.name().split_once("_atomic")?;
        let vendors = ["_amd", "_2x32", "_agx", "_ir3", "_nv", "_pco", "_dxil"];
        let vendor = vendors.into_iter().find(|vendor| rest.ends_with(vendor)).unwrap_or("");
        let atomic = match indices.get("atomic_op").or(rest.strip_suffix(vendor)?.strip_prefix('_'))? {
            "xchg" | "exchange" => Self::Exchange,
            "cmpxchg" | "comp_swap" => Self::CompareExchange,
            "fcmpxchg" | "fcomp_swap" => Self::FloatCompareExchange,
            "inc_wrap" => Self::IncrementWrap,
            "dec_wrap" => Self::DecrementWrap,
            name @ ("add" | "and" | "or" | "xor") => Self::Combine(AluOp::from_name(&format!("i{name}"))?),
            name => Self::Combine(AluOp::from_name(name)?),
        };
        Some((atomic, memory, vendor))
    }

    /// How many sources of data it has.
    pub(super) fn operands(self) -> usize {
        if matches!(self, Self::CompareExchange | Self::FloatCompareExchange) { 2 } else { 1 }
    }

    /// What replaces `old`.
    pub(crate) fn apply(self, bits: u8, old: u64, [data, replacement]: [u64; 2]) -> u64 {
        match self {
            Self::Combine(op) => {
                let sources = [&old, &data].map(|scalar| Source { bits, components: std::slice::from_ref(scalar) });
                alu::evaluate(op, (bits, 1), &sources).map_or(old, |result| result[0])
            }
            Self::Exchange => data,
            Self::CompareExchange if old == data => replacement,
            Self::FloatCompareExchange if float::to_f64(bits, old) == float::to_f64(bits, data) => replacement,
            Self::CompareExchange | Self::FloatCompareExchange => old,
            Self::IncrementWrap if old >= data => 0,
            Self::IncrementWrap => old + 1,
            Self::DecrementWrap if old == 0 || old > data => data,
            Self::DecrementWrap => old - 1,
        }
    }
}
