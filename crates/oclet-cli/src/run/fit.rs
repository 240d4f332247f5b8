//! Decides whether an array fits a kernel's elements, and lays it out as the device does.

use oclet::Scalar;

use super::element::{BYTE, Element, Packed, is_padding};
use crate::array::number::{Number, is_float};
use crate::array::print::number;
use crate::array::{Array, Dtype, Field, Form, Role, zeroed};

/// The way from an array to elements: each `piece` of its bytes becomes `stride` bytes.
pub struct Fit {
    pub form: Form,
    piece: usize,
    stride: usize,
    moves: Vec<Move>,
}

/// A run of numbers: its offset and type in a piece, and those that it gets.
#[derive(Clone, Copy)]
struct Move {
    from: (usize, Scalar),
    to: (usize, Scalar),
    count: usize,
}

/// Collects the moves of one piece.
struct Matcher {
    may_convert: bool,
    moves: Vec<Move>,
}

impl Fit {
    /// Without `may_convert`, only NumPy's own `int64` and `bool` change their type.
    pub fn new(form: &Form, element: &Element, may_convert: bool) -> Option<Self> {
        let mut matcher = Matcher { may_convert, moves: Vec::new() };
        let (item, size) = (form.dtype.size(), element.size);
        let (last, outer) = form.shape.split_last().unzip();
        let last = last.copied();
        let as_it_is = |dtype| Self::unchanged(Form { dtype, ..form.clone() });
        let (form, piece, stride) = match (&form.dtype, &element.item) {
            (Dtype::Bool, _) if element.is_any => return Some(as_it_is(BYTE)),
            (dtype, _) if element.is_any => return Some(as_it_is(dtype.clone())),
            (Dtype::Record { .. }, theirs @ Dtype::Record { .. }) => {
                matcher.items(&form.dtype, theirs, (0, 0))?;
                (Form { dtype: theirs.clone(), ..form.clone() }, item, theirs.size())
            }
            (Dtype::Record { .. }, theirs) => {
                matcher.items(
                    &form.dtype,
                    &Dtype::Repeated(theirs.clone().into(), element.count),
                    (0, 0),
                )?;
                (element.form(form.shape.clone()), item, size)
            }
            (ours, theirs) => {
                let (numbers, is_complex) = (element.numbers(), matches!(ours, Dtype::Complex(_)));
                let scalar = numbers[0].1;
                let is_uniform = numbers.iter().all(|&(_, other)| other == scalar);
                let is_dense = is_uniform && numbers.len() * scalar.size() == size;
                let has_rows = last == Some(numbers.len());
                let is_record = matches!(theirs, Dtype::Record { .. });
                let kept = |dtype| Form { dtype, ..form.clone() };
                if element.ambiguity().is_some() {
                    return None;
                } else if is_complex {
                    (is_dense && numbers.len() == 2 && takes_complex(theirs)).then_some(())?;
                    matcher.items(
                        ours,
                        &Dtype::Repeated(Dtype::Number(scalar).into(), 2),
                        (0, 0),
                    )?;
                    // NumPy has no complex numbers of half precision.
                    let is_half = scalar == Scalar::F16;
                    (
                        if is_half {
                            element.form(form.shape.clone())
                        } else {
                            kept(Dtype::Complex(scalar))
                        },
                        item,
                        size,
                    )
                } else if has_rows && !is_dense {
                    for (index, &(offset, scalar)) in numbers.iter().enumerate() {
                        matcher.items(ours, &Dtype::Number(scalar), (index * item, offset))?;
                    }
                    (element.form(outer?.into()), numbers.len() * item, size)
                } else {
                    let fits = match is_record {
                        true => is_dense && (has_rows || numbers.len() == 1),
                        false if element.is_padded() => last == Some(4),
                        false => (form.size()? / item).is_multiple_of(numbers.len()),
                    };
                    fits.then(|| matcher.items(ours, &Dtype::Number(scalar), (0, 0)))??;
                    (kept(Dtype::Number(scalar)), item, scalar.size())
                }
            }
        };
        Some(Self { form, piece, stride, moves: matcher.moves })
    }

    /// Takes an array of bytes as the very bytes of structs, and not as their numbers, if it has a
    /// row for each struct or if numbers could not fill them.
    pub fn raw(form: &Form, element: &Element, may_convert: bool) -> Option<Self> {
        let (&BYTE, Dtype::Record { .. }) = (&form.dtype, &element.item) else { return None };
        let has_rows = form.shape.len() > 1 && form.shape.last() == Some(&element.size);
        let fits = match element.ambiguity() {
            Some(_) => form.size().is_some_and(|size| size.is_multiple_of(element.size)),
            None => has_rows && !may_convert,
        };
        fits.then(|| Self::unchanged(form.clone()))
    }

    fn unchanged(form: Form) -> Self {
        let item = form.dtype.size();
        Self { form, piece: item, stride: item, moves: Vec::new() }
    }

    /// How many bytes the elements of an array of this form take.
    pub fn size(&self, source: &Form) -> usize {
        (source.size().unwrap_or(usize::MAX) / self.piece).saturating_mul(self.stride)
    }

    pub fn apply(self, array: Array) -> Result<Packed, String> {
        if self.piece == self.stride
            && self.moves.iter().all(|run| run.from == run.to)
            && self.is_whole()
        {
            return Ok(Packed { form: self.form, bytes: array.bytes });
        }
        let mut bytes = zeroed(self.size(&array.form))?;
        let pieces = array.bytes.chunks(self.piece).zip(bytes.chunks_mut(self.stride));
        for (index, (source, target)) in pieces.enumerate() {
            for run in &self.moves {
                run.apply(source, target).map_err(|offset| {
                    let place = array.form.place(index * self.piece + offset);
                    let value = number(run.from.1, &source[offset..]);
                    format!("its {value} at {place} does not fit `{}`", run.to.1)
                })?;
            }
        }
        Ok(Packed { form: self.form, bytes })
    }

