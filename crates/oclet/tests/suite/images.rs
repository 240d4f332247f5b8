//! Images and samplers.

use oclet::ErrorKind::{CommandFailed, InvalidInput, OutOfMemory, Signature, Unsupported};
use oclet::image::{Any, D1, D1Array, D1Buffer, D2, D2Array, D3, Depth, R, Rgba, Shape, Unorm8};
use oclet::{
    Access, Addressing, ChannelOrder, ChannelType, Coordinates, Filter, Image, Image1dArray,
    Image1dBuffer, Image2d, Image3d, ImageFormat, ImageKind, Program, Queue, Sampler, UserEvent,
};

use crate::common::{Held, beside, isolated, queue, refused, skip};

const SOURCE: &str = r#"
#define AT (get_global_id(0) + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2)))
#define X (int)get_global_id(0)
#define XY (int2)(X, get_global_id(1))
#define XYZ (int4)(XY, get_global_id(2), 0)
#define READER(type, where) \
    kernel void read_##type(read_only type image, global uint* out) { \
        vstore4(read_imageui(image, where), AT, out); \
    }
READER(image1d_t, X)
READER(image1d_buffer_t, X)
READER(image1d_array_t, XY)
READER(image2d_t, XY)
READER(image2d_array_t, XYZ)
READER(image3d_t, XYZ)
kernel void invert(read_only image2d_t in, write_only image2d_t out) {
    write_imagef(out, XY, 1.0f - read_imagef(in, XY));
}
kernel void look(read_only image2d_t in, sampler_t how, float x, global float* out) {
    out[0] = read_imagef(in, how, (float2)(x, 0.5f)).x;
}
"#;

type Words = Rgba<u32>;

fn program(queue: &Queue) -> Program {
    Program::builder().source("images.cl", SOURCE).build(queue).unwrap()
}

fn count(len: usize) -> Vec<u32> {
    (1..=len as u32).collect()
}

fn three(values: &[usize], absent: usize) -> [usize; 3] {
    std::array::from_fn(|axis| values.get(axis).copied().unwrap_or(absent))
}

/// The positions of a region's channels in its image's packed array.
fn indices(shape: &[usize], origin: &[usize], size: &[usize]) -> Vec<usize> {
    let ([w, h, _], [x, y, z], [dx, dy, dz]) = (three(shape, 1), three(origin, 0), three(size, 1));
    let rows = (z..z + dz).flat_map(|z| (y..y + dy).map(move |y| (z * h + y) * w));
    rows.flat_map(|row| 4 * (row + x)..4 * (row + x + dx)).collect()
}

/// Takes a region through every transfer, beside a model on the host, and lets a kernel read it.
fn exercise<S: Shape>(shape: S::Size, origin: S::Size, size: S::Size) {
    let (queue, kind) = (queue(), S::KIND.unwrap());
    if queue.context().image_formats(kind, Access::ReadOnly).unwrap().is_empty() {
        return skip(&format!("a device with {kind}"));
    }
    let mut model = count(4 * shape.as_ref().iter().product::<usize>());
    let inside = indices(shape.as_ref(), origin.as_ref(), size.as_ref());
    let mut image = Image::<S, Words>::from_slice(&queue, shape, &model).unwrap();
    assert_eq!((image.kind(), image.size().as_ref()), (kind, shape.as_ref()));
    let part: Vec<_> = inside.iter().map(|&index| model[index]).collect();
    let region = image.region(origin, size).unwrap();
    assert_eq!(queue.download_image(region).unwrap(), part);
    assert_eq!(
        queue.map_image(region).unwrap().rows().flatten().copied().collect::<Vec<_>>(),
        part
    );

    let mut small = Image::<S, Words>::zeros(&queue, size).unwrap();
    assert_eq!(queue.download_image(&small).unwrap(), vec![0; part.len()]);
    queue.copy_image(region, &mut small).unwrap();
    let mut buffer = queue.zeros::<u32>(part.len() + 4).unwrap();
    queue.copy_image_to_buffer(&small, &mut buffer.slice_mut(4..).unwrap()).unwrap();
    assert_eq!(queue.download(&buffer).unwrap(), [&[0; 4], &part[..]].concat());

    let mut expect = |image: &Image<S, Words>, value: &dyn Fn(usize) -> u32| {
        inside.iter().enumerate().for_each(|(n, &index)| model[index] = value(n));
        assert_eq!(queue.download_image(image).unwrap(), model);
    };
    queue.fill_image(image.region_mut(origin, size).unwrap(), [0, 1, 2, 3]).unwrap();
    expect(&image, &|n| n as u32 % 4);
    queue.upload_image_into(&count(part.len()), image.region_mut(origin, size).unwrap()).unwrap();
    expect(&image, &|n| n as u32 + 1);
    let mut mapped = queue.map_image_mut(image.region_mut(origin, size).unwrap()).unwrap();
    mapped.rows_mut().flatten().for_each(|channel| *channel *= 7);
    mapped.unmap().unwrap();
    expect(&image, &|n| 7 * (n as u32 + 1));
    let saved = buffer.slice(4..).unwrap();
    queue.copy_buffer_to_image(&saved, image.region_mut(origin, size).unwrap()).unwrap();
    expect(&image, &|n| part[n]);

    let reader = program(&queue).kernel(&format!("read_{kind}")).unwrap();
    let mut seen = queue.zeros::<u32>(model.len()).unwrap();
    // SAFETY: there is one work-item for each pixel, and four elements.
    unsafe { reader.args((&image, &mut seen)).launch(&queue, three(shape.as_ref(), 1)) }.unwrap();
    assert_eq!(queue.download(&seen).unwrap(), model);
}

