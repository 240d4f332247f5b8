//! Rust types for the types of a program, and the structs that they need.

use std::collections::HashMap;

use oclet::{
    Access, AddressSpace, DataType, DeviceStruct, ImageKind, Layout, Parameter, ParameterKind,
    Program, Scalar,
};

use super::names::{Scope, is_changed};
use crate::failure::{Failure, Outcome};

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
            DataType::Struct { name, .. } => self.define(name)?,
            _ => "u8".into(),
        })
    }

    fn define(&mut self, c_name: &str) -> Outcome<String> {
        if let Some(name) = self.known.get(c_name) {
            return Ok(name.clone());
        }
        let name = self.scope.claim_type(c_name.rsplit(' ').next().unwrap_or(c_name));
        self.known.insert(c_name.into(), name.clone());
        let layout = self.program.describe_struct(c_name)?;
        let fields = || layout.fields().iter().filter(|_| layout.is_complete());
        let is_packed = fields().any(|field| {
            let align = alignment(field.data_type());
            align > layout.align() || field.offset() % align != 0
        });
        let widest = fields().map(|field| alignment(field.data_type())).max().unwrap_or(1);
        let hint = match layout.align() {
            _ if is_packed => ", packed".into(),
            align if align > widest => format!(", align({align})"),
            _ => String::new(),
        };
        let has_capitals = fields().any(|field| field.name().contains(char::is_uppercase));
        let allow = if has_capitals { "#[allow(non_snake_case)]\n" } else { "" };
        let body = self.body(&layout, is_packed)?;
        self.definitions.push(format!(
            "/// `{c_name}` in OpenCL C.\n#[derive(Clone, Copy, Debug, oclet::Element)]\n\
             #[repr(C{hint})]\n{allow}pub struct {name} {{\n{body}}}\n"
        ));
        Ok(name)
    }

    /// The fields, with each gap as one more. What Rust cannot express is left as bytes.
    fn body(&mut self, layout: &DeviceStruct, is_packed: bool) -> Outcome<String> {
        if !layout.is_complete() || layout.fields().is_empty() {
            let why = "A union, or a struct whose fields the compiler could not confirm.";
            return Ok(format!("    /// {why}\n    pub _pad: [u8; {}],\n", layout.size()));
        }
        let mut scope = Scope::without(&[]);
        let names: Vec<_> = layout.fields().iter().map(|field| scope.claim(field.name())).collect();
        let mut bytes = |name: &str, len: usize| match len {
            0 => String::new(),
            _ => format!("    pub {}: [u8; {len}],\n", scope.claim(&format!("_pad_{name}"))),
        };
        let (mut body, mut end) = (String::new(), 0);
        for (field, name) in layout.fields().iter().zip(names) {
            body += &bytes(&end.to_string(), field.offset() - end);
            end = field.offset() + field.size();
            let data = field.data_type();
            // A packed struct cannot contain a type that demands an alignment.
            if data.size().is_none()
                || (is_packed && !matches!(innermost(data), DataType::Scalar(_)))
            {
                body += &format!("    /// The bytes of `{}`.\n", field.name());
                body += &bytes(field.name(), field.size());
                continue;
            }
            if is_changed(&name, field.name()) {
                body += &format!("    #[element(name = {:?})]\n", field.name());
            }
            body += &format!("    pub {name}: {},\n", self.element(data)?);
        }
        Ok(body + &bytes(&end.to_string(), layout.size() - end))
    }
}

fn innermost(data: &DataType) -> &DataType {
    match data {
        DataType::Array(element, _) => innermost(element),
        _ => data,
    }
}

fn alignment(data: &DataType) -> usize {
    match innermost(data) {
        DataType::Struct { align, .. } => *align,
        other => other.size().unwrap_or(1),
    }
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
