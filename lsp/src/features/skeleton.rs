//! The smallest useful shader of each common stage, for an empty file.

use nir_ir::{Code, Diagnostic, Fix};

use crate::document::Document;

const COMPUTE: &str = "\
shader: MESA_SHADER_COMPUTE
workgroup_size: 64, 1, 1
decl_function main () (entrypoint)

impl main {
    block b0:  // preds:
    32    %0 = load_const (0x00000000)
    32    %1 = load_const (0x00000002)
    32    %2 = @load_local_invocation_index
    32    %3 = ishl %2, %1 (0x2)
               @store_ssbo (%2, %0 (0x0), %3) (wrmask=x, access=none, align_mul=4, align_offset=0)
               // succs: b1
    block b1:
}
";

const VERTEX: &str = "\
shader: MESA_SHADER_VERTEX
decl_function main () (entrypoint)

impl main {
    block b0:  // preds:
    32    %0 = load_const (0x00000000)
    32x4  %1 = @load_input (%0 (0x0)) (base=0, component=0, dest_type=float32, io location=VERT_ATTRIB_GENERIC0 slots=1)
               @store_output (%1, %0 (0x0)) (base=0, wrmask=xyzw, component=0, src_type=float32, io location=VARYING_SLOT_POS slots=1)
               // succs: b1
    block b1:
}
";

const FRAGMENT: &str = "\
shader: MESA_SHADER_FRAGMENT
decl_function main () (entrypoint)

impl main {
    block b0:  // preds:
    32    %0 = load_const (0x00000000)
    32x2  %1 = @load_barycentric_pixel (interp_mode=INTERP_MODE_SMOOTH)
    32x4  %2 = @load_interpolated_input (%1, %0 (0x0)) (base=0, component=0, dest_type=float32, io location=VARYING_SLOT_VAR0 slots=1)
               @store_output (%2, %0 (0x0)) (base=0, wrmask=xyzw, component=0, src_type=float32, io location=FRAG_RESULT_DATA0 slots=1)
               // succs: b1
    block b1:
}
";

/// Each with the name of its stage.
pub(super) const SKELETONS: [(&str, &str); 3] = [("compute", COMPUTE), ("fragment", FRAGMENT), ("vertex", VERTEX)];

/// What an editor says of a document with nothing but white space, and its fixes.
pub(super) fn offer(document: &Document) -> Option<(Diagnostic, Vec<Fix>)> {
    if !document.text().chars().all(char::is_whitespace) {
        return None;
    }
    let insert = |(stage, text): (&str, &str)| Fix {
        title: format!("Insert a {stage} shader"),
        range: 0..document.text().len_bytes(),
        text: text.into(),
    };
    let message = "this file is empty: paste NIR here, or insert a skeleton with a quick fix";
    Some((Diagnostic::new(Code::Empty, 0..0, message), SKELETONS.map(insert).into()))
}

#[cfg(test)]
mod tests {
    use nir_backend::Stages;

    use super::*;
    use crate::cancel::Cancel;
    use crate::features::{code_actions, diagnostics};
    use crate::targets::TARGETS;

    #[test]
    fn an_empty_file_offers_shaders_that_are_clean_and_compile() {
        let empty = Document::new(" \n");
        let found = diagnostics::for_editor(&empty, 0, &Cancel::default(), |_, _| ()).unwrap();
        assert_eq!(found.iter().map(|found| found.code).collect::<Vec<_>>(), [Code::Empty]);
        let (_, fixes) = code_actions::quick_fixes(&empty, 0..0).remove(0);
        assert_eq!(fixes.len(), SKELETONS.len());
        for fix in fixes {
            let shader = empty.edited(fix.range, &fix.text).shader(0).unwrap();
            assert_eq!(shader.diagnostics(), [], "{}", fix.title);
            for (_, target) in TARGETS {
                target.compile(shader.ir(), &mut Stages::default()).unwrap();
            }
        }
    }
}
