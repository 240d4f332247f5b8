//! Turns what a driver says of kernels into signatures.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use super::{DataType, Parameter, ParameterKind, Signature};
use crate::context::ContextCore;
use crate::device::Quirk;
use crate::error::{ErrorKind, Result};
use crate::program::Origin;
use crate::program::build::PLACEHOLDER;
use crate::program::diagnostic::log::{RENAME_PREFIX, restore_names};
use crate::program::driver::{self, RawKernel, RawParameter};
use crate::program::handle::Raw;
use crate::program::probe::outline::Outline;
use crate::program::probe::{self, Question, Questions};
use crate::program::source::{Unit, is_identifier};
use crate::sorting::sort_by_key;
use crate::sys;
use crate::types::{Access, AddressSpace, ImageKind, Scalar};

/// The kinds of image. The last two need an extension, so typedefs are not held against them.
const IMAGES: [ImageKind; 8] = [
    ImageKind::Image1d,
    ImageKind::Image1dArray,
    ImageKind::Image1dBuffer,
    ImageKind::Image2d,
    ImageKind::Image2dArray,
    ImageKind::Image3d,
    ImageKind::Image2dDepth,
    ImageKind::Image2dArrayDepth,
];
const CORE_IMAGES: usize = 6;

/// The program's kernels under the names that the user wrote, in the order of the sources.
pub(in crate::program) fn read_kernels(
    core: &ContextCore,
    program: &Raw,
    units: &[&Unit],
) -> Result<Vec<RawKernel>> {
    let mut kernels = driver::kernels(core, program, |name| !name.starts_with(PLACEHOLDER))?;
    let words = || units.iter().flat_map(|unit| unit.words());
    let written: LazyCell<HashSet<&[u8]>, _> = LazyCell::new(|| words().collect());
    let restore = |text: &mut String| {
        if text.contains(RENAME_PREFIX) && core.has_quirk(Quirk::RenamesIdentifiers) {
            *text = restore_names(text, &written);
        }
    };
    for kernel in &mut kernels {
        restore(&mut kernel.name);
        for parameter in &mut kernel.parameters {
            restore(&mut parameter.name);
            restore(&mut parameter.type_name);
        }
    }
    // Intel lists kernels in an order of its own.
    let mut positions = HashMap::new();
    for (position, (before, word)) in words().zip(words().skip(1)).enumerate() {
        if before == b"void" {
            positions.entry(word).or_insert(position);
        }
    }
    sort_by_key(&mut kernels, |kernel| {
        let position = positions.get(kernel.name.as_bytes()).copied();
        (position.unwrap_or(usize::MAX), kernel.name.clone())
    });
    Ok(kernels)
}

/// The signatures of the kernels. A probe is built only if some type is not one of OpenCL's own.
pub(in crate::program) fn signatures(
    core: &ContextCore,
    origin: &Origin,
    kernels: &[RawKernel],
    outline: &Outline,
) -> Result<Vec<Signature>> {
    // The first pass collects the questions, and the second has their answers.
    let mut types = Types::default();
    let mut signatures: Vec<_> = kernels.iter().map(|kernel| types.signature(kernel)).collect();
    let questions = types.0.asked();
    if !questions.is_empty() {
        // Fields cannot be listed without the branches, and here those cost no compilation.
        let is_record = |word: &[u8]| matches!(word, b"struct" | b"union" | b"class");
        let answers = match origin.units().iter().any(|unit| unit.words().any(is_record)) {
            true => probe::ask_with_branches(core, origin, questions).map(|(answers, branches)| {
                let _ = outline.branches.set(branches);
                answers
            }),
            false => probe::ask(core, origin, questions),
        };
        types.0.answers = match answers {
            // The program itself is sound, and its signatures will show what is not known.
            Err(error) if error.kind() == ErrorKind::Build => Vec::new(),
            answers => answers?,
        };
        signatures = kernels.iter().map(|kernel| types.signature(kernel)).collect();
    }
    Ok(signatures)
}

#[derive(Default)]
struct Types(Questions);

impl Types {
    fn signature(&mut self, kernel: &RawKernel) -> Signature {
        let parameters = kernel.parameters.iter().map(|raw| self.parameter(raw)).collect();
        Signature { name: kernel.name.clone(), parameters }
    }

    fn parameter(&mut self, raw: &RawParameter) -> Parameter {
        let has = |qualifier: u32| raw.qualifiers & u64::from(qualifier) != 0;
        let declared = without_qualifiers(&raw.type_name);
        let access = match raw.access {
            sys::CL_KERNEL_ARG_ACCESS_READ_ONLY => Some(Access::ReadOnly),
            sys::CL_KERNEL_ARG_ACCESS_WRITE_ONLY => Some(Access::WriteOnly),
            sys::CL_KERNEL_ARG_ACCESS_READ_WRITE => Some(Access::ReadWrite),
            _ => None,
        };
        let space = match raw.space {
            sys::CL_KERNEL_ARG_ADDRESS_GLOBAL => AddressSpace::Global,
            sys::CL_KERNEL_ARG_ADDRESS_CONSTANT => AddressSpace::Constant,
            sys::CL_KERNEL_ARG_ADDRESS_LOCAL => AddressSpace::Local,
            _ => AddressSpace::Private,
        };
        let kind = if declared.is_empty() {
            None
        } else if has(sys::CL_KERNEL_ARG_TYPE_PIPE) {
            let access = access.unwrap_or(Access::ReadOnly);
            Some(ParameterKind::Pipe { access, packet: self.target(&declared) })
        } else if let Some(target) = declared.strip_suffix('*') {
            let is_const = has(sys::CL_KERNEL_ARG_TYPE_CONST) || space == AddressSpace::Constant;
            Some(ParameterKind::Pointer { space, is_const, target: self.target(target) })
        } else if let Some(access) = access {
            self.image(&declared, access).map(|kind| ParameterKind::Image { kind, access })
        } else {
            self.value(&declared)
        };
        Parameter {
            name: raw.name.clone(),
            kind: kind.unwrap_or(ParameterKind::Unchecked),
            is_restrict: has(sys::CL_KERNEL_ARG_TYPE_RESTRICT),
            is_volatile: has(sys::CL_KERNEL_ARG_TYPE_VOLATILE),
            declared,
        }
    }

