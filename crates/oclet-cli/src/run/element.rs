//! Between arrays as NumPy has them and elements as the device lays them out.

use std::path::Path;

use oclet::{DataType, Program, Scalar};

use super::value::encode;
use crate::array::npy::{self, Flaw};
use crate::array::{Array, Dtype, Field, Form, zeroed};
use crate::failure::{Failure, Outcome};

const BYTE: Dtype = Dtype::Number(Scalar::U8);

/// The type of a value, or of what a pointer points to.
pub struct Element {
    name: String,
    /// An element is `count` of these: a vector has its lanes along the array's last axis.
    item: Dtype,
    count: usize,
    /// More than the items take, for a vector of three lanes.
    pub size: usize,
    /// Whether it is `void` or the like, which any array fits.
    is_any: bool,
}

/// Elements as the device takes them, and the array that they stand for.
pub struct Packed {
    pub form: Form,
    pub bytes: Vec<u8>,
}

/// Bytes to copy from an item of a file to an element: from where, to where and how many.
type Move = (usize, usize, usize);

impl Element {
    pub fn of(program: &Program, data: &DataType) -> Outcome<Self> {
        let (mut item, mut count) = (dtype(program, data)?, 1);
        while let Dtype::Repeated(inner, len) = item {
            (item, count) = (*inner, count * len);
        }
        let size = data.size().filter(|&size| size > 0);
        let (size, is_any) = (size.unwrap_or(1), size.is_none());
        Ok(Self { name: data.to_string(), item, count: count.max(1), size, is_any })
    }

    /// The array of this many elements.
    pub fn form(&self, mut shape: Vec<usize>) -> Form {
        shape.extend((self.count > 1).then_some(self.count));
        Form { dtype: self.item.clone(), shape }
    }

    /// Says what a file must hold.
    pub fn wants(&self) -> String {
        let Self { name, item, count, .. } = self;
        match count {
            _ if self.is_any => format!("`{name}` takes numbers"),
            1 => format!("`{name}` takes {item}"),
            _ if self.is_padded() => format!("`{name}` takes {item} with a last axis of 3 or 4"),
            _ => format!("`{name}` takes {item}, {count} to an element"),
        }
    }

    fn is_padded(&self) -> bool {
        self.count * self.item.size() < self.size
    }

    /// Elements from a list of all their numbers.
    pub fn parse(&self, numbers: &[String]) -> Result<Packed, String> {
        let mut places = Vec::new();
        find_numbers(&Dtype::Repeated(self.item.clone().into(), self.count), 0, &mut places);
        if !numbers.len().is_multiple_of(places.len()) {
            let (name, each, given) = (&self.name, places.len(), numbers.len());
            return Err(format!("a `{name}` is {each} numbers, but there are {given}"));
        }
        let len = numbers.len() / places.len();
        let mut bytes = zeroed(len * self.size)?;
        for (element, numbers) in bytes.chunks_mut(self.size).zip(numbers.chunks(places.len())) {
            for (&(offset, scalar), text) in places.iter().zip(numbers) {
                element[offset..][..scalar.size()].copy_from_slice(&encode(text, scalar)?);
            }
        }
        Ok(Packed { form: self.form(vec![len]), bytes })
    }

    /// Checks that an array of this form fits, and returns the way to lay it out.
    pub fn fit(&self, form: &Form) -> Option<impl FnOnce(Array) -> Result<Packed, String> + use<>> {
        let (item, last) = (form.dtype.size(), form.shape.last().copied());
        // Pieces of the array that each become an element, unless its bytes are right as they are.
        let (mut piece, mut moves, mut dtype) = (item, Vec::new(), form.dtype.clone());
        match (&form.dtype, &self.item) {
            _ if self.is_any => {}
            (Dtype::Record { .. }, Dtype::Record { .. }) => {
                match_items(&form.dtype, &self.item, (0, 0), &mut moves)?;
                dtype = self.item.clone();
            }
            (Dtype::Complex(ours), Dtype::Number(theirs)) if ours == theirs && self.count == 2 => {}
            (ours, theirs) if ours != theirs => return None,
            _ if self.is_padded() && last == Some(3) => {
                (piece, moves) = (3 * item, vec![(0, 0, 3 * item)])
            }
            _ if self.is_padded() && last != Some(4) => return None,
            _ => form.size()?.is_multiple_of(self.size).then_some(())?,
        }
        let stride = if self.is_padded() { self.size } else { dtype.size() };
        Some(move |Array { form, mut bytes }| {
            if !moves.is_empty() {
                let mut elements = zeroed((bytes.len() / piece).saturating_mul(stride))?;
                for (source, target) in bytes.chunks(piece).zip(elements.chunks_mut(stride)) {
                    for &(from, to, len) in &moves {
                        target[to..][..len].copy_from_slice(&source[from..][..len]);
                    }
                }
                bytes = elements;
            }
            Ok(Packed { form: Form { dtype, ..form }, bytes })
        })
    }
}

