//! `oclet run` with images and samplers.

use png::{BitDepth, ColorType};

use crate::common::{Run, oclet, skip};
use crate::run::Folder;

const KERNELS: &str = "
#define AT (int2)(get_global_id(0), get_global_id(1))
kernel void flip(read_only image2d_t from, write_only image2d_t to) {
    write_imagef(to, AT, read_imagef(from, (int2)(get_image_width(from) - 1 - AT.x, AT.y)));
}
kernel void sample(read_only image2d_t from, sampler_t how, float2 at, global float4* to) {
    *to = read_imagef(from, how, at);
}
kernel void voxel(read_only image3d_t from, global uint4* to) { *to = read_imageui(from, (int4)(3, 2, 1, 0)); }
";

fn folder() -> Option<Folder> {
    if oclet(&["info", "IMAGE_SUPPORT", "--json"]).run().stdout.contains("false") {
        skip("a device with images");
        return None;
    }
    Some(Folder::new(KERNELS))
}

fn encode(size: [u32; 2], colours: ColorType, depth: BitDepth, samples: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size[0], size[1]);
    encoder.set_color(colours);
    encoder.set_depth(depth);
    if colours == ColorType::Indexed {
        encoder.set_palette(&[10, 10, 10, 200, 200, 200][..]);
    }
    let mut writer = encoder.write_header().unwrap();
    match samples {
        [] => writer.write_chunk(png::chunk::IDAT, &[]).unwrap(),
        _ => writer.write_image_data(samples).unwrap(),
    }
    drop(writer);
    file
}

fn decode(file: Vec<u8>) -> (ColorType, Vec<u8>) {
    let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
    let mut samples = vec![0; reader.output_buffer_size().unwrap()];
    (reader.next_frame(&mut samples).unwrap().color_type, samples)
}

#[test]
fn every_kind_of_png_is_the_same_picture() {
    let Some(folder) = folder() else { return };
    for (colours, depth, samples) in [
        (ColorType::Rgba, BitDepth::Eight, &[10, 10, 10, 255, 200, 200, 200, 255][..]),
        (ColorType::Rgb, BitDepth::Eight, &[10, 10, 10, 200, 200, 200]),
        (ColorType::Grayscale, BitDepth::Eight, &[10, 200]),
        (ColorType::Grayscale, BitDepth::Sixteen, &[10, 0, 200, 255]),
        (ColorType::Indexed, BitDepth::One, &[0b0100_0000]),
    ] {
        folder.write("in.PNG", encode([2, 1], colours, depth, samples));
        folder
            .run("--kernel flip --global 2,1 from=@in.PNG to=zeros:1x2 --save to=out.png")
            .succeeds(&[]);
        let expected = vec![200, 200, 200, 255, 10, 10, 10, 255];
        assert_eq!(decode(folder.read("out.png")), (ColorType::Rgba, expected), "{colours:?}");
    }
    let words = "--kernel flip --global 2,1 from=@in.PNG to=unorm16:zeros:1x2x3 --save to=out.png";
    folder.run(words).succeeds(&[]);
    assert_eq!(decode(folder.read("out.png")), (ColorType::Rgb, [[200; 6], [10; 6]].concat()));
}

#[test]
fn arrays_are_images_and_samplers_apply() {
    let Some(folder) = folder() else { return };
    if !folder.numpy(
        "np.save('rgb', np.arange(18, dtype='>f4').reshape(2, 3, 3))
np.save('cube', np.arange(96, dtype='u1').reshape(2, 3, 4, 4))",
    ) {
        return;
    }
    let words = "from=@rgb.npy to=zeros:2x3 --save to=flipped.npy --save from=same.npy";
    folder.run(&format!("--kernel flip --global 3,2 {words}")).succeeds(&[]);
    folder.numpy(
        "rgb, flipped = np.load('rgb.npy'), np.load('flipped.npy')
assert np.array_equal(flipped[..., :3], rgb[:, ::-1]) and (flipped[..., 3] == 1).all()
assert np.array_equal(np.load('same.npy'), rgb)",
    );
    for (words, expected) in [
        ("how=sampler at=-5,0.5", "[0.0, 1.0, 2.0, 1.0]"),
        ("how=sampler:linear at=1,0.5", "[1.5, 2.5, 3.5, 1.0]"),
        ("how=sampler:repeat,normalized at=1.5,0.25", "[3.0, 4.0, 5.0, 1.0]"),
    ] {
        let words =
            format!("--kernel sample --global 1 from=@rgb.npy to=zeros:1 --print to {words}");
        folder.run(&words).succeeds(&[expected]);
    }
    let words = "--kernel voxel --global 1 from=uint8:@cube.npy to=zeros:1 --print to";
    folder.run(words).succeeds(&["[92, 93, 94, 95]"]);
}

