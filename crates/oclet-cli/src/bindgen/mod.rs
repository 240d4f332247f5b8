//! Writes the Rust side of a program: a `kernels!` block and the structs that it names.

mod names;
mod types;

use std::path::{MAIN_SEPARATOR, Path};

use oclet::{Program, Signature};

use crate::failure::{Failure, Outcome};
use crate::source::SourceOptions;
use names::{Scope, is_changed};
use types::Types;

/// rustfmt's, which does not reach into a macro.
const WIDTH: usize = 100;

pub fn generate(program: &Program, source: &SourceOptions) -> Outcome<String> {
    let mut type_names = Scope::without(&["Option", "ReadOnly"]);
    let name =
        type_names.claim_type(&source.files[0].file_stem().unwrap_or_default().to_string_lossy());
    let files = source.files.iter().map(|file| literal(file)).collect::<Outcome<Vec<_>>>()?;
    let mut block =
        attributes(program, source)? + &format!("    pub struct {name} = {};\n", files.join(", "));

    let mut types = Types::new(program, type_names);
    let mut methods = Scope::without(&["build", "build_with", "program"]);
    for signature in program.signatures() {
        block += &declaration(signature, &methods.claim(signature.name()), &mut types)?;
    }
    let mut parts = Vec::new();
    parts.extend(
        types
            .uses_half
            .then(|| "// This needs the crate `half`, and oclet's feature `half`.\n".into()),
    );
    parts.extend(types.definitions);
    if block.contains("oclet::Image") {
        parts.push(
            "// Fill in the images' formats, as in `Image2d<Rgba<f32>>`, or pass `image.cast()?`."
                .into(),
        );
    }
    parts.push(format!("oclet::kernels! {{\n{block}}}"));
    Ok(parts.join("\n"))
}

fn literal(path: &Path) -> Outcome<String> {
    let text = path.to_str().map(|text| format!("{:?}", text.replace(MAIN_SEPARATOR, "/")));
    text.ok_or(Failure::new(format_args!("Rust cannot name {}: it is not UTF-8", path.display())))
}

/// The settings of this build, so that the declared program is the same one.
fn attributes(program: &Program, source: &SourceOptions) -> Outcome<String> {
    let mut lines = String::new();
    for folder in source.include_dirs.iter().filter(|folder| folder.is_dir()) {
        lines += &format!("    #[include_dir({})]\n", literal(folder)?);
    }
    // The macro embeds the headers that it can find without a compiler.
    for header in program.computed_headers() {
        lines += &format!("    #[header({})]\n", literal(header)?);
    }
    for (name, value) in source.defines() {
        let is_plain = Scope::without(&[]).claim(name) == name;
        let name = if is_plain { name.into() } else { format!("{name:?}") };
        lines += &format!("    #[define({name} = {value:?})]\n");
    }
    for option in &source.options {
        if option.split_whitespace().any(|word| word.starts_with("-I")) {
            return Err(Failure::usage("give include folders with -I, not in --option"));
        }
        lines += &format!("    #[option({option:?})]\n");
    }
    Ok(lines)
}

fn declaration(signature: &Signature, name: &str, types: &mut Types) -> Outcome<String> {
    // The prelude's variants would be patterns, not names.
    let mut scope = Scope::without(&["Err", "None", "Ok", "Some"]);
    let names = scope.claim_all(signature.parameters().iter().map(|parameter| parameter.name()));
    let parameters = (names.iter().zip(signature.parameters()))
        .map(|(name, parameter)| Ok(format!("{name}: {}", types.declare(parameter)?)));
    let parameters = parameters.collect::<Outcome<Vec<_>>>()?;
    let mut text = format!("    fn {name}({});\n", parameters.join(", "));
    if text.len() > WIDTH {
        text = format!("    fn {name}(\n        {},\n    );\n", parameters.join(",\n        "));
    }
    if is_changed(name, signature.name()) {
        text.insert_str(0, &format!("    #[name = {:?}]\n", signature.name()));
    }
    Ok(text)
}
