//! Kernels without parameters, on NVIDIA.
//!
//! When asked to keep signatures, NVIDIA's compiler writes assembly for such a kernel that its own
//! assembler rejects. So the program is built without signatures, and they are read from a stand-in
//! that never runs, in which macros give each of those kernels a parameter.

use super::build::{self, Built, Recipe};
use super::driver::RawKernel;
use crate::context::ContextCore;
use crate::error::{Error, Result};

/// What to tell the user where the detour is not taken.
pub(super) const ADVICE: &str = "NVIDIA's assembler fails like this on a kernel without \
                                 parameters, so give each kernel one";

pub(super) fn is_in(log: &str) -> bool {
    log.contains("Parsing error near '}'")
}

pub(super) fn is_the_cause(error: &Error) -> bool {
    error.build_log().is_some_and(is_in)
}

pub(super) fn compile(core: &ContextCore, recipe: &Recipe) -> Result<Built> {
    let mut built = build::from_source(core, recipe, recipe.options.clone())?;
    // The stand-in does not build if one of its kernels is called. Signatures then stay unchecked.
    if let Ok(described) = build::compile(core, &stand_in(recipe, &built.kernels)) {
        for kernel in built.kernels.iter_mut().filter(|kernel| !kernel.parameters.is_empty()) {
            if let Some(same) = described.kernels.iter().find(|same| same.name == kernel.name) {
                kernel.parameters.clone_from(&same.parameters);
            }
        }
    }
    Ok(Built { has_stand_in: true, ..built })
}

pub(super) fn stand_in(recipe: &Recipe, kernels: &[RawKernel]) -> Recipe {
    let names = kernels.iter().filter(|kernel| kernel.parameters.is_empty()).map(|k| &k.name);
    let macros = names.map(|name| format!("#define {name}(nothing) {name}(int oclet_unused)\n"));
    Recipe {
        unit: recipe.unit.preceded_by(&macros.collect::<String>()),
        options: recipe.options.clone(),
        cache: recipe.cache.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Context, Device, Program, ProgramCache};

    #[test]
    fn the_detour_gives_the_same_signatures_also_from_the_cache() {
        let context = Context::shared(&Device::best().unwrap()).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let text = "typedef float real; kernel void a() {} kernel void b(void) {}
                    kernel void c(global real* x) {}";
        let builder = Program::builder().source("k.cl", text);
        let builder = builder.cache(Some(ProgramCache::new(folder.path())));
        let core = context.core();
        let plan = builder.plan().unwrap();
        let fresh = plan.run(core, |recipe| build::build(core, recipe, compile)).unwrap();
        let cached = builder.build(&context).unwrap();
        assert!(cached.is_cached() && cached.signatures() == fresh.signatures());
        let [a, b, c] = cached.signatures() else { panic!("{cached:?}") };
        assert_eq!([a, b].map(ToString::to_string), ["kernel void a()", "kernel void b()"]);
        assert_eq!(c.parameters()[0].resolved(), "float*");
    }
}