#[test]
fn one_dimension() {
    exercise::<D1>([9], [2], [5]);
}

#[test]
fn one_dimension_in_a_buffer() {
    exercise::<D1Buffer>([9], [2], [5]);
}

#[test]
fn layers_of_one_dimension() {
    exercise::<D1Array>([7, 4], [2, 1], [3, 2]);
}

#[test]
fn two_dimensions() {
    exercise::<D2>([7, 4], [2, 1], [3, 2]);
}

#[test]
fn layers_of_two_dimensions() {
    exercise::<D2Array>([5, 4, 3], [2, 1, 1], [3, 2, 2]);
}

#[test]
fn three_dimensions() {
    exercise::<D3>([5, 4, 3], [2, 1, 1], [3, 2, 2]);
}

#[test]
fn layers_can_become_rows() {
    let queue = queue();
    let layers = Image1dArray::<Words>::from_slice(&queue, [2, 3], &count(24)).unwrap();
    assert_eq!([layers.width(), layers.height(), layers.depth(), layers.layers()], [2, 1, 1, 3]);
    let mut rows = Image2d::zeros(&queue, [2, 3]).unwrap();
    queue.copy_image(&layers, &mut rows).unwrap();
    assert_eq!(queue.download_image(&rows).unwrap(), count(24));
}

#[test]
fn every_format_of_the_device_starts_as_zeros_and_keeps_its_bytes() {
    let queue = queue();
    let formats = queue.context().image_formats(ImageKind::Image2d, Access::ReadOnly).unwrap();
    assert!(formats.contains(&ImageFormat::new(ChannelOrder::RGBA, ChannelType::FLOAT)));
    for (format, size) in formats.iter().filter_map(|&format| Some((format, format.pixel_size()?)))
    {
        let mut image = Image::with_format(&queue, ImageKind::Image2d, &[3, 2], format).unwrap();
        assert_eq!((image.element_size().unwrap(), image.size()), (size, [3, 2, 1]), "{format}");
        assert_eq!(queue.download_image(&image).unwrap(), vec![0; 6 * size], "{format}");
        let bytes: Vec<u8> = (0..6 * size as u8).collect();
        queue.upload_image_into(&bytes, &mut image).unwrap();
        assert_eq!(queue.download_image(&image).unwrap(), bytes, "{format}");
    }
}

