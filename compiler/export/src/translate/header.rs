//! A shader's header, as fields of `nir_shader`.

use nir_ir::attribute::Primitive;
use nir_ir::ops::{HeaderKey, Release};
use nir_ir::{HeaderValue, Stage};
use nir_passes::Refusal;

use super::{Reason, Translator, names};
use crate::c::{Constant, Record, Setting};

/// From then on each instruction says for itself which special floats it preserves.
const SPECIAL_FLOATS_LEAVE_THE_HEADER: Release = Release(26, 1);

pub(crate) struct Header {
    pub(crate) stage: Constant,
    pub(crate) name: Option<String>,
    pub(crate) label: Option<String>,
    /// Of the source. No pass reads it.
    pub(crate) hash: Vec<Setting>,
    pub(crate) settings: Vec<Setting>,
}

impl Translator<'_> {
    pub(crate) fn header(&mut self) -> Result<Header, Refusal> {
        let refuse = |reason| Refusal { reason: format!("the header {reason}"), line: None };
        let (name, label, hash, settings) = Default::default();
        let mut header = Header { stage: Constant::named("MESA_SHADER_COMPUTE"), name, label, hash, settings };
        if self.shader.header.stage().is_none() {
            self.assume("the shader is a compute shader".into());
        }
        for entry in self.shader.header.values() {
            match entry {
                Err(line) => self.assume(format!("`{line}` doesn't matter, as it is not understood")),
                Ok((HeaderKey::shader, value @ HeaderValue::Stage(_))) => {
                    header.stage = self.named(value.to_string()).map_err(refuse)?;
                }
                Ok((HeaderKey::shader | HeaderKey::stage, _)) => {}
                Ok((HeaderKey::name, value)) => header.name = Some(value.to_string()),
                Ok((HeaderKey::label, value)) => header.label = Some(value.to_string()),
                Ok((HeaderKey::printfs, _)) => self.assume("the formats of `printf` don't matter".into()),
                Ok((key, value)) => {
                    let field = self.field_of(key);
                    let fields = self.fields(key, &field, value).map_err(refuse)?;
                    let is_hash = matches!(value, HeaderValue::Hash(_));
                    match self.settings(Record::Shader, fields) {
                        Ok(settings) if is_hash => header.hash = settings,
                        Ok(settings) => header.settings.extend(settings),
                        Err(_) if is_hash => {}
                        Err(_) => {
                            self.assume(format!("`{key}: {value}` doesn't matter, as this Mesa has no such field"))
                        }
                    }
                }
            }
        }
        Ok(header)
    }

    fn field_of(&self, key: HeaderKey) -> String {
        use HeaderKey::*;
        let field = match key {
            inputs | outputs | uniforms => return format!("num_{key}"),
            scratch => return "scratch_size".into(),
            constants => return "constant_data_size".into(),
            shared => "shared_size",
            ubos => "num_ubos",
            primitive_mode => "_primitive_mode",
            _ => key.name(),
        };
        let part = match self.shader.header.stage() {
            Some(Stage::Vertex) => "vs",
            Some(Stage::TessControl | Stage::TessEvaluation) => "tess",
            Some(Stage::Geometry) => "gs",
            Some(Stage::Fragment) => "fs",
            Some(Stage::Mesh) => "mesh",
            _ => "cs",
        };
        let of_stage = format!("info.{part}.{field}");
        let is_of_stage = match self.mesa.headers() {
            Some(headers) => {
                ["", "[]"].iter().any(|end| headers.has_field(Record::Shader, &format!("{of_stage}{end}")))
            }
            None => belongs_to_one_stage(key),
        };
        if is_of_stage { of_stage } else { format!("info.{field}") }
    }

    fn fields(&self, key: HeaderKey, field: &str, value: &HeaderValue) -> Result<Vec<(String, Constant)>, Reason> {
        use HeaderKey::*;
        let elements = |values: &mut dyn Iterator<Item = Constant>| -> Vec<(String, Constant)> {
            values.enumerate().map(|(position, value)| (format!("{field}[{position}]"), value)).collect()
        };
        let is_bitset = matches!(
            key,
            system_values_read
                | textures_used
                | textures_used_by_txf
                | samplers_used
                | images_used
                | image_buffers
                | msaa_images
        );
        let is_enum = matches!(
            key,
            next_stage | prev_stage | subgroup_size | depth_layout | derivative_group | primitive_mode | spacing
        );
        let constant = match value {
            _ if key == float_controls_execution_mode => self.float_mode()?,
            &HeaderValue::Hex { bits, .. } if is_bitset => {
                let words = (0..u128::BITS).step_by(u32::BITS as usize).map(|shift| (bits >> shift) as u32);
                return Ok(elements(&mut words.map(Constant::mask)));
            }
            HeaderValue::Size { size, is_variable } => {
                let mut fields = elements(&mut size.iter().copied().map(Constant::number));
                fields.push((format!("{field}_variable"), Constant::bool(*is_variable)));
                return Ok(fields);
            }
            HeaderValue::List(numbers) => return Ok(elements(&mut numbers.iter().copied().map(Constant::number))),
            HeaderValue::Hash(words) => {
                return Ok(elements(&mut words.iter().flat_map(|word| word.to_le_bytes()).map(Constant::mask)));
            }
            &HeaderValue::Flag(flag) => Constant::bool(flag),
            &HeaderValue::Number(number) if is_enum => {
                Constant::number(number).cast_to(format!("decltype(b->shader->{field})"))
            }
            &HeaderValue::Number(number) => Constant::number(number),
            &HeaderValue::Hex { bits, .. } => Constant::mask(bits as u64),
            &HeaderValue::Ranges(bits) => Constant::mask(bits),
            HeaderValue::Primitive(Primitive::Unnamed) => Constant::named("MESA_PRIM_UNKNOWN"),
            HeaderValue::Primitive(primitive) => Constant::named(format!("MESA_PRIM_{primitive}")),
            HeaderValue::Stage(_) | HeaderValue::Interpolation(_) => Constant::named(value.to_string()),
            _ => return Err(super::not_understood(value)),
        };
        Ok(vec![(field.into(), constant)])
    }

    /// By name, since the flags have moved between releases.
    fn float_mode(&self) -> Result<Constant, Reason> {
        let mode = self.shader.header.float_mode().map_err(|error| error.to_string())?;
        let mut controls = vec![
            ("DENORM_PRESERVE", mode.preserves_denormals),
            ("DENORM_FLUSH_TO_ZERO", mode.flushes_denormals),
            ("ROUNDING_MODE_RTE", mode.rounds_to_even),
            ("ROUNDING_MODE_RTZ", mode.rounds_toward_zero),
        ];
        if !self.has_float_controls_by_instruction() {
            controls.push(("SIGNED_ZERO_PRESERVE", mode.preserves_signed_zero));
            controls.push(("INF_PRESERVE", mode.preserves_infinity));
            controls.push(("NAN_PRESERVE", mode.preserves_nan));
        }
        self.known(names::float_controls(&controls))
    }

    pub(super) fn has_float_controls_by_instruction(&self) -> bool {
        self.mesa.has(SPECIAL_FLOATS_LEAVE_THE_HEADER, |headers| headers.has_field(Record::Alu, "fp_math_ctrl"))
    }
}

