//! The settings of tiled.cl: which are allowed, and which are the defaults.

use super::problem::{WIDEST_ACCESS, sum_type};
use super::program::{Kernel, OUTER_PRODUCTS, PRODUCT, STAGING, TENSOR_CORES};
use super::workloads::{self, Job, TYPES};
use crate::engine::ElementType::{self, ComplexF32, ComplexF64, F16, F32, F64};
use crate::engine::{Engine, Path};
use crate::tune::{Family, Space};
use crate::{Device, Result};

/// The kinds of product that have settings of their own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Large,
    /// Large, with an operand that cannot be read in 16 bytes at a time.
    Unaligned,
    Medium,
    /// With few rows or few columns, like a Gram matrix.
    Narrow,
}

/// In the order of their numbers.
const SHAPES: [Shape; 4] = [Shape::Large, Shape::Unaligned, Shape::Medium, Shape::Narrow];

macro_rules! classes {
    ($($type:literal),*) => {
        [$(
            concat!($type, " large"),
            concat!($type, " unaligned"),
            concat!($type, " medium"),
            concat!($type, " narrow"),
        )*]
    };
}

pub(super) static FAMILY: Family = Family::new(
    "linalg.tiles",
    &classes!("f32", "f64", "complex f32", "complex f64", "f16"),
    &[PRODUCT, Kernel::Tiled.source(), STAGING, OUTER_PRODUCTS, TENSOR_CORES],
    space,
    |queue, class| workloads::make(queue, job(class)),
)
.built_by(|engine, class, _| workloads::build(engine, job(class)))
.varying_with(|engine| Kind::of(engine, F32).capability);

fn parts_of(class: usize) -> (ElementType, Shape) {
    (TYPES[class / SHAPES.len()], SHAPES[class % SHAPES.len()])
}

fn job(class: usize) -> Job {
    let (element, shape) = parts_of(class);
    let large = if element.is_complex() { 2048 } else { 4096 };
    match shape {
        Shape::Large => Job::new(element, [large; 3]),
        Shape::Unaligned => Job::new(element, [large + 3; 3]),
        Shape::Medium => Job::new(element, [1024; 3]),
        Shape::Narrow => {
            Job { transposes_a: true, ..Job::new(element, [32, 32, (1 << 22) / element.size()]) }
        }
    }
}

/// How operands get from global to local memory.
#[derive(Clone, Copy)]
pub(super) enum Copying {
    Registers,
    /// With `cp.async`, unless the operand must be transposed on its way.
    Mixed,
    /// With `cp.async`, an element at a time where it transposes.
    Asynchronous,
}

/// One setting of tiled.cl, whose comments define the terms.
#[derive(Clone, Copy)]
pub(super) struct Tiling {
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    pub item_rows: usize,
    pub item_columns: usize,
    pub lane_rows: usize,
    pub copying: Copying,
    pub stages: usize,
    pub fragment_depth: usize,
    pub prefetch: usize,
    /// For each work-item, or 0 to leave that to the compiler.
    pub registers: usize,
    /// The work-items wanted for each compute unit. With fewer, k is cut into slices.
    pub fill: usize,
    /// 0 or 1, as in outer_products.cl.
    pub by_columns: usize,
}

/// The fields of a [`Tiling`], in order.
type Values = [usize; 13];

impl Tiling {
    fn new(values: Values) -> Self {
        let [rows, columns, depth, item_rows, item_columns, lane_rows, rest @ ..] = values;
        let [copying, stages, fragment_depth, prefetch, registers, fill, by_columns] = rest;
        Self {
            rows,
            columns,
            depth,
            item_rows,
            item_columns,
            lane_rows,
            copying: [Copying::Registers, Copying::Mixed, Copying::Asynchronous][copying],
            stages,
            fragment_depth,
            prefetch,
            registers,
            fill,
            by_columns,
        }
    }

    pub(super) fn group(&self) -> usize {
        (self.rows / self.item_rows) * (self.columns / self.item_columns)
    }

    /// Whether whole teams cover the tile, and each work-item has an element of each stage to load.
    fn is_sound(&self) -> bool {
        self.rows >= self.lane_rows * self.item_rows
            && self.columns >= 32 / self.lane_rows * self.item_columns
            && self.rows.min(self.columns) * self.depth >= self.group()
            && self.depth >= self.fragment_depth
    }

    /// Half of the tile, for a device that cannot hold all of it.
    pub(super) fn smaller(self) -> Option<Self> {
        let mut halves =
            [Self { rows: self.rows / 2, ..self }, Self { columns: self.columns / 2, ..self }];
        halves.sort_by_key(|half| half.rows.max(half.columns));
        halves.into_iter().find(Self::is_sound)
    }
}

