//! Elements as the device lays them out, in NumPy's terms.

use oclet::{DataType, DeviceField, DeviceStruct, Program, Scalar};

use crate::array::{Array, Dtype, Field, Form, Role};
use crate::failure::Outcome;
use crate::members::{listed, stretches};

pub const BYTE: Dtype = Dtype::Number(Scalar::U8);

/// The type of a value, or of what a pointer points to.
#[derive(Clone)]
pub struct Element {
    pub name: String,
    /// An element is `count` of these: a vector has its lanes along the array's last axis.
    pub item: Dtype,
    pub count: usize,
    /// More than the items take, for a vector of three lanes.
    pub size: usize,
    /// Whether it is `void` or the like, which any array fits.
    pub is_any: bool,
}

/// Elements as the device takes them, and the array that they stand for.
pub struct Packed {
    pub form: Form,
    pub bytes: Vec<u8>,
}

impl Element {
    pub fn of(program: &Program, data: &DataType) -> Outcome<Self> {
        let mut innermost = data;
        while let DataType::Array(element, _) = innermost {
            innermost = element;
        }
        let layout = match innermost {
            DataType::Struct { name, .. } => Some(program.describe_struct(name)?),
            _ => None,
        };
        let (mut item, mut count) = (dtype(data, layout.as_ref()).unwrap_or(BYTE), 1);
        while let Dtype::Repeated(inner, len) = item {
            (item, count) = (*inner, count * len);
        }
        let size = data.size().filter(|&size| size > 0);
        let (size, is_any) = (size.unwrap_or(1), size.is_none());
        Ok(Self { name: data.to_string(), item, count: count.max(1), size, is_any })
    }

    /// One that is `count` items and nothing else.
    pub fn plain(name: &str, item: Dtype, count: usize) -> Self {
        Self { name: name.into(), size: count * item.size(), item, count, is_any: false }
    }

    /// The array of this many elements.
    pub fn form(&self, mut shape: Vec<usize>) -> Form {
        shape.extend((self.count > 1).then_some(self.count));
        Form { dtype: self.item.clone(), shape }
    }

    pub fn bytes_of(&self, shape: &[usize]) -> Result<usize, String> {
        let bytes = shape.iter().try_fold(self.size, |size, &side| size.checked_mul(side));
        bytes.ok_or("that many elements would take more bytes than any memory has".into())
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

    pub fn is_padded(&self) -> bool {
        self.count * self.item.size() < self.size
    }

    /// The offset and type of each number in it. Of a union's members, one counts.
    pub fn numbers(&self) -> Vec<(usize, Scalar)> {
        Dtype::Repeated(self.item.clone().into(), self.count).numbers()
    }

    /// The types of its numbers, each once.
    pub fn scalars(&self) -> Vec<Scalar> {
        let fields = self.item.all_fields().into_iter().map(|field| &field.dtype);
        let all: Vec<_> = fields.chain([&self.item]).map(innermost).collect();
        Scalar::ALL.iter().copied().filter(|&it| all.contains(&&Dtype::Number(it))).collect()
    }

    /// Why a list of numbers cannot say what is in it, if it cannot.
    pub fn ambiguity(&self) -> Option<String> {
        let fields = self.item.all_fields();
        let name = &self.name;
        let records = fields.iter().map(|field| &field.dtype).chain([&self.item]).map(innermost);
        let aliases: Vec<_> = records.flat_map(differing_aliases).collect();
        match fields.iter().find(|field| field.role == Role::Opaque) {
            _ if !aliases.is_empty() => Some(format!(
                "`{name}` has a union with {}, whose members differ in type",
                listed(aliases)
            )),
            Some(field) => Some(format!("`{name}` has bytes of unknown meaning, `{}`", field.name)),
            None => None,
        }
    }
}

impl Packed {
    /// Whether the bytes have a spare lane after each three numbers.
    pub fn is_padded(&self) -> bool {
        self.form.size() != Some(self.bytes.len())
    }

