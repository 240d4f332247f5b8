//! From the description of a program to its built kernels.

use std::hash::Hash;

use super::{Arguments, Path};
use crate::device::Quirk;
use crate::{Device, Error, ErrorKind, Kernel, NdRange, Program, ProgramBuilder, Queue, Result};

/// The qualifiers of a helper function, in code that comes before the prelude.
pub(crate) const INLINE: &str = "OCLET_INLINE";

/// All that decides the text of a program, apart from the device and the path.
///
/// It never holds a length or a scalar's value that the kernels could take as an argument.
pub(crate) trait Description: Clone + Eq + Hash + Send + Sync + 'static {
    /// What was settled for the device, and is needed to launch the kernels.
    type Fit: Send + Sync + 'static;

    /// Writes the program within the target's limits, or says why that cannot be done.
    fn draft(&self, target: &Target) -> Result<Draft<Self::Fit>>;
}

/// What a program is written for.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub device: &'a Device,
    /// A program is built for all of these.
    #[cfg_attr(not(feature = "array"), expect(dead_code))]
    pub context_devices: &'a [Device],
    pub path: Path,
    /// The most work-items in a group.
    pub largest_group: usize,
    pub local_bytes: usize,
}

/// A program that is ready to be built.
pub(crate) struct Draft<F> {
    pub builder: ProgramBuilder,
    /// The shape of a work-group, for all of its kernels.
    pub group: [usize; 3],
    pub fit: F,
}

/// A built program.
pub(crate) struct Built<F> {
    kernels: Vec<Kernel>,
    group: [usize; 3],
    pub fit: F,
}

impl Target<'_> {
    /// A program with no source yet, whose `#include` sees only the headers that are added to it.
    pub(crate) fn builder(&self) -> ProgramBuilder {
        let mut builder = Program::builder().embedded();
        if self.device.has_quirk(Quirk::CrashesOnClampedLongs) {
            builder = builder.define("OCLET_CRASHES_ON_CLAMPED_LONGS", "1");
        }
        if self.device.has_quirk(Quirk::CannotRunOptimisedCode) {
            builder.option("-cl-opt-disable").define(INLINE, "static")
        } else {
            builder.define(INLINE, "static inline __attribute__((always_inline))")
        }
    }

    /// Adds prelude.cl and the macros that it lists. Users' code goes before it, out of their reach.
    pub(crate) fn prelude(&self, builder: ProgramBuilder, group: [usize; 3]) -> ProgramBuilder {
        builder.source("<prelude>", self.prelude_text(group))
    }

    pub(crate) fn prelude_text(&self, group: [usize; 3]) -> String {
        let flag = |path| usize::from(self.path == path).to_string();
        let macros = [
            ("INLINE", INLINE.to_owned()),
            ("GROUP_X", group[0].to_string()),
            ("GROUP_Y", group[1].to_string()),
            ("GROUP_Z", group[2].to_string()),
            ("GROUP", group.iter().product::<usize>().to_string()),
            ("NVIDIA", flag(Path::Nvidia)),
            ("CPU", flag(Path::Cpu)),
        ];
        let text = macros.map(|(name, value)| format!("#undef {name}\n#define {name} {value}\n"));
        text.concat() + "\n" + include_str!("prelude.cl")
    }
}

impl<F> Built<F> {
    pub(super) fn new(
        queue: &Queue,
        mut target: Target,
        description: &impl Description<Fit = F>,
    ) -> Result<Self> {
        let device = target.device;
        loop {
            let Draft { builder, group, fit } = description.draft(&target)?;
            let items = group.iter().product::<usize>();
            if items > target.largest_group {
                let message = format!(
                    "this needs work-groups of {items}, but {device} runs at most {}",
                    target.largest_group
                );
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
            let program = builder.build(queue)?;
            let names = program.signatures().iter().map(|signature| signature.name());
            let kernels: Vec<_> = names.map(|name| program.kernel(name)).collect::<Result<_>>()?;
            // Only a built kernel tells what its resources allow.
            let is_understated = device.has_quirk(Quirk::UnderstatesBuiltInGroupSize);
            for kernel in kernels.iter().filter(|_| !is_understated) {
                target.largest_group =
                    target.largest_group.min(kernel.work_group_size(device)?.max(1));
            }
            if items <= target.largest_group {
                return Ok(Self { kernels, group, fit });
            }
        }
    }

    pub(super) fn warnings(&self) -> &[crate::Diagnostic] {
        self.kernels.first().map_or(&[], |kernel| kernel.program().diagnostics())
    }

    /// Enqueues a grid of work-groups in one to three dimensions. With no group it does nothing.
    ///
    /// NVIDIA allows at most 65,535 groups along the second and the third dimension.
    ///
    /// # Safety
    ///
    /// The arguments are what the kernel's comment asks for, and any code of the user's in the
    /// program is safe to run on them.
    pub(crate) unsafe fn launch<const N: usize>(
        &self,
        queue: &Queue,
        name: &str,
        groups: [usize; N],
        arguments: Arguments,
    ) -> Result<()>
    where
        [usize; N]: Into<crate::Extent>,
    {
        let Some(kernel) = self.kernels.iter().find(|kernel| kernel.name() == name) else {
            let message = format!("the driver built a program without its kernel `{name}`");
            return Err(Error::new(ErrorKind::Driver, message));
        };
        let local: [usize; N] = std::array::from_fn(|axis| self.group[axis]);
        let global: [usize; N] = std::array::from_fn(|axis| groups[axis] * local[axis]);
        // SAFETY: the caller's promise.
        unsafe { kernel.args(arguments.list()).launch(queue, NdRange::new(global).local(local)) }
    }
}
