//! What `kernels!` expands to. Only [`VouchedCall`] and the macro are public API.

mod argument;
pub mod exact;
mod generic;
mod macros;
mod vouched;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

pub use argument::{Declare, Held, Optional};
pub use generic::name_type;
pub use vouched::{Length, Term, VouchedCall, Whole, vouch};

use super::Kernel;
use super::check::Offer;
use crate::{Context, Error, ErrorKind, Program, ProgramBuilder, Result, ResultExt};

/// One `fn` of `kernels!`.
#[derive(Debug)]
pub struct Declaration {
    /// The kernel's name in the source.
    pub name: &'static str,
    /// The declaration as it was written.
    pub text: &'static str,
    /// Whether its launch is safe, which it can be only if every parameter has been checked.
    pub is_vouched: bool,
    /// The name and the type of each parameter.
    pub parameters: &'static [(&'static str, Offer)],
}

/// The kernels of the declared struct `Owner`, which no other such struct can be given.
///
/// It also keeps the `Choices` that they were built with, where the owner's module cannot change
/// them behind a vouched term.
pub struct Kernels<Owner, Choices> {
    choices: Choices,
    program: Program,
    kernels: Arc<[Kernel]>,
    owner: PhantomData<fn() -> Owner>,
}

impl<Owner, Choices: Copy> Kernels<Owner, Choices> {
    /// Builds the program. One error lists every declaration that disagrees with it.
    ///
    /// # Safety
    ///
    /// The declarations are `Owner`'s, and what they vouch for holds for this program and
    /// these choices.
    #[track_caller]
    pub unsafe fn build(
        builder: ProgramBuilder,
        target: &impl AsRef<Context>,
        declarations: &[Declaration],
        choices: Choices,
    ) -> Result<Self> {
        let program = builder.build(target)?;
        let (mut kernels, mut disagreements) = (Vec::new(), Vec::new());
        for declaration in declarations {
            let Declaration { name, text, .. } = declaration;
            if let Err(error) = program.signature(name) {
                disagreements.push(format!("{error:#}\n  declared: {text}"));
                continue;
            }
            let kernel = program.kernel(name)?;
            if let Some(refusal) = declaration.unchecked_parameter(&kernel) {
                disagreements.push(refusal);
                continue;
            }
            match declaration.check(&kernel) {
                Err(error) if error.kind() == ErrorKind::Signature => disagreements.push(format!(
                    "the declaration of `{name}` disagrees with its source: {error:#}\n  \
                     declared: {text}\n  compiled: {}",
                    kernel.signature()
                )),
                outcome => kernels.push(outcome.map(|()| kernel).at_caller()?),
            }
        }
        if !disagreements.is_empty() {
            return Err(Error::new(ErrorKind::Signature, disagreements.join("\n")));
        }
        Ok(Self { choices, program, kernels: kernels.into(), owner: PhantomData })
    }

    /// The values that were given to `build`.
    #[inline]
    pub fn choices(&self) -> Choices {
        self.choices
    }

    /// The built program.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The kernel of the declaration at `index`.
    #[inline]
    pub fn kernel(&self, index: usize) -> &Kernel {
        &self.kernels[index]
    }
}

impl Declaration {
    /// Says why the kernel cannot be vouched for, if the compiler has left a type unknown.
    fn unchecked_parameter(&self, kernel: &Kernel) -> Option<String> {
        let mut parameters = kernel.signature().parameters().iter();
        let unknown = parameters.find(|parameter| self.is_vouched && !parameter.is_type_known())?;
        Some(format!(
            "`{}` is vouched for, but the driver does not tell the type of `{}`, so a safe call \
             cannot be checked; use a type that is defined and has a plain name, or do not vouch\n  \
             declared: {}\n  compiled: {}",
            self.name,
            unknown.name(),
            self.text,
            kernel.signature()
        ))
    }

    fn check(&self, kernel: &Kernel) -> Result<()> {
        let disagree = |message| Err(Error::new(ErrorKind::Signature, message));
        let (ours, theirs) = (self.parameters, kernel.signature().parameters());
        if ours.len() != theirs.len() {
            return disagree(format!("it has {} parameters, not {}", theirs.len(), ours.len()));
        }
        kernel.check(ours.iter().map(|&(_, offer)| offer))?;
        // Names may differ, but one that has moved means that parameters of one type are mixed up.
        for (index, (name, _)) in ours.iter().enumerate() {
            match theirs.iter().position(|parameter| parameter.name() == *name) {
                Some(place) if place != index => {
                    return disagree(format!("`{name}` is parameter {place} there, not {index}"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

impl<Owner, Choices: Copy> Clone for Kernels<Owner, Choices> {
    fn clone(&self) -> Self {
        Self { program: self.program.clone(), kernels: self.kernels.clone(), ..*self }
    }
}

impl<Owner, Choices> fmt::Debug for Kernels<Owner, Choices> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.kernels.iter().map(Kernel::name)).finish()
    }
}
