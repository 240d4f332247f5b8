//! `kernels!`: typed calls, embedded sources and the check at build.

use oclet::image::{Rgba, Unorm8};
use oclet::vector::Float4;
use oclet::{
    Addressing, Coordinates, ErrorKind, Filter, Image2d, Local, NdRange, Sampler, Severity,
};

use crate::common::{alone, queue, refused, skip};

const OFFSET: i32 = 7;

oclet::kernels! {
    /// Reaches a header in every way that there is.
    #[include_dir("../data/declared/include")]
    #[define(OFFSET = OFFSET * 2, CHOSEN = "\"chosen.h\"", FLAG, "TWICE(x)" = "(2 * (x))")]
    #[header("table.h" = format!("#define TABLE {}", 4 * 1000), "../data/declared/pasted.h")]
    #[option("-DOPTION=600000")]
    struct Files = "../data/declared/first.cl", "../data/declared/second.cl";
    fn total(out: &mut [i32]);

    struct Kinds = source("
        typedef float real;
        kernel void scale(global real* y, constant float4* x, real by) { *y = by * x->w; }
        kernel void swap(global int* x, local int* tile, global int* bias, global const int* extra,
                         global int* seen) {
            tile[get_local_id(0)] = x[get_local_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            x[get_local_id(0)] = tile[1 - get_local_id(0)] + *bias + (extra ? *extra : 0);
            if (seen) seen[get_local_id(0)] = 1;
        }
        kernel void build(global int* type) { *type = N; }
        #define FIVE(p) int p##0, int p##1, int p##2, int p##3, int p##4
        kernel void many(global int* out, FIVE(a), FIVE(b), FIVE(c), FIVE(d), FIVE(e)) { *out = a0 - e4; }
    ");
    fn scale(y: &mut [f32], x: &[Float4], by: f32);
    fn swap(x: &mut [i32], tile: Local<i32>, bias: ReadOnly<&[i32]>, extra: Option<&[i32]>, seen: Option<&mut [i32]>);
    #[name = "build"]
    fn store(r#type: &mut [i32]);
    fn many(
        out: &mut [i32], a0: i32, a1: i32, a2: i32, a3: i32, a4: i32, b0: i32, b1: i32, b2: i32,
        b3: i32, b4: i32, c0: i32, c1: i32, c2: i32, c3: i32, c4: i32, d0: i32, d1: i32, d2: i32,
        d3: i32, d4: i32, e0: i32, e1: i32, e2: i32, e3: i32, e4: i32,
    );
}

#[test]
fn sources_and_headers_are_embedded() {
    if !alone(&[]) {
        return;
    }
    std::env::set_current_dir(std::env::temp_dir()).unwrap();
    let queue = queue();
    let (files, mut out) = (Files::build(&queue).unwrap(), queue.zeros(1).unwrap());
    // SAFETY: it writes one element.
    unsafe { files.total(&mut out).launch(&queue, 1) }.unwrap();
    assert_eq!(queue.download(&out).unwrap(), [87_654_321 + 2 * 14 + 1]);
}

#[test]
fn every_kind_of_parameter_is_passed() -> oclet::Result<()> {
    let queue = queue();
    let kinds = Kinds::build_with(&queue, |builder| builder.define("N", 9))?;
    let (mut y, x) = (queue.zeros(2)?, queue.upload(&[Float4::new([0.0, 0.0, 0.0, 1.5])])?);
    let (mut pair, one, mut seen) =
        (queue.upload(&[10, 20])?, queue.upload(&[1])?, queue.zeros(2)?);
    let (tile, group) = (Local::new(2), NdRange::new(2).local(2));
    // SAFETY: each kernel uses one element of an array for each work-item.
    unsafe {
        kinds.scale(&mut y.slice_mut(1..)?, &x, 2.0).launch(&queue, 1)?;
        assert_eq!(queue.download(&y)?, [0.0, 3.0]);
        kinds.swap(&mut pair, tile, &one, None, None).launch(&queue, group)?;
        assert_eq!(queue.download(&pair)?, [21, 11]);
        kinds.swap(&mut pair, tile, &one, Some(&one), Some(&mut seen)).launch(&queue, group)?;
        assert_eq!((queue.download(&pair)?, queue.download(&seen)?), (vec![13, 23], vec![1, 1]));
        kinds.clone().store(&mut seen).launch(&queue, 1)?;
        kinds
            .many(
                &mut pair, 50, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                8,
            )
            .launch(&queue, 1)?;
    }
    assert_eq!((queue.download(&seen)?[0], queue.download(&pair)?[0]), (9, 42));
    Ok(())
}

#[test]
fn diagnostics_of_inline_source_are_at_the_rust_line() {
    let error = Kinds::build(&queue()).unwrap_err();
    let first =
        error.diagnostics().iter().find(|found| found.severity() == Severity::Error).unwrap();
    let line = include_str!("declared.rs").lines().nth(first.line().unwrap() - 1).unwrap();
    assert!(
        first.file().unwrap().ends_with("declared.rs") && line.contains("*type = N;"),
        "{error}"
    );
}

#[test]
fn declarations_that_disagree_fail_at_build_and_show_both_signatures() {
    oclet::kernels! {
        struct Wrong = source("
            typedef float real;
            #define KERNEL(name) kernel void name(global real* y, uint nx, uint ny) {}
            KERNEL(types) KERNEL(count) KERNEL(access) KERNEL(kind) KERNEL(order) KERNEL(right)
        ");
        fn types(y: &mut [f64], nx: u32, ny: u32);
        fn count(y: &mut [f32], nx: u32);
        fn access(y: &[f32], nx: u32, ny: u32);
        fn kind(y: u64, nx: u32, ny: u32);
        fn order(y: &mut [f32], ny: u32, nx: u32);
        fn rihgt(y: &mut [f32], nx: u32, ny: u32);
        fn right(renamed: &mut [f32], nx: u32, height: u32);
    }
    let outcome = Wrong::build(&queue());
    assert!(!outcome.as_ref().unwrap_err().message().contains("fn right"));
    let parts = [
        "declared: fn types(y: &mut [f64], nx: u32, ny: u32)",
        "compiled: kernel void types(global real* y, uint nx, uint ny)",
        "which is `float*`",
        "3 parameters, not 2",
        "could write through that pointer",
        "but got `u64`",
        "`ny` is parameter 2 there, not 1",
        "did you mean `right`?",
    ];
    refused(outcome, ErrorKind::Signature, &parts);
}

#[test]
fn images_and_samplers_can_be_declared_and_measured() -> oclet::Result<()> {
    oclet::kernels! {
        struct Reds = source("kernel void reds(read_only image2d_t from, sampler_t how, global float* to) {
            to[get_global_id(0)] = read_imagef(from, how, (float2)(get_global_id(0) + 0.5f, 0.5f)).x;
        }");
        // SAFETY: each work-item reads a pixel of the first row and writes an element of its own.
        #[unsafe(vouch(global = to.len(), to.len() == from.size()[0]))]
        fn reds(from: &Image2d<Rgba<Unorm8>>, how: &Sampler, to: &mut [f32]);
    }
    let queue = queue();
    if !queue.device().image_support()? {
        skip("images");
        return Ok(());
    }
    let image = Image2d::from_slice(&queue, [2, 1], &[0, 1, 2, 3, 255, 5, 6, 7])?;
    let how =
        Sampler::new(&queue, Coordinates::Pixels, Addressing::CLAMP_TO_EDGE, Filter::NEAREST)?;
    let (kernels, mut reds) = (Reds::build(&queue)?, queue.zeros(2)?);
    kernels.reds(&image, &how, &mut reds).launch(&queue)?;
    assert_eq!(queue.download(&reds)?, [0.0, 1.0]);
    let outcome = kernels.reds(&image, &how, &mut queue.zeros(3)?).launch(&queue);
    refused(outcome, ErrorKind::InvalidInput, &["from.size()[0] = 2"]);
    Ok(())
}
