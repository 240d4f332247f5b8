//! Decides which vertices are stored, and so where one kernel ends and the next begins.

use std::ops::Add;

use super::graph::Graph;
use crate::array::expr::{Node, Op};

/// The most steps in a kernel. It bounds the time to compile one, and the depth of recursion.
const MOST_STEPS: usize = 192;

/// The most arguments of a kernel, each counted as 8 of the 1,024 bytes that OpenCL promises.
const MOST_ARGUMENTS: usize = 128;

/// The most arguments that a kernel takes for itself, besides one for each axis.
const FIXED_ARGUMENTS: usize = 20;

/// A work-item reduces at most so many elements by itself, counting repeats under a broadcast.
const LONGEST_LOOP: usize = 8;

/// The same, within a reduction whose input is far larger than the arrays behind it.
const LONGEST_NESTED_LOOP: usize = 128;

/// The most functions that follow a reduction in its kernel, and the most arguments that they take.
const LONGEST_EPILOGUE: usize = 8;

/// An upper bound on a part of a kernel.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Weight {
    steps: usize,
    arguments: usize,
    /// Two snippets could define one name, so a kernel takes the definitions of only one.
    definitions: usize,
}

impl Add for Weight {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            steps: self.steps + other.steps,
            arguments: self.arguments + other.arguments,
            definitions: self.definitions + other.definitions,
        }
    }
}

/// What one kernel has room for.
#[derive(Clone, Copy)]
pub(super) struct Room {
    /// An array in memory: its pointer, its offset and its strides.
    pub array: Weight,
    arguments: usize,
}

impl Room {
    fn for_rank(rank: usize) -> Self {
        let array = Weight { steps: 1, arguments: rank + 3, definitions: 0 };
        Self { array, arguments: MOST_ARGUMENTS - FIXED_ARGUMENTS - rank }
    }

    /// Whether a kernel can compute this much and write one array.
    pub(super) fn holds(self, weight: Weight) -> bool {
        let Weight { steps, arguments, definitions } = weight + self.array;
        steps <= MOST_STEPS && arguments <= self.arguments && definitions <= 1
    }
}

/// Where a vertex is computed.
#[derive(Clone, Copy)]
struct Site {
    /// The positions of the largest kernel that computes it.
    positions: usize,
    is_in_reduction: bool,
    may_loop: bool,
}

/// The one axis longer than 1 that a reduction reduces, if it has no other, and its length.
pub(super) fn loop_axis(reduction: &Node) -> Option<(Option<usize>, usize)> {
    let Op::Reduce { axes, .. } = reduction.op else { return None };
    let shape = &reduction.inputs[0].shape;
    let mut long = (0..shape.len()).filter(|&axis| axes >> axis & 1 == 1 && shape[axis] > 1);
    let axis = long.next();
    long.next().is_none().then(|| (axis, axis.map_or(1, |axis| shape[axis])))
}

