//! What decides the text of an expression's kernel. It holds no length and no scalar's value.

use std::sync::Arc;

use crate::array::expr::{Function, Reducer, SnippetCode};
use crate::engine::{ElementType, MAX_RANK};

/// The most axes of a kernel. A reduction over all of an array's axes gets one more to keep.
pub(super) const MOST_AXES: usize = MAX_RANK + 1;

/// The axis that stands for the counter of a short reduction's loop.
pub(in crate::array) const LOOP_AXIS: usize = MOST_AXES;

/// Where in a kernel a step is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::array) enum Scope {
    /// Once at each position.
    Body,
    /// In the loop whose length is this number.
    Loop(u16),
    /// Once for each result of a reduction.
    Finish,
}

/// What a step does. The numbers are places in the form's lists, or among its number arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::array) enum Action {
    Scalar {
        number: u16,
    },
    Load {
        access: u16,
    },
    /// The place of the position in a geometry, whose start is the number.
    Position {
        access: u16,
        number: u16,
    },
    /// Its inputs are the fallback and the indices. Each index has two numbers: a length and a stride.
    Gather {
        access: u16,
        first_number: u16,
    },
    Apply(Function),
    Snippet {
        call: u16,
    },
    /// Reduces its inputs over the loop whose length is this number.
    Loop(Reducer, u16),
    /// Reduces its inputs over the kernel's reduced axes.
    Total(Reducer),
    Store {
        access: u16,
    },
    /// Hands its input to the kernel of another module.
    Give,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Step {
    pub action: Action,
    pub element: ElementType,
    pub scope: Scope,
    /// Where its inputs end in the form's list. They start where those of the step before end.
    pub inputs_end: u16,
}

/// What a kernel does with an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::array) enum Role {
    Read,
    /// It reads the elements that it is about to write, through the same pointer.
    Reread,
    Gather,
    /// There is no memory: only places are computed.
    Position,
    Write,
    /// It writes the results of a reduction.
    Result,
}

/// How an array's elements travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Way {
    Singly,
    /// A packet at a time.
    Wide,
    /// Through a tile in local memory.
    Staged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Access {
    pub role: Role,
    pub way: Way,
    pub element: ElementType,
    /// Arrays with the same strides share a layout, and so its arguments and arithmetic.
    pub layout: u16,
}

/// The axes along which a stride is 1, and those along which it is an argument, as one bit each.
/// Along the others it is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Layout {
    pub unit: u16,
    pub given: u16,
}

impl Layout {
    /// Whether the place changes along any of the axes whose bits are set.
    pub(super) fn varies(self, axes: u16) -> bool {
        (self.unit | self.given) & axes != 0
    }
}

/// The steps that a kernel takes at each position, and the kinds of its arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::array) struct Form {
    pub(super) steps: Vec<Step>,
    pub(super) inputs: Vec<u16>,
    pub(super) accesses: Vec<Access>,
    pub(super) layouts: Vec<Layout>,
    pub(super) numbers: usize,
    pub(super) snippets: Vec<Arc<SnippetCode>>,
    pub(super) rank: usize,
    pub(super) has_long_indices: bool,
}

impl Form {
    pub(super) fn inputs_of(&self, step: usize) -> &[u16] {
        let start = step.checked_sub(1).map_or(0, |before| self.steps[before].inputs_end);
        &self.inputs[start as usize..self.steps[step].inputs_end as usize]
    }

    /// About how many instructions a position takes.
    pub(super) fn cost(&self) -> usize {
        let cost = |step: &Step| match step.action {
            Action::Scalar { .. } => 0,
            Action::Apply(Function::Slow(_)) | Action::Snippet { .. } => 16,
            Action::Apply(Function::Div | Function::Rem) | Action::Gather { .. } => 4,
            _ => 1,
        };
        self.steps.iter().map(cost).sum::<usize>().max(1)
    }

    pub(super) fn has_loops(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.action, Action::Loop(..)))
    }

    /// The steps that are reductions over the kernel's axes, with the types of their inputs.
    pub(super) fn totals(&self) -> impl Iterator<Item = (usize, Reducer, ElementType)> {
        self.steps.iter().enumerate().filter_map(|(number, step)| match step.action {
            Action::Total(reducer) => {
                Some((number, reducer, self.steps[self.inputs_of(number)[0] as usize].element))
            }
            _ => None,
        })
    }
}