#[test]
fn pictures_and_samplers_that_do_not_fit_are_refused() {
    let Some(folder) = folder() else { return };
    let sound = encode([1, 1], ColorType::Grayscale, BitDepth::Eight, &[1]);
    folder.write("in.png", &sound);
    folder.write("cut.png", &sound[..45]);
    folder.write("liar.png", encode([30_000, 30_000], ColorType::Rgba, BitDepth::Eight, &[]));
    for (words, status, part) in [
        ("from=@cut.png how=sampler", 1, "cannot read cut.png"),
        ("from=@liar.png how=sampler", 1, "claims 30000 × 30000 pixels"),
        ("from=float32:@in.png how=sampler", 1, "holds uint8"),
        ("from=zeros:4 how=sampler", 2, "2 axes"),
        ("from=1,2 how=sampler", 2, "@FILE.png"),
        ("from=@in.png how=1", 2, "sampler:"),
        ("from=@in.png how=sampler:linear,nearest", 2, "unexpected `nearest`"),
        ("from=@in.png how=sampler:repeat", 1, "normalised coordinates"),
        ("from=@in.png how=sampler --save to=to.png", 1, "save it as .npy"),
    ] {
        folder
            .run(&format!("--kernel sample --global 1 at=0,0 to=zeros:1x1x1 {words}"))
            .fails(status, &[part]);
    }
}

#[test]
fn channels_suit_the_function_that_reads_them() {
    let Some(folder) = folder() else { return };
    folder.write(
        "k.cl",
        "#define AT (int2)(0)
         kernel void whole(read_only image2d_t from, write_only image2d_t to) {
             write_imageui(to, AT, 100 * read_imageui(from, AT));
         }
         kernel void sign(read_only image2d_t from, global int4* to) { *to = read_imagei(from, AT); }",
    );
    folder.write("in.png", encode([1, 1], ColorType::Rgba, BitDepth::Eight, &[10, 20, 30, 40]));
    folder.write("in.raw", [1, 2, 3, 4]);
    let run = |words| folder.run(&format!("--global 1 --print to --kernel {words}"));
    run("whole from=@in.png to=zeros:1x1").succeeds(&["[[[1000, 2000, 3000, 4000]]]"]);
    run("whole from=uint8:@in.raw:1x1x4 to=zeros:1x1").succeeds(&["[[[100, 200, 300, 400]]]"]);
    run("whole from=@in.raw to=zeros:1x1").fails(2, &["needs its shape"]);
    run("sign from=@in.png to=zeros:1").fails(1, &["read_imagei", "int32:@in.png"]);
    run("sign from=int32:@in.png to=zeros:1").succeeds(&["[[10, 20, 30, 40]]"]);
    run("sign from=range:1x1:-2 to=zeros:1").succeeds(&["[[-2, -1, 0, 1]]"]);
}

#[test]
fn a_picture_is_expected_to_within_its_levels() {
    let Some(folder) = folder() else { return };
    let words = "--kernel flip --global 3,2 from=random:2x3 to=zeros:2x3";
    folder.run(&format!("{words} --save to=to.png --save to=to.tif")).succeeds(&[]);
    folder.run(&format!("{words} --expect to=to.png --expect to=to.tif")).fails(0, &["all 24"]);
    folder.run(&format!("{words} --expect from=to.png")).fails(1, &["differ from to.png"]);
}
