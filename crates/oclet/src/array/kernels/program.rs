//! The programs of expressions, for the engine to build and keep.

use super::form::Form;
use super::source::{Block, Source};
use crate::engine::{Description, Draft, Path, Target};
use crate::{FpConfig, ProgramBuilder, Result};

/// How a kernel walks through its positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Walk {
    /// Block by block.
    Map,
    /// In tiles of the last axis and `other_axis`, whose sides have `1 << bits` elements.
    Transpose { other_axis: usize, last_bits: u32, other_bits: u32 },
    /// Reducing all but the first `kept` axes. On a CPU a work-item has `strip` blocks of results.
    Reduce { kept: usize, strip: usize },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct ExprProgram {
    pub form: Form,
    pub block: Block,
    pub walk: Walk,
    /// The work-items that a group should have.
    pub group: usize,
}

/// What a built program tells the code that launches it.
pub(super) struct Fit {
    /// The work-items that a group has.
    pub group: usize,
    /// The name of its first kernel.
    pub name: String,
    pub text: String,
}

impl Description for ExprProgram {
    type Fit = Fit;

    fn draft(&self, target: &Target) -> Result<Draft<Fit>> {
        let group = self.group.min(1 << target.largest_group.ilog2());
        let (is_cpu, mut block) = (target.path == Path::Cpu, self.block);
        if matches!(self.walk, Walk::Transpose { .. }) && !is_cpu {
            // The tile keeps its size.
            block.rows *= self.group / group;
        }
        let source = Source::new(&self.form, block);
        let row_axis = format!("#define ROW_AXIS {}\n", block.row_axes.trailing_zeros());
        let (otherwise, macros, files): (_, _, &[&str]) = match self.walk {
            Walk::Map => ("copy", row_axis, &[include_str!("blocks.cl"), include_str!("map.cl")]),
            Walk::Transpose { other_axis, last_bits, other_bits } => {
                let shape = format!(
                    "#define Y_AXIS {other_axis}\n#define TILE_X {}\n#define TILE_Y {}\n",
                    1 << last_bits,
                    1 << other_bits
                );
                ("transpose", shape + &source.staged_macro(), &[include_str!("transpose.cl")])
            }
            Walk::Reduce { kept, strip } => {
                let macros = format!("{row_axis}#define KEPT {kept}\n#define STRIP {strip}\n");
                const SHARED: [&str; 2] = [include_str!("blocks.cl"), include_str!("reduction.cl")];
                let files = match is_cpu {
                    true => &[SHARED[0], SHARED[1], include_str!("reduce_cpu.cl")],
                    false => &[SHARED[0], SHARED[1], include_str!("reduce_gpu.cl")],
                };
                ("", macros + &source.reduction_macros(), files)
            }
        };
        let name = source.kernel_name(otherwise);
        let mut pieces = Pieces::default();
        if self.form.steps.iter().any(|step| step.element.is_double()) {
            pieces.add("<extensions>", "#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
        }
        let parameters = crate::array::expr::SnippetCode::add_all(
            &self.form.snippets,
            target.device,
            &mut pieces,
        );
        pieces.add("<prelude>", target.prelude_text([group, 1, 1]));
        pieces.add("<expression>", source.text(&parameters));
        let names = format!("#define NAME {name}\n#define MERGE_NAME {name}_merge\n");
        pieces.add("<kernel>", files.iter().fold(names + &macros, |text, file| text + "\n" + file));
        pieces.into_draft(target, group, name)
    }
}

/// The named texts of a program, in order.
#[derive(Default)]
pub(in crate::array) struct Pieces {
    texts: Vec<(String, String)>,
    pub headers: Vec<(String, String)>,
}

impl Pieces {
    pub(in crate::array) fn add(&mut self, name: &str, text: impl Into<String>) {
        self.texts.push((name.to_owned(), text.into()));
    }

    pub(super) fn into_draft(
        self,
        target: &Target,
        group: usize,
        name: String,
    ) -> Result<Draft<Fit>> {
        let texts: Vec<_> = self.texts.iter().map(|(_, text)| text.as_str()).collect();
        let fit = Fit { group, name, text: texts.join("\n") };
        let builder = self
            .texts
            .into_iter()
            .fold(target.builder(), |builder, (name, text)| builder.source(name, text));
        let builder = self
            .headers
            .into_iter()
            .fold(builder, |builder, (name, text)| builder.header(name, text));
        Ok(Draft { builder: round_exactly(builder, target)?, group: [group, 1, 1], fit })
    }
}

/// Without this option, `x / x` need not be 1 in `f32`.
fn round_exactly(builder: ProgramBuilder, target: &Target) -> Result<ProgramBuilder> {
    for device in target.context_devices {
        if !device.single_fp_config()?.contains(FpConfig::CORRECTLY_ROUNDED_DIVIDE_SQRT) {
            return Ok(builder);
        }
    }
    Ok(builder.option("-cl-fp32-correctly-rounded-divide-sqrt"))
}
