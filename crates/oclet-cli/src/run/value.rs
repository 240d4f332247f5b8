//! The `VALUE` of `ARG=VALUE`, before its parameter gives it a type.

use std::path::PathBuf;
use std::str::FromStr;

use half::f16;
use oclet::{Addressing, Coordinates, Filter, Scalar};

use super::generate::Pattern;
use super::image::parse_sampler;
use super::prefix::Prefix;
use crate::array::file::Format;

/// NumPy's limit, less the axis that vectors add.
const MAX_AXES: usize = 31;

#[derive(Debug, PartialEq)]
pub enum Value {
    /// One or more numbers, still as text: how exact they are depends on their type.
    Numbers(Vec<String>),
    File(PathBuf),
    /// So many elements that follow a pattern.
    Pattern(Pattern, Vec<usize>),
    Local(usize),
    Null,
    /// Numbers, a file or a pattern, with the type that they are to have.
    Typed(Prefix, Box<Value>),
    Sampler(Coordinates, Addressing, Filter),
}

impl Value {
    pub fn split_prefix(&self) -> (Option<Prefix>, &Self) {
        match self {
            Self::Typed(prefix, inner) => (Some(*prefix), inner),
            _ => (None, self),
        }
    }
}

fn split_prefix(text: &str) -> Option<(Prefix, &str)> {
    text.split_once(':').and_then(|(word, rest)| Some((Prefix::named(word)?, rest)))
}

impl FromStr for Value {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some(path) = text.strip_prefix('@') {
            return (!path.is_empty())
                .then(|| Self::File(path.into()))
                .ok_or("@ needs a file".into());
        }
        if let Some((prefix, rest)) = split_prefix(text) {
            return match split_prefix(rest).is_none().then(|| rest.parse()).transpose()? {
                Some(inner @ (Self::Numbers(_) | Self::File(_) | Self::Pattern(..))) => {
                    Ok(Self::Typed(prefix, Box::new(inner)))
                }
                _ => {
                    Err("a type goes before numbers, @FILE or a pattern such as zeros:SHAPE".into())
                }
            };
        }
        if let Some(parsed) = Pattern::parse(text) {
            return parsed.map(|(pattern, shape)| Self::Pattern(pattern, shape));
        }
        match text.split_once(':') {
            Some(("sampler", words)) => parse_sampler(words),
            None if text == "sampler" => parse_sampler(""),
            Some(("local", len)) => parse_count(len).map(Self::Local),
            None if text == "null" => Ok(Self::Null),
            None if text.split(',').all(is_number) => {
                Ok(Self::Numbers(text.split(',').map(|number| number.trim().into()).collect()))
            }
            _ if Format::is_named(text.as_ref()) => Err(format!("a file is written @{text}")),
            _ => Err("expected numbers such as 2.5 or 1,2,3, @FILE, zeros:SHAPE, ones:SHAPE, \
                 range:SHAPE, random:SHAPE, local:LENGTH, null or sampler"
                .into()),
        }
    }
}

pub fn parse_count(text: &str) -> Result<usize, String> {
    text.trim().parse().map_err(|_| format!("`{text}` is not a count from 0 to {}", usize::MAX))
}

/// `1000` or `20x50`.
pub fn parse_shape(text: &str) -> Result<Vec<usize>, String> {
    let shape = text.split('x').map(parse_count).collect::<Result<Vec<_>, _>>();
    match shape.map_err(|flaw| format!("{flaw}; a shape is written 1000 or 20x50"))? {
        shape if shape.len() > MAX_AXES => Err(format!("a shape has at most {MAX_AXES} axes")),
        shape => Ok(shape),
    }
}

fn is_number(text: &str) -> bool {
    split_integer(text.trim()).is_some() || text.trim().parse::<f64>().is_ok()
}

/// The sign, the digits and their base, if `text` is written as an integer.
fn split_integer(text: &str) -> Option<(i128, &str, u32)> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let text = text.strip_prefix(['-', '+']).unwrap_or(text);
    let hexadecimal = text.strip_prefix("0x").or(text.strip_prefix("0X"));
    let (digits, base) = hexadecimal.map_or((text, 10), |digits| (digits, 16));
    (!digits.is_empty() && digits.chars().all(|c| c.is_digit(base))).then_some((sign, digits, base))
}