impl Packed {
    /// The array, without the spare lanes that vectors of three have on the device.
    pub fn unpack(self) -> Array {
        let Self { form, mut bytes } = self;
        if form.size() != Some(bytes.len()) {
            let lane = form.dtype.size();
            bytes =
                bytes.chunks(4 * lane).flat_map(|vector| &vector[..3 * lane]).copied().collect();
        }
        Array { form, bytes }
    }
}

fn dtype(program: &Program, data: &DataType) -> Outcome<Dtype> {
    let repeated = |item, count| Dtype::Repeated(Box::new(item), count);
    Ok(match data {
        DataType::Scalar(scalar) => Dtype::Number(*scalar),
        DataType::Vector(scalar, lanes) => repeated(Dtype::Number(*scalar), (*lanes).into()),
        DataType::Array(element, len) => match **element {
            // A repeated type has no gaps, so the spare lanes are shown.
            DataType::Vector(scalar, 3) => repeated(repeated(Dtype::Number(scalar), 4), *len),
            _ => repeated(dtype(program, element)?, *len),
        },
        DataType::Struct { name, size, .. } => {
            let layout = program.describe_struct(name)?;
            // A union is just bytes.
            if !layout.is_complete() || *size == 0 {
                return Ok(repeated(BYTE, *size));
            }
            let mut fields = Vec::new();
            for field in layout.fields().iter().filter(|field| field.size() > 0) {
                let dtype = match field.data_type().size() {
                    Some(_) => dtype(program, field.data_type())?,
                    None => repeated(BYTE, field.size()),
                };
                let (name, offset) = (field.name().into(), field.offset());
                fields.push(Field { name, offset, dtype, is_swapped: false });
            }
            fields.retain(is_data);
            if fields.is_empty() {
                repeated(BYTE, *size)
            } else {
                Dtype::Record { fields, size: *size }
            }
        }
        _ => BYTE,
    })
}

fn is_data(field: &Field) -> bool {
    !field.name.starts_with("_pad")
}

/// The offset and type of each number in an item.
fn find_numbers(dtype: &Dtype, at: usize, places: &mut Vec<(usize, Scalar)>) {
    match dtype {
        Dtype::Number(scalar) => places.push((at, *scalar)),
        Dtype::Complex(scalar) => places.extend([(at, *scalar), (at + scalar.size(), *scalar)]),
        Dtype::Repeated(item, count) => {
            (0..*count).for_each(|index| find_numbers(item, at + index * item.size(), places));
        }
        Dtype::Record { fields, .. } => {
            fields.iter().for_each(|field| find_numbers(&field.dtype, at + field.offset, places));
        }
    }
}

/// Pairs the fields of a file with the device's by name, wherever each side keeps them.
fn match_items(
    ours: &Dtype,
    theirs: &Dtype,
    at: (usize, usize),
    moves: &mut Vec<Move>,
) -> Option<()> {
    match (ours, theirs) {
        (Dtype::Record { fields: ours, .. }, Dtype::Record { fields: theirs, .. }) => {
            (ours.iter().filter(|field| is_data(field)).count() == theirs.len()).then_some(())?;
            theirs.iter().try_for_each(|theirs| {
                let ours = ours.iter().find(|ours| ours.name == theirs.name)?;
                let at = (at.0 + ours.offset, at.1 + theirs.offset);
                match_items(&ours.dtype, &theirs.dtype, at, moves)
            })
        }
        (Dtype::Complex(scalar), _) => {
            match_items(&Dtype::Repeated(Dtype::Number(*scalar).into(), 2), theirs, at, moves)
        }
        _ if ours == theirs => {
            moves.push((at.0, at.1, ours.size()));
            Some(())
        }
        (Dtype::Repeated(ours, n), Dtype::Repeated(theirs, m)) if n == m => {
            (0..*n).try_for_each(|i| {
                match_items(ours, theirs, (at.0 + i * ours.size(), at.1 + i * theirs.size()), moves)
            })
        }
        _ => None,
    }
}

/// Reads an `.npy` file if `fit` has a use for its form. If not, `wants` says what would do.
pub fn load<T, F>(path: &Path, wants: &str, fit: impl FnOnce(&Form) -> Option<F>) -> Outcome<T>
where
    F: FnOnce(Array) -> Result<T, String>,
{
    let name = path.display();
    let unreadable = |flaw| Failure::new(format_args!("cannot read {name}: {flaw}"));
    let misfit = |held: String| Failure::new(format_args!("{name} holds {held}, but {wants}"));
    let reader = npy::open(path).map_err(|flaw| match flaw {
        Flaw::Dtype(dtype) => misfit(dtype),
        Flaw::Other(flaw) => unreadable(flaw),
    })?;
    let convert = fit(&reader.form).ok_or_else(|| misfit(reader.form.to_string()))?;
    reader.read().and_then(convert).map_err(unreadable)
}
