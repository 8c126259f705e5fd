//! `--buffer` and `--input`: real inputs in place of generated ones.

use nir_eval::equiv::{Asked, Given, Number};

use super::Failure;
use super::dispatch::{Buffers, name_of};

/// How many names an error lists.
const MAX_LISTED: usize = 40;

#[derive(clap::Args)]
pub(super) struct GivenInputs {
    #[command(flatten)]
    buffers: Buffers,
    #[command(flatten)]
    values: Values,
}

#[derive(clap::Args)]
pub(super) struct Values {
    /// An input's value in every thread, such as 7, -1, 0xff, 1.5, nan or true. NAME is as a counterexample lists it, or
    /// a fragment's `%4`
    #[arg(long = "input", value_name = "NAME=VALUE", value_parser = assignment)]
    values: Vec<(String, Number)>,
}

impl GivenInputs {
    pub(super) fn read(&self) -> Result<Given, Failure> {
        self.values.with(&self.buffers)
    }
}

impl Values {
    pub(super) fn with(&self, buffers: &Buffers) -> Result<Given, Failure> {
        let mut given = Given::default();
        (given.buffers, given.values) = (buffers.read()?, self.values.clone());
        Ok(given)
    }
}

/// Fails if something was given that no run asked for, since the answer would not be about it.
pub(super) fn require_used(given: &Given, asked: &Asked) -> Result<(), Failure> {
    if let Some(&number) = given.buffers.keys().find(|number| !asked.buffers.contains(number)) {
        let used = match asked.buffers.iter().map(|&number| name_of(number)).collect() {
            used if Vec::is_empty(&used) => "None is used by its number, so try --input".into(),
            used => format!("The buffers are:{}", list(used)),
        };
        return Err(Failure::BadCall(format!("no run used buffer {}. {used}", name_of(number))));
    }
    let Some((name, _)) = given.values.iter().find(|(name, _)| !asked.has_name(name)) else { return Ok(()) };
    let mut names: Vec<_> = asked.names.iter().cloned().collect();
    // Of a buffer's many words the first come first, and each kind of name gets its turn.
    names.sort_by_key(|name| name.chars().filter(char::is_ascii_digit).count());
    let read = if names.is_empty() { "There are none".into() } else { format!("The inputs are:{}", list(names)) };
    Err(Failure::BadCall(format!("no run read an input named `{name}`. {read}")))
}

fn list(names: Vec<String>) -> String {
    let more = (names.len() > MAX_LISTED).then(|| format!("and {} more", names.len() - MAX_LISTED));
    names.into_iter().take(MAX_LISTED).chain(more).map(|name| format!("\n  {name}")).collect()
}

/// A name may have `=` in it, as in `(base=3)`.
fn assignment(text: &str) -> Result<(String, Number), &'static str> {
    let (name, value) = text.rsplit_once('=').ok_or("give an input's name, `=` and a value")?;
    // A counterexample follows the bits with their meaning.
    let value = value.split_once('(').map_or(value, |(bits, _)| bits).trim();
    Ok((name.trim().into(), number(value).ok_or("give a value such as 7, -1, 0xff, 1.5, nan or true")?))
}

fn number(text: &str) -> Option<Number> {
    if let Some(digits) = text.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok().map(Number::Bits);
    }
    if let Ok(truth) = text.parse::<bool>() {
        return Some(Number::Bits(if truth { u64::MAX } else { 0 }));
    }
    match text.parse::<i128>() {
        Ok(whole) => i64::try_from(whole).map(Number::Whole).or(u64::try_from(whole).map(Number::Bits)).ok(),
        Err(_) => text.parse().ok().map(Number::Float),
    }
}

#[test]
fn an_assignment_can_be_pasted_from_a_counterexample() {
    let name = "component 0 of `load_scalar_arg_amd (base=3)`";
    assert_eq!(assignment(&format!("{name} = 0x3f800000 (1.0)")), Ok((name.into(), Number::Bits(0x3f80_0000))));
    let values = [Number::Whole(-1), Number::Bits(0), Number::Float(1.5), Number::Float(f64::NEG_INFINITY)];
    assert_eq!(["-1", "false", "1.5", "-inf"].map(number), values.map(Some));
    assert!(["%4", "%4=", "%4=x", "%4=18446744073709551616"].iter().all(|text| assignment(text).is_err()));
}
