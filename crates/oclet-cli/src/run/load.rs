//! From a value on the command line to the elements that it stands for.

use std::path::Path;

use oclet::Scalar;

use super::element::{BYTE, Element, Packed};
use super::fit::Fit;
use super::generate::{self, Pattern};
use super::prefix::Prefix;
use super::value::{Value, encode, parse_shape};
use crate::array::file::{self, Content, Flaw, Format, Stream, Unread};
use crate::array::number::{Number, is_float};
use crate::array::table::{Decimal, Reading, Table};
use crate::array::{Dtype, picture, zeroed};
use crate::failure::{Failure, Outcome};
use crate::members::listed;
use crate::output;

/// What holds for all inputs of a run.
#[derive(Clone, Copy)]
pub struct Loader {
    /// The most bytes that the device takes in one piece.
    pub limit: u64,
    pub seed: u64,
    pub decimal: Option<Decimal>,
    /// Whether numbers may change their type.
    pub may_convert: bool,
    /// Whether a table of one row or one column keeps both axes.
    pub keeps_axes: bool,
}

/// A file of which only the header has been read.
pub struct Opened<'a> {
    pub path: &'a Path,
    pub format: Format,
    pub content: Content,
}

impl<'a> Opened<'a> {
    /// `wants` says what the file should hold, in case no kernel could take what it does.
    pub fn new(path: &'a Path, wants: &str) -> Outcome<Self> {
        match file::open(path) {
            Ok((format, content)) => Ok(Self { path, format, content }),
            Err(Flaw::Dtype(held)) => Err(misfit(path, held, wants)),
            Err(flaw) => Err(unreadable(path, flaw)),
        }
    }
}

pub fn misfit(path: &Path, held: impl std::fmt::Display, wants: &str) -> Failure {
    Failure::new(format_args!("{} holds {held}, but {wants}", path.display()))
}

fn unreadable(path: &Path, flaw: Flaw) -> Failure {
    let (Flaw::Dtype(flaw) | Flaw::Other(flaw)) = flaw;
    Failure::new(format_args!("cannot read {}: {flaw}", path.display()))
}

impl Element {
    /// The element as a prefix has it read: `void` gets a type, and a union can be given as bytes.
    pub fn with(&self, prefix: Option<Prefix>) -> Outcome<Self> {
        let Some(prefix) = prefix else { return Ok(self.clone()) };
        let (word, scalar) = (prefix.word, prefix.scalar);
        if prefix.is_normalised() {
            Err(Failure::usage(format_args!("`{word}` is only for images")))
        } else if self.is_any {
            Ok(Self::plain(&self.name, Dtype::Number(scalar), 1))
        } else if scalar == Scalar::U8 && self.ambiguity().is_some() {
            Ok(Self::plain(&self.name, BYTE, self.size))
        } else if self.scalars().contains(&scalar) {
            Ok(self.clone())
        } else {
            let wants = self.wants();
            Err(Failure::usage(format_args!(
                "a prefix names the type to convert to, and {wants}, not {word}"
            )))
        }
    }

    /// The places that a list of numbers fills, or why it would be a guess.
    fn places(&self) -> Outcome<Vec<(usize, Scalar)>> {
        match self.ambiguity() {
            None => Ok(self.numbers()),
            Some(why) => Err(Failure::usage(format_args!(
                "{why}, so plain numbers cannot fill it; give an .npy file with named fields, \
                 or its bytes after the prefix uint8:"
            ))),
        }
    }

    fn check_has_type(&self) -> Outcome {
        let advice = format!(
            "`{}` has no type of number; name one with a prefix such as float32:",
            self.name
        );
        if self.is_any { Err(Failure::usage(advice)) } else { Ok(()) }
    }
}

impl Loader {
    /// The loader for the parameter at `index`, which has random numbers of its own.
    pub fn for_parameter(self, index: usize, prefix: Option<Prefix>) -> Self {
        Self {
            seed: generate::random(self.seed, index as u64),
            may_convert: prefix.is_some(),
            ..self
        }
    }

