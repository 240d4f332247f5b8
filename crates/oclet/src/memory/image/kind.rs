//! What follows from the kind of an image.

use super::{ChannelOrder, ImageFormat};
use crate::{ImageKind, MemoryType};

const TYPES: [(ImageKind, MemoryType); 6] = [
    (ImageKind::Image1d, MemoryType::IMAGE1D),
    (ImageKind::Image1dBuffer, MemoryType::IMAGE1D_BUFFER),
    (ImageKind::Image1dArray, MemoryType::IMAGE1D_ARRAY),
    (ImageKind::Image2d, MemoryType::IMAGE2D),
    (ImageKind::Image2dArray, MemoryType::IMAGE2D_ARRAY),
    (ImageKind::Image3d, MemoryType::IMAGE3D),
];

impl ImageKind {
    /// How many numbers a size has. An array's layers count as a dimension.
    pub const fn dimensions(self) -> usize {
        match self.plain() {
            Self::Image1d | Self::Image1dBuffer => 1,
            Self::Image1dArray | Self::Image2d => 2,
            _ => 3,
        }
    }

    /// The same shape, whether or not the pixels are depths.
    pub(super) const fn plain(self) -> Self {
        match self {
            Self::Image2dDepth => Self::Image2d,
            Self::Image2dArrayDepth => Self::Image2dArray,
            other => other,
        }
    }

    /// The type in OpenCL C of an image of this shape and that format.
    pub(crate) const fn holding(self, format: ImageFormat) -> Self {
        match (self.plain(), format.order()) {
            (Self::Image2d, ChannelOrder::DEPTH) => Self::Image2dDepth,
            (Self::Image2dArray, ChannelOrder::DEPTH) => Self::Image2dArrayDepth,
            (plain, _) => plain,
        }
    }

    pub(super) fn memory_type(self) -> MemoryType {
        let row = TYPES.iter().find(|(kind, _)| *kind == self.plain());
        row.expect("every plain kind has a row").1
    }

    pub(crate) fn of_memory_type(memory_type: MemoryType) -> Option<Self> {
        TYPES.iter().find(|(_, known)| *known == memory_type).map(|&(kind, _)| kind)
    }
}
