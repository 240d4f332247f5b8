//! Rust types for the types of a program, and the structs that they need.

use std::collections::HashMap;

use oclet::{
    Access, AddressSpace, DataType, DeviceField, DeviceStruct, ImageKind, Layout, Parameter,
    ParameterKind, Program, Scalar,
};

use super::names::{Scope, is_changed};
use crate::failure::{Failure, Outcome};
use crate::members::{Stretch, listed, stretches};
use crate::output;

pub struct Types<'a> {
    program: &'a Program,
    scope: Scope,
    /// The Rust name of each C struct so far.
    known: HashMap<String, String>,
    /// Their definitions, each after those that it contains.
    pub definitions: Vec<String>,
    pub uses_half: bool,
}

impl<'a> Types<'a> {
    pub fn new(program: &'a Program, scope: Scope) -> Self {
        Self { program, scope, known: HashMap::new(), definitions: Vec::new(), uses_half: false }
    }

    /// The type that declares a parameter.
    pub fn declare(&mut self, parameter: &Parameter) -> Outcome<String> {
        let borrow = |is_const| if is_const { "&" } else { "&mut " };
        Ok(match parameter.kind() {
            ParameterKind::Value(data) => self.element(data)?,
            ParameterKind::Pointer { space: AddressSpace::Local, target, .. } => {
                format!("oclet::Local<{}>", self.element(target)?)
            }
            ParameterKind::Pointer { is_const, target, .. } => {
                format!("{}[{}]", borrow(*is_const), self.element(target)?)
            }
            ParameterKind::Image { kind, access } => {
                format!("{}oclet::{}", borrow(*access == Access::ReadOnly), image(*kind))
            }
            ParameterKind::Sampler => "&oclet::Sampler".into(),
            ParameterKind::Pipe { packet, .. } => {
                format!("&mut oclet::Pipe<{}>", self.element(packet)?)
            }
            ParameterKind::DeviceQueue => "&oclet::DeviceQueue".into(),
            _ => {
                return Err(Failure::new(format_args!(
                    "the driver does not describe `{parameter}`"
                )));
            }
        })
    }

    fn element(&mut self, data: &DataType) -> Outcome<String> {
        self.uses_half |=
            matches!(data, DataType::Scalar(Scalar::F16) | DataType::Vector(Scalar::F16, _));
        Ok(match data {
            DataType::Scalar(Scalar::F16) => "half::f16".into(),
            DataType::Scalar(scalar) => scalar.rust_name().into(),
            DataType::Vector(scalar, lanes) => {
                format!("oclet::vector::{}", Layout::Vector(*scalar, *lanes))
            }
            DataType::Array(element, len) => format!("[{}; {len}]", self.element(element)?),
            DataType::Struct { name, .. } => {
                self.define(name, &self.program.describe_struct(name)?)?
            }
            _ => "u8".into(),
        })
    }

    /// The type of a field of the struct called `parent`.
    fn member(&mut self, parent: &str, field: &DeviceField, data: &DataType) -> Outcome<String> {
        match (data, field.inner_struct()) {
            (DataType::Array(element, len), _) => {
                Ok(format!("[{}; {len}]", self.member(parent, field, element)?))
            }
            (DataType::Opaque { .. }, Some(inner)) => {
                self.define(&format!("{parent}.{}", field.name()), inner)
            }
            _ => self.element(data),
        }
    }

    fn define(&mut self, c_name: &str, layout: &DeviceStruct) -> Outcome<String> {
        if let Some(name) = self.known.get(c_name) {
            return Ok(name.clone());
        }
        let name = self.scope.claim_type(c_name.rsplit(' ').next().unwrap_or(c_name));
        self.known.insert(c_name.into(), name.clone());
        let stretches = stretches(layout);
        let fields = || stretches.iter().filter_map(sole_field);
        let is_packed = fields().any(|field| {
            let align = alignment(field);
            align > layout.align() || field.offset() % align != 0
        });
        let widest = fields().map(alignment).max().unwrap_or(1);
        let hint = match layout.align() {
            _ if is_packed => ", packed".into(),
            align if align > widest => format!(", align({align})"),
            _ => String::new(),
        };
        let has_capitals = fields().any(|field| field.name().contains(char::is_uppercase));
        let allow = if has_capitals { "#[allow(non_snake_case)]\n" } else { "" };
        let body = self.body(c_name, &stretches, layout.size(), is_packed)?;
        self.definitions.push(format!(
            "/// `{c_name}` in OpenCL C.\n#[derive(Clone, Copy, Debug, oclet::Element)]\n\
             #[repr(C{hint})]\n{allow}pub struct {name} {{\n{body}}}\n"
        ));
        Ok(name)
    }