/// The bytes of a number as a `scalar`. A float is rounded, but not to zero or to infinity.
pub fn encode(text: &str, scalar: Scalar) -> Result<Vec<u8>, String> {
    let parts = split_integer(text);
    let integer = parts
        .and_then(|(sign, digits, base)| Some(sign * i128::from_str_radix(digits, base).ok()?));
    let decimal = match (parts, integer) {
        (Some((.., 16)), Some(value)) => value.to_string(),
        _ => text.to_owned(),
    };
    macro_rules! integer {
        ($type:ty) => {{
            let fitting = integer.and_then(|value| <$type>::try_from(value).ok());
            let range = || format!("the whole numbers from {} to {}", <$type>::MIN, <$type>::MAX);
            fitting.map(|value| value.to_ne_bytes().to_vec()).ok_or_else(range)
        }};
    }
    macro_rules! float {
        ($type:ty, $parse:expr) => {{
            let value: Option<$type> = $parse(&decimal);
            let range =
                || format!("magnitudes from {:e} to {:e}", <$type>::from_bits(1), <$type>::MAX);
            let fitting = value.filter(|&value| keeps_magnitude(&decimal, value.into()));
            fitting.map(|value| value.to_ne_bytes().to_vec()).ok_or_else(range)
        }};
    }
    let bytes = match scalar {
        Scalar::I8 => integer!(i8),
        Scalar::U8 => integer!(u8),
        Scalar::I16 => integer!(i16),
        Scalar::U16 => integer!(u16),
        Scalar::I32 => integer!(i32),
        Scalar::U32 => integer!(u32),
        Scalar::I64 => integer!(i64),
        Scalar::U64 => integer!(u64),
        Scalar::F16 => float!(f16, |text: &str| text.parse().ok().map(f16::from_f64)),
        Scalar::F32 => float!(f32, |text: &str| text.parse().ok()),
        Scalar::F64 => float!(f64, |text: &str| text.parse().ok()),
        _ => Err("no numbers that this command can write".into()),
    };
    bytes.map_err(|range| format!("{text} does not fit `{scalar}`, which holds {range}"))
}

fn keeps_magnitude(text: &str, value: f64) -> bool {
    let mantissa = text.split(['e', 'E']).next().unwrap_or(text);
    let is_ordinary = mantissa.contains(|digit| ('1'..='9').contains(&digit));
    !is_ordinary || (value != 0.0 && value.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_comes_back_from_its_text() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..5000 {
            let bits = random.u64(..) >> random.u32(..64);
            let (signed, single) = (bits as i64, f32::from_bits(bits as u32));
            assert_eq!(encode(&format!("{bits:#x}"), Scalar::U64).unwrap(), bits.to_ne_bytes());
            assert_eq!(encode(&signed.to_string(), Scalar::I64).unwrap(), signed.to_ne_bytes());
            assert_eq!(
                encode(&signed.to_string(), Scalar::I16).is_ok(),
                i16::try_from(signed).is_ok()
            );
            for text in [format!("{single}"), format!("{single:e}")] {
                let bytes = encode(&text, Scalar::F32).unwrap();
                assert!(single.is_nan() || bytes == single.to_ne_bytes(), "{text}");
            }
        }
    }

    #[test]
    fn numbers_that_do_not_fit_are_refused() {
        use Scalar::{F16, F32, F64, I8, I32, U8, U32};
        let integers = [("256", U8), ("0xff", I8), ("-1", U32), ("2.5", I32), ("inf", I32)];
        let floats =
            [("1e39", F32), ("1e-46", F32), ("70000", F16), ("-1e999", F64), ("1e-999", F64)];
        for (text, scalar) in integers.into_iter().chain(floats) {
            assert!(encode(text, scalar).unwrap_err().contains("does not fit"), "{text}");
        }
        for (text, value) in
            [("-0", -0.0), ("0x0", 0.0), ("0xff", 255.0), ("0e9", 0.0), ("-inf", -f32::INFINITY)]
        {
            assert_eq!(encode(text, F32).unwrap(), value.to_ne_bytes(), "{text}");
        }
    }

    #[test]
    fn any_text_gives_a_value_or_a_message() {
        let pieces = [
            "zeros:",
            "local:",
            "range:",
            "random:",
            "sampler:",
            "uint8:",
            "linear",
            "null",
            "@",
            "x",
            "0x",
            ",",
            "-",
            "+",
            "e",
            ".",
            "0",
            "7",
            "99999999999999999999",
            "inf",
            " ",
            ":",
            "é",
            "\0",
        ];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let text: String =
                (0..random.usize(..6)).map(|_| random.choice(pieces).unwrap()).collect();
            let Ok(Value::Numbers(numbers)) = text.parse() else { continue };
            for (number, &scalar) in numbers.iter().zip(Scalar::ALL.iter().rev()) {
                assert!(encode(number, scalar).iter().all(|bytes| bytes.len() == scalar.size()));
            }
        }
    }

    #[test]
    fn long_values_take_linear_time() {
        let list = "1,".repeat(300_000) + "1";
        assert!(matches!(list.parse(), Ok(Value::Numbers(all)) if all.len() == 300_001));
        assert!(format!("zeros:{}1", "1x".repeat(300_000)).parse::<Value>().is_err());
        assert!("uint8:".repeat(300_000).parse::<Value>().is_err());
        assert!(encode(&"9".repeat(1_000_000), Scalar::F64).is_err());
    }
}
