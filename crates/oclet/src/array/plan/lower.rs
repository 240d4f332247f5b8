//! Turns vertices into the steps of one kernel.
//!
//! A vertex is lowered at a *frame*: the links by which its indices follow from the kernel's. A
//! rearrangement only changes the frame, and so ends up in the strides of the arrays below it.

use super::cuts::loop_axis;
use super::graph::{Graph, QuickMap};
use super::stored::Stored;
use crate::Result;
use crate::array::expr::{Function, Op};
use crate::array::kernels::{Action, Job, LOOP_AXIS, Role, Scope, Stream, Strides};
use crate::array::reindex::{Link, broadcast_links};
use crate::engine::{Axes, ElementType, Geometry, Operand, OperandMut};

#[derive(Clone, Copy, PartialEq)]
struct Frame {
    links: Axes<Link>,
    /// The loop whose counter the links to [`LOOP_AXIS`] mean.
    scope: Scope,
}

pub(super) struct Lowering<'a> {
    graph: &'a Graph<'a>,
    stored: &'a Stored<'a>,
    frames: Vec<Frame>,
    /// The step of each vertex at each frame.
    known: QuickMap<(usize, usize), u16>,
    pub job: Job<'a>,
}

impl<'a> Lowering<'a> {
    /// Starts a kernel that runs over `shape`.
    pub(super) fn new(graph: &'a Graph<'a>, stored: &'a Stored<'a>, shape: Axes<usize>) -> Self {
        let known = QuickMap::with_capacity_and_hasher(14, Default::default());
        Self { graph, stored, frames: Vec::new(), known, job: Job::new(shape) }
    }

    /// The step with a vertex's value at the kernel's position.
    pub(super) fn value(&mut self, vertex: usize) -> Result<u16> {
        let links = broadcast_links(&self.graph[vertex].node.shape, self.job.shape.len());
        let frame = self.frame(links, Scope::Body);
        self.lower(vertex, frame)
    }

    /// Writes a vertex to an array of the kernel's shape.
    pub(super) fn write(&mut self, vertex: usize, output: OperandMut<'a>) -> Result<()> {
        let value = self.value(vertex)?;
        let strides = Strides::new(&output.geometry().strides);
        self.job.write(value, Role::Write, strides, output);
        Ok(())
    }

    /// Reduces over the kernel's shape, and writes `last`, which is the reduction or ends its
    /// epilogue, to a row-major array.
    pub(super) fn reduce(
        &mut self,
        reduction: usize,
        last: usize,
        output: OperandMut<'a>,
    ) -> Result<()> {
        let node = self.graph[reduction].node;
        let Op::Reduce { reducer, axes, .. } = node.op else { unreachable!("it is a reduction") };
        let inputs = self.graph.inputs(reduction).iter().map(|&input| self.value(input));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let total = self.job.step(Action::Total(reducer), node.element, &inputs);
        let value = self.epilogue(last, reduction, total)?;

        let lengths = self.job.shape.iter().enumerate();
        let kept =
            lengths.map(|(axis, &len)| if axes >> axis & 1 == 1 { 1 } else { len }).collect();
        let geometry = Geometry { start: output.geometry().start, ..Geometry::row_major(kept) };
        let output = output.with_geometry(geometry)?;
        self.job.write(value, Role::Result, Strides::new(&output.geometry().strides), output);
        Ok(())
    }

    fn epilogue(&mut self, vertex: usize, reduction: usize, total: u16) -> Result<u16> {
        let (node, inputs) = (self.graph[vertex].node, self.graph.inputs(vertex));
        let Op::Apply(function) = node.op else { return Ok(total) };
        let is_scalar = |input: &usize| matches!(self.graph[*input].node.op, Op::Scalar(_));
        let earlier = *inputs.iter().find(|input| !is_scalar(input)).unwrap_or(&reduction);
        let value = self.epilogue(earlier, reduction, total)?;
        let step = |&input: &usize| if input == earlier { Ok(value) } else { self.lower(input, 0) };
        let steps = inputs.iter().map(step).collect::<Result<Axes<_>>>()?;
        Ok(self.job.step(Action::Apply(function), node.element, &steps))
    }

