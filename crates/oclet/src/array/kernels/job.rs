//! One launch of an expression's kernel: its steps, and the arrays and numbers that they use.

use std::ops::{Deref, DerefMut};

use super::form::{Access, Action, Form, LOOP_AXIS, Layout, MOST_AXES, Role, Scope, Step, Way};
use crate::array::expr::SnippetCall;
use crate::engine::{Arguments, Axes, ElementType, Geometry, Operand, OperandMut};

/// Indices stay below this to be `int`s, which leaves room for the rows of a last block.
const SHORT_INDEX_LIMIT: usize = (1 << 31) - (1 << 22);

/// A stride along each of a kernel's axes, and along [`LOOP_AXIS`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::array) struct Strides([isize; LOOP_AXIS + 1]);

impl Strides {
    pub(in crate::array) fn new(given: &[isize]) -> Self {
        let mut strides = Self::default();
        strides[..given.len()].copy_from_slice(given);
        strides
    }
}

impl Deref for Strides {
    type Target = [isize];

    fn deref(&self) -> &[isize] {
        &self.0
    }
}

impl DerefMut for Strides {
    fn deref_mut(&mut self) -> &mut [isize] {
        &mut self.0
    }
}

/// An array as a kernel walks through it.
pub(in crate::array) struct Stream<'a> {
    pub(super) role: Role,
    pub(super) way: Way,
    pub(super) element: ElementType,
    pub(super) strides: Strides,
    /// The memory, unless it is written or there is none.
    source: Option<Operand<'a>>,
    /// Where the kernel's first position lies, in elements from the start of the allocation.
    pub(super) start: usize,
    /// The distance from the lowest place to the highest.
    pub(super) extent: usize,
    /// The number of its layout, once the job has made its form.
    layout: u16,
}

impl<'a> Stream<'a> {
    /// The operand's geometry covers every place that the kernel reaches.
    pub(in crate::array) fn memory(role: Role, strides: Strides, operand: Operand<'a>) -> Self {
        Self { source: Some(operand), ..Self::over(role, strides, &operand) }
    }

    pub(in crate::array) fn position(strides: Strides, footprint: &Geometry) -> Self {
        let (role, way, element) = (Role::Position, Way::Singly, ElementType::I64);
        Self {
            role,
            way,
            element,
            strides,
            source: None,
            start: footprint.start,
            extent: extent(footprint),
            layout: 0,
        }
    }

    fn over(role: Role, strides: Strides, operand: &Operand) -> Self {
        let (element, extent) = (operand.element(), extent(operand.geometry()));
        let start = operand.byte_offset() / element.size();
        Self { role, way: Way::Singly, element, strides, source: None, start, extent, layout: 0 }
    }

    /// Whether it moves memory at each position.
    pub(super) fn is_traffic(&self) -> bool {
        !matches!(self.role, Role::Position | Role::Result)
    }

    /// The axis along which its elements lie closest, if it varies along any of the first `rank`.
    pub(super) fn fastest_axis(&self, rank: usize) -> Option<usize> {
        let varying = (0..rank).rev().filter(|&axis| self.strides[axis] != 0);
        varying.min_by_key(|&axis| self.strides[axis].unsigned_abs())
    }
}

fn extent(geometry: &Geometry) -> usize {
    geometry.reach().map_or(0, |(lowest, highest)| (highest - lowest) as usize)
}

pub(in crate::array) struct Job<'a> {
    /// The positions that the kernel visits, as the expression has them.
    pub shape: Axes<usize>,
    /// The same after [`arrange`](Self::arrange), to which the strides then refer.
    pub lens: Vec<usize>,
    /// It gets its accesses and layouts only in [`form`](Self::form).
    pub(super) steps: Form,
    pub(super) streams: Vec<Stream<'a>>,
    numbers: Vec<u64>,
    snippets: Vec<&'a SnippetCall>,
    /// One for each stream that is written, in order.
    outputs: Vec<OperandMut<'a>>,
}

impl<'a> Job<'a> {
    pub(in crate::array) fn new(shape: Axes<usize>) -> Self {
        let (lens, numbers, snippets, outputs) = Default::default();
        let steps = Form {
            steps: Vec::with_capacity(16),
            inputs: Vec::with_capacity(32),
            ..Form::default()
        };
        Self { shape, lens, steps, streams: Vec::with_capacity(4), numbers, snippets, outputs }
    }

    /// The length of an axis of the shape, or of the loop.
    pub(in crate::array) fn len_of(&self, axis: usize, scope: Scope) -> usize {
        match scope {
            Scope::Loop(number) if axis == LOOP_AXIS => self.numbers[number as usize] as usize,
            _ => self.shape[axis],
        }
    }

    pub(in crate::array) fn number(&mut self, value: u64) -> u16 {
        self.numbers.push(value);
        self.numbers.len() as u16 - 1
    }

    /// Adds a step, which is computed wherever its inputs need it to be.
    pub(in crate::array) fn step(
        &mut self,
        action: Action,
        element: ElementType,
        inputs: &[u16],
    ) -> u16 {
        self.step_in(Scope::Body, action, element, inputs)
    }

