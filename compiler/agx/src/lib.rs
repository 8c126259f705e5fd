//! The Apple AGX (G13) target and its emulator.
