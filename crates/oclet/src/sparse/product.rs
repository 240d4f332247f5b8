//! Chooses and launches the kernels of a product.

use super::structure::{SHORT_ROW, STEP, Structure};
use super::tuning::{self, Settings};
use crate::array::{Array, ArrayView, Inexact};
use crate::engine::{Arguments, Description, Draft, ElementType, Engine, Path, Target};
use crate::{Buffer, Element, Error, ErrorKind, Queue, Result};

pub(super) const SOURCES: [&str; 3] = [
    include_str!("kernels/product.cl"),
    include_str!("kernels/staged.cl"),
    include_str!("kernels/streamed.cl"),
];

/// With this many columns, a GPU's neighbouring work-items take a column each.
pub(super) const MANY_COLUMNS: usize = 8;

/// The bytes of a row of x that a CPU's work-item takes at once.
const STRIP_BYTES: usize = 128;

/// The fewest terms in a staged tile. That holds one step, and is a multiple of 64.
const LEAST_TERMS: usize = STEP + SHORT_ROW;

/// The comment at the top of each one's source says what it is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kernel {
    Staged { item_terms: usize },
    Streamed { strip: usize },
    Diagonal,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Product {
    kernel: Kernel,
    element: ElementType,
    has_long_rows: bool,
    /// A power of two, as are `item_terms` and `strip`.
    group: usize,
}

#[derive(Clone, Copy)]
struct Fit {
    group: usize,
    team: usize,
    /// The most steps in a tile of the staged kernel.
    staged_steps: usize,
}

impl Description for Product {
    type Fit = Fit;

    fn draft(&self, target: &Target) -> Result<Draft<Fit>> {
        self.element.require(target.device)?;
        // Padding and the sums of blocks add a third to the terms.
        let room = 1 << (target.local_bytes / 2 / self.element.size()).max(1).ilog2();
        let group = self.group.min(1 << target.largest_group.ilog2()).min(room);
        let (source, strip, terms) = match self.kernel {
            Kernel::Staged { .. } if room < LEAST_TERMS => {
                let message = format!("{} has too little local memory", target.device);
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
            Kernel::Staged { item_terms } => {
                (SOURCES[1], 1, (group * item_terms).clamp(LEAST_TERMS, room))
            }
            Kernel::Streamed { strip } => (SOURCES[2], strip, LEAST_TERMS),
            Kernel::Diagonal => (SOURCES[2], 1, LEAST_TERMS),
        };
        let fit = Fit { group, team: group.min(32), staged_steps: (terms - SHORT_ROW) / STEP };
        let doubles = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
        let builder = target
            .prelude(target.builder(), [group, 1, 1])
            .define("value_t", self.element.c_name())
            .define("COMPLEX", u8::from(self.element.is_complex()))
            .define("STEP", STEP)
            .define("SHORT_ROW", SHORT_ROW)
            .define("LONG_ROWS", u8::from(self.has_long_rows))
            .define("TEAM", fit.team)
            .define("ITEM_TERMS", terms / group)
            .define("STRIP", strip)
            .define("DIAGONAL", u8::from(self.kernel == Kernel::Diagonal))
            .source("<extensions>", if self.element.is_double() { doubles } else { "" })
            .source("<product.cl>", SOURCES[0])
            .source("<multiply.cl>", source);
        Ok(Draft { builder, group: [group, 1, 1], fit })
    }
}

/// The product of a matrix and a row-major vector or matrix. Without one, it gives for each row the
/// sum of its entries on the diagonal.
pub(super) fn multiply<T: Inexact + Element>(
    queue: &Queue,
    structure: &Structure,
    values: &Buffer<T>,
    x: Option<ArrayView<T>>,
) -> Result<Array<T>> {
    let shape = result_shape(structure.shape(), x.as_ref().map(ArrayView::shape))?;
    let width = shape.get(1).copied().unwrap_or(1);
    let x = x.map(|x| x.as_flat()).transpose()?;
    assert_eq!(values.len(), structure.columns().len());
    // SAFETY: the tiles write every element before `add_carries` reads it.
    let mut y = unsafe { Array::<T>::uninit(queue, &shape) }?;
    if y.is_empty() {
        return Ok(y);
    }

    let engine = Engine::of(queue)?;
    let Settings { group, item_terms, steps } = tuning::settings(&engine, width)?;
    let kernel = match engine.path {
        _ if x.is_none() => Kernel::Diagonal,
        Path::Cpu => {
            Kernel::Streamed { strip: (1 << width.ilog2()).min(STRIP_BYTES / size_of::<T>()) }
        }
        _ if width >= MANY_COLUMNS => Kernel::Streamed { strip: 1 },
        _ => Kernel::Staged { item_terms },
    };
    let has_long_rows = structure.has_long_rows();
    let program = engine.program(&Product { kernel, element: T::TYPE, has_long_rows, group })?;
    let (Fit { group, team, staged_steps }, all_steps) = (program.fit, structure.steps().len() - 1);
    let (name, tile_steps, tile_items) = match kernel {
        Kernel::Staged { .. } => ("multiply_staged", staged_steps, width * group),
        Kernel::Streamed { strip } => ("multiply_streamed", steps, width.div_ceil(strip)),
        Kernel::Diagonal => ("multiply_streamed", steps, 1),
    };
    let tiles = all_steps.div_ceil(tile_steps);
    let carry_count = if has_long_rows { tiles.saturating_mul(width) } else { 0 };
    // SAFETY: where there are long rows, every tile writes its carries.
    let mut carries = unsafe { queue.uninit::<T>(carry_count) }?;

    let passes = [(name, tiles.saturating_mul(tile_items)), ("add_carries", carry_count * team)];
    for (name, items) in passes.into_iter().filter(|(_, items)| *items > 0) {
        let groups = items.div_ceil(group);
        if i32::try_from(groups).is_err() {
            let message = format!("{} entries times {width} columns are too many", values.len());
            return Err(Error::invalid(message));
        }
        let list = Arguments::default().value(width as u64);
        let list = list.value(tile_steps as u32).value(all_steps as u32).reads(structure.steps());
        let list = list.reads(structure.offsets()).reads(structure.columns()).reads(values);
        let list = match &x {
            Some(x) => list.reads(x),
            None => list.absent(),
        };
        // SAFETY: the structure was checked, there is a value for each of its entries, x has a row
        // for each of its columns, and a staged tile's entries fit the program's local memory.
        unsafe { program.launch(queue, name, [groups], list.writes(&mut y).writes(&mut carries)) }?;
    }
    Ok(y)
}

fn result_shape([rows, columns]: [usize; 2], x: Option<&[usize]>) -> Result<Vec<usize>> {
    match x {
        None => Ok(vec![rows]),
        Some(&[len]) if len == columns => Ok(vec![rows]),
        Some(&[len, width]) if len == columns => Ok(vec![rows, width]),
        Some(shape) => Err(Error::invalid(format!(
            "a sparse matrix of shape [{rows}, {columns}] multiplies the shape [{columns}] or \
             [{columns}, k], not {shape:?}"
        ))),
    }
}
