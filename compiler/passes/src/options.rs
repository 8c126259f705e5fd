//! What a dump doesn't say and a pass must know: limits, and the state of the driver.

use std::str::FromStr;

use crate::radv_lower_abi::Overrides;

/// A row of the table of options.
#[derive(Clone, Copy, Debug)]
pub struct OptionInfo {
    pub name: &'static str,
    pub default: &'static str,
    pub description: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("there is no option `{0}`")]
    Unknown(String),
    #[error("`{name}` takes {expected}, not `{value}`")]
    BadValue { name: &'static str, expected: String, value: String },
}

/// A type that an option can have.
trait Setting: FromStr {
    fn expected() -> String;
}

impl Setting for bool {
    fn expected() -> String {
        "`true` or `false`".into()
    }
}

macro_rules! numeric_settings {
    ($($ty:ty),*) => {$(
        impl Setting for $ty {
            fn expected() -> String {
                format!("a number from 0 to {}", Self::MAX)
            }
        }
    )*};
}
numeric_settings!(u8, u16, u32);

/// `auto`, which leaves it to the pass, or a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Auto<T>(pub(crate) Option<T>);

impl<T> Auto<T> {
    pub(crate) fn or(self, automatic: T) -> T {
        self.0.unwrap_or(automatic)
    }
}

impl<T: FromStr> FromStr for Auto<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        (text != "auto").then(|| text.parse()).transpose().map(Self)
    }
}

impl<T: Setting> Setting for Auto<T> {
    fn expected() -> String {
        format!("`auto` or {}", T::expected())
    }
}

impl Setting for Overrides {
    fn expected() -> String {
        format!("`none` or a list of NAME:INDEX (the names are {})", Self::names().join(", "))
    }
}

fn parse<T: Setting>(name: &'static str, value: &str) -> Result<T, OptionError> {
    value.parse().map_err(|_| OptionError::BadValue { name, expected: T::expected(), value: value.into() })
}

macro_rules! options {
    ($($name:ident: $ty:ty = $default:tt, $description:literal;)*) => {
        /// A value for each of [`Options::ALL`].
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Options {
            $(#[doc = $description] pub(crate) $name: $ty,)*
        }

        impl Default for Options {
            fn default() -> Self {
                Self { $($name: parse(stringify!($name), stringify!($default)).expect("a default is valid"),)* }
            }
        }

        impl Options {
            pub const ALL: &[OptionInfo] =
                &[$(OptionInfo { name: stringify!($name), default: stringify!($default), description: $description },)*];

            /// Does what `--option NAME=VALUE` asks.
            pub fn set(&mut self, name: &str, value: &str) -> Result<(), OptionError> {
                match name {
                    $(stringify!($name) => self.$name = parse(stringify!($name), value)?,)*
                    _ => return Err(OptionError::Unknown(name.into())),
                }
                Ok(())
            }
        }
    };
}

options! {
    select_limit: u32 = 8, "The most instructions that `opt_peephole_select` takes out of an `if`";
    unroll_limit: u32 = 32, "The most iterations that `opt_loop_unroll` unrolls";
    fuse_ffma: bool = false, "Whether `opt_algebraic_late` makes an `ffma` of a product and a sum";

    // The state of RADV
    use_llvm: bool = false, "Whether `radv_lower_abi` leaves the tessellation and ESGS ring descriptors to LLVM";
    user_arguments: Auto<u16> = auto, "How many arguments the pipeline adds, such as descriptor sets and push constants. `auto`: up to the last scalar one that the function loads";
    arguments: Overrides = none, "The indices of single arguments, as in `tcs_rel_ids:14,tcs_factor_offset:3`";
    tess_patches: u8 = 40, "The patches of a workgroup. 0: read from an argument";
    patch_control_points: Auto<u8> = auto, "The vertices of an input patch. `auto`: as many as an output patch. 0: read from an argument";
    tcs_vertices_out: Auto<u8> = auto, "The vertices of an output patch. `auto`: from the header, or else 0. 0: read from an argument";
    linked_inputs: Auto<u8> = auto, "The input slots of a vertex. `auto`: those of the header's `inputs_read`";
    linked_outputs: Auto<u8> = auto, "The output slots of a vertex. `auto`: those of the header's `outputs_written`";
    lshs_padding: u8 = 4, "The bytes between two vertices in LDS, against bank conflicts. Older releases have none";
    ngg_scratch_base: u32 = 3584, "The LDS address of NGG's scratch space";
    ngg_vertex_base: u32 = 0, "The LDS address of an NGG geometry shader's output vertices";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defaults_read_back() {
        let mut options = Options::default();
        for option in Options::ALL {
            options.set(option.name, option.default).unwrap();
        }
        assert_eq!(options, Options::default());
    }

    #[test]
    fn mistakes_are_explained() {
        let error = |name, value| Options::default().set(name, value).unwrap_err().to_string();
        assert_eq!(error("limit", "1"), "there is no option `limit`");
        assert_eq!(error("select_limit", "-1"), "`select_limit` takes a number from 0 to 4294967295, not `-1`");
    }
}
