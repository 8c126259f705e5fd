//! Reading the Python in which Mesa writes a rule: tuples, strings, and arithmetic on numbers.

use std::ops::Range;

use crate::rule::Error;

/// Bounds on a rule, so that walking one needs little stack. Mesa's largest has a fifth of the values.
const MAX_DEPTH: usize = 64;
const MAX_VALUES: usize = 2000;

/// The binary operators with their precedence. Where one starts like another, the longer is first.
const OPERATORS: [(&str, u8); 12] = [
    ("**", 8),
    ("//", 6),
    ("*", 6),
    ("/", 6),
    ("%", 6),
    ("+", 5),
    ("-", 5),
    ("<<", 4),
    (">>", 4),
    ("&", 3),
    ("^", 2),
    ("|", 1),
];
const UNARY_PRECEDENCE: u8 = 7;

pub(crate) struct Value {
    pub(crate) data: Data,
    pub(crate) span: Range<usize>,
}

pub(crate) enum Data {
    Tuple(Vec<Value>),
    /// The arguments of `ignore_exact(...)`.
    IgnoringExact(Vec<Value>),
    Text(String),
    /// A name that stands for something elsewhere in the file.
    Name(String),
    Bool(bool),
    Int(i128),
    Float(f64),
}

/// The values of a text, with commas between them.
pub(crate) fn parse(text: &str) -> Result<Vec<Value>, Error> {
    let mut parser = Parser { text, at: 0, depth: 0, values: 0 };
    let (values, _) = parser.list()?;
    match parser.rest().chars().next() {
        None => Ok(values),
        Some(')' | ']') => Err(parser.error("this closes nothing")),
        Some(_) => Err(parser.error("expected a comma or the end of the rule")),
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    values: usize,
}

impl<'a> Parser<'a> {
    /// The text from the next token on.
    fn rest(&mut self) -> &'a str {
        loop {
            let rest = self.text[self.at..].trim_start_matches(|letter: char| letter.is_whitespace() || letter == '\\');
            self.at = self.text.len() - rest.len();
            if !rest.starts_with('#') {
                return rest;
            }
            self.at += rest.find(['\n', '\r']).unwrap_or(rest.len());
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.rest().starts_with(token);
        self.at += if is_next { token.len() } else { 0 };
        is_next
    }

    fn error(&mut self, message: impl Into<String>) -> Error {
        let length = self.rest().chars().next().map_or(0, char::len_utf8);
        Error::new(&(self.at..self.at + length), message)
    }

    /// The values up to a closing bracket or the end, and whether they had a comma.
    fn list(&mut self) -> Result<(Vec<Value>, bool), Error> {
        let (mut values, mut has_comma) = (Vec::new(), false);
        while !self.rest().is_empty() && !self.rest().starts_with([')', ']']) {
            values.push(self.expression(0)?);
            if !self.eat(",") {
                break;
            }
            has_comma = true;
        }
        Ok((values, has_comma))
    }

    /// The same, right after an opening bracket.
    fn bracketed(&mut self, closer: &str) -> Result<(Vec<Value>, bool), Error> {
        let opener = self.at - 1..self.at;
        let list = self.list()?;
        if self.rest().is_empty() {
            return Err(Error::new(&opener, "this is never closed"));
        }
        if self.eat(closer) { Ok(list) } else { Err(self.error(format!("expected a comma or `{closer}`"))) }
    }

    /// A value, with the operators after it that have at least that precedence.
    fn expression(&mut self, precedence: u8) -> Result<Value, Error> {
        (self.depth, self.values) = (self.depth + 1, self.values + 1);
        if self.depth > MAX_DEPTH || self.values > MAX_VALUES {
            return Err(self.error(format!("a rule may have {MAX_VALUES} values, nested {MAX_DEPTH} deep")));
        }
        let start = self.text.len() - self.rest().len();
        let mut value = Value { data: self.operand()?, span: start..self.at };
        loop {
            let next = OPERATORS.into_iter().find(|(operator, _)| self.rest().starts_with(operator));
            let Some((operator, its)) = next.filter(|&(_, its)| its >= precedence) else { break };
            self.eat(operator);
            let right = self.expression(if operator == "**" { UNARY_PRECEDENCE } else { its + 1 })?;
            let span = start..right.span.end;
            value = Value { data: calculate(operator, value, right)?, span };
        }
        self.depth -= 1;
        Ok(value)
    }

    fn operand(&mut self) -> Result<Data, Error> {
        // Each is a binary operator in disguise. A product keeps the sign of a negated zero.
        for (sign, operator, left) in [("-", "*", -1), ("+", "*", 1), ("~", "^", -1)] {
            if self.eat(sign) {
                let left = Value { data: Data::Int(left), span: self.at - 1..self.at };
                let right = self.expression(UNARY_PRECEDENCE)?;
                self.at = right.span.end;
                return calculate(operator, left, right);
            }
        }
        if self.eat("[") {
            return Ok(Data::Tuple(self.bracketed("]")?.0));
        }
        if self.eat("(") {
            let (mut values, has_comma) = self.bracketed(")")?;
            return Ok(values.pop_if(|_| !has_comma).map_or(Data::Tuple(values), |only| only.data));
        }
        match self.rest().chars().next() {
            Some('\'' | '"') => self.string(),
            Some('0'..='9' | '.') => self.number(),
            Some('a'..='z' | 'A'..='Z' | '_') => self.name(),
            _ => Err(self.error("expected a tuple, a string, a variable or a number")),
        }
    }

    /// Strings side by side are one.
    fn string(&mut self) -> Result<Data, Error> {
        let (mut text, mut end) = (String::new(), self.at);
        while let Some(quote) = self.rest().chars().next().filter(|letter| matches!(letter, '\'' | '"')) {
            let inside = &self.rest()[1..];
            let length = inside.find(quote).ok_or_else(|| self.error("this string is never closed"))?;
            text += &inside[..length];
            end = self.at + length + 2;
            self.at = end;
        }
        if self.rest().starts_with('.') {
            return Err(self.error("write out the string that this makes"));
        }
        self.at = end;
        Ok(Data::Text(text))
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest();
        let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.');
        let word = &rest[..rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len())];
        self.at += word.len();
        word
    }

    fn number(&mut self) -> Result<Data, Error> {
        let start = self.at;
        let word = self.word().to_ascii_lowercase();
        let radix = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find(|(prefix, _)| word.starts_with(prefix));
        if radix.is_none() && word.ends_with('e') && (self.eat("-") || self.eat("+")) {
            self.word();
        }
        let digits = self.text[start..self.at].replace('_', "");
        let number = match radix {
            Some((prefix, radix)) => i128::from_str_radix(&digits[prefix.len()..], radix).ok().map(Data::Int),
            None if word.contains(['.', 'e']) => digits.parse().ok().map(Data::Float),
            None => digits.parse().ok().map(Data::Int),
        };
        number.ok_or_else(|| Error::new(&(start..self.at), "cannot read this number"))
    }

    fn name(&mut self) -> Result<Data, Error> {
        let start = self.at;
        let word = self.word();
        let (span, name) = (start..self.at, word.strip_prefix("math.").unwrap_or(word));
        if self.text[self.at..].starts_with(['\'', '"']) {
            return Err(Error::new(&span, "write out the string that this makes"));
        }
        if self.text[self.at..].starts_with('(') && self.eat("(") {
            let (arguments, _) = self.bracketed(")")?;
            return call(name, arguments).ok_or_else(|| Error::new(&span, "write out the value that this call gives"));
        }
        Ok(match name {
            "True" | "False" => Data::Bool(name == "True"),
            "NAN" | "nan" => Data::Float(f64::NAN),
            "inf" => Data::Float(f64::INFINITY),
            "pi" => Data::Float(std::f64::consts::PI),
            _ => Data::Name(word.into()),
        })
    }
}