    /// The elements of a list, a pattern or a file. Other values have none.
    pub fn load(&self, element: &Element, value: &Value) -> Outcome<Option<Packed>> {
        Ok(Some(match value {
            Value::Numbers(numbers) => parse_list(element, numbers)?,
            Value::Pattern(pattern, shape) => {
                if *pattern != Pattern::Zeros {
                    element.check_has_type().and(element.places())?;
                }
                let size = element.bytes_of(shape).map_err(Failure::new)?;
                self.check_size(size).map_err(Failure::new)?;
                pattern.generate(element, shape, self.seed).map_err(Failure::usage)?
            }
            Value::File(path) => self.read(element, Opened::new(path, &element.wants())?)?,
            _ => return Ok(None),
        }))
    }

    pub fn read(&self, element: &Element, file: Opened) -> Outcome<Packed> {
        let Opened { path, format, content } = file;
        match content {
            Content::Array(array) => self.read_array(element, path, format, array),
            Content::Raw(stream, shape) => {
                self.read_raw(element, stream, shape).map_err(|flaw| unreadable(path, flaw))
            }
            Content::Text(stream) => {
                let places = element.check_has_type().and(element.places())?;
                let takes_fractions = places.len() == 1 && is_float(places[0].1);
                let reading = Reading { decimal: self.decimal, takes_fractions };
                let packed = Table::read(stream, reading).and_then(|table| {
                    for warning in &table.warnings {
                        output::warning(format_args!("{} {warning}", path.display()));
                    }
                    self.lay_out(element, places, &table)
                });
                packed.map_err(|flaw| unreadable(path, flaw))
            }
        }
    }

    fn check_size(&self, size: usize) -> Result<(), String> {
        let limit = self.limit;
        let too_large =
            || format!("it takes {size} bytes, and the device's largest allocation is {limit}");
        (size as u64 <= limit).then_some(()).ok_or_else(too_large)
    }

    fn read_array(
        &self,
        element: &Element,
        path: &Path,
        format: Format,
        mut array: Unread,
    ) -> Outcome<Packed> {
        if format.has_levels()
            && element.count == 4
            && !matches!(element.item, Dtype::Record { .. })
        {
            array = picture::into_rgba(array);
        }
        // Lanes that are not a pixel's channels would take in parts of its neighbours.
        let is_picture = format.has_levels() || format == Format::Tiff;
        let splits_pixels =
            is_picture && element.count > 1 && array.form.shape.last() != Some(&element.count);
        let fit =
            |may_convert| Fit::new(&array.form, element, may_convert).filter(|_| !splits_pixels);
        let raw = || {
            let fit = Fit::raw(&array.form, element, self.may_convert).filter(|_| !is_picture)?;
            let (path, name) = (path.display(), &element.name);
            output::warning(format_args!(
                "{path} is read as the bytes of `{name}`, and not as its numbers"
            ));
            Some(fit)
        };
        let Some(fit) = fit(self.may_convert).or_else(raw) else {
            let mut wants = element.wants();
            if let Some(&scalar) = fit(true).and(element.scalars().last()) {
                wants +=
                    &format!("; write {}:@{} to convert it", Dtype::Number(scalar), path.display());
            }
            return Err(misfit(path, &array.form, &wants));
        };
        let read = || {
            self.check_size(fit.size(&array.form))?;
            Ok(fit.apply(array.read()?)?)
        };
        read().map_err(|flaw| unreadable(path, flaw))
    }

