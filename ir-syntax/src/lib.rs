//! NIR as text: the grammar, finding shaders in a log, and typed syntax.
