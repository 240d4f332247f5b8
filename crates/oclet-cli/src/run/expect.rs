//! `--expect`: holds results against what they should be.

use std::fmt;

use oclet::{Queue, Scalar, Signature};
use serde_json::json;

use super::argument::{Argument, result_position};
use super::element::{Element, Packed};
use super::load::{Loader, Opened};
use super::value::Value;
use crate::array::Form;
use crate::array::file::Content;
use crate::array::number::{Number, is_float};
use crate::array::print::number;
use crate::failure::{Failure, Outcome};

/// A number is right if it is within `absolute + relative × |expected|` of the expected one.
#[derive(Clone, Copy, clap::Args)]
pub struct Tolerances {
    /// The relative tolerance of --expect [default: 1e-3 for half, 1e-5 for float, 1e-12 for double]
    #[arg(long = "rtol", value_name = "R", value_parser = parse_tolerance, requires = "expect")]
    relative: Option<f64>,
    /// The absolute tolerance of --expect [default: 0]
    #[arg(long = "atol", value_name = "A", value_parser = parse_tolerance, requires = "expect")]
    absolute: Option<f64>,
}

fn parse_tolerance(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    number.ok_or("expected a number that is not negative, such as 1e-6")
}

/// What one argument should hold after the run.
pub struct Expectation {
    index: usize,
    name: String,
    /// As it was written.
    source: String,
    element: Element,
    bytes: Vec<u8>,
    /// The level that stands for 1, where floats are held against a picture.
    white: Option<f64>,
    tolerances: Tolerances,
}

/// How a result compares. It prints as one line.
pub struct Verdict<'a> {
    expectation: &'a Expectation,
    count: usize,
    pub differing: usize,
    worst: Option<Worst>,
}

struct Worst {
    place: String,
    found: String,
    expected: String,
}

impl Expectation {
    /// What follows `ARG=`. A file needs no `@` here.
    pub fn value(source: &str) -> Value {
        source.parse().unwrap_or_else(|_| Value::File(source.into()))
    }

    pub fn load(
        signature: &Signature,
        arguments: &[Argument],
        (name, source): &(String, String),
        loader: Loader,
        tolerances: Tolerances,
    ) -> Outcome<Self> {
        let (index, result) = result_position(signature, arguments, name)?;
        let (name, element) =
            (signature.parameters()[index].name().to_owned(), result.element.clone());
        let value = Self::value(source);
        let (prefix, value) = value.split_prefix();
        let loader = Loader { may_convert: true, ..loader.for_parameter(index, prefix) };
        let mut white = None;
        let expected = if let Value::File(path) = value {
            let file = Opened::new(path, &element.wants())?;
            if let Content::Array(picture) = &file.content
                && file.format.has_levels()
                && element.scalars().into_iter().all(is_float)
            {
                white = Some(256_f64.powi(picture.form.dtype.size() as i32) - 1.0);
            }
            // Raw bytes are never converted, so they must not be said to have another type.
            if let Content::Raw(..) = file.content {
                element.with(prefix.filter(|prefix| !prefix.is_normalised()))?;
            }
            loader.read(&element, file)?
        } else {
            let wrong =
                Failure::usage("expected a file, numbers, or a pattern such as zeros:SHAPE");
            loader.load(&element.with(prefix)?, value)?.ok_or(wrong)?
        };
        if expected.bytes.len() != result.size || is_reshaped(&expected.form, &result.form) {
            let (held, wanted) = (&expected.form, &result.form);
            return Err(Failure::new(format_args!(
                "{source} holds {held}, but `{name}` is {wanted}"
            )));
        }
        Ok(Self {
            index,
            name,
            source: source.clone(),
            element,
            bytes: expected.bytes,
            white,
            tolerances,
        })
    }

