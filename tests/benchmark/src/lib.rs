//! Compute shaders of any size, as text, in the shapes that tempt a compiler into quadratic time.
//!
//! Each is valid, and its stores depend on the invocation and on all of its arithmetic, so optimizing leaves a shader
//! of about the same size. It reads buffer 0 and writes buffer 1, a word for each invocation of a workgroup.

mod shapes;
mod writer;

pub use shapes::SHAPES;
use writer::{Value, Writer};

/// The instructions of the two shaders whose times are compared.
pub const SIZES: [usize; 2] = [50_000, 500_000];

/// An entry of [`SHAPES`].
pub struct Shape {
    pub name: &'static str,
    /// Fills `main` with code that works on a value, and gives the result.
    write: fn(&mut Writer, Value) -> Value,
}

impl Shape {
    /// A shader of about that many instructions, counting what inlining or unrolling would copy.
    pub fn shader(&self, instructions: usize) -> String {
        let mut main = Writer::new(instructions);
        let input = main.load();
        let result = (self.write)(&mut main, input);
        main.store(result);
        main.into_shader()
    }
}

/// The entries that the command line names, or all if it names none of them.
pub fn chosen<T>(table: &[T], name: fn(&T) -> &str) -> Vec<&T> {
    let named: Vec<&T> = table.iter().filter(|entry| std::env::args().any(|word| word == name(entry))).collect();
    if named.is_empty() { table.iter().collect() } else { named }
}

#[cfg(test)]
mod tests {
    use nir_ir::Source;
    use nir_passes::{Options, Pass};

    #[test]
    fn every_shape_is_valid_and_survives_optimizing() {
        for shape in crate::SHAPES {
            let source = Source::parse(&shape.shader(2_000)).unwrap();
            let errors: Vec<_> = source.diagnostics().into_iter().filter(|found| found.is_error()).collect();
            assert!(errors.is_empty(), "{}: {errors:?}", shape.name);
            let mut shader = source.shader().clone();
            for pass in ["inline_functions", "optimize"] {
                Pass::find(pass).unwrap().run_unchecked(&mut shader, &Options::default()).unwrap();
            }
            let size = shader.instruction_count();
            assert!((500..8_000).contains(&size), "{} has {size} instructions", shape.name);
        }
    }
}