    /// Whether the moves leave no gap, in which a file might have anything.
    fn is_whole(&self) -> bool {
        let moved: usize = self.moves.iter().map(|run| run.count * run.to.1.size()).sum();
        self.moves.is_empty() || moved == self.stride
    }
}

/// Whether two numbers in this type may be a real and an imaginary part, in that order.
fn takes_complex(dtype: &Dtype) -> bool {
    let is_backwards = dtype.path(0).to_lowercase().starts_with(".im");
    !is_backwards && dtype.numbers().iter().all(|&(_, scalar)| is_float(scalar))
}

impl Move {
    /// Fails with the offset of a number that does not fit.
    fn apply(&self, source: &[u8], target: &mut [u8]) -> Result<(), usize> {
        let Self { from: (from, ours), to: (to, theirs), count } = *self;
        if ours == theirs {
            let len = count * ours.size();
            target[to..][..len].copy_from_slice(&source[from..][..len]);
            return Ok(());
        }
        (0..count).try_for_each(|index| {
            let (from, to) = (from + index * ours.size(), to + index * theirs.size());
            Number::read(ours, &source[from..]).write(theirs, &mut target[to..]).ok_or(from)
        })
    }
}

impl Matcher {
    /// Pairs the numbers of a file's item with the device's, wherever each side keeps them.
    fn items(&mut self, ours: &Dtype, theirs: &Dtype, at: (usize, usize)) -> Option<()> {
        let step = |ours: usize, theirs: usize| (at.0 + ours, at.1 + theirs);
        match (ours, theirs) {
            (Dtype::Number(_) | Dtype::Bool, Dtype::Number(_)) => self.run(ours, theirs, at, 1),
            (Dtype::Record { fields: ours, .. }, Dtype::Record { fields, .. }) => {
                self.fields(ours, fields, at)
            }
            (Dtype::Record { fields, .. }, Dtype::Repeated(lane, count)) => {
                let lanes = lanes(fields).filter(|lanes| lanes.len() == *count)?;
                let mut lanes = lanes.into_iter().enumerate();
                lanes.try_for_each(|(i, it)| {
                    self.items(&it.dtype, lane, step(it.offset, i * lane.size()))
                })
            }
            (Dtype::Complex(scalar), _) if takes_complex(theirs) => {
                self.items(&Dtype::Repeated(Dtype::Number(*scalar).into(), 2), theirs, at)
            }
            (Dtype::Repeated(item, count), Dtype::Record { size, .. })
                if **item == BYTE && count == size =>
            {
                self.run(&BYTE, &BYTE, at, *count)
            }
            (Dtype::Repeated(item, 2), Dtype::Record { .. }) if takes_complex(theirs) => {
                let numbers = Some(theirs.numbers()).filter(|numbers| numbers.len() == 2)?;
                numbers.into_iter().enumerate().try_for_each(|(i, (offset, scalar))| {
                    self.items(item, &Dtype::Number(scalar), step(i * item.size(), offset))
                })
            }
            (Dtype::Repeated(ours, n), Dtype::Repeated(theirs, m)) if n == m => {
                self.run(ours, theirs, at, *n).or_else(|| {
                    (0..*n).try_for_each(|i| {
                        self.items(ours, theirs, step(i * ours.size(), i * theirs.size()))
                    })
                })
            }
            _ => None,
        }
    }

    fn run(
        &mut self,
        ours: &Dtype,
        theirs: &Dtype,
        at: (usize, usize),
        count: usize,
    ) -> Option<()> {
        let &Dtype::Number(to) = theirs else { return None };
        let (from, is_natural) = match *ours {
            Dtype::Bool => (Scalar::U8, to == Scalar::U8),
            Dtype::Number(from) => (from, from == to || (from, to) == (Scalar::I64, Scalar::I32)),
            _ => return None,
        };
        let run = Move { from: (at.0, from), to: (at.1, to), count };
        (is_natural || self.may_convert).then(|| self.moves.push(run))
    }

    /// Fields are paired by name. Each of the device's must be given, or one that shares its bytes.
    fn fields(&mut self, ours: &[Field], theirs: &[Field], at: (usize, usize)) -> Option<()> {
        let overlap = |a: &Field, b: &Field| {
            a.offset < b.offset + b.dtype.size() && b.offset < a.offset + a.dtype.size()
        };
        let mut given = Vec::<&Field>::new();
        for ours in ours.iter().filter(|field| !is_padding(&field.name)) {
            let theirs = theirs.iter().find(|theirs| theirs.name == ours.name)?;
            given.iter().all(|earlier| !overlap(earlier, theirs)).then(|| given.push(theirs))?;
            self.items(&ours.dtype, &theirs.dtype, (at.0 + ours.offset, at.1 + theirs.offset))?;
        }
        let mut needed = theirs.iter().filter(|field| field.role != Role::Alias);
        needed.all(|field| given.iter().any(|other| overlap(field, other))).then_some(())
    }
}

/// The lanes of one of PyOpenCL's vectors, which are records of `s0`, `s1` and so on, or `x` to `w`.
fn lanes(fields: &[Field]) -> Option<Vec<&Field>> {
    let lanes: Vec<_> = fields.iter().filter(|field| !field.name.starts_with("padding")).collect();
    let is_in_place = |(index, lane): (usize, &&Field)| {
        let letter = "xyzw".get(index..=index);
        let names = [format!("s{index}"), format!("s{index:x}")];
        names.contains(&lane.name) || letter == Some(&lane.name)
    };
    lanes.iter().enumerate().all(is_in_place).then_some(lanes)
}
