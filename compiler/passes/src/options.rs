//! What a dump doesn't say and a pass must know: limits, and the state of the driver.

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
trait Setting: std::str::FromStr {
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

fn parse<T: Setting>(name: &'static str, value: &str) -> Result<T, OptionError> {
    value.parse().map_err(|_| OptionError::BadValue { name, expected: T::expected(), value: value.into() })
}

macro_rules! options {
    ($($name:ident: $ty:ty = $default:literal, $description:literal;)*) => {
        /// A value for each of [`Options::ALL`].
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Options {
            $(#[doc = $description] pub(crate) $name: $ty,)*
        }

        impl Default for Options {
            fn default() -> Self {
                Self { $($name: $default,)* }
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
