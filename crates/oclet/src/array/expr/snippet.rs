//! The user's OpenCL C as a node of an expression.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::node::Borrowed;
use super::term::broadcast_shape;
use super::{Expr, IntoExpr, Op, Term};
use crate::algo::Snippet;
use crate::algo::snippet::{Data, Role, SnippetText, Variable};
use crate::array::Numeric;
use crate::array::kernels::{Parameter, Pieces, undefine};
use crate::engine::c_types::{self, Declarations, OPTIONAL_SCALARS};
use crate::engine::{Arguments, Axes, ElementType, Geometry, INLINE, Operand};
use crate::{Device, Element, Error, KernelArg, Layout, Queue, Result};

/// One node cannot be split, so its inputs must fit in the arguments of one kernel.
const MOST_INPUTS: usize = 16;

/// Makes a [`Snippet`] a node of an expression, for a function that is not built in.
///
/// The snippet's code is one expression of OpenCL C. It sees the inputs that are added here, which
/// are broadcast, and the snippet's own scalars, tables and definitions. Its `i` is the row-major
/// position in the broadcast shape. It fuses with the operations around it.
///
/// ```
/// use oclet::algo::Snippet;
/// use oclet::array::*;
/// # let queue = oclet::Queue::new(&oclet::Device::best()?)?;
///
/// let x = Array::from_slice(&queue, [3], &[1u32, 3, 255])?;
/// let bits = SnippetExpr::new(Snippet::new("popcount(x)").name("bits")).input("x", &x ^ 1);
/// // SAFETY: `popcount` is defined for all values, and touches no memory.
/// let bits: Expr<u32> = unsafe { bits.build() };
/// assert_eq!(bits.sum().item(&queue)?, 8);
/// # oclet::Result::<()>::Ok(())
/// ```
#[must_use]
pub struct SnippetExpr<'a> {
    snippet: Snippet<'a>,
    inputs: Vec<(Variable, Term)>,
    borrows: PhantomData<&'a ()>,
}

impl<'a> SnippetExpr<'a> {
    /// Starts from a snippet that has no inputs, outputs or updates of its own.
    pub fn new(snippet: impl Into<Snippet<'a>>) -> Self {
        Self { snippet: snippet.into(), inputs: Vec::new(), borrows: PhantomData }
    }

    /// Lets the code read an element of an array, a view or an expression as `name`. There can
    /// be up to 16 inputs.
    pub fn input<T: Numeric>(mut self, name: &str, value: impl IntoExpr<'a, T>) -> Self {
        let variable = Variable { name: name.to_owned(), role: Role::Input, layout: T::LAYOUT };
        self.inputs.push((variable, value.into_expr().term));
        self
    }

    /// The expression whose elements are the code's value, converted to `T` as by an assignment.
    ///
    /// # Safety
    ///
    /// The snippet meets [its conditions](Snippet#safety-of-the-functions-that-run-it) for all
    /// values that its inputs can have. It may run any number of times at a position.
    #[track_caller]
    pub unsafe fn build<T: Numeric>(self) -> Expr<'a, T> {
        let (variables, terms): (Vec<_>, Vec<_>) = self.inputs.into_iter().unzip();
        Expr::new(Term::derive(&terms.iter().collect::<Vec<_>>(), |mut inputs| {
            let shape = broadcast_shape(&inputs)?;
            let call = SnippetCall::new(self.snippet, variables, T::LAYOUT)?;
            if call.code.uses_position {
                inputs.push(Term::position(Geometry::row_major(shape)).node()?.clone());
            }
            Ok(Term::new(Op::Snippet(Box::new(call)), inputs, T::TYPE, shape))
        }))
    }
}

impl fmt::Debug for SnippetExpr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.inputs.iter().map(|(variable, _)| &variable.name).collect();
        f.debug_struct("SnippetExpr")
            .field("snippet", &self.snippet)
            .field("inputs", &names)
            .finish()
    }
}

/// All of a snippet's node that goes into a program.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(in crate::array) struct SnippetCode {
    /// Its variables are the tables and the scalars.
    text: Arc<SnippetText>,
    inputs: Vec<Variable>,
    result: &'static Layout,
    uses_position: bool,
    /// A word for the kernel's name.
    name: String,
}

/// A snippet with its tables and scalars.
pub(in crate::array) struct SnippetCall {
    pub code: Arc<SnippetCode>,
    /// One for each variable of the text.
    bindings: Vec<Binding>,
}

enum Binding {
    Table(Borrowed<Operand<'static>>),
    Scalar(Box<dyn KernelArg + Send + Sync>),
}

impl SnippetCall {
    fn new(snippet: Snippet, inputs: Vec<Variable>, result: &'static Layout) -> Result<Self> {
        let Snippet { text, data, name } = snippet;
        check_variables(&text.variables, &inputs)?;
        let binding = |data| match data {
            Data::Value(value) => Ok(Binding::Scalar(value)),
            Data::Reads(bytes) => {
                let geometry = Geometry::row_major(Axes::shape(&[bytes.len()])?);
                let table = Operand::new(bytes, ElementType::U8, geometry)?;
                // SAFETY: the node goes into an expression that lives no longer than the snippet.
                Ok(Binding::Table(unsafe { Borrowed::new(table) }))
            }
            Data::Writes(_) => unreachable!("the variables were checked"),
        };
        let bindings = data.into_iter().map(binding).collect::<Result<_>>()?;
        let uses_position =
            text.code.split(|c: char| c != '_' && !c.is_alphanumeric()).any(|word| word == "i")
                || !text.definitions.is_empty();
        let letters = name.as_deref().unwrap_or("snippet").chars().take(32);
        let name = letters
            .map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' })
            .collect();
        Ok(Self {
            code: Arc::new(SnippetCode { text, inputs, result, uses_position, name }),
            bindings,
        })
    }