impl Graph<'_> {
    /// `results` are the numbers of positions that the roots are broadcast to. Unless `may_loop`,
    /// the kernels that write them reduce nothing, so they read each array at one position only.
    pub(super) fn cut(&mut self, results: impl Iterator<Item = usize>, may_loop: bool) -> Room {
        let rank = self.vertices.iter().map(|vertex| vertex.node.shape.len()).max();
        let room = Room::for_rank(rank.unwrap_or(0));
        let is_elementwise = |op: &Op| {
            !matches!(
                op,
                Op::Reduce { .. } | Op::Gather(_) | Op::Reshape | Op::RunningSum { .. } | Op::Sort
            )
        };
        if !self.vertices.iter().all(|vertex| is_elementwise(&vertex.node.op)) {
            self.store_what_cannot_fuse(results, may_loop);
            self.attach_epilogues();
        }
        (0..self.vertices.len()).for_each(|vertex| self.weigh(vertex, room));
        self.note_readers();
        room
    }

    /// Stores all but the reductions that are short enough to be a loop in their reader's kernel.
    fn store_what_cannot_fuse(&mut self, results: impl Iterator<Item = usize>, may_loop: bool) {
        let loops = self.longest_loops();
        let mut sites: Vec<Option<Site>> = vec![None; self.vertices.len()];
        let visit = |known: &mut Option<Site>, site: Site| {
            *known = Some(known.map_or(site, |known| Site {
                positions: known.positions.max(site.positions),
                is_in_reduction: known.is_in_reduction && site.is_in_reduction,
                may_loop: known.may_loop && site.may_loop,
            }));
        };
        for (&root, positions) in self.roots.iter().zip(results) {
            visit(&mut sites[root], Site { positions, is_in_reduction: false, may_loop });
        }
        for vertex in (0..self.vertices.len()).rev() {
            let (node, mut site) = (self[vertex].node, sites[vertex].expect("a reader came first"));
            let own = |node: &Node, is_in_reduction| Site {
                positions: node.shape.elements(),
                is_in_reduction,
                may_loop: true,
            };
            if self[vertex].is_stored {
                site = own(node, false);
            }
            match node.op {
                Op::Reduce { .. } => {
                    let repeats = site.positions / node.shape.elements().max(1);
                    let len = loop_axis(node).map_or(usize::MAX, |(_, len)| len);
                    let longest = if site.is_in_reduction {
                        loops[vertex]
                    } else {
                        loops[vertex].min(LONGEST_LOOP)
                    };
                    if site.may_loop && len.saturating_mul(repeats.max(1)) <= longest {
                        site.may_loop = false;
                    } else {
                        (self[vertex].is_stored, self[vertex].reduction) = (true, Some(vertex));
                        site = own(&node.inputs[0], true);
                    }
                }
                Op::Reshape | Op::RunningSum { .. } | Op::Sort => {
                    self[vertex].is_stored = true;
                    site = own(node, false);
                }
                Op::Gather(_) => {
                    let source = self.inputs(vertex)[0];
                    self[source].is_stored = !matches!(self[source].node.op, Op::Read(_));
                }
                _ => {}
            }
            self.inputs(vertex).iter().for_each(|&input| visit(&mut sites[input], site));
        }
    }

    /// For each reduction, the longest loop that it may be.
    ///
    /// Loops do not nest. The inner one has the first claim, since its result is the larger.
    fn longest_loops(&self) -> Vec<usize> {
        // For each vertex: the largest array behind it, and whether it is made of a possible loop.
        let mut facts: Vec<(usize, bool)> = Vec::with_capacity(self.vertices.len());
        let longest = |vertex: usize| {
            let node = self[vertex].node;
            let inputs = self.inputs(vertex).iter().map(|&input| facts[input]);
            let (mut largest, mut has_loop) =
                inputs.fold((0, false), |all, one| (all.0.max(one.0), all.1 || one.1));
            let mut longest = 0;
            match node.op {
                Op::Read(_) | Op::Reshape | Op::RunningSum { .. } | Op::Sort => {
                    (largest, has_loop) = (node.shape.elements(), false);
                }
                Op::Reduce { .. } => {
                    let is_virtual = node.inputs[0].shape.elements() / 2 >= largest;
                    if !has_loop {
                        longest = if is_virtual { LONGEST_NESTED_LOOP } else { LONGEST_LOOP };
                    }
                    has_loop = loop_axis(node).is_some_and(|(_, len)| len <= longest);
                    largest = node.shape.elements();
                }
                _ => {}
            }
            facts.push((largest, has_loop));
            longest
        };
        (0..self.vertices.len()).map(longest).collect()
    }

    /// Lets a reduction's kernel compute the functions of its result and scalars that follow it.
    fn attach_epilogues(&mut self) {
        const MANY: usize = usize::MAX;
        let mut readers: Vec<Option<usize>> = vec![None; self.vertices.len()];
        for vertex in 0..self.vertices.len() {
            for &input in self.inputs(vertex) {
                readers[input] =
                    Some(readers[input].map_or(vertex, |r| if r == vertex { r } else { MANY }));
            }
        }
        self.roots.iter().for_each(|&root| readers[root] = Some(MANY));
        for reduction in 0..self.vertices.len() {
            if self[reduction].reduction != Some(reduction) {
                continue;
            }
            let (mut last, mut arguments) = (reduction, 0);
            for _ in 0..LONGEST_EPILOGUE {
                let Some(next) = readers[last].filter(|&reader| reader != MANY) else { break };
                let is_at_hand =
                    |&input: &usize| input == last || matches!(self[input].node.op, Op::Scalar(_));
                let node = self[next].node;
                let scalars = self.inputs(next).iter().filter(|&&input| input != last);
                arguments += scalars
                    .map(|&input| self[input].node.element.size().div_ceil(8))
                    .sum::<usize>();
                if !matches!(node.op, Op::Apply(_))
                    || arguments > LONGEST_EPILOGUE
                    || node.shape != self[last].node.shape
                    || !self.inputs(next).iter().all(is_at_hand)
                {
                    break;
                }
                self[last].is_stored = false;
                (self[next].is_stored, self[next].reduction) = (true, Some(reduction));
                last = next;
            }
        }
    }

    /// Stores the heaviest inputs until a kernel has room for the vertex.
    fn weigh(&mut self, vertex: usize, room: Room) {
        let as_input = |graph: &Self, input: usize| match graph[input].is_stored {
            true => room.array,
            false => graph[input].weight,
        };
        // This counts a shared input once for each use, but is all that most expressions need.
        let inputs = self.inputs(vertex).iter().map(|&input| as_input(self, input));
        let mut weight = inputs.fold(own_weight(self[vertex].node, room), Add::add);
        while !room.holds(weight) {
            weight = self.exact_weight(vertex, room);
            let can_be_stored = |&&input: &&usize| {
                let input = &self[input];
                !input.is_stored && input.reduction.is_none() && !input.node.inputs.is_empty()
            };
            let size = |&&input: &&usize| {
                let Weight { steps, arguments, definitions } = self[input].weight;
                (definitions.min(weight.definitions.saturating_sub(1)), steps + arguments)
            };
            match self.inputs(vertex).iter().filter(can_be_stored).max_by_key(size) {
                Some(&heaviest) if !room.holds(weight) => self[heaviest].is_stored = true,
                _ => break,
            }
        }
        self[vertex].weight = weight;
    }

    /// The weight with each shared vertex counted once. The inputs fit a kernel, which bounds the
    /// search.
    fn exact_weight(&self, vertex: usize, room: Room) -> Weight {
        let mut seen = super::graph::QuickMap::default();
        let mut pending = self.inputs(vertex).to_vec();
        let mut weight = own_weight(self[vertex].node, room);
        while let Some(next) = pending.pop() {
            if seen.insert(next, ()).is_some() {
                continue;
            }
            weight = weight
                + match self[next].node.op {
                    _ if self[next].is_stored => room.array,
                    // What lies below these is computed at other positions, so it is not shared.
                    Op::Reindex(_) | Op::Reduce { .. } | Op::Gather(_) => self[next].weight,
                    _ => {
                        pending.extend(self.inputs(next));
                        own_weight(self[next].node, room)
                    }
                };
        }
        weight
    }

    fn note_readers(&mut self) {
        if !self.vertices.iter().any(|vertex| vertex.is_stored) {
            return;
        }
        for vertex in 0..self.vertices.len() {
            let needed =
                |&input: &usize| self[input].is_stored.then_some(input).or(self[input].last_needed);
            self[vertex].last_needed = self.inputs(vertex).iter().filter_map(needed).max();
        }
        for root in self.roots.clone() {
            self[root].last_reader = usize::MAX;
        }
        for vertex in (0..self.vertices.len()).rev() {
            let reader = if self[vertex].is_stored { vertex } else { self[vertex].last_reader };
            for position in 0..self.inputs(vertex).len() {
                let input = self.inputs(vertex)[position];
                self[input].last_reader = self[input].last_reader.max(reader);
            }
        }
    }
}

/// The weight of a node without its inputs.
fn own_weight(node: &Node, room: Room) -> Weight {
    let step = |arguments| Weight { steps: 1, arguments, definitions: 0 };
    match &node.op {
        Op::Read(_) | Op::Position(_) => room.array,
        Op::Scalar(_) => step(node.element.size().div_ceil(8)),
        Op::Gather(_) => step(2 * node.inputs.len()),
        // This leaves room for the scalars of an epilogue.
        Op::Reduce { .. } => step(1 + LONGEST_EPILOGUE),
        Op::Snippet(call) => {
            Weight { definitions: call.has_definitions().into(), ..step(call.arguments()) }
        }
        Op::Apply(_) | Op::Reindex(_) | Op::Reshape | Op::RunningSum { .. } | Op::Sort => step(0),
    }
}
