//! `--save` and `--print`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use oclet::{Queue, Signature};
use serde_json::Value;

use super::argument::{Argument, position};
use crate::array::{Target, npy, png};
use crate::failure::{Failure, Outcome};
use crate::output::text;

/// What to do with the results, checked before the kernel runs.
pub struct Outputs<'a> {
    saves: Vec<(usize, &'a Path, Target)>,
    prints: Vec<(usize, &'a str)>,
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::new(format_args!("cannot write {}: {error}", path.display()))
}

fn is_named_like_another_picture(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    let others = ["bmp", "exr", "gif", "jpeg", "jpg", "tif", "tiff", "webp"];
    others.iter().any(|other| extension.eq_ignore_ascii_case(other))
}

impl<'a> Outputs<'a> {
    pub fn plan(
        signature: &'a Signature,
        arguments: &[Argument],
        saves: &'a [(String, PathBuf)],
        prints: &[String],
    ) -> Outcome<Self> {
        let find = |name: &str| {
            let index = position(signature, name)?;
            let message =
                format!("`{name}` is no buffer or image, so it cannot be saved or printed");
            arguments[index].form().map(|form| (index, form)).ok_or(Failure::usage(message))
        };
        let mut outputs = Self { saves: Vec::new(), prints: Vec::new() };
        for (name, path) in saves {
            let (index, form) = find(name)?;
            if png::is_named(path) {
                png::picture(form).map_err(unwritable(path))?;
            } else if is_named_like_another_picture(path) {
                let name = path.display();
                return Err(Failure::usage(format_args!("cannot write {name}; use .png or .npy")));
            }
            let target = Target::new(path).map_err(unwritable(path))?;
            if outputs.saves.iter().any(|(.., earlier)| *earlier == target) {
                return Err(Failure::usage(format_args!("{} is saved to twice", path.display())));
            }
            outputs.saves.push((index, path, target));
        }
        for name in prints {
            let (index, _) = find(name)?;
            outputs.prints.push((index, signature.parameters()[index].name()));
        }
        Ok(outputs)
    }

    /// Writes every file before any takes its name, so that a full disk replaces none of them.
    pub fn save(&self, queue: &Queue, arguments: &[Argument]) -> Outcome {
        let mut staged = Vec::new();
        for (index, path, target) in &self.saves {
            let array = arguments[*index].download(queue)?;
            staged.push((
                path,
                target
                    .stage(|file| {
                        if png::is_named(path) {
                            png::write(&array, file)
                        } else {
                            npy::write(&array, file)
                        }
                    })
                    .map_err(unwritable(path))?,
            ));
        }
        staged.into_iter().try_for_each(|(path, file)| file.commit().map_err(unwritable(path)))
    }

    pub fn print(&self, queue: &Queue, arguments: &[Argument]) -> Outcome {
        let mut stdout = BufWriter::new(io::stdout().lock());
        for (index, name) in &self.prints {
            let (array, start) = (arguments[*index].download(queue)?, text(name) + " = ");
            writeln!(stdout, "{start}{}", array.display(start.chars().count()))?;
        }
        Ok(stdout.flush()?)
    }

    pub fn to_json(&self, queue: &Queue, arguments: &[Argument]) -> Outcome<Value> {
        let entry =
            |&(index, name): &(usize, _)| Ok((name, arguments[index].download(queue)?.to_json()));
        self.prints.iter().map(entry).collect::<Outcome<Value>>()
    }
}