    fn frame(&mut self, links: Axes<Link>, scope: Scope) -> usize {
        let is_in_loop = links.iter().any(|link| link.axis == LOOP_AXIS);
        let frame = Frame { links, scope: if is_in_loop { scope } else { Scope::Body } };
        self.frames.iter().position(|known| *known == frame).unwrap_or_else(|| {
            self.frames.push(frame);
            self.frames.len() - 1
        })
    }

    /// The frame of an input whose indices follow from those at `frame` by these links.
    fn linked(&mut self, input: usize, links: &[Link], frame: usize) -> usize {
        let Frame { links: outer, scope } = self.frames[frame];
        let link = |(link, &len): (&Link, &usize)| match len {
            1 => Link::default(),
            _ => link.through(&outer),
        };
        self.frame(links.iter().zip(&*self.graph[input].node.shape).map(link).collect(), scope)
    }

    /// Lowers an input that is broadcast to `shape`, which lies at `frame`.
    fn broadcast(&mut self, input: usize, shape: &Axes<usize>, frame: usize) -> Result<u16> {
        let node = self.graph[input].node;
        let frame = match node.shape == *shape || matches!(node.op, Op::Scalar(_)) {
            true => frame,
            false => self.linked(input, &broadcast_links(&node.shape, shape.len()), frame),
        };
        self.lower(input, frame)
    }

    fn lower(&mut self, vertex: usize, frame: usize) -> Result<u16> {
        let is_scalar = matches!(self.graph[vertex].node.op, Op::Scalar(_));
        let key = (vertex, if is_scalar { 0 } else { frame });
        if let Some(&step) = self.known.get(&key) {
            return Ok(step);
        }
        let step = self.compute(vertex, frame)?;
        self.known.insert(key, step);
        Ok(step)
    }

    fn compute(&mut self, vertex: usize, frame: usize) -> Result<u16> {
        let (node, inputs) = (self.graph[vertex].node, self.graph.inputs(vertex));
        if let Op::Scalar(bits) = node.op {
            return Ok(self.job.scalar(node.element, bits));
        }
        if let Some(operand) = self.stored.operand(self.graph, vertex) {
            return self.load(&operand, frame);
        }
        match &node.op {
            Op::Position(geometry) => {
                let Frame { links, scope } = self.frames[frame];
                let (strides, footprint) =
                    self.follow(geometry, links.iter().map(|link| Some(*link)), scope);
                Ok(self.job.position(Stream::position(strides, &footprint), scope))
            }
            Op::Apply(function) => {
                let steps = inputs.iter().map(|&input| self.broadcast(input, &node.shape, frame));
                let steps = steps.collect::<Result<Axes<_>>>()?;
                Ok(self.job.step(Action::Apply(*function), node.element, &steps))
            }
            Op::Snippet(call) => {
                let steps = inputs.iter().map(|&input| self.broadcast(input, &node.shape, frame));
                let steps = steps.collect::<Result<Vec<_>>>()?;
                Ok(self.job.snippet(call, node.element, &steps))
            }
            Op::Reindex(links) => {
                let frame = self.linked(inputs[0], links, frame);
                self.lower(inputs[0], frame)
            }
            Op::Gather(links) => self.gather(vertex, links, frame),
            Op::Reduce { .. } => self.short_reduction(vertex, frame),
            Op::Read(_) | Op::Scalar(_) | Op::Reshape | Op::RunningSum { .. } | Op::Sort => {
                unreachable!("these are in memory by now")
            }
        }
    }

