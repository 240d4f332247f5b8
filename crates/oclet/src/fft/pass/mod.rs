//! One kernel of a transform.
//!
//! A *whole line* is all the elements along the transformed axis, at one index of the other axes,
//! the *batch* axes. A *pass* reads the data once and writes it once. In between it transforms
//! *lines* that fit local memory: whole lines, or else the parts of them whose elements lie a
//! *step* apart. It does so in *stages*, each of which applies *butterflies*, which are transforms
//! of a few values, as many as the stage's *radix*.
//!
//! A pass *pads* a line whose length has a large prime factor, and transforms it as a convolution
//! with a *chirp* (Bluestein's algorithm). The chirp's spectrum is the *filter*.
//!
//! Every pass computes a forward transform. An inverse one conjugates what it reads and writes.

mod butterfly;
mod cpu;
mod exchange;
mod gpu;
mod source;
mod tables;
mod tile;

use std::sync::OnceLock;

use self::source::Source;
use self::tile::Tile;
use super::factors::{LARGEST_PRIME, is_smooth, padded_lengths};
use crate::array::FeedForm;
use crate::engine::{Description, Draft, Path, Target};
use crate::memory::Allocation;
use crate::{Buffer, Queue, Result};

/// What the elements of an array mean to a pass, which computes with complex numbers alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Complex,
    /// Real parts.
    Real,
    /// Real numbers, each two of which make a complex one.
    Pairs,
    /// The same, where the two can be accessed as one.
    AlignedPairs,
    /// The lower half of a real line's spectrum. The pass works on all of it.
    Half,
    /// The lower half of a real line's spectrum. The pass works on the spectrum of its `Pairs`.
    Folded,
}

/// The array that a pass reads, or the one that it writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Side {
    pub form: Form,
    /// Whether neighbours in memory belong to neighbouring lines, and not to one line.
    pub is_across: bool,
    /// Whether the elements of a whole line are consecutive.
    pub is_dense: bool,
    /// Whether it is the unpadded end of a Bluestein's algorithm that takes several passes.
    pub chirps: bool,
}

/// The side on which a pass applies the twiddle factors that join it to the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Twiddle {
    Neither,
    Source,
    Sink,
}

/// What a pass does with its lines.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Job {
    /// Transforms them, and leaves each where it was.
    Transform,
    /// Transforms them, and makes each consecutive for later passes of these lengths.
    Gather(Vec<usize>),
    /// Transforms them, multiplies them by a filter that is in a buffer, and transforms them back.
    Filter,
    /// Turns the spectrum of a real line's pairs into that of the line.
    Unfold,
}

/// What the tuner chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Settings {
    /// The most complex numbers that a work-item should hold at once.
    pub values: usize,
    /// The size of group to aim for.
    pub group: usize,
    /// How many consecutive bytes a group should access, where it goes across lines.
    pub run_bytes: usize,
}

/// The description of a pass's program.
///
/// Unlike most descriptions it holds lengths, because the stages and their constants depend on
/// them. The lengths of the batch axes and all strides are arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Pass {
    pub job: Job,
    pub is_double: bool,
    pub len: usize,
    pub whole: usize,
    pub step: usize,
    pub twiddle: Twiddle,
    pub source: Side,
    pub sink: Side,
    /// The number of batch axes, at least 1.
    pub rank: usize,
    /// Whether some batch axes are faster in memory than the transformed one.
    pub has_inner: bool,
    /// How many lines can be neighbours in memory: a power of two, up to 32.
    pub most_neighbours: usize,
    /// Whether indices need 64 bits.
    pub is_wide: bool,
    pub settings: Settings,
}

/// How much one work-group can hold.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub is_cpu: bool,
    pub pair_bytes: usize,
    pub largest_group: usize,
    pub local_bytes: usize,
    /// The most complex numbers in a group's lines on a GPU, or in each of them on a CPU.
    pub elements: usize,
    /// The most that fit local memory outright. With more, a GPU exchanges real and imaginary parts
    /// in turn, and a CPU takes vectors of half the width.
    pub easy_elements: usize,
}

