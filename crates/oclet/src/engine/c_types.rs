//! Declares Rust's element types in OpenCL C.

use crate::{Device, Error, ErrorKind, Field, Layout, Result, Scalar};

/// The numbers that a device may lack, each with its extension.
pub(crate) const OPTIONAL_SCALARS: [(Scalar, &str); 2] =
    [(Scalar::F64, "cl_khr_fp64"), (Scalar::F16, "cl_khr_fp16")];

pub(crate) fn contains(layout: &Layout, wanted: Scalar) -> bool {
    match *layout {
        Layout::Scalar(scalar) | Layout::Vector(scalar, _) => scalar == wanted,
        Layout::Array(element, _) => contains(element, wanted),
        Layout::Struct(inner) => {
            inner.fields().iter().any(|field| contains(field.layout(), wanted))
        }
    }
}

pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// The typedefs of a program.
#[derive(Default)]
pub(crate) struct Declarations {
    known: Vec<(&'static Layout, String)>,
    pub text: String,
}

impl Declarations {
    /// The type's name in C. It is declared if it is new.
    pub(crate) fn name(&mut self, layout: &'static Layout) -> String {
        if let Some((_, name)) = self.known.iter().find(|(known, _)| *known == layout) {
            return name.clone();
        }
        let (body, rust_name) = match *layout {
            Layout::Scalar(scalar) => return scalar.to_string(),
            Layout::Vector(scalar, lanes) => return format!("{scalar}{lanes}"),
            // C cannot assign or return an array, except inside a struct.
            Layout::Array(..) => (format!("{{ {} }}", self.member(layout, "at")), ""),
            Layout::Struct(inner) => {
                let mut fields: Vec<&Field> = inner.fields().iter().collect();
                fields.sort_by_key(|field| field.offset());
                let members: Vec<_> =
                    fields.iter().map(|field| self.member(field.layout(), field.name())).collect();
                // An element has no padding, so packing gives Rust's offsets.
                let attributes = format!("__attribute__((packed, aligned({})))", inner.align());
                (format!("{attributes} {{ {} }}", members.join(" ")), inner.name())
            }
        };
        // The kernels never see the Rust name, which could be that of one of their macros.
        let name = format!("oclet_type{}", self.known.len());
        self.text += &format!("typedef struct {body} {name};\n");
        self.text += &assertions(layout, &name);
        let is_namesake =
            |known: &Layout| matches!(known, Layout::Struct(s) if s.name() == rust_name);
        if is_identifier(rust_name) && !self.known.iter().any(|(known, _)| is_namesake(known)) {
            self.text += &format!("typedef {name} {rust_name};\n");
        }
        self.known.push((layout, name.clone()));
        name
    }

    fn member(&mut self, mut layout: &'static Layout, name: &str) -> String {
        let mut dimensions = String::new();
        while let Layout::Array(element, len) = *layout {
            dimensions += &format!("[{len}]");
            layout = element;
        }
        format!("{} {}{dimensions};", self.name(layout), member_name(name))
    }
}

/// The fields of a tuple struct become _0, _1 and so on.
fn member_name(name: &str) -> String {
    let prefix = if name.starts_with(|first: char| first.is_ascii_digit()) { "_" } else { "" };
    [prefix, name].concat()
}

/// Fails the build unless C's type is laid out as Rust's. A field called `long` or `volatile` would
/// otherwise vanish with a mere warning.
fn assertions(layout: &Layout, name: &str) -> String {
    let mut condition = format!("(sizeof({name}) == {})", layout.size());
    if let Layout::Struct(inner) = layout {
        for field in inner.fields() {
            let (member, offset) = (member_name(field.name()), field.offset());
            condition += &format!(
                "\n    & (__builtin_offsetof({name}, {member}) == {offset}) // Is the name free in C?"
            );
        }
    }
    format!("typedef char {name}_is_as_in_rust[{condition}\n    ? 1 : -1];\n")
}

/// Refuses a type with floats of a width that the device lacks.
pub(crate) fn check_precision(device: &Device, layout: &Layout) -> Result<()> {
    for (scalar, extension) in OPTIONAL_SCALARS {
        if contains(layout, scalar) && !device.has_extension(extension) {
            let message = format!(
                "{device} has no {} ({extension}); use {} or another device",
                scalar.rust_name(),
                Scalar::F32.rust_name()
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
    }
    Ok(())
}