#[test]
fn kernels_write_images_in_order_across_queues_and_show_in_profiles() {
    let first = isolated().profiling(true).build().unwrap();
    let second = beside(&first).build().unwrap();
    let invert = program(&first).kernel("invert").unwrap();
    let mut source = Image2d::<Rgba<Unorm8>>::zeros(&first, [2, 1]).unwrap();
    let mut target =
        Image2d::<Rgba<Unorm8>>::zeros(&first, [2, 1]).unwrap().cast::<Any, Any>().unwrap();
    let held = Held::back(&second);
    second.fill_image(&mut source, [1.0, 0.2, 0.0, 1.0]).unwrap();
    // SAFETY: there is one work-item for each pixel of both images.
    unsafe { invert.args((&source, &mut target)).launch(&first, [2, 1]) }.unwrap();
    held.let_go();
    assert_eq!(second.download_image(&target).unwrap(), [0, 204, 255, 0].repeat(2));
    let profile = first.take_profile().unwrap();
    let bytes = |name| profile.entries().iter().find(|entry| entry.name() == name).unwrap().bytes();
    assert_eq!((bytes("invert"), bytes("fill_image")), (16, 16));
}

#[test]
fn an_image_behind_a_failed_event_is_not_read() {
    let writer = isolated().build().unwrap();
    let reader = beside(&writer).build().unwrap();
    let mut image = Image2d::<Words>::zeros(&writer, [2, 2]).unwrap();
    writer.finish().unwrap();
    let gate = UserEvent::new(writer.context()).unwrap();
    writer.wait_for(gate.event()).unwrap();
    writer.fill_image(&mut image, [1; 4]).unwrap();
    gate.fail().unwrap();
    refused(reader.download_image(&image), CommandFailed, &["failed"]);
}

#[test]
fn samplers_clamp_repeat_and_interpolate_even_if_dropped_early() {
    let queue = queue();
    let look = program(&queue).kernel("look").unwrap();
    let pixels = [10.0, 20.0, 30.0, 40.0].map(|red| [red, 0.0, 0.0, 1.0]);
    let image = Image2d::<Rgba<f32>>::from_slice(&queue, [4, 1], pixels.as_flattened()).unwrap();
    let mut out = queue.zeros::<f32>(1).unwrap();
    for (coordinates, addressing, filter, x, expected) in [
        (Coordinates::Pixels, Addressing::CLAMP_TO_EDGE, Filter::NEAREST, 9.0f32, 40.0),
        (Coordinates::Pixels, Addressing::CLAMP, Filter::NEAREST, 9.0, 0.0),
        (Coordinates::Pixels, Addressing::CLAMP_TO_EDGE, Filter::LINEAR, 2.0, 25.0),
        (Coordinates::Normalized, Addressing::REPEAT, Filter::NEAREST, 1.375, 20.0),
        (Coordinates::Normalized, Addressing::MIRRORED_REPEAT, Filter::NEAREST, 1.375, 30.0),
    ] {
        let held = Held::back(&queue);
        let sampler = Sampler::new(&queue, coordinates, addressing, filter).unwrap();
        assert_eq!(sampler.addressing_mode().unwrap(), addressing);
        // SAFETY: the sampler keeps the one work-item within the image.
        unsafe { look.args((&image, &sampler, x, &mut out)).launch(&queue, 1) }.unwrap();
        drop(sampler);
        held.let_go();
        assert_eq!(queue.download(&out).unwrap(), [expected], "{addressing} {filter}");
    }
    let repeating = Sampler::new(&queue, Coordinates::Pixels, Addressing::REPEAT, Filter::NEAREST);
    refused(repeating, InvalidInput, &["CL_ADDRESS_REPEAT needs normalised"]);
}

#[test]
fn an_image_and_its_buffer_are_the_same_memory() {
    let queue = queue();
    let buffer = queue.upload(&count(8)).unwrap();
    let mut image = Image1dBuffer::<Words>::from_buffer(&queue, [2], buffer).unwrap();
    queue.fill(&mut image.buffer_mut().unwrap().slice_mut(..4).unwrap(), 9).unwrap();
    assert_eq!(queue.download_image(&image).unwrap(), [9, 9, 9, 9, 5, 6, 7, 8]);
    queue.fill_image(image.region_mut([1], [1]).unwrap(), [3; 4]).unwrap();
    assert_eq!(queue.download(&image.buffer().unwrap()).unwrap(), [9, 9, 9, 9, 3, 3, 3, 3]);
    let mut bytes = Image1dBuffer::<Rgba<Unorm8>>::zeros(&queue, [4]).unwrap();
    queue.fill_image(bytes.region_mut([1], [3]).unwrap(), [0.0, 0.2, 1.0, 0.0]).unwrap();
    let filled = [0, 51, 255, 0];
    assert_eq!(queue.download_image(&bytes).unwrap(), [[0; 4], filled, filled, filled].concat());
    let short = Image1dBuffer::<Words>::from_buffer(&queue, [3], queue.zeros(8).unwrap());
    refused(short, InvalidInput, &["32 bytes", "at least 48"]);
    let cube = Image3d::<Words>::from_buffer(&queue, [2, 1, 1], queue.zeros(8).unwrap());
    refused(cube, InvalidInput, &["image3d_t cannot be stored in a buffer"]);
}

