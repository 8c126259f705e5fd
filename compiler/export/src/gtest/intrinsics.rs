//! A test's intrinsics, by the functions that Mesa generates for them.

use nir_ir::attribute::{Access, WriteMask};
use nir_ir::ops::{Components, Intrinsic, IntrinsicSignature, Release, ResultBits};
use nir_ir::{Body, Instr, Op, Shape};

use super::Writer;
use super::instructions::value_name;
use crate::translate::{IndexSetting, IndexValue};

/// The generated functions take a zero in these for a wish to have the usual value.
const FILLED_IN: [&str; 4] = ["write_mask", "align_mul", "src_type", "dest_type"];

impl Writer<'_> {
    pub(super) fn intrinsic(
        &mut self,
        body: &Body,
        instr: Instr,
        name: &str,
        sources: &[String],
        indices: Vec<IndexSetting>,
    ) {
        if let Some(call) = usual_call(body, instr, sources) {
            self.define(body, instr, &call, false);
            return;
        }
        let mut arguments = [vec!["b".to_owned()], self.sizes(body, instr, name), sources.to_vec()].concat();
        let (mut designated, mut zeroed) = (Vec::new(), Vec::new());
        for index in &indices {
            match &index.value {
                IndexValue::Integer(zero) if index.is_zero() && FILLED_IN.contains(&index.name.as_str()) => {
                    zeroed.push((&index.name, zero));
                }
                _ if index.is_zero() => {}
                IndexValue::Integer(value) => designated.push(format!(".{} = {value}", index.name)),
                IndexValue::Record(record, settings) => {
                    let variable = format!("{}_of_{}", index.name, value_name(body, instr));
                    self.line(format!("{} {variable} = {{}};", record.name()));
                    self.set(&format!("{variable}."), settings);
                    designated.push(format!(".{} = {variable}", index.name));
                }
            }
        }
        // C++20 takes no named index in the macro `nir_NAME`, which puts an unnamed one in front.
        let call = if !designated.is_empty() || self.is_hidden(body, instr, name) {
            let has_indices = self.translator.declared_indices(name).map_or(indices.len(), |it| it.len()) > 0;
            arguments.extend(has_indices.then(|| format!("{{{}}}", designated.join(", "))));
            format!("_nir_build_{name}({})", arguments.join(", "))
        } else {
            format!("nir_{name}({})", arguments.join(", "))
        };
        let result = self.define(body, instr, &call, !zeroed.is_empty());
        let intrinsic = if body[instr].def.is_some() { self.instruction_of("intrinsic", &result) } else { result };
        for (index, zero) in zeroed {
            self.line(format!("nir_intrinsic_set_{index}({intrinsic}, {zero});"));
        }
    }

    /// The arguments for the sizes of the result that its sources don't settle.
    fn sizes(&self, body: &Body, instr: Instr, name: &str) -> Vec<String> {
        let declared = self.translator.mesa.headers().and_then(|it| it.parameters(&format!("_nir_build_{name}")));
        let of_checkout = self.translator.shader.tables().intrinsic(name).filter(|info| info.line.is_some());
        let built_in = || Some(signature_in(body.op(instr).intrinsic()?, self.translator.mesa.release()));
        let signature = of_checkout.map(|info| info.signature()).or_else(built_in);
        let (takes_components, takes_bits) = match (declared, signature) {
            (Some(names), _) => {
                (names.iter().any(|it| it == "num_components"), names.iter().any(|it| it == "bit_size"))
            }
            (None, Some(signature)) => (
                signature.result == Some(Components::Variable) && !signature.sources.contains(&Components::Variable),
                signature.result.is_some()
                    && !matches!(signature.result_bits, ResultBits::OneOf([_]) | ResultBits::OfSource(_)),
            ),
            (None, None) => (false, false),
        };
        let Shape { bits, components } = body.shape(instr);
        let sizes = [takes_components.then_some(components), takes_bits.then_some(bits)];
        sizes.into_iter().flatten().map(|size| size.to_string()).collect()
    }

    /// Whether `nir_builder.h` gives `nir_NAME` to a function of its own, with other parameters.
    fn is_hidden(&self, body: &Body, instr: Instr, name: &str) -> bool {
        use Intrinsic::*;
        if let Some(headers) = self.translator.mesa.headers() {
            return headers.has_function(&format!("nir_{name}"));
        }
        body.op(instr).intrinsic().is_some_and(|intrinsic| {
            intrinsic.derivative().is_some()
                || matches!(
                    intrinsic,
                    load_deref | store_deref | copy_deref | memcpy_deref | deref_mode_is | load_param
                )
                || matches!(
                    intrinsic,
                    decl_reg | load_reg | store_reg | load_global | load_global_constant | store_global
                )
        })
    }
}

/// That of the newest known release which is no newer than `release`, or else the oldest.
fn signature_in(intrinsic: Intrinsic, release: Release) -> &'static IntrinsicSignature {
    let signatures = intrinsic.signatures();
    signatures.iter().find(|it| it.releases.first <= release).or(signatures.last()).unwrap_or(intrinsic.signature())
}

/// The call that a person would write, where it makes the same instruction.
fn usual_call(body: &Body, instr: Instr, sources: &[String]) -> Option<String> {
    let Op::Intrinsic(intrinsic, indices) = body.op(instr) else { return None };
    let deref =
        || body.sources(instr).next().filter(|&it| body.op(it).deref().is_some()).map(|it| value_name(body, it));
    let has_plain_access = indices.access().known() == Some(Access::empty());
    let is_plain_register = indices.base().known() == Some(0)
        && [indices.legacy_fabs(), indices.legacy_fneg(), indices.legacy_fsat()]
            .into_iter()
            .all(|it| it.known() != Some(true));
    match (intrinsic, sources) {
        (Intrinsic::load_deref, _) if has_plain_access => Some(format!("nir_load_deref(b, {})", deref()?)),
        (Intrinsic::store_deref, [_, value]) if has_plain_access => {
            Some(format!("nir_store_deref(b, {}, {value}, {:#x})", deref()?, indices.wrmask().known()?.bits))
        }
        (Intrinsic::load_param, _) => Some(format!("nir_load_param(b, {})", indices.param_idx().known()?)),
        (Intrinsic::decl_reg, _) if indices.divergent().known() == Some(true) => {
            let (Shape { bits, components }, length) =
                (body.register_shape(instr)?, indices.num_array_elems().known()?);
            Some(format!("nir_decl_reg(b, {components}, {bits}, {length})"))
        }
        (Intrinsic::load_reg, [register]) if is_plain_register => Some(format!("nir_load_reg(b, {register})")),
        (Intrinsic::store_reg, [value, register]) if is_plain_register => {
            let all = WriteMask::all(body.shape(body.source(instr, 0)).components);
            (indices.wrmask().known()?.bits == all.bits).then(|| format!("nir_store_reg(b, {value}, {register})"))
        }
        _ => None,
    }
}