fn call(function: &str, arguments: Vec<Value>) -> Option<Data> {
    let data: Vec<&Data> = arguments.iter().map(|argument| &argument.data).collect();
    Some(match (function, &data[..]) {
        ("ignore_exact", _) => Data::IgnoringExact(arguments),
        ("float", [Data::Text(text)]) => Data::Float(text.parse().ok()?),
        ("float", [number]) => Data::Float(number.as_float()?),
        ("ldexp", [number, Data::Int(power)]) => Data::Float(number.as_float()? * (*power as f64).exp2()),
        ("intBitsToFloat", [Data::Int(bits)]) => Data::Float(f32::from_bits((*bits).try_into().ok()?).into()),
        _ => return None,
    })
}

fn calculate(operator: &str, left: Value, right: Value) -> Result<Data, Error> {
    let result = match (&left.data, &right.data) {
        (Data::Text(a), Data::Text(b)) if operator == "+" => Some(Data::Text(format!("{a}{b}"))),
        // The switch of a rule is often a name from elsewhere and some more.
        (Data::Text(a), Data::Name(b)) | (Data::Name(a), Data::Text(b)) if operator == "+" => {
            Some(Data::Name(format!("{a}{b}")))
        }
        (&Data::Int(a), &Data::Int(b)) if operator != "/" && (operator != "**" || b >= 0) => {
            calculate_integers(operator, a, b).map(Data::Int)
        }
        (a, b) => a.as_float().zip(b.as_float()).and_then(|(a, b)| calculate_floats(operator, a, b)).map(Data::Float),
    };
    result.ok_or_else(|| Error::new(&(left.span.start..right.span.end), "cannot calculate this; write out its value"))
}

fn calculate_integers(operator: &str, a: i128, b: i128) -> Option<i128> {
    let power_of_two = || 2_i128.checked_pow(b.try_into().ok()?);
    match operator {
        "**" => a.checked_pow(b.try_into().ok()?),
        "*" => a.checked_mul(b),
        "//" if b > 0 => Some(a.div_euclid(b)),
        "%" if b > 0 => Some(a.rem_euclid(b)),
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "<<" => a.checked_mul(power_of_two()?),
        ">>" => Some(a.div_euclid(power_of_two()?)),
        "&" => Some(a & b),
        "^" => Some(a ^ b),
        "|" => Some(a | b),
        _ => None,
    }
}

fn calculate_floats(operator: &str, a: f64, b: f64) -> Option<f64> {
    match operator {
        "**" => Some(a.powf(b)),
        "*" => Some(a * b),
        "/" if b != 0.0 => Some(a / b),
        "+" => Some(a + b),
        "-" => Some(a - b),
        _ => None,
    }
}

impl Data {
    fn as_float(&self) -> Option<f64> {
        match *self {
            Self::Int(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }
}
