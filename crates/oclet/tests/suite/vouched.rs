//! Kernels that their author has vouched for.

use oclet::vector::Uint2;
use oclet::{Element, ErrorKind, Grain, Local};

use crate::common::{compiles_cpp, queue, refused, skip};

const GROUP: usize = 4;

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Size {
    sides: Uint2,
}

oclet::kernels! {
    #[structs(Size)]
    struct Vouched = source("
        kernel void ids(global uint* x, uint nx, uint ny) {
            size_t i = get_global_id(0), j = get_global_id(1);
            if (i < nx && j < ny) x[j * nx + i] = 10 * j + i;
        }
        kernel void groups(global uint* x, local uint* tile, global const uint* add, Size size) {
            tile[get_local_id(0)] = get_local_size(0) + (add ? add[get_group_id(0)] : 0);
            if (get_local_id(0) == 0) x[get_group_id(0)] = tile[0];
        }
        kernel void either(global uint* x, global const uint* flag) { if (!flag) *x = 1; }
        kernel void idle(long a, ulong b) {}
    ");

    // SAFETY: a work-item inside nx × ny writes its own cell.
    #[unsafe(vouch(cover = [nx, ny], x.len() >= nx * ny))]
    fn ids(x: &mut [u32], nx: u32, ny: u32);

    // SAFETY: a work-item uses its own part of `tile`, and a group its own of the others.
    #[unsafe(vouch(
        global = size.sides[0].next_multiple_of(GROUP),
        local = GROUP,
        tile.len() == GROUP && !(x.len() < size.sides[0].div_ceil(GROUP)),
        add.is_none() || add.len() == x.len(),
    ))]
    fn groups(x: &mut [u32], tile: Local<u32>, add: Option<&[u32]>, size: Size);

    // SAFETY: it writes one element, and only if `flag` is null.
    #[unsafe(vouch(global = 1, flag.is_some() || !x.is_empty()))]
    fn either(x: &mut [u32], flag: Option<&[u32]>);

    // SAFETY: it does nothing.
    #[unsafe(vouch(global = a.min(1), b * b * b > 0, b / a != -7))]
    fn idle(a: i64, b: u64);
}

#[test]
fn a_vouched_call_is_safe_and_has_its_range() -> oclet::Result<()> {
    let queue = queue();
    let (kernels, mut x) = (Vouched::build(&queue)?, queue.zeros(6)?);
    kernels.ids(&mut x, 3, 2).launch_with_event(&queue)?.wait()?;
    assert_eq!(queue.download(&x)?, [0, 1, 2, 10, 11, 12]);
    kernels.ids(&mut queue.zeros(0)?, 0, 5).launch(&queue)?;

    let (size, add) = (Size { sides: [5, 0].into() }, queue.upload(&[100; 6])?);
    kernels.groups(&mut x, Local::new(4), None, size).launch(&queue)?;
    assert_eq!(queue.download(&x)?, [4, 4, 2, 10, 11, 12]);
    kernels.groups(&mut x, Local::new(4), Some(&add), size).launch(&queue)?;
    assert_eq!(queue.download(&x)?[..3], [104, 104, 2]);
    let outcome =
        kernels.groups(&mut x, Local::new(4), Some(&add.slice(..1)?), size).launch(&queue);
    refused(outcome, ErrorKind::InvalidInput, &["add.len() = 1, x.len() = 6"]);
    Ok(())
}

#[test]
fn an_empty_array_is_none_to_the_terms_and_null_to_the_kernel() -> oclet::Result<()> {
    let queue = queue();
    let (kernels, mut x) = (Vouched::build(&queue)?, queue.zeros(1)?);
    let (empty, full) = (queue.zeros(0)?, queue.zeros(1)?);
    let outcome = kernels.either(&mut queue.zeros(0)?, Some(&empty)).launch(&queue);
    refused(outcome, ErrorKind::InvalidInput, &["flag.is_some() = 0"]);
    kernels.either(&mut x, Some(&full.slice(..0)?)).launch(&queue)?;
    assert_eq!(queue.download(&x)?, [1]);
    Ok(())
}