    fn image(&mut self, name: &str, access: Access) -> Option<ImageKind> {
        if let Some(kind) = IMAGES.iter().find(|kind| kind.to_string() == name) {
            return Some(*kind);
        }
        let mut found = None;
        for kind in IMAGES[..CORE_IMAGES].iter().filter(|_| is_type_name(name)) {
            if self.0.ask(Question::same(name, &format!("{access} {kind}"))) == Some(&[1]) {
                found = Some(*kind);
            }
        }
        found
    }

    fn value(&mut self, name: &str) -> Option<ParameterKind> {
        match name {
            "sampler_t" => return Some(ParameterKind::Sampler),
            "queue_t" => return Some(ParameterKind::DeviceQueue),
            _ if built_in(name).is_some() => return built_in(name).map(ParameterKind::Value),
            _ if !is_type_name(name) => return None,
            _ => {}
        }
        let further = ["OCLET_SAME(@, sampler_t)".into(), "OCLET_IS_QUEUE(@)".into()];
        Some(match probe::data_type(name, self.0.ask(Question::about(name, &further))?)? {
            (_, _, [1, _]) => ParameterKind::Sampler,
            (_, _, [_, 1]) => ParameterKind::DeviceQueue,
            (data, ..) => ParameterKind::Value(data),
        })
    }

    /// The type that a pointer points to.
    fn target(&mut self, name: &str) -> DataType {
        let (element, lengths) = name.split_at(name.find('[').unwrap_or(name.len()));
        let lengths = lengths.split_terminator(']').map(|len| len.strip_prefix('[')?.parse().ok());
        let lengths: Option<Vec<usize>> = lengths.collect();
        let resolved = built_in(element).or_else(|| self.typedef(element)).zip(lengths);
        resolved.map_or(DataType::Opaque { name: name.into() }, |(element, lengths)| {
            lengths.iter().rfold(element, |inner, &len| DataType::Array(Box::new(inner), len))
        })
    }

    fn typedef(&mut self, name: &str) -> Option<DataType> {
        if !is_type_name(name) {
            return None;
        }
        // `void` has no size, so the probe asks about `char`.
        let is_void = format!("OCLET_SAME({name}, void)");
        let sized = format!("__typeof__(*__builtin_choose_expr({is_void}, (char*)0, ({name}*)0))");
        Some(match probe::data_type(name, self.0.ask(Question::about(sized, &[is_void]))?)? {
            (_, _, [1]) => DataType::Void,
            (data, ..) => data,
        })
    }
}

/// A driver's name for a type, without what it says of arrays only and with blanks made uniform.
fn without_qualifiers(type_name: &str) -> String {
    let qualifiers = ["__global", "__constant", "__local", "__private", "const", "volatile"];
    let words = type_name.split_whitespace().filter(|word| !qualifiers.contains(word));
    words.collect::<Vec<_>>().join(" ").replace(" *", "*").replace(" [", "[")
}

/// Whether a type can be named by this text. An unnamed struct, a pointer or a template cannot.
pub(in crate::program) fn is_type_name(name: &str) -> bool {
    name.split(' ').flat_map(|word| word.split("::")).all(is_identifier)
}

fn built_in(name: &str) -> Option<DataType> {
    let name = match name {
        "void" => return Some(DataType::Void),
        "signed char" => Scalar::I8.c_name(),
        "atomic_flag" => Scalar::I32.c_name(),
        "atomic_int" | "atomic_uint" | "atomic_long" | "atomic_ulong" | "atomic_float"
        | "atomic_double" => &name["atomic_".len()..],
        _ => name,
    };
    let scalar_name = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let scalar = *Scalar::ALL.iter().find(|scalar| scalar.c_name() == scalar_name)?;
    match &name[scalar_name.len()..] {
        "" => Some(DataType::Scalar(scalar)),
        lanes @ ("2" | "3" | "4" | "8" | "16") => {
            Some(DataType::Vector(scalar, lanes.parse().ok()?))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    mutations::tests!(any_name_of_a_type_gives_a_parameter, 1000);

    fn any_name_of_a_type_gives_a_parameter(cases: usize) {
        let samples = ["const __global float4 [3][2] *", "struct n::Point*", "atomic_int"];
        let words = "[|]|[2]|*|::| |void|image2d_t|sampler_t|signed char|16";
        mutations::check_text(cases, &samples, words, |name| {
            let raw = RawParameter { type_name: name.into(), ..RawParameter::default() };
            let parameter = Types::default().parameter(&raw);
            drop((parameter.to_string(), parameter.resolved()));
            if let ParameterKind::Pointer { target, .. } = parameter.kind() {
                assert!(target.size().is_none() || target.innermost().size().is_some());
            }
            *parameter.kind() != ParameterKind::Unchecked
        });
    }
}
