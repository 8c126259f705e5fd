//! A language server and command line for Mesa's NIR.

fn main() {}