impl Limits {
    pub(super) fn of(target: &Target, is_double: bool) -> Self {
        let (is_cpu, largest_group) = (target.path == Path::Cpu, target.largest_group);
        let pair_bytes = if is_double { 16 } else { 8 };
        // Drivers take a few bytes for themselves, and longer lines would not stay in a cache.
        let local_bytes = target.local_bytes.saturating_sub(64).min(1 << 16);
        let (easy_elements, most_held) = match is_cpu {
            true => (target.local_bytes.min(1 << 19) / (2 * cpu::VECTOR_BYTES), usize::MAX),
            false => (local_bytes / 17 * 16 / pair_bytes, largest_group * 256 / pair_bytes),
        };
        // Even the smallest device must manage a line of the least prime that is padded.
        let easy_elements = easy_elements.max(2 * LARGEST_PRIME);
        let elements = (2 * easy_elements).min(most_held).max(4 * LARGEST_PRIME);
        Self { is_cpu, pair_bytes, largest_group, local_bytes, elements, easy_elements }
    }
}

/// What is needed to launch a pass.
pub(super) struct Fit {
    pub lines_in_group: usize,
    words: Vec<u32>,
    /// An ordinary buffer would keep the cache that holds this alive, and so the context.
    tables: OnceLock<Buffer<u32>>,
}

impl Fit {
    /// The pass's constants, which go to the device when they are first needed, without waiting for
    /// the queue. A pass may have none.
    pub(super) fn tables(&self, queue: &Queue) -> Result<Option<&Buffer<u32>>> {
        if self.words.is_empty() || self.tables.get().is_some() {
            return Ok(self.tables.get());
        }
        let tables = Allocation::constant(queue.context().core(), &self.words)?;
        Ok(Some(self.tables.get_or_init(|| Buffer::outside_pool(tables))))
    }
}

impl Pass {
    fn pair_bytes(&self) -> usize {
        if self.is_double { 16 } else { 8 }
    }

    fn is_whole(&self) -> bool {
        self.len == self.whole
    }

    fn pads(&self) -> bool {
        !is_smooth(self.len, LARGEST_PRIME)
    }

    fn convolves(&self) -> bool {
        self.pads() || self.job == Job::Filter
    }

    /// The lengths that the transform within the kernel may have.
    fn padded_choices(&self, limits: &Limits) -> Vec<usize> {
        if !self.pads() {
            return vec![self.len];
        }
        let lengths = padded_lengths(self.len).take(12).enumerate();
        let fitting = lengths.filter(|&(index, padded)| index == 0 || padded <= limits.elements);
        fitting.map(|(_, padded)| padded).collect()
    }

    fn draft_with(&self, target: &Target, feed: Option<&FeedForm>) -> Draft<Fit> {
        let limits = Limits::of(target, self.is_double);
        let mut padded = self.padded_choices(&limits);
        let lanes = if limits.is_cpu { cpu::lanes(&mut padded, &limits) } else { 1 };
        let mut source = Source::new(self, lanes);
        let mut builder = target.builder();
        let (group, lines_in_group) = if self.job == Job::Unfold {
            source.add("unfold.cl", include_str!("../kernels/unfold.cl"));
            let group = target.largest_group.min(256 / lanes);
            (group, group * lanes)
        } else if limits.is_cpu {
            cpu::write(&mut source, self, &padded);
            (1, lanes)
        } else {
            let tile = Tile::choose(self, &padded, &limits);
            gpu::write(&mut source, self, &tile, &limits);
            if let Some(limit) = tile.register_limit(self).filter(|_| target.path == Path::Nvidia) {
                let option = format!("-cl-nv-maxrregcount={limit}");
                builder = builder.option(option).define("OCLET_SETS_REGISTERS", 1);
            }
            (tile.group(), tile.lines)
        };
        let group = [group, 1, 1];
        builder = target.prelude(builder, group);
        if let Some(feed) = feed {
            builder = feed.add_to(builder);
        }
        let (builder, words) = source.finish(builder);
        Draft { builder, group, fit: Fit { lines_in_group, words, tables: OnceLock::new() } }
    }
}

impl Description for Pass {
    type Fit = Fit;

    fn draft(&self, target: &Target) -> Result<Draft<Fit>> {
        Ok(self.draft_with(target, None))
    }
}

/// A pass that computes its source from an expression.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct FedPass(pub Pass, pub FeedForm);

impl Description for FedPass {
    type Fit = Fit;

    fn draft(&self, target: &Target) -> Result<Draft<Fit>> {
        Ok(self.0.draft_with(target, Some(&self.1)))
    }
}
