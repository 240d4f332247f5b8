//! Gives each parameter of the kernel its value.

use oclet::{
    AddressSpace, Buffer, Image, Kernel, KernelArg, Local, Null, Parameter, ParameterKind, Queue,
    Sampler, Signature, Untyped,
};

use super::element::{Element, Packed, load};
use super::image;
use super::value::Value;
use crate::array::{Array, Form, png};
use crate::failure::{Failure, Outcome};

/// An argument whose memory is on the device.
pub enum Argument {
    Value(Vec<u8>),
    Buffer(Buffer<u8>, Form),
    /// This many bytes.
    Local(usize),
    Null,
    Image(Image, Form),
    Sampler(Sampler),
}

/// The index of the parameter that `ARG` names.
pub fn position(signature: &Signature, name: &str) -> Outcome<usize> {
    let parameters = signature.parameters();
    let index = name.parse().ok().filter(|&index| index < parameters.len());
    index.or_else(|| parameters.iter().position(|known| known.name() == name)).ok_or_else(|| {
        Failure::usage(format_args!("the kernel has no parameter `{name}`: {signature}"))
    })
}

/// The arguments in the kernel's order. Nothing is loaded until all of them are known to be there.
pub fn bind(queue: &Queue, kernel: &Kernel, given: &[(String, Value)]) -> Outcome<Vec<Argument>> {
    let signature = kernel.signature();
    let mut values = vec![None; signature.parameters().len()];
    for (name, value) in given {
        let index = position(signature, name)?;
        if values[index].replace(value).is_some() {
            let name = signature.parameters()[index].name();
            return Err(Failure::usage(format_args!("`{name}` is given twice")));
        }
    }
    let pairs = || signature.parameters().iter().zip(&values);
    let missing = pairs().filter(|(_, value)| value.is_none());
    let missing: Vec<_> = missing.map(|(parameter, _)| format!("{}=…", parameter.name())).collect();
    if !missing.is_empty() {
        return Err(Failure::usage(format_args!("missing {} for {signature}", missing.join(" "))));
    }
    let pairs = signature.parameters().iter().zip(values.into_iter().flatten());
    let arguments = pairs.map(|(parameter, value)| {
        let argument = Argument::new(queue, kernel, parameter, value);
        argument.map_err(|failure| failure.about(format_args!("{}: `{parameter}`", kernel.name())))
    });
    arguments.collect()
}

impl Argument {
    fn new(queue: &Queue, kernel: &Kernel, parameter: &Parameter, value: &Value) -> Outcome<Self> {
        let takes = |what| Failure::usage(format_args!("this parameter takes {what}"));
        let bytes_of = |element: &Element, shape: &[usize]| {
            let bytes = shape.iter().try_fold(element.size, |size, &side| size.checked_mul(side));
            bytes
                .ok_or(Failure::new("that many elements would take more bytes than any memory has"))
        };
        match parameter.kind() {
            ParameterKind::Value(data) => {
                let element = Element::of(kernel.program(), data)?;
                let bytes = pack(&element, value)?.ok_or(takes("numbers"))?.bytes;
                match bytes.len() / element.size {
                    1 => Ok(Self::Value(bytes)),
                    len => Err(Failure::usage(format_args!("it takes one `{data}`, not {len}"))),
                }
            }
            ParameterKind::Pointer { space: AddressSpace::Local, target, .. } => {
                let Value::Local(len) = value else { return Err(takes("local:LENGTH")) };
                Ok(Self::Local(bytes_of(&Element::of(kernel.program(), target)?, &[*len.max(&1)])?))
            }
            ParameterKind::Pointer { target, .. } => {
                let element = Element::of(kernel.program(), target)?;
                Ok(match value {
                    Value::Null => Self::Null,
                    Value::Zeros(shape) => Self::Buffer(
                        queue.zeros(bytes_of(&element, shape)?)?,
                        element.form(shape.clone()),
                    ),
                    _ => {
                        let wrong = takes("@FILE.npy, zeros:SHAPE, a list of numbers or null");
                        let Packed { form, bytes } = pack(&element, value)?.ok_or(wrong)?;
                        Self::Buffer(queue.upload(&bytes)?, form)
                    }
                })
            }
            ParameterKind::Image { kind, .. } => {
                image::create(queue, *kind, value).map(|(image, form)| Self::Image(image, form))
            }
            ParameterKind::Sampler => {
                let Value::Sampler(coordinates, addressing, filter) = *value else {
                    return Err(takes("sampler, or one with settings such as sampler:linear"));
                };
                Ok(Self::Sampler(Sampler::new(queue, coordinates, addressing, filter)?))
            }
            _ => Err(Failure::new("only a Rust program can pass this kind of argument")),
        }
    }

    pub fn as_kernel_arg(&mut self) -> Box<dyn KernelArg + '_> {
        match self {
            Self::Value(bytes) => Box::new(Untyped(&bytes[..])),
            Self::Buffer(buffer, _) => Box::new(Untyped(buffer)),
            Self::Local(bytes) => Box::new(Untyped(Local::<u8>::new(*bytes))),
            Self::Null => Box::new(Null),
            Self::Image(image, _) => Box::new(image),
            Self::Sampler(sampler) => Box::new(&*sampler),
        }
    }

    /// What it holds after a run, if the kernel can leave anything in it.
    pub fn form(&self) -> Option<&Form> {
        match self {
            Self::Buffer(_, form) | Self::Image(_, form) => Some(form),
            _ => None,
        }
    }

    pub fn download(&self, queue: &Queue) -> Outcome<Array> {
        let (bytes, form) = match self {
            Self::Buffer(buffer, form) => (queue.download(buffer)?, form),
            Self::Image(image, form) => (queue.download_image(image)?, form),
            _ => return Err(Failure::usage("only buffers and images can be saved or printed")),
        };
        Ok(Packed { form: form.clone(), bytes }.unpack())
    }
}

/// The elements of a list or a file. Other values have none.
fn pack(element: &Element, value: &Value) -> Outcome<Option<Packed>> {
    match value {
        Value::Numbers(numbers) => element.parse(numbers).map(Some).map_err(Failure::usage),
        Value::File(path) if png::is_named(path) => Ok(None),
        Value::File(path) => load(path, &element.wants(), |form| element.fit(form)).map(Some),
        _ => Ok(None),
    }
}
