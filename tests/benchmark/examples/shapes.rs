//! Writes each shape at both sizes into a folder, as `SHAPE.SIZE.nir`: `cargo run -p nir-benchmark --example shapes FOLDER`.

use std::path::PathBuf;

use nir_benchmark::{SHAPES, SIZES};

fn main() -> std::io::Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).expect("a folder is given"));
    for shape in SHAPES {
        for size in SIZES {
            std::fs::write(folder.join(format!("{}.{size}.nir", shape.name)), shape.shader(size))?;
        }
    }
    Ok(())
}
