//! One number of any type.

use std::fmt;
use std::ops::RangeInclusive;

use half::f16;
use oclet::Scalar;

/// It holds every value of every type exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Whole(i128),
    Real(f64),
}

/// The values of an integer type. A float has none.
pub fn whole_range(scalar: Scalar) -> Option<RangeInclusive<i128>> {
    let count = 1 << (8 * scalar.size());
    match scalar {
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => Some(-count / 2..=count / 2 - 1),
        Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 => Some(0..=count - 1),
        _ => None,
    }
}

pub fn is_float(scalar: Scalar) -> bool {
    whole_range(scalar).is_none()
}

impl Number {
    /// The number that `bytes` start with.
    pub fn read(scalar: Scalar, bytes: &[u8]) -> Self {
        macro_rules! read {
            ($type:ty) => {
                <$type>::from_ne_bytes(std::array::from_fn(|at| bytes[at])).into()
            };
        }
        match scalar {
            Scalar::I8 => Self::Whole(read!(i8)),
            Scalar::U8 => Self::Whole(read!(u8)),
            Scalar::I16 => Self::Whole(read!(i16)),
            Scalar::U16 => Self::Whole(read!(u16)),
            Scalar::I32 => Self::Whole(read!(i32)),
            Scalar::U32 => Self::Whole(read!(u32)),
            Scalar::I64 => Self::Whole(read!(i64)),
            Scalar::U64 => Self::Whole(read!(u64)),
            Scalar::F16 => Self::Real(read!(f16)),
            Scalar::F32 => Self::Real(read!(f32)),
            _ => Self::Real(read!(f64)),
        }
    }

    /// Reads a decimal number that is meant for a `scalar`, so that it is rounded only once.
    pub fn parse(text: &str, scalar: Scalar) -> Option<Self> {
        let real = match (scalar, text.parse()) {
            (_, Ok(whole)) if !is_float(scalar) => return Some(Self::Whole(whole)),
            (Scalar::F32, _) => text.parse::<f32>().ok()?.into(),
            _ => text.parse::<f64>().ok()?,
        };
        let has_overflowed = real.is_infinite() && text.contains(|c: char| c.is_ascii_digit());
        (!has_overflowed).then_some(Self::Real(real))
    }

    /// Puts it at the start of `bytes`, if it fits. A float is rounded, but not to infinity.
    #[must_use]
    pub fn write(self, scalar: Scalar, bytes: &mut [u8]) -> Option<()> {
        let bytes = &mut bytes[..scalar.size()];
        if let Some(range) = whole_range(scalar) {
            let whole = self.whole().filter(|whole| range.contains(whole))?;
            bytes.copy_from_slice(&whole.to_le_bytes()[..scalar.size()]);
            if cfg!(target_endian = "big") {
                bytes.reverse();
            }
            return Some(());
        }
        let real = self.real();
        match scalar {
            Scalar::F16 => bytes.copy_from_slice(&f16::from_f64(real).to_ne_bytes()),
            Scalar::F32 => bytes.copy_from_slice(&(real as f32).to_ne_bytes()),
            _ => bytes.copy_from_slice(&real.to_ne_bytes()),
        }
        (Self::read(scalar, bytes).real().is_finite() == real.is_finite()).then_some(())
    }

    pub fn whole(self) -> Option<i128> {
        match self {
            Self::Whole(whole) => Some(whole),
            Self::Real(real) => (real.fract() == 0.0).then_some(real as i128),
        }
    }

    pub fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(whole) => write!(f, "{whole}"),
            Self::Real(real) => write!(f, "{real:?}"),
        }
    }
}