#[test]
fn no_term_wraps() -> oclet::Result<()> {
    let queue = queue();
    let (kernels, mut x) = (Vouched::build(&queue)?, queue.zeros(6)?);
    let refuse = |outcome, message| refused(outcome, ErrorKind::InvalidInput, &[message]);
    refuse(
        kernels.ids(&mut x, 65_536, 65_536).launch(&queue),
        "ids: the condition `x.len() >= nx * ny` does not hold: x.len() = 6, nx = 65536, ny = 65536",
    );
    let size = Size { sides: [u32::MAX, 0].into() };
    refuse(kernels.groups(&mut x, Local::new(4), None, size).launch(&queue), "4294967295");
    refuse(kernels.idle(1, u64::MAX).launch(&queue), "`b * b * b > 0` overflows");
    refuse(kernels.idle(0, 1).launch(&queue), "divides by zero");
    refuse(kernels.idle(-1, 7).launch(&queue), "`b / a != -7` does not hold");
    refuse(kernels.idle(-1, 1).launch(&queue), "the size `a.min(1)` is negative");
    kernels.idle(i64::MAX, 1 << 40).launch(&queue)?;
    assert_eq!(queue.download(&x)?, [0; 6]);
    Ok(())
}

#[test]
fn shared_memory_goes_where_a_buffer_does() -> oclet::Result<()> {
    let queue = queue();
    let mut x = match queue.svm(2, Grain::Coarse) {
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            skip("shared virtual memory");
            return Ok(());
        }
        outcome => outcome?,
    };
    Vouched::build(&queue)?.ids(&mut x, 1, 2).launch(&queue)?;
    assert_eq!(queue.download(&x)?, [0, 10]);
    Ok(())
}

#[test]
fn a_typedef_is_checked_in_cpp_too() -> oclet::Result<()> {
    oclet::kernels! {
        #[option("-cl-std=CLC++")]
        struct Halves = source("typedef REAL real;
            kernel void fill(global real* o) { o[get_global_id(0)] = 1.5f; }");
        // SAFETY: each work-item has one element.
        #[unsafe(vouch(global = o.len()))]
        fn fill(o: &mut [f32]);
    }
    let queue = queue();
    if !compiles_cpp(&queue) {
        return Ok(());
    }
    // SAFETY: the promise holds for any type that agrees with the declaration.
    let build = |real| unsafe { Halves::build_with(&queue, |b| b.define("REAL", real)) };
    refused(build("long"), ErrorKind::Signature, &["which is `long*`", "`&mut Buffer<f32>`"]);
    let mut x = queue.zeros(3)?;
    build("float")?.fill(&mut x.slice_mut(..2)?).launch(&queue)?;
    assert_eq!(queue.download(&x)?, [1.5, 1.5, 0.0]);
    Ok(())
}

#[test]
fn a_parameter_that_cannot_be_checked_fails_the_build_only_if_vouched() -> oclet::Result<()> {
    oclet::kernels! {
        struct Hidden = source("struct Secret; kernel void hidden(global struct Secret* p) {}");
        // SAFETY: it does nothing.
        #[unsafe(vouch(global = 1))]
        fn hidden(p: &mut [f32]);

        // The macro spoils the code that asks the compiler about types.
        struct Spoiled = source("typedef long whole; kernel void spoiled(whole n) {}
            #define enum 1");
        // SAFETY: it does nothing.
        #[unsafe(vouch(global = 1))]
        fn spoiled(n: u8);

        struct Unvouched = source("struct Secret; kernel void hidden(global struct Secret* p) {}");
        fn hidden(p: &mut [f32]);
    }
    let queue = queue();
    refused(Hidden::build(&queue), ErrorKind::Signature, &["`hidden` is vouched", "type of `p`"]);
    refused(Spoiled::build(&queue), ErrorKind::Signature, &["`spoiled` is vouched", "type of `n`"]);
    Unvouched::build(&queue).map(drop)
}
