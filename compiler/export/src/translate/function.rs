//! A function's declaration, and the hints on its ifs and loops.

use nir_ir::attribute::{LoopControl, SelectionControl};
use nir_ir::ops::Intrinsic;
use nir_ir::{ConstructData, Func, FunctionFlag, Op, Shape};
use nir_passes::Refusal;

use super::Translator;
use crate::c::{Constant, Record, Setting};

/// For a parameter that nothing passes or reads.
const UNUSED_PARAMETER: Shape = Shape::scalar(32);

pub(crate) struct Function {
    pub(crate) parameters: Vec<Shape>,
    pub(crate) settings: Vec<Setting>,
}

impl Translator<'_> {
    pub(crate) fn function(&self, func: Func) -> Result<Function, Refusal> {
        let function = &self.shader.functions[func];
        let refuse = |reason| Refusal { reason: format!("`{}` {reason}", function.name), line: function.line };
        let is_preamble = self.shader.bodies().any(|(_, body)| body.preamble == Some(func));
        let mut fields = vec![
            ("is_entrypoint".to_owned(), Constant::bool(self.shader.entry_point() == Some(func))),
            ("is_preamble".to_owned(), Constant::bool(is_preamble)),
        ];
        for flag in function.decoded_flags() {
            let field = match flag.required().map_err(|error| refuse(error.to_string()))? {
                FunctionFlag::NoInline => "dont_inline",
                FunctionFlag::Inline => "should_inline",
                FunctionFlag::Exported => "is_exported",
                FunctionFlag::EntryPoint => "is_entrypoint",
                FunctionFlag::WorkgroupSize(size) => {
                    fields.extend((0..3).map(|axis| (format!("workgroup_size[{axis}]"), Constant::number(size[axis]))));
                    continue;
                }
                other => return Err(refuse(super::not_understood(other))),
            };
            let setting = (field.into(), Constant::bool(true));
            fields.extend(Some(setting).filter(|setting| !fields.contains(setting)));
        }
        Ok(Function {
            parameters: self.parameters(func),
            settings: self.settings(Record::Function, fields).map_err(refuse)?,
        })
    }

    /// Before 25.0 a declaration gives only their count, so the sizes are those that are passed or read.
    fn parameters(&self, func: Func) -> Vec<Shape> {
        let declared = self.shader.functions[func].params.as_ref();
        let mut shapes = declared.cloned().unwrap_or_default();
        if declared.is_some() && shapes.iter().all(|shape| shape.is_known()) {
            return shapes;
        }
        let mut learn = |position: usize, shape: Shape| {
            if declared.is_none() && (shapes.len()..=u8::MAX.into()).contains(&position) {
                shapes.resize(position + 1, Shape::UNKNOWN);
            }
            if let Some(unknown) = shapes.get_mut(position).filter(|known| !known.is_known()) {
                *unknown = shape;
            }
        };
        for (owner, body) in self.shader.bodies() {
            for instr in body.instrs() {
                match body.op(instr) {
                    &Op::Call { callee, indirect: false } if callee == func => {
                        for (position, argument) in body.sources(instr).enumerate() {
                            learn(position, body.shape(argument));
                        }
                    }
                    Op::Intrinsic(Intrinsic::load_param, indices) if owner == func => {
                        if let Some(position) = indices.param_idx().known() {
                            learn(position as usize, body.shape(instr));
                        }
                    }
                    _ => {}
                }
            }
        }
        shapes.into_iter().map(|shape| if shape.is_known() { shape } else { UNUSED_PARAMETER }).collect()
    }

    /// What an if's or a loop's `control` is set to.
    pub(crate) fn control(&self, construct: &ConstructData) -> Result<Constant, Refusal> {
        let name = match (construct.control(), construct.loop_control()) {
            (Some(SelectionControl::Flatten), _) => "nir_selection_control_flatten",
            (Some(SelectionControl::DontFlatten), _) => "nir_selection_control_dont_flatten",
            (Some(SelectionControl::DivergentAlwaysTaken), _) => "nir_selection_control_divergent_always_taken",
            (_, Some(LoopControl::Unroll)) => "nir_loop_control_unroll",
            (_, Some(LoopControl::DontUnroll)) => "nir_loop_control_dont_unroll",
            (None, None) => return Ok(Constant::default()),
        };
        self.named(name).map_err(|reason| Refusal { reason: format!("the hint {reason}"), line: construct.lines[0] })
    }
}
