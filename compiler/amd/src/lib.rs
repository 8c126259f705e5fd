//! The AMD RDNA2 (gfx1030) target and its emulator.