/// A type of element on one kind of hardware.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    element: ElementType,
    /// NVIDIA's compute capability in tenths, rounded down to 70, 80 or 90. It is 0 off that path.
    pub capability: usize,
}

/// The least of a context's major compute capabilities, since a program is built for all devices.
struct LeastCapability(usize);

impl Kind {
    pub(super) fn of(engine: &Engine, element: ElementType) -> Self {
        if engine.path != Path::Nvidia {
            return Self { element, capability: 0 };
        }
        let context = engine.queue.context();
        let major = |device: &Device| device.compute_capability_major_nv().unwrap_or(7) as usize;
        let least = || LeastCapability(context.devices().iter().map(major).min().unwrap_or(7));
        Self { element, capability: 10 * context.local(least).0.min(9) }
    }

    /// `cp.async`, and `mma` for these types, came with compute capability 8.0.
    fn has_async_copies(self) -> bool {
        self.capability >= 80
    }

    pub(super) fn is_tensor(self) -> bool {
        self.capability >= 80 && matches!(self.element, F16 | F64 | ComplexF64)
    }

    /// The most that the stages take, whatever the operands' layouts.
    pub(super) fn local_bytes(self, tiling: &Tiling) -> usize {
        let (outer, depth) = (tiling.rows + tiling.columns, tiling.depth);
        let stage = match (self.is_tensor(), self.element) {
            (true, F16) => (outer * (depth + 8)).max((outer + 16) * depth) * F16.size(),
            (true, _) => outer * depth * self.element.size(),
            (false, _) => (outer * sum_type(self.element).size() + 2 * WIDEST_ACCESS) * depth,
        };
        stage * tiling.stages
    }

    /// Leaves out what cannot run, and what is slow on any device.
    fn allows(self, tiling: &Tiling) -> bool {
        let words = tiling.item_rows * tiling.item_columns * sum_type(self.element).size() / 4;
        // Drivers take a few bytes of local memory for themselves.
        let local_limit = if self.capability > 0 { 48 << 10 } else { 32 << 10 };
        let registers_suit = match tiling.registers {
            0 => true,
            255 => words > 64 || (words == 64 && self.is_tensor()),
            168 => words == 64 && tiling.group() < 256,
            _ => words <= 64,
        };
        tiling.is_sound()
            && tiling.group() <= 256
            && words <= 128
            && registers_suit
            && self.local_bytes(tiling) < local_limit
            && (tiling.stages == 2 || !matches!(tiling.copying, Copying::Registers))
    }

    /// The fields of a [`Tiling`], from trials on an H200. The portable ones are kept within 32 KiB
    /// of local memory and 128 registers or so.
    #[rustfmt::skip]
    fn defaults(self, shape: Shape) -> Values {
        use Shape::{Large, Medium, Narrow, Unaligned};
        let mut values = match (self.has_async_copies(), self.element, shape) {
            (true, F32, Large) =>         [128, 256,  8, 16,  8, 4, 1, 3,  1, 2, 255,  256, 0],
            (true, F32, Unaligned) =>     [128, 128, 16,  8,  8, 8, 0, 2,  1, 1, 128,  256, 1],
            (true, F32, Medium) =>        [128,  64, 16,  8,  4, 8, 1, 2,  1, 1, 128,  256, 1],
            (true, F32, Narrow) =>        [ 32,  32,  8,  4,  8, 8, 1, 2,  1, 1, 128,  512, 0],
            (true, F64, Large) =>         [128,  64,  8,  8,  8, 8, 1, 3,  4, 1, 255,  256, 0],
            (true, F64, Unaligned) =>     [128,  64,  8,  8,  8, 8, 1, 3,  8, 1, 255,  256, 0],
            (true, F64, Medium) =>        [128,  64,  8,  8,  4, 8, 1, 3,  4, 1, 255,  256, 0],
            (true, F64, Narrow) =>        [ 32,  32, 16,  4,  4, 8, 1, 3,  4, 1, 128,  512, 0],
            (true, ComplexF32, Narrow) => [ 32,  32, 16,  4,  4, 4, 1, 2,  1, 1, 128,  512, 0],
            (true, ComplexF32, _) =>      [ 64,  64,  8,  8,  4, 4, 1, 3,  1, 1, 128,  256, 0],
            (true, ComplexF64, Narrow) => [ 32,  32,  8,  2,  4, 8, 1, 3,  4, 1, 128,  512, 0],
            (true, ComplexF64, _) =>      [ 64,  64,  8,  4,  8, 8, 1, 2,  4, 1, 255,  256, 0],
            (true, F16, Medium) =>        [ 64,  64, 32,  4,  8, 8, 1, 4, 16, 1, 128,  256, 0],
            (true, F16, Narrow) =>        [ 32,  32, 64,  4,  4, 8, 1, 3, 16, 1, 128,  512, 0],
            (true, F16, _) =>             [128, 128, 32,  8, 16, 8, 1, 2, 16, 1, 255,  256, 0],
            (_, F32 | F16, Narrow) =>     [ 32,  32, 16,  4,  4, 4, 0, 2,  1, 1, 128, 1024, 0],
            (_, F32 | F16, Medium) =>     [ 64,  64, 16,  8,  4, 4, 0, 2,  1, 1, 128,  256, 0],
            (_, F32 | F16, _) =>          [128, 128,  8,  8,  8, 4, 0, 2,  1, 0, 128,  256, 0],
            (_, _, Narrow) =>             [ 32,  32,  8,  4,  4, 4, 0, 2,  1, 1, 128,  512, 0],
            (_, ComplexF64, _) =>         [ 64,  32,  8,  4,  4, 4, 0, 2,  1, 0, 168,  256, 0],
            (_, _, _) =>                  [ 64,  64,  8,  8,  4, 4, 0, 2,  1, 0, 168,  256, 1],
        };
        if self.capability == 0 {
            values[10] = 0;
        }
        values
    }
}

