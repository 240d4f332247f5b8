//! Fills and copies of buffers.
//!
//! They are the driver's own commands, except for large arrays on drivers whose commands are much
//! slower than a kernel. If that kernel cannot be built, the driver's command still does the job.
//! Profiles show a transfer either way.

use std::sync::Arc;

use super::{Arguments, Built, Description, Draft, Engine, Target, bytes, bytes_mut};
use crate::device::Quirk;
use crate::memory::{Span, check_lengths};
use crate::types::{as_bytes, zeroed};
use crate::vector::Uint4;
use crate::{AsView, AsViewMut, Buffer, DeviceClass, Element, Queue, Result, ResultExt, ViewMut};

/// Below this size a kernel saves too little to be worth its build.
const LARGE_BYTES: usize = 64 << 20;

/// A CPU's driver may copy with one core, which is slower than memory once there are this many.
const MANY_CORES: usize = 4;

/// The 16-byte words that a group fills.
const FILL_RUN: usize = 1024;

/// The bytes that a core copies at a time.
const COPY_RUN: usize = 1 << 20;

impl Queue {
    /// Makes a buffer of `len` zeros.
    #[track_caller]
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: it is filled before anyone sees it.
        let mut buffer = unsafe { self.uninit(len) }?;
        self.fill(&mut buffer, zeroed())?;
        Ok(buffer)
    }

    /// Makes a buffer that holds a copy of `source`, an array of this queue's context.
    #[track_caller]
    pub fn duplicate<T: Element>(&self, source: &impl AsView<T>) -> Result<Buffer<T>> {
        // SAFETY: it is filled before anyone sees it.
        let mut buffer = unsafe { self.uninit(source.len()) }?;
        self.copy(source, &mut buffer)?;
        Ok(buffer)
    }

    /// Sets every element of `target` to `value`.
    #[track_caller]
    pub fn fill<T: Element>(&self, target: &mut impl AsViewMut<T>, value: T) -> Result<()> {
        let (target, value) = (bytes_mut(target.as_view_mut()), &[value]);
        let wants_kernel = suits_kernel(self, target.span)
            && size_of::<Uint4>().is_multiple_of(size_of::<T>())
            && self.device().has_quirk(Quirk::FillsSlowly);
        match wants_kernel.then(|| Bulk::Fill.program(self)).flatten() {
            Some(program) => fill_by_kernel(self, &program, target, as_bytes(value)),
            None => self.fill_span(target.span, as_bytes(value)),
        }
        .at_caller()
    }

    /// Copies `source` to an array of the same length. Both are of this queue's context.
    #[track_caller]
    pub fn copy<T: Element>(
        &self,
        source: &impl AsView<T>,
        target: &mut impl AsViewMut<T>,
    ) -> Result<()> {
        check_lengths("copy", source.len(), target.len()).at_caller()?;
        let (source, mut target) = (bytes(source.as_view()), bytes_mut(target.as_view_mut()));
        let (len, device) = (source.len(), self.device());
        let wants_kernel = suits_kernel(self, source.span)
            && suits_kernel(self, target.span)
            && device.class() == DeviceClass::Cpu
            && device.max_compute_units().is_ok_and(|cores| cores as usize >= MANY_CORES);
        let Some(program) = wants_kernel.then(|| Bulk::Copy.program(self)).flatten() else {
            return self.copy_span(source.span, target.span).at_caller();
        };
        let arguments = Arguments::default().value(len as u64).value(COPY_RUN as u64);
        let arguments = arguments.reads(&source).writes(&mut target);
        // SAFETY: both arrays have `len` bytes.
        let copy = || unsafe { program.launch(self, "copy", [len.div_ceil(COPY_RUN)], arguments) };
        self.timeline().as_one_transfer("copy", len, copy).at_caller()
    }
}

/// Other code's buffers are left to the driver, whose commands need no alignment and ignore flags
/// that forbid kernels to read or to write.
fn suits_kernel(queue: &Queue, span: Span) -> bool {
    span.bytes >= LARGE_BYTES && matches!(span.on(queue), Ok(Some(memory)) if !memory.is_foreign)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Bulk {
    Fill,
    Copy,
}

impl Description for Bulk {
    type Fit = ();

    fn draft(&self, target: &Target) -> Result<Draft<()>> {
        let group = [if *self == Self::Fill { target.largest_group.min(256) } else { 1 }, 1, 1];
        let builder = target.prelude(target.builder(), group);
        Ok(Draft { builder: builder.source("bulk.cl", include_str!("bulk.cl")), group, fit: () })
    }
}

impl Bulk {
    fn program(self, queue: &Queue) -> Option<Arc<Built<()>>> {
        Engine::of(queue).and_then(|engine| engine.program(&self)).ok()
    }
}

/// `value` is an element of `target`, and a word of 16 bytes is a whole number of those.
fn fill_by_kernel(
    queue: &Queue,
    program: &Built<()>,
    target: ViewMut<u8>,
    value: &[u8],
) -> Result<()> {
    const WORD: usize = size_of::<Uint4>();
    let len = target.len();
    let head_len = (target.offset().wrapping_neg() % WORD).min(len);
    let words = (len - head_len) / WORD;
    let (head, rest) = target.into_split_at(head_len)?;
    let (mut middle, tail) = rest.into_split_at(words * WORD)?;
    let lane = |lane| u32::from_ne_bytes([0, 1, 2, 3].map(|k| value[(4 * lane + k) % value.len()]));
    let word = Uint4::from([0usize, 1, 2, 3].map(lane));
    let arguments = Arguments::default().value(words as u64).value(FILL_RUN as u64);
    let arguments = arguments.borrowed(&word).writes(&mut middle);
    queue.timeline().as_one_transfer("fill", len, || {
        // SAFETY: `middle` is that many aligned words.
        unsafe { program.launch(queue, "fill", [words.div_ceil(FILL_RUN)], arguments) }?;
        [head, tail].into_iter().try_for_each(|end| queue.fill_span(end.span, value))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Device;

    /// Only NVIDIA's driver takes this way by itself.
    #[test]
    fn a_kernel_fills_just_the_view_as_one_transfer() {
        let queue = Queue::builder(&Device::best().unwrap()).profiling(true).build().unwrap();
        let program = Bulk::Fill.program(&queue).unwrap();
        let bytes: Vec<u8> = (1..=16).collect();
        for (size, start, len) in [(1, 3, 40_001), (2, 0, 9), (4, 1, 2), (8, 1, 5000), (16, 2, 77)]
        {
            let mut buffer = queue.zeros::<u8>((start + len + 3) * size).unwrap();
            let view = buffer.slice_mut(start * size..(start + len) * size).unwrap();
            queue.take_profile().unwrap();
            fill_by_kernel(&queue, &program, view, &bytes[..size]).unwrap();
            let profile = queue.take_profile().unwrap();
            let [entry] = profile.entries() else { panic!("{profile}") };
            let shown = (entry.name(), entry.is_kernel(), entry.calls(), entry.bytes());
            assert_eq!(shown, ("fill", false, 1, (len * size) as u64));
            let wanted = [vec![0; start * size], bytes[..size].repeat(len), vec![0; 3 * size]];
            assert!(queue.download(&buffer).unwrap() == wanted.concat(), "elements of {size}");
        }
    }
}