#[test]
fn a_buffer_with_padded_rows_is_a_flat_image() {
    let queue = queue();
    let wrap =
        |len| Image2d::<Words>::from_buffer(&queue, [1, 2], queue.upload(&count(len)).unwrap());
    let Ok(pitch @ 1..) = queue.device().image_pitch_alignment() else {
        refused(wrap(8), Unsupported, &["needs cl_khr_image2d_from_buffer"]);
        return skip("2-D images in buffers");
    };
    let image = wrap(2 * 4 * pitch as usize).unwrap();
    let second = [1, 2, 3, 4].map(|n| 4 * pitch + n);
    assert_eq!(queue.download_image(&image).unwrap(), [[1, 2, 3, 4], second].concat());
    if pitch > 1 {
        refused(wrap(8), InvalidInput, &["16 bytes apart", &format!("to {pitch} pixels")]);
    }
}

#[test]
fn depth_and_read_write_images_are_kinds_of_their_own() {
    let queue = queue();
    let has = |kind, access| !queue.context().image_formats(kind, access).unwrap().is_empty();
    if !has(ImageKind::Image2d, Access::ReadWrite)
        || !queue.device().has_extension("cl_khr_depth_images")
    {
        return skip("depth images and read_write images");
    }
    let source = "kernel void add(read_only image2d_depth_t depth, read_write image2d_t sum) {
        int2 at = (int2)(get_global_id(0), 0);
        write_imagef(sum, at, read_imagef(sum, at) + read_imagef(depth, at));
    }";
    let program = Program::builder().source("add.cl", source).option("-cl-std=CL3.0").build(&queue);
    let add = program.unwrap().kernel("add").unwrap();
    let depth = Image2d::<Depth<f32>>::from_slice(&queue, [2, 1], &[0.25, 0.5]).unwrap();
    let flat = Image2d::<R<f32>>::zeros(&queue, [2, 1]).unwrap();
    let mut sum = Image2d::<R<f32>>::from_slice(&queue, [2, 1], &[1.0, 2.0]).unwrap();
    // SAFETY: there is one work-item for each pixel of both images.
    unsafe {
        add.args((&depth, &mut sum)).launch(&queue, 2).unwrap();
        refused(
            add.args((&flat, &mut sum)).launch(&queue, 2),
            Signature,
            &["`&Image2d<Depth<_>>`"],
        );
        refused(add.args((&depth, &sum)).launch(&queue, 2), Signature, &["pass `&mut Image2d`"]);
    }
    assert_eq!(queue.download_image(&sum).unwrap(), [1.25, 2.5]);
}

#[test]
fn wrong_arguments_are_refused() {
    let queue = queue();
    let program = program(&queue);
    let (invert, look) = (program.kernel("invert").unwrap(), program.kernel("look").unwrap());
    let flat = |queue| Image2d::<Rgba<f32>>::zeros(queue, [1, 1]).unwrap();
    let (image, mut target) = (flat(&queue), flat(&queue));
    let cube = Image3d::<Rgba<f32>>::zeros(&queue, [2, 2, 2]).unwrap();
    let (buffer, mut out) = (queue.zeros::<f32>(4).unwrap(), queue.zeros::<f32>(1).unwrap());
    let other = isolated().build().unwrap();
    let sampler =
        Sampler::new(&other, Coordinates::Pixels, Addressing::CLAMP, Filter::NEAREST).unwrap();
    // SAFETY: none of these is launched.
    unsafe {
        let outcome = invert.args((&buffer, &mut target)).launch(&queue, 1);
        refused(
            outcome,
            Signature,
            &["read_only image2d_t in", "`&Buffer<f32>`", "pass `&Image2d`"],
        );
        refused(invert.args((7u64, &mut target)).launch(&queue, 1), Signature, &["got `u64`"]);
        refused(
            invert.args((&cube, &mut target)).launch(&queue, 1),
            Signature,
            &["got `&Image3d`"],
        );
        let outcome = invert.args((&image, &target)).launch(&queue, 1);
        refused(outcome, Signature, &["write_only image2d_t out", "pass `&mut Image2d`"]);
        let outcome = invert.args((&flat(&other), &mut target)).launch(&queue, 1);
        refused(outcome, InvalidInput, &["argument 0", "the image belongs to another context"]);
        let outcome = look.args((&image, 0u64, 0f32, &mut out)).launch(&queue, 1);
        refused(outcome, Signature, &["pass `&Sampler`"]);
        let outcome = look.args((&image, &sampler, 0f32, &mut target)).launch(&queue, 1);
        refused(outcome, Signature, &["got `&mut Image2d`; pass `&mut Buffer<f32>`"]);
        let outcome = look.args((&image, &sampler, 0f32, &mut out)).launch(&queue, 1);
        refused(outcome, InvalidInput, &["the sampler belongs to another context"]);
    }
}