    /// The array, without the spare lanes that vectors of three have on the device.
    pub fn unpack(self) -> Array {
        let is_padded = self.is_padded();
        let Self { form, mut bytes } = self;
        if is_padded {
            let lane = form.dtype.size();
            let vectors = bytes.len() / (4 * lane);
            (0..vectors)
                .for_each(|i| bytes.copy_within(4 * i * lane..(4 * i + 3) * lane, 3 * i * lane));
            bytes.truncate(3 * lane * vectors);
        }
        Array { form, bytes }
    }
}

fn innermost(dtype: &Dtype) -> &Dtype {
    if let Dtype::Repeated(item, _) = dtype { innermost(item) } else { dtype }
}

/// The members of a record's unions that do not just give other names to the same numbers.
fn differing_aliases(record: &Dtype) -> Vec<&str> {
    let Dtype::Record { fields, .. } = record else { return Vec::new() };
    let mut aliases = fields.iter().filter(|field| field.role == Role::Alias).peekable();
    let own = aliases.peek().map(|_| record.numbers()).unwrap_or_default();
    let differs = |alias: &&Field| {
        alias.dtype.numbers().iter().any(|&(offset, scalar)| {
            let found = own.binary_search_by_key(&(alias.offset + offset), |&(at, _)| at);
            !found.is_ok_and(|index| own[index].1 == scalar)
        })
    };
    aliases.filter(differs).map(|alias| alias.name.as_str()).collect()
}

/// `layout` is that of the struct that the type is, or is an array of. An opaque type has no dtype.
fn dtype(data: &DataType, layout: Option<&DeviceStruct>) -> Option<Dtype> {
    let repeated = |item, count| Dtype::Repeated(Box::new(item), count);
    Some(match data {
        DataType::Scalar(scalar) => Dtype::Number(*scalar),
        DataType::Vector(scalar, lanes) => repeated(Dtype::Number(*scalar), (*lanes).into()),
        DataType::Array(element, len) => match **element {
            // A repeated type has no gaps, so the spare lanes are shown.
            DataType::Vector(scalar, 3) => repeated(repeated(Dtype::Number(scalar), 4), *len),
            _ => repeated(dtype(element, layout)?, *len),
        },
        _ => record(layout.filter(|layout| layout.size() > 0)?),
    })
}

fn record(layout: &DeviceStruct) -> Dtype {
    let bytes = |name, offset, len| {
        let dtype = Dtype::Repeated(BYTE.into(), len);
        Field { name, offset, dtype, is_swapped: false, role: Role::Opaque }
    };
    let convert = |field: &DeviceField| {
        let opaque = bytes(field.name().into(), field.offset(), field.size());
        match dtype(field.data_type(), field.inner_struct()) {
            Some(dtype) => Field { dtype, role: Role::Data, ..opaque },
            None => opaque,
        }
    };
    let mut fields = Vec::new();
    for mut stretch in stretches(layout) {
        let (start, len, is_unnamed) =
            (stretch.bytes.start, stretch.bytes.len(), stretch.fields.is_empty());
        stretch.fields.retain(|field| !is_padding(field.name()));
        let widest = stretch.widest();
        if is_unnamed {
            fields.push(bytes(format!("_unnamed_{start}"), start, len));
        } else if widest.is_none() && !stretch.fields.is_empty() {
            fields.push(bytes(format!("_union_{start}"), start, len));
        }
        fields.extend(stretch.fields.iter().map(|&field| match widest == Some(field) {
            true => convert(field),
            false => Field { role: Role::Alias, ..convert(field) },
        }));
    }
    match fields.is_empty() {
        true => Dtype::Repeated(BYTE.into(), layout.size()),
        false => Dtype::Record { fields, size: layout.size() },
    }
}

pub fn is_padding(name: &str) -> bool {
    name.starts_with("_pad")
}
