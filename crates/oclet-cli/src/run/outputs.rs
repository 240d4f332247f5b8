//! `--save` and `--print`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use oclet::{Queue, Signature};
use serde_json::Value;

use super::argument::{Argument, result_position};
use crate::array::file::Format;
use crate::array::{Array, Form, Role, Staged, Target};
use crate::failure::{Failure, Outcome};
use crate::members::listed;
use crate::output::{self, text};

/// What to do with the results, checked before the kernel runs.
pub struct Outputs<'a> {
    saves: Vec<Save<'a>>,
    prints: Vec<Named>,
}

/// The index and the name of a parameter.
type Named = (usize, String);

struct Save<'a> {
    path: &'a Path,
    target: Target,
    format: Format,
    /// Only an `.npz` has more than one.
    arguments: Vec<Named>,
}

/// The results, once they no longer need the device.
pub struct Collected<'a> {
    files: Vec<(&'a Path, Staged)>,
    prints: Vec<(String, Array)>,
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::new(format_args!("cannot write {}: {error}", path.display()))
}

/// Says which parts of a struct a result shows as bytes, and which a file has no name for.
fn warn_of_fields(name: &str, form: &Form, file: Option<&Path>) {
    let fields = form.dtype.all_fields();
    let with_role = |role| listed(fields.iter().filter(|it| it.role == role).map(|it| &*it.name));
    let (opaque, aliases) = (with_role(Role::Opaque), with_role(Role::Alias));
    if !opaque.is_empty() {
        output::warning(format_args!("`{name}` has bytes whose meaning is not known, in {opaque}"));
    }
    if let Some(file) = file.filter(|_| !aliases.is_empty()) {
        output::warning(format_args!(
            "{} cannot have unions, so it holds the bytes of {aliases} under other members' names",
            file.display()
        ));
    }
}

impl<'a> Outputs<'a> {
    pub fn plan(
        signature: &Signature,
        arguments: &[Argument],
        saves: &'a [(String, PathBuf)],
        prints: &[String],
    ) -> Outcome<Self> {
        let find = |name: &str| {
            let (index, contents) = result_position(signature, arguments, name)?;
            Outcome::Ok(((index, signature.parameters()[index].name().to_owned()), &contents.form))
        };
        let mut outputs = Self { saves: Vec::new(), prints: Vec::new() };
        for (name, path) in saves {
            let (named, form) = find(name)?;
            let format = Format::for_saving(path).ok_or(Failure::usage(format_args!(
                "cannot write {}; use .png or .npy, .npz, .tif, .raw, .csv, .tsv or .txt",
                path.display()
            )))?;
            let target =
                format.check(form).and_then(|()| Target::new(path)).map_err(unwritable(path))?;
            if format != Format::Raw {
                warn_of_fields(name, form, Some(path));
            }
            match outputs.saves.iter_mut().find(|earlier| earlier.target == target) {
                None => outputs.saves.push(Save { path, target, format, arguments: vec![named] }),
                Some(archive)
                    if (archive.format, format) == (Format::Npz, Format::Npz)
                        && !archive.arguments.contains(&named) =>
                {
                    archive.arguments.push(named);
                }
                Some(_) => {
                    return Err(Failure::usage(format_args!(
                        "{} is saved to twice",
                        path.display()
                    )));
                }
            }
        }
        for name in prints {
            let (named, form) = find(name)?;
            warn_of_fields(name, form, None);
            outputs.prints.push(named);
        }
        Ok(outputs)
    }

    /// Forgets the files, for a run whose results are not to be kept.
    pub fn without_saves(self) -> Self {
        Self { saves: Vec::new(), ..self }
    }

    /// Writes every file before any takes its name, so that a full disk replaces none of them.
    pub fn collect(self, queue: &Queue, arguments: &[Argument]) -> Outcome<Collected<'a>> {
        let mut files = Vec::new();
        for Save { path, target, format, arguments: named } in self.saves {
            let mut arrays = Vec::new();
            for (index, name) in &named {
                let packed = arguments[*index].download(queue)?;
                // A raw file has the device's bytes, spare lanes and all, as it is read.
                arrays.push((
                    name.as_str(),
                    match format {
                        Format::Raw => Array { form: packed.form, bytes: packed.bytes },
                        _ => packed.unpack(),
                    },
                ));
            }
            files.push((
                path,
                target.stage(|file| format.write(&arrays, file)).map_err(unwritable(path))?,
            ));
        }
        let download =
            |(index, name): Named| Ok((name, arguments[index].download(queue)?.unpack()));
        Ok(Collected {
            files,
            prints: self.prints.into_iter().map(download).collect::<Outcome<_>>()?,
        })
    }
}

impl Collected<'_> {
    pub fn save(&mut self) -> Outcome {
        self.files.drain(..).try_for_each(|(path, file)| file.commit().map_err(unwritable(path)))
    }

    pub fn print(&self) -> Outcome {
        let mut stdout = BufWriter::new(io::stdout().lock());
        for (name, array) in &self.prints {
            let start = text(name) + " = ";
            writeln!(stdout, "{start}{}", array.display(start.chars().count()))?;
        }
        Ok(stdout.flush()?)
    }

    pub fn to_json(&self) -> Value {
        self.prints.iter().map(|(name, array)| (name, array.to_json())).collect()
    }
}
