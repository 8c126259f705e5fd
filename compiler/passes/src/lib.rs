//! Mesa's passes, and their registry.