#[test]
fn regions_larger_than_either_side_are_refused() {
    let queue = queue();
    let mut image = Image2d::<Rgba<u8>>::zeros(&queue, [4, 3]).unwrap();
    let mut other = Image2d::<Rgba<u8>>::zeros(&queue, [3, 4]).unwrap();
    refused(
        image.region([0, 2], [4, 2]),
        InvalidInput,
        &["[4, 2] at [0, 2]", "[4, 3]", "dimension 1"],
    );
    refused(image.region_mut([usize::MAX, 0], [2, 1]), InvalidInput, &["dimension 0"]);
    let parts = ["[4, 3] pixels", "are 48 elements", "has 47"];
    let mut short = queue.zeros::<u8>(47).unwrap();
    refused(queue.upload_image_into(&[0; 47], &mut image), InvalidInput, &parts);
    refused(queue.download_image_into(&image, &mut [0; 47]), InvalidInput, &parts);
    refused(queue.copy_image_to_buffer(&image, &mut short), InvalidInput, &parts);
    refused(queue.copy_buffer_to_image(&short, &mut image), InvalidInput, &parts);
    refused(queue.copy_image(&image, &mut other), InvalidInput, &["[4, 3]", "[3, 4]"]);
    refused(queue.fill_image(&mut image, [256; 4]), InvalidInput, &["256", "CL_UNSIGNED_INT8"]);
    refused(queue.fill_image(&mut image, [0.5; 4]), InvalidInput, &["0.5"]);
    refused(isolated().build().unwrap().map_image(&image), InvalidInput, &["another context"]);

    let nothing = image.region([4, 0], [0, 3]).unwrap();
    assert_eq!(queue.download_image(nothing).unwrap(), [0u8; 0]);
    assert!(queue.map_image(nothing).unwrap().rows().all(<[u8]>::is_empty));
}

#[test]
fn impossible_images_are_refused() {
    let queue = queue();
    let most = queue.device().image2d_max_width().unwrap();
    refused(
        Image2d::<Words>::zeros(&queue, [most + 1, 1]),
        InvalidInput,
        &[&format!("at most [{most},")],
    );
    refused(Image2d::<Words>::zeros(&queue, [3, 0]), InvalidInput, &["at least 1"]);
    refused(Image3d::<Words>::zeros(&queue, [2048; 3]), OutOfMemory, &["137438953472 bytes"]);
    let odd = ImageFormat::new(ChannelOrder::DEPTH, ChannelType::SIGNED_INT8);
    let outcome = Image::with_format(&queue, ImageKind::Image1d, &[4], odd);
    refused(outcome, Unsupported, &["CL_DEPTH/CL_SIGNED_INT8", "\n  CL_RGBA with ", "CL_FLOAT"]);
    refused(
        Image::with_format(&queue, ImageKind::Image2d, &[4], odd),
        InvalidInput,
        &["2 dimensions"],
    );
    let image = Image2d::<Words>::zeros(&queue, [1, 1]).unwrap();
    refused(
        image.cast::<D2, Rgba<f32>>(),
        InvalidInput,
        &["is not an image2d_t in CL_RGBA/CL_FLOAT"],
    );
}