fn space(engine: &Engine, class: usize) -> Space {
    let (element, shape) = parts_of(class);
    let is_impossible = element == ComplexF64 && shape == Shape::Unaligned;
    if engine.path == Path::Cpu || is_impossible || element.require(engine.queue.device()).is_err()
    {
        return Space::new();
    }
    space_for(Kind::of(engine, element), shape)
}

fn space_for(kind: Kind, shape: Shape) -> Space {
    let (is_tensor, is_half) = (kind.is_tensor(), kind.element == F16);
    let size = sum_type(kind.element).size();
    let is_large = matches!(shape, Shape::Large | Shape::Unaligned);
    let when = |condition: bool, values: &'static [usize]| if condition { values } else { &[] };
    let sides: &[usize] = match shape {
        Shape::Narrow => &[32],
        _ if size == 16 => &[32, 64, 128],
        _ if is_large && size == 4 && kind.capability > 0 => &[128, 256],
        _ => &[64, 128],
    };
    let depths: &[usize] = match shape {
        _ if is_tensor && is_half => &[16, 32, 64],
        Shape::Narrow => &[8, 16, 32],
        _ if is_tensor => &[4, 8, 16],
        _ => &[8, 16],
    };
    let items: &[usize] = match size {
        4 if is_large && kind.capability > 0 => &[8, 16],
        _ => &[4, 8],
    };
    let copying = if is_tensor { &[0, 1][..] } else { &[0, 1, 2] };
    let lists: [(&str, &[usize]); 13] = [
        ("rows", sides),
        ("columns", sides),
        ("depth", depths),
        ("item_rows", items),
        ("item_columns", items),
        ("lane_rows", when(!is_tensor, &[4, 8])),
        ("copying", when(kind.has_async_copies(), copying)),
        ("stages", when(kind.has_async_copies(), if is_tensor { &[2, 3, 4, 5] } else { &[2, 3] })),
        ("fragment_depth", when(is_tensor && !is_half, &[4, 8])),
        ("prefetch", if is_tensor || kind.capability == 0 { &[0, 1] } else { &[1, 2] }),
        ("registers", when(kind.capability > 0, &[128, 168, 255])),
        ("fill", when(!is_large, &[256, 512, 1024])),
        ("by_columns", when(!is_tensor, &[0, 1])),
    ];
    let add = |space: Space, ((name, list), default)| space.around(name, default, list);
    let space = lists.into_iter().zip(kind.defaults(shape)).fold(Space::new(), add);
    space.require(move |settings| {
        settings.values().try_into().is_ok_and(|values| kind.allows(&Tiling::new(values)))
    })
}

pub(super) fn in_force(engine: &Engine, element: ElementType, shape: Shape) -> Result<Tiling> {
    element.require(engine.queue.device())?;
    let class = workloads::type_number(element) * SHAPES.len() + shape as usize;
    FAMILY.values(engine, class).map(Tiling::new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_defaults_are_allowed_on_every_kind_of_hardware() {
        for (capability, class) in
            [0, 70, 80, 90].into_iter().flat_map(|c| (0..20).map(move |n| (c, n)))
        {
            let (element, shape) = parts_of(class);
            let space = space_for(Kind { element, capability }, shape);
            assert!(space.contains(&space.defaults()), "{capability}, class {class}");
        }
    }
}