/// Whether `shader_info` has it in its union of the stages.
#[rustfmt::skip]
fn belongs_to_one_stage(key: HeaderKey) -> bool {
    use HeaderKey::*;
    matches!(
        key,
        double_inputs | blit_sgprs_amd | window_space_position | needs_edge_flag
            | primitive_mode | tcs_vertices_out | spacing | ccw | point_mode | tcs_same_invocation_inputs_read
            | tcs_cross_invocation_inputs_read | tcs_cross_invocation_outputs_read
            | output_primitive | input_primitive | vertices_out | invocations | vertices_in | uses_end_primitive
            | active_stream_mask
            | uses_discard | uses_demote | uses_fbfetch_output | color_is_dual_source | require_full_quads
            | needs_quad_helper_invocations | needs_all_helper_invocations | needs_coarse_quad_helper_invocations
            | needs_full_quad_helper_invocations | uses_sample_qualifier | uses_sample_shading | early_fragment_tests
            | inner_coverage | post_depth_coverage | pixel_center_integer | origin_upper_left | pixel_interlock_ordered
            | pixel_interlock_unordered | sample_interlock_ordered | sample_interlock_unordered | untyped_color_outputs
            | depth_layout | color0_interp | color0_sample | color0_centroid | color1_interp | color1_sample
            | color1_centroid | advanced_blend_modes
            | workgroup_size_hint | user_data_components_amd | ptr_size
            | ms_cross_invocation_output_access | max_vertices_out | max_primitives_out | primitive_type | nv
    )
}
