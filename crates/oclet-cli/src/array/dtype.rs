//! NumPy's types, as far as a kernel can have them.

use std::fmt;

use oclet::Scalar;
use py_literal::Value;

/// The type of an array's items. It prints as NumPy names it.
#[derive(Clone, Debug, PartialEq)]
pub enum Dtype {
    Number(Scalar),
    /// Two numbers of this type.
    Complex(Scalar),
    /// A field that is an array.
    Repeated(Box<Dtype>, usize),
    Record {
        fields: Vec<Field>,
        size: usize,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub offset: usize,
    pub dtype: Dtype,
    /// Whether a file has its numbers in the other byte order than this machine's.
    pub is_swapped: bool,
}

const NATIVE: char = if cfg!(target_endian = "little") { '<' } else { '>' };
const FOREIGN: char = if cfg!(target_endian = "little") { '>' } else { '<' };

/// `f4` for `float`.
fn code(scalar: Scalar) -> String {
    format!("{}{}", &scalar.rust_name()[..1], scalar.size())
}

impl Dtype {
    /// The size in bytes. It cannot overflow, as parsing has checked.
    pub fn size(&self) -> usize {
        match self {
            Self::Number(scalar) => scalar.size(),
            Self::Complex(scalar) => 2 * scalar.size(),
            Self::Repeated(item, count) => item.size() * count,
            Self::Record { size, .. } => *size,
        }
    }

    /// Reads the `descr` of a header, and whether its numbers are swapped. An error names the type.
    pub fn parse(descr: &Value) -> Result<(Self, bool), String> {
        match descr {
            Value::String(text) => Self::parse_plain(text),
            Value::List(entries) => {
                Self::parse_record(entries).map(|record| (record, false)).ok_or(descr.to_string())
            }
            _ => Err(descr.to_string()),
        }
    }

    fn parse_plain(text: &str) -> Result<(Self, bool), String> {
        let name = text.strip_prefix(['<', '>', '|', '=']).unwrap_or(text);
        let dtype = match (name, Scalar::ALL.iter().find(|&&scalar| code(scalar) == name)) {
            (_, Some(&scalar)) => Self::Number(scalar),
            ("c8", _) => Self::Complex(Scalar::F32),
            ("c16", _) => Self::Complex(Scalar::F64),
            ("b1", _) => return Err("bool".into()),
            ("O", _) => return Err("object".into()),
            _ => return Err(format!("'{text}'")),
        };
        Ok((dtype, text.starts_with(FOREIGN)))
    }

    fn parse_record(entries: &[Value]) -> Option<Self> {
        let (mut fields, mut offset) = (Vec::new(), 0_usize);
        for entry in entries {
            let [Value::String(name), descr, shape @ ..] = &entry.as_tuple()?[..] else {
                return None;
            };
            if name.is_empty() {
                // NumPy writes a gap as a field without a name.
                offset =
                    offset.checked_add(descr.as_string()?.strip_prefix("|V")?.parse().ok()?)?;
                continue;
            }
            let (mut dtype, is_swapped) = Self::parse(descr).ok()?;
            let sides = shape.first().map_or(Some(&[][..]), |shape| Some(shape.as_tuple()?))?;
            if sides.len() > 8 {
                return None;
            }
            for side in sides.iter().rev() {
                let count = usize::try_from(side.as_integer()?).ok().filter(|&count| count > 0)?;
                dtype.size().checked_mul(count)?;
                dtype = Self::Repeated(Box::new(dtype), count);
            }
            let end = offset.checked_add(dtype.size())?;
            fields.push(Field { name: name.clone(), offset, dtype, is_swapped });
            offset = end;
        }
        (offset > 0).then_some(Self::Record { fields, size: offset })
    }

    /// The `descr` for a header, in this machine's byte order.
    pub fn descr(&self) -> Value {
        match self {
            Self::Number(scalar) if scalar.size() == 1 => {
                Value::String(format!("|{}", code(*scalar)))
            }
            Self::Number(scalar) => Value::String(format!("{NATIVE}{}", code(*scalar))),
            Self::Complex(_) => Value::String(format!("{NATIVE}c{}", self.size())),
            Self::Repeated(item, _) => item.descr(),
            Self::Record { fields, size } => {
                let gap = |bytes: usize| {
                    let parts = [String::new(), format!("|V{bytes}")].map(Value::String);
                    (bytes > 0).then(|| Value::Tuple(parts.into()))
                };
                let (mut entries, mut end) = (Vec::new(), 0);
                for Field { name, offset, dtype, .. } in fields {
                    let mut entry = vec![Value::String(name.clone()), dtype.descr()];
                    let sides: Vec<_> = dtype.sides().map(|n| Value::Integer(n.into())).collect();
                    entry.extend((!sides.is_empty()).then_some(Value::Tuple(sides)));
                    entries.extend(gap(offset - end).into_iter().chain([Value::Tuple(entry)]));
                    end = offset + dtype.size();
                }
                entries.extend(gap(size - end));
                Value::List(entries)
            }
        }
    }

    /// The lengths of a repeated type, the outermost first.
    fn sides(&self) -> impl Iterator<Item = usize> {
        let mut rest = self;
        std::iter::from_fn(move || {
            let Self::Repeated(item, count) = rest else { return None };
            rest = item;
            Some(*count)
        })
    }

    /// Puts any number of items into this machine's byte order.
    pub fn make_native(&self, is_swapped: bool, items: &mut [u8]) {
        match self {
            Self::Number(scalar) | Self::Complex(scalar) if is_swapped => {
                items.chunks_exact_mut(scalar.size()).for_each(<[u8]>::reverse);
            }
            Self::Number(_) | Self::Complex(_) => {}
            Self::Repeated(item, _) => item.make_native(is_swapped, items),
            Self::Record { fields, size } => {
                for item in items.chunks_exact_mut(*size) {
                    for Field { offset, dtype, is_swapped, .. } in fields {
                        dtype.make_native(*is_swapped, &mut item[*offset..][..dtype.size()]);
                    }
                }
            }
        }
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = 8 * self.size();
        match self {
            Self::Number(scalar) => match &scalar.rust_name()[..1] {
                "f" => write!(f, "float{bits}"),
                "i" => write!(f, "int{bits}"),
                _ => write!(f, "uint{bits}"),
            },
            Self::Complex(_) => write!(f, "complex{bits}"),
            Self::Repeated(item, count) => write!(f, "{count} × {item}"),
            Self::Record { fields, .. } => {
                let fields: Vec<_> =
                    fields.iter().map(|f| format!("{}: {}", f.name, f.dtype)).collect();
                write!(f, "{{{}}}", fields.join(", "))
            }
        }
    }
}
