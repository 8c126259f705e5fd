//! The enumerators that Mesa's C has for the values of attributes.

use nir_ir::attribute::{
    Access, AtomicOp, BitSizes, Format, Location, MatrixSigns, MemorySemantics, Mode, ResourceFlags, SamplerDim, Scope,
    ValueType,
};
use nir_ir::{BaseType, Modes};

use super::{Reason, not_understood, unnamed};
use crate::c::Constant;

pub(super) fn access(access: Access) -> Result<Constant, Reason> {
    if access.contains(Access::UNPRINTED) {
        return Err(unnamed("an `access` flag"));
    }
    let names = access.iter_names().map(|(name, flag)| match flag {
        Access::READONLY => "ACCESS_NON_WRITEABLE".into(),
        Access::WRITEONLY => "ACCESS_NON_READABLE".into(),
        Access::REORDERABLE => "ACCESS_CAN_REORDER".into(),
        Access::SPECULATABLE => "ACCESS_CAN_SPECULATE".into(),
        _ => format!("ACCESS_{name}"),
    });
    Ok(Constant::flags(names).cast_to("gl_access_qualifier"))
}

pub(super) fn modes(modes: Mode) -> Constant {
    /// The modes whose names have no `mem_`.
    const BARE: Mode = Mode::SYSTEM_VALUE
        .union(Mode::UNIFORM)
        .union(Mode::SHADER_IN)
        .union(Mode::SHADER_OUT)
        .union(Mode::IMAGE)
        .union(Mode::SHADER_CALL_DATA)
        .union(Mode::SHADER_CALL_DATA_IN)
        .union(Mode::SHADER_CALL_DATA_OUT)
        .union(Mode::RAY_HIT_ATTRIB)
        .union(Mode::RESOURCE_HEAP)
        .union(Mode::SAMPLER_HEAP)
        .union(Mode::TEMPORARY);
    let names = modes.iter_names().map(|(name, mode)| match mode {
        Mode::PIXEL_LOCAL => "nir_var_mem_pixel_local_inout".into(),
        _ => format!("nir_var_{}{}", if BARE.contains(mode) { "" } else { "mem_" }, name.to_lowercase()),
    });
    Constant::flags(names).cast_to("nir_variable_mode")
}

pub(super) fn written_modes(written: &Modes) -> Result<Constant, Reason> {
    written.known().map(modes).ok_or_else(|| not_understood(written))
}

pub(super) fn scope(scope: Scope) -> Constant {
    Constant::named(format!("SCOPE_{scope}"))
}

pub(super) fn memory_semantics(semantics: MemorySemantics) -> Constant {
    let names = semantics.iter_names().map(|(name, flag)| match flag {
        MemorySemantics::ARRIVE | MemorySemantics::WAIT => format!("NIR_MEMORY_CONTROL_{name}"),
        _ => format!("NIR_MEMORY_{name}"),
    });
    Constant::flags(names).cast_to("nir_memory_semantics")
}

pub(super) fn atomic_op(op: AtomicOp) -> Constant {
    let ending = if op == AtomicOp::OrderedAdd { "_gfx12_amd" } else { "" };
    Constant::named(format!("nir_atomic_op_{op}{ending}"))
}

pub(super) fn matrix_signs(signs: MatrixSigns) -> Constant {
    Constant::flags(signs.iter_names().map(|(name, _)| format!("NIR_CMAT_{name}_SIGNED"))).cast_to("nir_cmat_signed")
}

pub(super) fn resource_flags(flags: ResourceFlags) -> Constant {
    let names = flags.iter_names().map(|(name, _)| format!("nir_resource_intel_{}", name.to_lowercase()));
    Constant::flags(names).cast_to("nir_resource_data_intel")
}

pub(super) fn format(format: Format) -> Constant {
    match format {
        Format::NONE => Constant::default().cast_to("pipe_format"),
        _ => Constant::named(format!("PIPE_FORMAT_{}", format.to_string().to_uppercase())),
    }
}

pub(super) fn value_type(ty: ValueType) -> Constant {
    let constant =
        if ty.kind.is_some() { Constant::named(format!("nir_type_{ty}")) } else { Constant::number(ty.bits) };
    constant.cast_to("nir_alu_type")
}

pub(super) fn location(location: Location) -> Result<Constant, Reason> {
    match location {
        Location::Number(number) => Ok(Constant::number(number.cast_signed())),
        Location::Unassigned => Ok(Constant::number(-1)),
        Location::Unnamed => Err(unnamed("a location")),
        named => Ok(Constant::named(named.to_string())),
    }
}

pub(super) fn sampler_dim(dim: SamplerDim) -> Constant {
    let name = match dim {
        SamplerDim::D1 => "1D",
        SamplerDim::D2 => "2D",
        SamplerDim::D3 => "3D",
        SamplerDim::Cube => "CUBE",
        SamplerDim::Rect => "RECT",
        SamplerDim::Buffer => "BUF",
        SamplerDim::External => "EXTERNAL",
        SamplerDim::ExternalYuv => "EXTERNAL_2D_Y2Y",
        SamplerDim::Multisampled => "MS",
        SamplerDim::Subpass => "SUBPASS",
        SamplerDim::SubpassMultisampled => "SUBPASS_MS",
    };
    Constant::named(format!("GLSL_SAMPLER_DIM_{name}"))
}

pub(super) fn base_type(base: BaseType) -> Constant {
    let name = match base {
        BaseType::FloatE4M3 => "FLOAT_E4M3FN".into(),
        BaseType::FloatE5M2 => "FLOAT_E5M2".into(),
        _ => base.name().trim_end_matches("_t").to_uppercase(),
    };
    Constant::named(format!("GLSL_TYPE_{name}"))
}

/// `FLOAT_CONTROLS_NAN_PRESERVE_FP32` and so on, for each control at each of its sizes.
pub(super) fn float_controls(controls: &[(&str, BitSizes)]) -> Constant {
    let mut names = Vec::new();
    for (control, sizes) in controls {
        names.extend(sizes.iter().map(|size| format!("FLOAT_CONTROLS_{control}_FP{}", size.bits())));
    }
    Constant::flags(names)
}