    /// The strides of a geometry along the kernel's axes, and all the places that the kernel will
    /// reach in it. An axis without a link is reached everywhere.
    fn follow(
        &self,
        geometry: &Geometry,
        links: impl Iterator<Item = Option<Link>>,
        scope: Scope,
    ) -> (Strides, Geometry) {
        let (mut strides, mut footprint) = (Strides::default(), *geometry);
        for (axis, link) in links.enumerate() {
            let Some(link) = link else { continue };
            let stride = geometry.strides[axis];
            strides[link.axis] += link.step * stride;
            footprint.start = footprint.start.wrapping_add_signed(link.start * stride);
            footprint.strides[axis] = link.step * stride;
            footprint.shape[axis] =
                if link.step == 0 { 1 } else { self.job.len_of(link.axis, scope) };
        }
        (strides, footprint)
    }

    fn load(&mut self, operand: &Operand<'a>, frame: usize) -> Result<u16> {
        let Frame { links, scope } = self.frames[frame];
        let (strides, footprint) =
            self.follow(operand.geometry(), links.iter().map(|link| Some(*link)), scope);
        let stream = Stream::memory(Role::Read, strides, operand.with_geometry(footprint)?);
        let step = self.job.load(stream, scope);
        Ok(self.as_value(step, operand.element()))
    }

    /// Any byte but 0 is true in memory, but kernels compute with 0 and 1.
    fn as_value(&mut self, loaded: u16, element: ElementType) -> u16 {
        match element {
            ElementType::Bool => self.job.step(Action::Apply(Function::Cast), element, &[loaded]),
            _ => loaded,
        }
    }

    fn gather(&mut self, vertex: usize, links: &[Option<Link>], frame: usize) -> Result<u16> {
        let (node, inputs) = (self.graph[vertex].node, self.graph.inputs(vertex));
        let steps = inputs[1..].iter().map(|&input| self.broadcast(input, &node.shape, frame));
        let steps = steps.collect::<Result<Vec<_>>>()?;
        let source = self.stored.operand(self.graph, inputs[0]).expect("a source is in memory");
        let (Frame { links: outer, scope }, geometry) = (self.frames[frame], source.geometry());
        let through = links.iter().map(|link| link.map(|link| link.through(&outer)));
        let (strides, footprint) = self.follow(geometry, through, scope);
        let stream = Stream::memory(Role::Gather, strides, source.with_geometry(footprint)?);
        let indexed = (0..links.len()).filter(|&axis| links[axis].is_none());
        let indexed = indexed.map(|axis| (geometry.shape[axis], geometry.strides[axis]));
        let step = self.job.gather(stream, indexed, scope, &steps);
        Ok(self.as_value(step, node.element))
    }

    /// A reduction as a loop in each work-item.
    fn short_reduction(&mut self, vertex: usize, frame: usize) -> Result<u16> {
        let node = self.graph[vertex].node;
        let (Op::Reduce { reducer, axes, keeps_axes }, Some((long_axis, len))) =
            (&node.op, loop_axis(node))
        else {
            unreachable!("any other reduction is stored")
        };
        let (whole, counter) = (node.inputs[0].shape, self.job.number(len as u64));
        let mut outer = self.frames[frame].links.iter().copied();
        let link = |axis: usize| {
            let is_reduced = axes >> axis & 1 == 1;
            let own = if is_reduced && !keeps_axes { None } else { outer.next() };
            match own {
                Some(link) if !is_reduced => link,
                _ if Some(axis) == long_axis => Link::to(LOOP_AXIS),
                _ => Link::default(),
            }
        };
        let links = (0..whole.len()).map(link).collect();
        let frame = self.frame(links, Scope::Loop(counter));
        let steps =
            self.graph.inputs(vertex).iter().map(|&input| self.broadcast(input, &whole, frame));
        let steps = steps.collect::<Result<Axes<_>>>()?;
        Ok(self.job.step(Action::Loop(*reducer, counter), node.element, &steps))
    }
}