    pub(in crate::array) fn has_definitions(&self) -> bool {
        !self.code.text.definitions.is_empty()
    }

    /// The kernel arguments that it takes, in units of 8 bytes.
    pub(in crate::array) fn arguments(&self) -> usize {
        let size = |variable: &Variable| match variable.role {
            Role::Table => 2,
            // It may need as much again for its alignment.
            _ => (2 * variable.layout.size()).div_ceil(8),
        };
        self.code.text.variables.iter().map(size).sum()
    }

    /// Refuses another context's tables, and types that the device lacks.
    pub(in crate::array) fn check(&self, queue: &Queue) -> Result<()> {
        for (variable, binding) in self.code.text.variables.iter().zip(&self.bindings) {
            c_types::check_precision(queue.device(), variable.layout)?;
            if let Binding::Table(table) = binding {
                table.get().check_context(queue)?;
            }
        }
        Ok(())
    }

    pub(in crate::array) fn add_to<'a>(&'a self, arguments: Arguments<'a>) -> Arguments<'a> {
        self.bindings.iter().fold(arguments, |arguments, binding| match binding {
            Binding::Table(table) => arguments.reads_strided(table.get()),
            Binding::Scalar(value) => arguments.borrowed(&**value),
        })
    }
}

fn check_variables(own: &[Variable], inputs: &[Variable]) -> Result<()> {
    if inputs.len() > MOST_INPUTS {
        let count = inputs.len();
        return Err(Error::invalid(format!(
            "a snippet has at most {MOST_INPUTS} inputs, not {count}"
        )));
    }
    let all: Vec<_> = own.iter().chain(inputs).collect();
    for (place, Variable { name, role, .. }) in all.iter().enumerate() {
        let fault = if role.is_elementwise() && place < own.len() {
            "is an array of the snippet's; bind it with `SnippetExpr::input`, or as a table"
        } else if !c_types::is_identifier(name) || name == "i" {
            "is not a free identifier; choose another"
        } else if all[..place].iter().any(|earlier| earlier.name == *name) {
            "is bound twice; choose another"
        } else {
            continue;
        };
        return Err(Error::invalid(format!("the snippet's name {name:?} {fault}")));
    }
    Ok(())
}

impl SnippetCode {
    pub(in crate::array) fn name(&self) -> &str {
        &self.name
    }

    /// C that calls the function of the kernel's snippet with this number.
    pub(in crate::array) fn call(&self, number: usize, inputs: &[String]) -> String {
        let own = self.text.variables.iter().enumerate().map(|(place, variable)| {
            let name = format!("snippet{number}_{place}");
            match variable.role {
                Role::Table => format!("(global const void *)({name}_base + {name}_offset)"),
                _ => name,
            }
        });
        format!(
            "oclet_snippet{number}({})",
            inputs.iter().cloned().chain(own).collect::<Vec<_>>().join(", ")
        )
    }

    /// Adds a function for each snippet. Returns the kernel parameters that they need.
    pub(in crate::array) fn add_all(
        snippets: &[Arc<Self>],
        device: &Device,
        pieces: &mut Pieces,
    ) -> Vec<Parameter> {
        let (mut types, mut parameters) = (Declarations::for_device(device), Vec::new());
        let variables = || snippets.iter().flat_map(|snippet| &snippet.text.variables);
        for (scalar, extension) in OPTIONAL_SCALARS {
            if variables().any(|variable| c_types::contains(variable.layout, scalar))
                && device.has_extension(extension)
            {
                pieces
                    .add("<extensions>", format!("#pragma OPENCL EXTENSION {extension} : enable"));
            }
        }
        variables().for_each(|variable| drop(types.name(variable.layout)));
        pieces.add("<types>", &types.text);

        for (number, snippet) in snippets.iter().enumerate() {
            let SnippetText { code, definitions, headers, variables } = &*snippet.text;
            let position =
                Variable { name: "i".to_owned(), role: Role::Input, layout: u64::LAYOUT };
            let position = snippet.uses_position.then_some(&position);
            let declare = |Variable { name, role, layout }: &Variable| match role {
                Role::Table => format!("global const {} *{name}", types.name(layout)),
                _ => format!("const {} {name}", types.name(layout)),
            };
            let list: Vec<_> =
                snippet.inputs.iter().chain(position).chain(variables).map(declare).collect();
            let list = if list.is_empty() { "void".to_owned() } else { list.join(", ") };
            let (result, definitions) = (types.name(snippet.result), definitions.join("\n"));
            pieces.headers.extend(headers.iter().cloned());
            pieces.add("snippet definitions", &definitions);
            pieces.add(
                "<before the snippet>",
                format!("{INLINE} {result} oclet_snippet{number}({list}) {{ return ("),
            );
            pieces.add("snippet", code);
            pieces.add("<after the snippet>", format!("); }}\n{}", undefine(&definitions)));

            parameters.extend(variables.iter().enumerate().map(|(place, variable)| {
                let name = format!("snippet{number}_{place}");
                match variable.role {
                    Role::Table => Parameter::array("READS", &name),
                    _ => Parameter::value(&types.name(variable.layout), name),
                }
            }));
        }
        parameters
    }
}
