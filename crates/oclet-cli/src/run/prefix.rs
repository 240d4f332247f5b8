//! The type before a value, as in `float32:@x.npy`.

use half::f16;
use oclet::{ChannelType, Scalar};

use crate::array::Dtype;

/// A type of number, and perhaps of an image's channels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prefix {
    pub word: &'static str,
    /// How the host stores it.
    pub scalar: Scalar,
    pub channel: Option<ChannelType>,
}

const fn prefix(word: &'static str, scalar: Scalar, channel: ChannelType) -> Prefix {
    Prefix { word, scalar, channel: Some(channel) }
}

impl Prefix {
    /// The first that suits a kernel is the default for an image of its number type.
    pub const ALL: [Self; 15] = [
        prefix("float32", Scalar::F32, ChannelType::FLOAT),
        prefix("float16", Scalar::F16, ChannelType::HALF_FLOAT),
        prefix("unorm8", Scalar::U8, ChannelType::UNORM_INT8),
        prefix("unorm16", Scalar::U16, ChannelType::UNORM_INT16),
        prefix("snorm8", Scalar::I8, ChannelType::SNORM_INT8),
        prefix("snorm16", Scalar::I16, ChannelType::SNORM_INT16),
        prefix("uint32", Scalar::U32, ChannelType::UNSIGNED_INT32),
        prefix("uint16", Scalar::U16, ChannelType::UNSIGNED_INT16),
        prefix("uint8", Scalar::U8, ChannelType::UNSIGNED_INT8),
        prefix("int32", Scalar::I32, ChannelType::SIGNED_INT32),
        prefix("int16", Scalar::I16, ChannelType::SIGNED_INT16),
        prefix("int8", Scalar::I8, ChannelType::SIGNED_INT8),
        Self { word: "float64", scalar: Scalar::F64, channel: None },
        Self { word: "uint64", scalar: Scalar::U64, channel: None },
        Self { word: "int64", scalar: Scalar::I64, channel: None },
    ];

    pub fn named(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|prefix| prefix.word == word)
    }

    /// Whether kernels read its integers as fractions, which only images can do.
    pub fn is_normalised(self) -> bool {
        self.word.contains("norm")
    }

    /// The type that a kernel must read and write such pixels as.
    pub fn pixel_type(self) -> Scalar {
        match self.scalar {
            _ if self.is_normalised() => Scalar::F32,
            Scalar::U8 | Scalar::U16 | Scalar::U32 => Scalar::U32,
            Scalar::I8 | Scalar::I16 | Scalar::I32 => Scalar::I32,
            _ => Scalar::F32,
        }
    }

    /// The bytes that a kernel reads from an image as 1.
    pub fn one(self) -> Vec<u8> {
        let size = self.scalar.size();
        let bits = match self.scalar {
            Scalar::F32 => 1f32.to_bits(),
            Scalar::F16 => f16::ONE.to_bits().into(),
            _ if !self.is_normalised() => 1,
            Scalar::U8 | Scalar::U16 => u32::MAX,
            _ => (1 << (8 * size - 1)) - 1,
        };
        let mut bytes = u64::from(bits).to_le_bytes()[..size].to_vec();
        Dtype::Number(self.scalar).make_native(cfg!(target_endian = "big"), &mut bytes);
        bytes
    }
}