    fn read_raw(
        &self,
        element: &Element,
        stream: Stream,
        shape: Option<String>,
    ) -> Result<Packed, Flaw> {
        let (bytes, name, size) = (stream.read(self.limit)?, &element.name, element.size);
        let shape = shape.map_or(Ok(vec![bytes.len() / size]), |shape| parse_shape(&shape))?;
        let (len, wanted) = (bytes.len(), element.bytes_of(&shape)?);
        if !len.is_multiple_of(size) {
            return Err(format!(
                "its {len} bytes are no whole number of `{name}`, which has {size}"
            )
            .into());
        } else if len != wanted {
            return Err(
                format!("it has {len} bytes, but that many of `{name}` take {wanted}").into()
            );
        }
        Ok(Packed { form: element.form(shape), bytes })
    }

    fn lay_out(
        &self,
        element: &Element,
        places: Vec<(usize, Scalar)>,
        table: &Table,
    ) -> Result<Packed, Flaw> {
        let (rows, columns, each) = (table.lines.len(), table.columns, places.len());
        let is_line = (rows == 1 || columns == 1) && (rows * columns).is_multiple_of(each);
        let shape = match each {
            1 if self.keeps_axes || !is_line => vec![rows, columns],
            _ if columns == each || is_line => vec![rows * columns / each],
            _ => {
                return Err(format!(
                    "it has {columns} columns, but a `{}` is {each} numbers",
                    element.name
                )
                .into());
            }
        };
        let places = if columns == each { by_heading(element, places, table)? } else { places };
        let size = element.bytes_of(&shape)?;
        let mut bytes = self.check_size(size).and_then(|()| zeroed(size))?;
        for (index, cell) in table.cells().enumerate() {
            let (offset, scalar) = places[index % each];
            let target = &mut bytes[index / each * element.size + offset..];
            Number::parse(cell, scalar).and_then(|it| it.write(scalar, target)).ok_or_else(
                || format!("line {}: {cell} does not fit `{scalar}`", table.lines[index / columns]),
            )?;
        }
        Ok(Packed { form: element.form(shape), bytes })
    }
}

/// A struct's places in the order of a table's columns, if those are named after its fields.
fn by_heading(
    element: &Element,
    places: Vec<(usize, Scalar)>,
    table: &Table,
) -> Result<Vec<(usize, Scalar)>, String> {
    let fields = element.item.column_names();
    if !matches!(element.item, Dtype::Record { .. })
        || table.names.len() != fields.len()
        || element.count > 1
    {
        return Ok(places);
    }
    let find = |name: &String| {
        let exact = fields.iter().position(|field| field == name);
        exact.or_else(|| fields.iter().position(|field| field.eq_ignore_ascii_case(name)))
    };
    let found: Vec<_> = table.names.iter().map(find).collect();
    if (0..fields.len()).all(|index| found.contains(&Some(index))) {
        Ok(found.into_iter().flatten().map(|index| places[index]).collect())
    } else if found.iter().enumerate().all(|(column, field)| field.is_none_or(|it| it == column)) {
        Ok(places)
    } else {
        let [names, fields] =
            [&table.names, &fields].map(|all| listed(all.iter().map(String::as_str)));
        Err(format!("its columns are {names}, but the fields are {fields}; name them alike"))
    }
}

/// Elements from a list of all their numbers.
fn parse_list(element: &Element, numbers: &[String]) -> Outcome<Packed> {
    let places = element.places()?;
    if !numbers.len().is_multiple_of(places.len()) {
        let (name, each, given) = (&element.name, places.len(), numbers.len());
        return Err(Failure::usage(format!("a `{name}` is {each} numbers, but there are {given}")));
    }
    let len = numbers.len() / places.len();
    let mut bytes = element.bytes_of(&[len]).and_then(zeroed).map_err(Failure::new)?;
    for (target, numbers) in bytes.chunks_mut(element.size).zip(numbers.chunks(places.len())) {
        for (&(offset, scalar), text) in places.iter().zip(numbers) {
            target[offset..][..scalar.size()]
                .copy_from_slice(&encode(text, scalar).map_err(Failure::usage)?);
        }
    }
    Ok(Packed { form: element.form(vec![len]), bytes })
}
