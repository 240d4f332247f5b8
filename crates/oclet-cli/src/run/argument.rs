//! Gives each parameter of the kernel its value.

use oclet::tune::Restore;
use oclet::{
    AddressSpace, Buffer, Image, Kernel, KernelArg, Local, Null, ParameterKind, Queue, Sampler,
    Signature, Untyped,
};

use super::element::{Element, Packed};
use super::generate::Pattern;
use super::image::Wanted;
use super::load::Loader;
use super::value::Value;
use crate::array::Form;
use crate::failure::{Failure, Outcome};

/// An argument whose memory is on the device.
pub enum Argument {
    Value(Vec<u8>),
    Buffer(Buffer<u8>, Contents),
    /// This many bytes.
    Local(usize),
    Null,
    Image(Image, Contents),
    Sampler(Sampler),
}

/// What a buffer or an image holds, as [`Argument::download`] gives it.
pub struct Contents {
    pub form: Form,
    pub element: Element,
    /// In bytes.
    pub size: usize,
}

/// The index of the parameter that `ARG` names.
fn position(signature: &Signature, name: &str) -> Outcome<usize> {
    let parameters = signature.parameters();
    let index = name.parse().ok().filter(|&index| index < parameters.len());
    index.or_else(|| parameters.iter().position(|known| known.name() == name)).ok_or_else(|| {
        Failure::usage(format_args!("the kernel has no parameter `{name}`: {signature}"))
    })
}

/// The index of the buffer or image that `ARG` names, and what it holds.
pub fn result_position<'a>(
    signature: &Signature,
    arguments: &'a [Argument],
    name: &str,
) -> Outcome<(usize, &'a Contents)> {
    let index = position(signature, name)?;
    match &arguments[index] {
        Argument::Buffer(_, contents) | Argument::Image(_, contents) => Ok((index, contents)),
        _ => Err(Failure::usage(format_args!(
            "`{name}` is no buffer or image, so it cannot be saved, printed or compared"
        ))),
    }
}

/// The arguments in the kernel's order. Nothing is loaded until all of them are known to be there.
pub fn bind(
    queue: &Queue,
    kernel: &Kernel,
    given: &[(String, Value)],
    loader: Loader,
) -> Outcome<Vec<Argument>> {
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
    let arguments = pairs.enumerate().map(|(index, (parameter, value))| {
        let argument = Argument::new(queue, kernel, index, value, loader);
        argument.map_err(|failure| failure.about(format_args!("{}: `{parameter}`", kernel.name())))
    });
    arguments.collect()
}

pub fn as_kernel_args(arguments: &mut [Argument]) -> Vec<Box<dyn KernelArg + '_>> {
    arguments.iter_mut().map(Argument::as_kernel_arg).collect()
}

impl Argument {
    fn new(
        queue: &Queue,
        kernel: &Kernel,
        index: usize,
        value: &Value,
        loader: Loader,
    ) -> Outcome<Self> {
        let takes = |what| Failure::usage(format_args!("this parameter takes {what}"));
        let (prefix, value) = value.split_prefix();
        let (program, loader) = (kernel.program(), loader.for_parameter(index, prefix));
        match kernel.signature().parameters()[index].kind() {
            ParameterKind::Value(data) => {
                let element = Element::of(program, data)?.with(prefix)?;
                let bytes = loader.load(&element, value)?.ok_or(takes("numbers"))?.bytes;
                match bytes.len() / element.size {
                    1 => Ok(Self::Value(bytes)),
                    len => Err(Failure::usage(format_args!("it takes one `{data}`, not {len}"))),
                }
            }
            ParameterKind::Pointer { space: AddressSpace::Local, target, .. } => {
                let Value::Local(len) = value else { return Err(takes("local:LENGTH")) };
                let size = Element::of(program, target)?.bytes_of(&[*len.max(&1)]);
                Ok(Self::Local(size.map_err(Failure::new)?))
            }
            ParameterKind::Pointer { .. } if *value == Value::Null => Ok(Self::Null),
            ParameterKind::Pointer { target, .. } => {
                let mut element = Element::of(program, target)?.with(prefix)?;
                let (buffer, form) = match value {
                    // Oclgrind takes memory that was filled on the device for uninitialised.
                    Value::Pattern(Pattern::Zeros, shape)
                        if queue.device().class() != oclet::DeviceClass::Simulator =>
                    {
                        let size = element.bytes_of(shape).map_err(Failure::new)?;
                        (queue.zeros(size)?, element.form(shape.clone()))
                    }
                    _ => {
                        let wrong = takes(
                            "@FILE, a pattern such as zeros:SHAPE, a list of numbers or null",
                        );
                        let Packed { form, bytes } = loader.load(&element, value)?.ok_or(wrong)?;
                        (queue.upload(&bytes)?, form)
                    }
                };
                if element.is_any {
                    element = Element::plain(&element.name, form.dtype.clone(), 1);
                }
                let size = buffer.len();
                Ok(Self::Buffer(buffer, Contents { form, element, size }))
            }
            &ParameterKind::Image { kind, .. } => {
                let wanted = Wanted {
                    kind,
                    pixel_types: program.pixel_types(kernel.name(), index)?,
                    prefix,
                };
                let (image, form) = wanted.create(queue, loader, value)?;
                let channels = form.shape.get(kind.dimensions()).copied().unwrap_or(1);
                let element = Element::plain("pixel", form.dtype.clone(), channels);
                Ok(Self::Image(image, Contents { size: form.size().unwrap_or(0), form, element }))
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

    fn as_kernel_arg(&mut self) -> Box<dyn KernelArg + '_> {
        match self {
            Self::Value(bytes) => Box::new(Untyped(&bytes[..])),
            Self::Buffer(buffer, _) => Box::new(Untyped(buffer)),
            Self::Local(bytes) => Box::new(Untyped(Local::<u8>::new(*bytes))),
            Self::Null => Box::new(Null),
            Self::Image(image, _) => Box::new(image),
            Self::Sampler(sampler) => Box::new(&*sampler),
        }
    }

    /// The elements of a buffer, or the pixels of an image with the channels that it was given.
    pub fn download(&self, queue: &Queue) -> oclet::Result<Packed> {
        match self {
            Self::Buffer(buffer, Contents { form, .. }) => {
                Ok(Packed { form: form.clone(), bytes: queue.download(buffer)? })
            }
            Self::Image(image, Contents { form, .. }) => {
                let pixels =
                    Packed { form: form.clone(), bytes: queue.download_image(image)? }.unpack();
                Ok(Packed { form: pixels.form, bytes: pixels.bytes })
            }
            _ => unreachable!("`result_position` has refused it"),
        }
    }
}

/// A copy of what a launch may change.
pub enum Saved {
    Buffer(Buffer<u8>),
    Pixels(Vec<u8>),
    Nothing,
}

impl Restore for Argument {
    type Saved = Saved;

    fn save(&self, queue: &Queue) -> oclet::Result<Saved> {
        Ok(match self {
            Self::Buffer(buffer, _) => Saved::Buffer(buffer.save(queue)?),
            Self::Image(image, _) => Saved::Pixels(queue.download_image(image)?),
            _ => Saved::Nothing,
        })
    }

    fn restore(&mut self, queue: &Queue, saved: &Saved) -> oclet::Result<()> {
        match (self, saved) {
            (Self::Buffer(buffer, _), Saved::Buffer(saved)) => buffer.restore(queue, saved),
            (Self::Image(image, _), Saved::Pixels(saved)) => queue.upload_image_into(saved, image),
            _ => Ok(()),
        }
    }
}
