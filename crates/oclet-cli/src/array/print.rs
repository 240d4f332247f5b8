//! Arrays as text and as JSON. Every number is shown, with the digits that identify it.

use std::fmt;

use half::f16;
use oclet::Scalar;
use serde_json::Value;

use super::{Array, Dtype};

/// Items of one type in one shape: an array, a row of it, or a single item.
#[derive(Clone, Copy)]
struct Part<'a> {
    dtype: &'a Dtype,
    shape: &'a [usize],
    bytes: &'a [u8],
    indent: usize,
}

enum Content<'a> {
    Number(String),
    List(Box<dyn Iterator<Item = Part<'a>> + 'a>),
    Fields(Vec<(&'a str, Part<'a>)>),
}

impl Array {
    fn whole(&self, indent: usize) -> Part<'_> {
        Part { dtype: &self.form.dtype, shape: &self.form.shape, bytes: &self.bytes, indent }
    }

    /// Nested lists, a row to a line, for text that starts `indent` columns in.
    pub fn display(&self, indent: usize) -> impl fmt::Display {
        self.whole(indent)
    }

    /// Nested lists. JSON has no numbers for `nan`, `inf` and `-inf`, so those are strings.
    pub fn to_json(&self) -> Value {
        self.whole(0).to_json()
    }
}

impl<'a> Part<'a> {
    fn content(self) -> Content<'a> {
        let Self { dtype, shape, bytes, indent } = self;
        let split = |count: usize, dtype, shape| {
            let rows = bytes.chunks((bytes.len() / count.max(1)).max(1));
            Content::List(Box::new(rows.map(move |bytes| Part {
                dtype,
                shape,
                bytes,
                indent: indent + 1,
            })))
        };
        match (shape, dtype) {
            ([count, inner @ ..], _) => split(*count, dtype, inner),
            (_, Dtype::Number(scalar)) => Content::Number(number(*scalar, bytes)),
            (_, Dtype::Bool) => Content::Number(number(Scalar::U8, bytes)),
            (_, Dtype::Complex(Scalar::F32)) => split(2, &Dtype::Number(Scalar::F32), &[]),
            (_, Dtype::Complex(_)) => split(2, &Dtype::Number(Scalar::F64), &[]),
            (_, Dtype::Repeated(item, count)) => split(*count, item, &[]),
            (_, Dtype::Record { fields, .. }) => {
                let parts = fields.iter().map(|field| {
                    let bytes = &bytes[field.offset..][..field.dtype.size()];
                    (field.name.as_str(), Part { dtype: &field.dtype, bytes, ..self })
                });
                Content::Fields(parts.collect())
            }
        }
    }

    fn to_json(self) -> Value {
        match self.content() {
            Content::Number(text) => text.parse().unwrap_or(Value::String(text)),
            Content::List(parts) => parts.map(Part::to_json).collect(),
            Content::Fields(fields) => {
                fields.into_iter().map(|(name, part)| (name, part.to_json())).collect()
            }
        }
    }
}

impl fmt::Display for Part<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.content() {
            Content::Number(text) => f.write_str(&text),
            Content::List(parts) => {
                let is_table = matches!(self.dtype, Dtype::Record { .. });
                let separator = match self.shape.len() + usize::from(is_table) {
                    0 | 1 => ", ".into(),
                    _ => format!(",\n{}", " ".repeat(self.indent + 1)),
                };
                f.write_str("[")?;
                for (index, part) in parts.enumerate() {
                    write!(f, "{}{part}", if index == 0 { "" } else { &separator })?;
                }
                f.write_str("]")
            }
            Content::Fields(fields) => {
                let fields =
                    fields.iter().map(|(name, part)| format!("{}: {part}", name.escape_debug()));
                write!(f, "{{{}}}", fields.collect::<Vec<_>>().join(", "))
            }
        }
    }
}

/// The number that `bytes` start with.
pub fn number(scalar: Scalar, bytes: &[u8]) -> String {
    macro_rules! as_one_of {
        ($($variant:ident $type:ty),*) => {
            match scalar {
                $(Scalar::$variant => {
                    format!("{:?}", <$type>::from_ne_bytes(std::array::from_fn(|at| bytes[at])))
                })*
                _ => format!("{bytes:?}"),
            }
        };
    }
    let text = as_one_of!(
        I8 i8, U8 u8, I16 i16, U16 u16, I32 i32, U32 u32, I64 i64, U64 u64, F16 f16, F32 f32, F64 f64
    );
    if text == "NaN" { "nan".into() } else { text }
}