    pub fn compare(&self, queue: &Queue, arguments: &[Argument]) -> oclet::Result<Verdict<'_>> {
        let found = arguments[self.index].download(queue)?;
        let (places, size) = (self.element.numbers(), self.element.size);
        let mut verdict = Verdict { expectation: self, count: 0, differing: 0, worst: None };
        let mut worst = None::<(f64, usize, Scalar)>;
        for start in (0..self.bytes.len()).step_by(size) {
            for (at, scalar) in places.iter().map(|&(offset, scalar)| (start + offset, scalar)) {
                verdict.count += 1;
                let Some(excess) =
                    self.excess(Number::read(scalar, &found.bytes[at..]), at, scalar)
                else {
                    continue;
                };
                verdict.differing += 1;
                if worst.is_none_or(|(most, ..)| excess > most) {
                    worst = Some((excess, at, scalar));
                }
            }
        }
        verdict.worst = worst.map(|(_, at, scalar)| Worst {
            place: place(&found, at),
            found: number(scalar, &found.bytes[at..]),
            expected: match self.white {
                Some(_) => format!("{:.4}", self.expected(at, scalar).real()),
                None => number(scalar, &self.bytes[at..]),
            },
        });
        Ok(verdict)
    }

    fn expected(&self, at: usize, scalar: Scalar) -> Number {
        let stored = Number::read(scalar, &self.bytes[at..]);
        self.white.map_or(stored, |white| Number::Real(stored.real() / white))
    }

    /// By how much a number misses its tolerance, if it does.
    fn excess(&self, found: Number, at: usize, scalar: Scalar) -> Option<f64> {
        let expected = self.expected(at, scalar);
        let (found_real, expected_real) = (found.real(), expected.real());
        let distance = match (found, expected) {
            _ if found == expected || (found_real.is_nan() && expected_real.is_nan()) => {
                return None;
            }
            _ if !found_real.is_finite() || !expected_real.is_finite() => {
                return Some(f64::INFINITY);
            }
            (Number::Whole(found), Number::Whole(expected)) => found.abs_diff(expected) as f64,
            _ => (found_real - expected_real).abs(),
        };
        let relative = self.tolerances.relative.unwrap_or(match scalar {
            Scalar::F16 => 1e-3,
            Scalar::F32 => 1e-5,
            Scalar::F64 => 1e-12,
            _ => 0.0,
        });
        // A picture has rounded its numbers to whole levels.
        let absolute = self.tolerances.absolute.or(self.white.map(|white| 0.5 / white));
        Some(distance - absolute.unwrap_or(0.0) - relative * expected_real.abs())
            .filter(|&it| it > 0.0)
    }
}

/// Whether two arrays of one size have their axes in another order, as a transposed one has, or as
/// many axes of other lengths. The last is left out, since it may count a spare lane.
fn is_reshaped(a: &Form, b: &Form) -> bool {
    let is_same_type = a.dtype == b.dtype;
    let sides =
        |form: &Form| form.shape.iter().copied().filter(|&side| side != 1).collect::<Vec<_>>();
    let (mut a, mut b) = (sides(a), sides(b));
    let differ = a != b;
    let is_recut =
        is_same_type && a.len() == b.len() && a.iter().zip(&b).rev().skip(1).any(|(a, b)| a != b);
    a.sort();
    b.sort();
    is_recut || (differ && a == b)
}

fn place(packed: &Packed, offset: usize) -> String {
    let lane = packed.form.dtype.size();
    let spare = if packed.is_padded() { offset / (4 * lane) * lane } else { 0 };
    packed.form.place(offset - spare)
}

impl Verdict<'_> {
    pub fn to_json(&self) -> serde_json::Value {
        let value = |text: &String| text.parse().unwrap_or(json!(text));
        let worst = self.worst.as_ref().map(|worst| {
            let [found, expected] = [&worst.found, &worst.expected].map(value);
            json!({ "at": worst.place, "found": found, "expected": expected })
        });
        json!({
            "arg": self.expectation.name,
            "source": self.expectation.source,
            "count": self.count,
            "differing": self.differing,
            "worst": worst,
        })
    }
}

impl fmt::Display for Verdict<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { expectation: Expectation { name, source, .. }, count, differing, worst } = self;
        match worst {
            None => write!(f, "all {count} numbers of `{name}` agree with {source}"),
            Some(Worst { place, found, expected }) => write!(
                f,
                "{differing} of {count} numbers of `{name}` differ from {source}; \
                 the worst is {name}{place} = {found}, not {expected}"
            ),
        }
    }
}
