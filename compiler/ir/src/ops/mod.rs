//! What NIR can say: every opcode of the known Mesa releases, with its signatures and a description.
//!
//! The facts stand in `tables/`, from which `build.rs` generates the enums. Variants are spelled as Mesa spells them.

/// Defines an enum from the `variant "name" "description"` rows that `build.rs` writes.
macro_rules! table {
    ($table:ident, $path:literal: $($variant:ident $name:literal $description:literal)*) => {
        #[doc = concat!("An entry of `", $path, "`.")]
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $table {
            $($variant),*
        }

        impl $table {
            /// Every entry, in the table's order. `entry as usize` is its position.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The entry that `nir_print` spells `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                static BY_NAME: std::sync::LazyLock<rustc_hash::FxHashMap<&str, $table>> =
                    std::sync::LazyLock::new(|| $table::ALL.iter().map(|&entry| (entry.name(), entry)).collect());
                BY_NAME.get(name).copied()
            }

            /// How `nir_print` spells it.
            pub fn name(self) -> &'static str {
                static NAMES: &[&str] = &[$($name),*];
                NAMES[self as usize]
            }

            /// One line of Markdown on what it does.
            pub fn description(self) -> Option<&'static str> {
                static DESCRIPTIONS: &[&str] = &[$($description),*];
                Some(DESCRIPTIONS[self as usize]).filter(|text| !text.is_empty())
            }
        }

        impl std::fmt::Display for $table {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }

        impl std::fmt::Debug for $table {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }
    };
}

mod alu;
mod facts;
mod header;
mod index;
mod intrinsic;
mod release;
mod tables;
mod texture;

pub use alu::{AluOp, AluOperand, AluSignature, AluType, Kind};
pub(crate) use facts::Uniformity;
pub use facts::{Derivative, Effect, Lanes, Memory, SourceRole, Vendor};
pub(crate) use header::HeaderForm;
pub use header::{HeaderBits, HeaderKey};
pub(crate) use index::Syntax;
pub use index::{IndexValue, IntrinsicIndex};
pub use intrinsic::{Components, Intrinsic, IntrinsicSignature, ResultBits};
pub use release::{Release, Releases};
pub use tables::{AluInfo, IndexInfo, IntrinsicInfo, OpcodeInfo, Tables};
pub use texture::{TexOp, TexSource};