    /// Like [`step`](Self::step), unless the job has that step already.
    pub(in crate::array) fn step_once(
        &mut self,
        action: Action,
        element: ElementType,
        inputs: &[u16],
    ) -> u16 {
        let is_same = |(number, step): (usize, &Step)| {
            (step.action, step.element) == (action, element)
                && self.steps.inputs_of(number) == inputs
        };
        let known = self.steps.steps.iter().enumerate().position(is_same);
        known.map_or_else(|| self.step(action, element, inputs), |known| known as u16)
    }

    fn step_in(
        &mut self,
        least: Scope,
        action: Action,
        element: ElementType,
        inputs: &[u16],
    ) -> u16 {
        let Form { steps, inputs: list, .. } = &mut self.steps;
        let scope = match action {
            Action::Loop(..) => Scope::Body,
            Action::Total(_) => Scope::Finish,
            _ => inputs.iter().map(|&input| steps[input as usize].scope).fold(least, Scope::max),
        };
        list.extend(inputs);
        steps.push(Step { action, element, scope, inputs_end: list.len() as u16 });
        steps.len() as u16 - 1
    }

    fn access(&mut self, stream: Stream<'a>) -> u16 {
        self.streams.push(stream);
        self.streams.len() as u16 - 1
    }

    pub(in crate::array) fn scalar(&mut self, element: ElementType, bits: u128) -> u16 {
        let number = self.number(bits as u64);
        if element.size() > 8 {
            self.number((bits >> 64) as u64);
        }
        self.step(Action::Scalar { number }, element, &[])
    }

    /// Reads an array, unless the kernel reads the same elements already.
    pub(in crate::array) fn load(&mut self, stream: Stream<'a>, scope: Scope) -> u16 {
        let address = |stream: &Stream| stream.source.as_ref().map(Operand::address);
        let is_same = |step: &Step| {
            let Action::Load { access } = step.action else { return false };
            let known = &self.streams[access as usize];
            (address(known), known.element, step.scope) == (address(&stream), stream.element, scope)
                && known.strides == stream.strides
        };
        if let Some(step) = self.steps.steps.iter().position(is_same) {
            return step as u16;
        }
        let (element, access) = (stream.element, self.access(stream));
        self.step_in(scope, Action::Load { access }, element, &[])
    }

    pub(in crate::array) fn position(&mut self, stream: Stream<'a>, scope: Scope) -> u16 {
        let (number, access) = (self.number(stream.start as u64), self.access(stream));
        self.step_in(scope, Action::Position { access, number }, ElementType::I64, &[])
    }

    /// `indexed` has the length and the stride of each axis that an input indexes.
    pub(in crate::array) fn gather(
        &mut self,
        stream: Stream<'a>,
        indexed: impl Iterator<Item = (usize, isize)>,
        scope: Scope,
        inputs: &[u16],
    ) -> u16 {
        let first_number = self.numbers.len() as u16;
        self.numbers.extend(indexed.flat_map(|(len, stride)| [len as u64, stride as u64]));
        let (element, access) = (stream.element, self.access(stream));
        self.step_in(scope, Action::Gather { access, first_number }, element, inputs)
    }

    pub(in crate::array) fn snippet(
        &mut self,
        call: &'a SnippetCall,
        element: ElementType,
        inputs: &[u16],
    ) -> u16 {
        let known = self.snippets.iter().position(|known| std::ptr::eq(*known, call));
        let number = known.unwrap_or_else(|| {
            self.snippets.push(call);
            self.steps.snippets.push(call.code.clone());
            self.snippets.len() - 1
        });
        self.step(Action::Snippet { call: number as u16 }, element, inputs)
    }

    pub(in crate::array) fn write(
        &mut self,
        value: u16,
        role: Role,
        strides: Strides,
        output: OperandMut<'a>,
    ) {
        let stream = Stream::over(role, strides, &output.as_operand());
        let (element, access) = (stream.element, self.access(stream));
        assert_eq!(element, self.steps.steps[value as usize].element);
        self.outputs.push(output);
        self.step(Action::Store { access }, element, &[value]);
    }

    pub(in crate::array) fn give(&mut self, value: u16) {
        self.step(Action::Give, self.steps.steps[value as usize].element, &[value]);
    }

    /// Makes the job read its one output through the pointer that writes it. Returns false if it
    /// reads that memory at any other position.
    pub(in crate::array) fn read_in_place(&mut self) -> bool {
        let output = self.outputs[0].as_operand();
        let (written, read) = self.streams.split_last_mut().expect("the job writes last");
        for stream in read {
            if stream.source.is_some_and(|source| source.address().0 == output.address().0) {
                let place = |stream: &Stream| (stream.element, stream.start, stream.strides);
                if stream.role != Role::Read || place(stream) != place(written) {
                    return false;
                }
                (stream.role, stream.source) = (Role::Reread, None);
            }
        }
        true
    }