    /// The fields, with each gap as one more. What Rust cannot express is left as bytes.
    fn body(
        &mut self,
        c_name: &str,
        stretches: &[Stretch],
        size: usize,
        is_packed: bool,
    ) -> Outcome<String> {
        if stretches.is_empty() {
            return Ok(format!("    pub _pad: [u8; {size}],\n"));
        }
        let mut scope = Scope::without(&[]);
        let names: Vec<_> = stretches
            .iter()
            .map(|it| sole_field(it).map(|field| scope.claim(field.name())))
            .collect();
        let mut bytes = |name: &str, len: usize| match len {
            0 => String::new(),
            _ => format!("    pub {}: [u8; {len}],\n", scope.claim(&format!("_pad_{name}"))),
        };
        let (mut body, mut end) = (String::new(), 0);
        for (stretch, name) in stretches.iter().zip(names) {
            body += &bytes(&end.to_string(), stretch.bytes.start - end);
            end = stretch.bytes.end;
            // A packed struct cannot contain a type that demands an alignment.
            let can_be_written = |field: &&DeviceField| match innermost(field.data_type()) {
                DataType::Scalar(_) => true,
                data => !is_packed && (data.size().is_some() || field.inner_struct().is_some()),
            };
            let Some((field, name)) = sole_field(stretch).filter(can_be_written).zip(name) else {
                let names = listed(stretch.fields.iter().map(|field| field.name()));
                let (why, name) = match stretch.fields[..] {
                    [] => {
                        output::warning(format_args!(
                            "`{c_name}` has members whose names were not found, in its bytes {:?}",
                            stretch.bytes
                        ));
                        ("Bytes that may hold members whose names were not found".into(), "unnamed")
                    }
                    [only] => (format!("The bytes of {names}"), only.name()),
                    [first, ..] => (format!("The bytes of a union of {names}"), first.name()),
                };
                body += &format!("    /// {why}.\n{}", bytes(name, stretch.bytes.len()));
                continue;
            };
            if is_changed(&name, field.name()) {
                body += &format!("    #[element(name = {:?})]\n", field.name());
            }
            body +=
                &format!("    pub {name}: {},\n", self.member(c_name, field, field.data_type())?);
        }
        Ok(body + &bytes(&end.to_string(), size - end))
    }
}

/// The field of a stretch, or the first of several that are only other names for it.
fn sole_field<'a>(stretch: &Stretch<'a>) -> Option<&'a DeviceField> {
    let first = stretch.widest()?;
    let is_same = |other: &&DeviceField| {
        other.data_type() == first.data_type() && other.offset() == first.offset()
    };
    stretch.fields.iter().all(is_same).then_some(first)
}

fn innermost(data: &DataType) -> &DataType {
    match data {
        DataType::Array(element, _) => innermost(element),
        _ => data,
    }
}

fn alignment(field: &DeviceField) -> usize {
    let of_numbers = || innermost(field.data_type()).size().unwrap_or(1);
    field.inner_struct().map_or_else(of_numbers, DeviceStruct::align)
}

fn image(kind: ImageKind) -> &'static str {
    match kind {
        ImageKind::Image1d => "Image1d",
        ImageKind::Image1dArray => "Image1dArray",
        ImageKind::Image1dBuffer => "Image1dBuffer",
        ImageKind::Image2dArray => "Image2dArray",
        ImageKind::Image2dDepth => "Image2d<oclet::image::Depth<f32>>",
        ImageKind::Image2dArrayDepth => "Image2dArray<oclet::image::Depth<f32>>",
        ImageKind::Image3d => "Image3d",
        _ => "Image2d",
    }
}
