//! Inputs without files: `zeros:`, `ones:`, `range:` and `random:`.

use oclet::Scalar;

use super::element::{Element, Packed};
use super::value::parse_shape;
use crate::array::number::{Number, whole_range};
use crate::array::zeroed;

/// What to put in each number of an array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern {
    Zeros,
    /// The first number, and the step to each next one.
    Steps(Number, Number),
    /// From the first bound up to the second, which is left out.
    Random(Option<(Number, Number)>),
}

impl Pattern {
    /// The pattern and the shape in `random:20x50:-1:1`, if the text starts with a pattern's name.
    pub fn parse(text: &str) -> Option<Result<(Self, Vec<usize>), String>> {
        let (name, rest) = text.split_once(':')?;
        let usage = match name {
            "zeros" | "ones" => "",
            "range" => "[:START[:STEP]]",
            "random" => "[:LOW:HIGH], with LOW below HIGH",
            _ => return None,
        };
        let mut parts = rest.split(':');
        let shape = parse_shape(parts.next()?);
        let number = |text| Number::parse(text, Scalar::I64).filter(|it| it.real().is_finite());
        let (zero, one) = (Number::Whole(0), Number::Whole(1));
        let pattern = match (name, parts.map(number).collect::<Option<Vec<_>>>().as_deref()) {
            ("zeros", Some([])) => Self::Zeros,
            ("ones", Some([])) => Self::Steps(one, zero),
            ("range", Some([])) => Self::Steps(zero, one),
            ("range", Some(&[start])) => Self::Steps(start, one),
            ("range", Some(&[start, step])) => Self::Steps(start, step),
            ("random", Some([])) => Self::Random(None),
            ("random", Some(&[low, high])) if is_below(low, high) => {
                Self::Random(Some((low, high)))
            }
            _ => return Some(Err(format!("expected {name}:SHAPE{usage}"))),
        };
        Some(shape.map(|shape| (pattern, shape)))
    }

    /// `stream` decides the random numbers.
    pub fn generate(
        self,
        element: &Element,
        shape: &[usize],
        stream: u64,
    ) -> Result<Packed, String> {
        let (mut bytes, form) = (zeroed(element.bytes_of(shape)?)?, element.form(shape.into()));
        if self == Self::Zeros {
            return Ok(Packed { form, bytes });
        }
        let (places, mut index) = (element.numbers(), 0);
        for target in bytes.chunks_mut(element.size) {
            for &(offset, scalar) in &places {
                self.write(index, stream, scalar, &mut target[offset..])?;
                index += 1;
            }
        }
        Ok(Packed { form, bytes })
    }

    fn write(
        self,
        index: u64,
        stream: u64,
        scalar: Scalar,
        target: &mut [u8],
    ) -> Result<(), String> {
        let mut write = |number: Number| {
            number
                .write(scalar, target)
                .ok_or_else(|| format!("{number} does not fit `{scalar}`"))?;
            Ok::<_, String>(Number::read(scalar, target))
        };
        match (self, whole_range(scalar)) {
            (Self::Zeros, _) => Number::Whole(0),
            (Self::Steps(start, step), _) => {
                let wholes = start.whole().zip(step.whole());
                let exact = wholes
                    .and_then(|(start, step)| step.checked_mul(index.into())?.checked_add(start));
                write(exact.map_or(
                    Number::Real(start.real() + index as f64 * step.real()),
                    Number::Whole,
                ))?
            }
            (Self::Random(bounds), Some(all)) => {
                let (low, high) = match bounds {
                    Some((low, high)) => low
                        .whole()
                        .zip(high.whole())
                        .filter(|(low, high)| all.contains(low) && all.contains(&(high - 1)))
                        .ok_or_else(|| {
                            format!("the numbers from {low} up to {high} do not all fit `{scalar}`")
                        })?,
                    None => (*all.start(), all.end() + 1),
                };
                let above = (u128::from(random(stream, index)) * high.abs_diff(low)) >> u64::BITS;
                write(Number::Whole(low + above as i128))?
            }
            (Self::Random(bounds), None) => {
                let (low, high) =
                    bounds.map_or((0.0, 1.0), |(low, high)| (low.real(), high.real()));
                let bits = random(stream, index) >> (u64::BITS - f64::MANTISSA_DIGITS);
                let fraction = bits as f64 / (1_u64 << f64::MANTISSA_DIGITS) as f64;
                let rounded = write(Number::Real(low * (1.0 - fraction) + high * fraction))?;
                if rounded.real() < high { rounded } else { write(Number::Real(low))? }
            }
        };
        Ok(())
    }
}

fn is_below(low: Number, high: Number) -> bool {
    low.whole().zip(high.whole()).map_or(low.real() < high.real(), |(low, high)| low < high)
}

/// The output of SplitMix64 at `index`. Users' expected results depend on it, so it cannot change.
pub fn random(seed: u64, index: u64) -> u64 {
    let state = seed.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let mixed = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}