    pub(in crate::array) fn into_output(mut self) -> OperandMut<'a> {
        self.outputs.swap_remove(0)
    }

    /// Puts the axes in the order of these groups, and within each group merges the neighbours that
    /// every array steps through evenly. Returns how many axes the first group has left.
    ///
    /// Each group keeps at least one axis. A CPU gains nothing from short indices.
    pub(in crate::array) fn arrange(&mut self, groups: &[&[usize]], is_cpu: bool) -> usize {
        // For each new axis, the old one whose strides it takes.
        let mut sources = [None; MOST_AXES];
        let mut first_group = None;
        for group in groups {
            let start = self.lens.len();
            for &axis in group.iter().filter(|&&axis| self.shape[axis] > 1) {
                let (len, rank) = (self.shape[axis], self.lens.len());
                let continues = |outer: usize| {
                    let is_even = |s: &Stream| {
                        Some(s.strides[outer]) == s.strides[axis].checked_mul(len as isize)
                    };
                    self.streams.iter().all(is_even)
                };
                if rank > start && sources[rank - 1].is_some_and(continues) {
                    self.lens[rank - 1] *= len;
                } else {
                    self.lens.push(len);
                }
                sources[self.lens.len() - 1] = Some(axis);
            }
            if self.lens.len() == start {
                self.lens.push(1);
            }
            first_group.get_or_insert(self.lens.len());
        }
        for stream in &mut self.streams {
            let strides = sources.map(|source| source.map_or(0, |axis| stream.strides[axis]));
            stream.strides[..MOST_AXES].copy_from_slice(&strides);
        }
        let largest =
            self.streams.iter().map(|stream| stream.extent).fold(self.shape.elements(), usize::max);
        self.steps.has_long_indices = is_cpu || largest > SHORT_INDEX_LIMIT;
        self.steps.rank = self.lens.len();
        first_group.unwrap_or(0)
    }

    /// Completes the form once the axes are arranged and the ways are chosen, and takes it.
    pub(in crate::array) fn form(&mut self) -> Form {
        let mut form = std::mem::take(&mut self.steps);
        self.steps.has_long_indices = form.has_long_indices;
        let bits = |strides: &Strides, test: fn(isize) -> bool| {
            strides.iter().rev().fold(0, |bits, &stride| bits << 1 | u16::from(test(stride)))
        };
        for place in 0..self.streams.len() {
            let (earlier, [stream, ..]) = self.streams.split_at_mut(place) else { break };
            let Stream { role, way, element, ref strides, .. } = *stream;
            let shared = earlier.iter().find(|earlier| earlier.strides == *strides);
            stream.layout = shared.map_or(form.layouts.len() as u16, |earlier| earlier.layout);
            if shared.is_none() {
                form.layouts.push(Layout {
                    unit: bits(strides, |s| s == 1),
                    given: bits(strides, is_given),
                });
            }
            form.accesses.push(Access { role, way, element, layout: stream.layout });
        }
        form.numbers = self.numbers.len();
        form
    }

    /// A number to divide by, in the form that `divide_index` in position.cl takes.
    pub(super) fn divisor(&self, count: usize) -> u64 {
        let count = count as u64;
        if self.steps.has_long_indices {
            return count;
        }
        let excess = count.next_power_of_two() - count;
        (((excess << 32) / count + 1) << 32) | count
    }

    /// Adds what `AXIS_PARAMETERS` declares: how many blocks lie along each axis but the first.
    pub(in crate::array) fn divisors<'b>(
        &self,
        arguments: Arguments<'b>,
        blocks: &[usize],
    ) -> Arguments<'b> {
        blocks[1..].iter().fold(arguments, |arguments, &count| arguments.value(self.divisor(count)))
    }

    /// Adds what `INPUT_PARAMETERS` declares.
    pub(in crate::array) fn inputs<'b>(&self, mut arguments: Arguments<'b>) -> Arguments<'b>
    where
        'a: 'b,
    {
        let mut next_layout = 0;
        for stream in &self.streams {
            if stream.layout == next_layout {
                next_layout += 1;
                let given = stream.strides.iter().filter(|&&stride| is_given(stride));
                arguments =
                    given.fold(arguments, |arguments, &stride| arguments.value(stride as u64));
            }
        }
        let sources = self.streams.iter().filter_map(|stream| stream.source.as_ref());
        arguments = sources.fold(arguments, |arguments, source| arguments.reads_strided(source));
        arguments =
            self.numbers.iter().fold(arguments, |arguments, &number| arguments.value(number));
        self.snippets.iter().fold(arguments, |arguments, call| call.add_to(arguments))
    }

    /// Adds what `INPUT_PARAMETERS` and `OUTPUT_PARAMETERS` declare.
    pub(super) fn arguments<'b>(&'b mut self, arguments: Arguments<'b>) -> Arguments<'b> {
        let arguments = self.inputs(arguments);
        self.outputs
            .iter_mut()
            .fold(arguments, |arguments, output| arguments.writes_strided(output.reborrow()))
    }
}

/// Whether a stride is passed as an argument, and not written into the source.
fn is_given(stride: isize) -> bool {
    stride != 0 && stride != 1
}
