//! Launches the running sum along an axis.
//!
//! The array is seen as `[outer, len, inner]`, and summed along `len`. Where that gives too few
//! lines to fill the device, each is cut into *chunks*: a first pass sums every chunk, those sums
//! get their own running sum, and a last pass starts each chunk from the sum of those before it.

use super::Launcher;
use super::blocks::power_below;
use super::function;
use super::program::{Fit, Pieces};
use crate::array::expr::Function;
use crate::engine::{
    Arguments, Axes, Description, Draft, ElementType, Geometry, Operand, OperandMut, Path, Target,
};
use crate::{AsViewMut, Result};

/// The consecutive elements of a line that a GPU's work-item adds.
const ITEMS: usize = 8;

/// The lines that a CPU's work-item sums side by side.
const STRIP: usize = 1024;

/// The longest chunk, which bounds the rounding error.
const LONGEST_CHUNK: usize = 1 << 16;

#[derive(Clone, PartialEq, Eq, Hash)]
struct RunningSum {
    element: ElementType,
    has_long_offsets: bool,
}

impl Description for RunningSum {
    type Fit = Fit;

    fn draft(&self, target: &Target) -> Result<Draft<Fit>> {
        let Self { element, has_long_offsets } = *self;
        let offset = if has_long_offsets { "ulong" } else { "uint" };
        let room = target.local_bytes / ((ITEMS + 4) * element.size());
        let group = if target.path == Path::Cpu {
            1
        } else {
            power_below(room.min(target.largest_group).min(256))
        };
        let sum =
            function::code(Function::Add, element, element, &["(a)".to_owned(), "(b)".to_owned()]);
        let mut pieces = Pieces::default();
        if element.is_double() {
            pieces.add("<extensions>", "#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
        }
        pieces.add("<prelude>", target.prelude_text([group, 1, 1]));
        pieces.add(
            "<settings>",
            format!(
                "typedef {} element_t;\ntypedef {offset} offset_t;\n\
                 #define SUM(a, b) ((element_t)({sum}))\n#define ITEMS {ITEMS}\n\
                 #define STRIP {STRIP}",
                element.c_name()
            ),
        );
        pieces.add("running_sum.cl", include_str!("running_sum.cl"));
        pieces.into_draft(target, group, "array_cumsum".to_owned())
    }
}

impl Launcher<'_> {
    /// Both arrays are row-major and of one shape. Without a source, the output is summed in place.
    pub(in crate::array) fn running_sum(
        &self,
        source: Option<Operand>,
        axis: usize,
        mut output: OperandMut,
    ) -> Result<()> {
        let (shape, element) = (output.geometry().shape, output.as_operand().element());
        if shape.contains(&0) {
            return Ok(());
        }
        let [outer, inner] =
            [&shape[..axis], &shape[axis + 1..]].map(|part| part.iter().product::<usize>());
        let (len, built) = (
            shape[axis],
            self.engine.program(&RunningSum {
                element,
                has_long_offsets: u32::try_from(shape.elements()).is_err(),
            })?,
        );

        // A group takes `depth` × `width` lines, `span` elements of each at a time.
        let (group, is_cpu) = (built.fit.group, self.is_cpu());
        let (depth, span, width) = if is_cpu {
            ((LONGEST_CHUNK / (len * inner)).max(1), 1, STRIP)
        } else {
            let width = inner.next_power_of_two().min(32).min(group);
            let span = len.next_power_of_two().clamp(ITEMS, group * ITEMS / width);
            (group * ITEMS / (span * width), span, width)
        };
        let strips = inner.div_ceil(width);
        let teams = outer.div_ceil(depth) * strips;
        let units = self.engine.compute_units();
        // Chunks cost a second reading, so they are made only if the device would be mostly idle.
        let wanted_chunks =
            if teams * 2 >= units * if is_cpu { 1 } else { 4 } { 1 } else { 32 * units / teams };
        let shortest = if is_cpu { LONGEST_CHUNK / inner.min(STRIP) } else { 4 * span };
        let chunk =
            len.div_ceil(wanted_chunks).max(shortest).min(LONGEST_CHUNK).next_multiple_of(span);
        let chunks = len.div_ceil(chunk);

        let sums_shape = Axes::shape(&[outer, if chunks > 1 { chunks } else { 0 }, inner])?;
        // SAFETY: the first pass writes every sum.
        let mut sums =
            unsafe { self.queue().uninit::<u8>(sums_shape.elements() * element.size()) }?;
        for only_sums in [true, false].into_iter().filter(|&only_sums| chunks > 1 || !only_sums) {
            let numbers =
                [outer, len, inner, depth, span, width, chunk, chunks, strips, only_sums.into()];
            let arguments = numbers
                .iter()
                .fold(Arguments::default(), |arguments, &number| arguments.value(number as u64));
            let arguments = match &source {
                Some(source) => arguments.reads_strided(source),
                None => arguments.absent(),
            };
            let arguments = arguments.writes_strided(output.reborrow()).writes(&mut sums);
            // SAFETY: the arrays have the shape that the numbers describe.
            unsafe { self.launch(&built, &built.fit.name, teams * chunks, arguments) }?;
            if only_sums {
                self.running_sum(
                    None,
                    1,
                    OperandMut::new(sums.as_view_mut(), element, Geometry::row_major(sums_shape))?,
                )?;
            }
        }
        Ok(())
    }
}
