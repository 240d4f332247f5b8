//! `#[derive(Element)]`, C declarations from Rust, and the number types of other crates.

use oclet::vector::Float3;
use oclet::{Element, ErrorKind};

use crate::common::{queue, refused};

#[derive(Clone, Copy, Debug, Default, PartialEq, Element)]
#[repr(transparent)]
struct Kilograms(f32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Element)]
#[repr(C, packed)]
struct Tag {
    r#type: u8,
    id: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Element)]
#[repr(C, align(64))]
struct Body {
    position: Float3,
    mass: Kilograms,
    #[element(name = "self")]
    grid: [[i16; 3]; 2],
    tags: [Tag; 2],
    _pad: [u8; 22],
}

#[test]
fn a_struct_is_written_once_and_passed_by_value_and_in_buffers() -> oclet::Result<()> {
    oclet::kernels! {
        #[structs(Body, Tag)]
        struct Bodies = source("kernel void merge(global Body* all, Body other, Tag tag, float extra) {
            global Body* body = all + get_global_id(0);
            body->position += other.position;
            body->mass += other.mass + extra;
            body->self[1][2] = __alignof__(Body);
            body->tags[1] = tag;
        }");
        // SAFETY: each work-item uses its own element.
        #[unsafe(vouch(global = all.len()))]
        fn merge(all: &mut [Body], other: Body, tag: Tag, extra: Kilograms);
    }
    let queue = queue();
    let body = Body { position: [1.0, 2.0, 3.0].into(), mass: Kilograms(2.0), ..Body::default() };
    let (mut all, tag) = (queue.upload(&[Body::default(), body])?, Tag { r#type: 1, id: 70_000 });
    Bodies::build(&queue)?.merge(&mut all, body, tag, Kilograms(0.5)).launch(&queue)?;
    let merged = queue.download(&all)?[1];
    assert_eq!((*merged.position, merged.mass), ([2.0, 4.0, 6.0], Kilograms(4.5)));
    assert_eq!((merged.grid, merged.tags[1]), ([[0; 3], [0, 0, 64]], tag));
    Ok(())
}

#[test]
fn another_layout_fails_at_build() {
    #[derive(Clone, Copy, Element)]
    #[repr(C)]
    struct Particle {
        mass: f32,
        place: [f32; 3],
    }
    oclet::kernels! {
        struct Particles = source("typedef struct { float mass; float3 place; } Particle;
                                   kernel void drift(global Particle* all) {}");
        fn drift(all: &mut [Particle]);
    }
    let parts =
        ["field `place`", "offset 4", "offset 16", "declared: fn drift(all: &mut [Particle])"];
    refused(Particles::build(&queue()), ErrorKind::Signature, &parts);
}

#[cfg(all(feature = "half", feature = "num-complex"))]
#[test]
fn halves_and_complex_numbers_reach_the_kernel() -> oclet::Result<()> {
    use half::f16;
    use num_complex::Complex32;

    /// Its `factor` is at an offset that a `float2` would not take by itself.
    #[derive(Clone, Copy, Element)]
    #[repr(C)]
    struct Turn {
        gain: f32,
        factor: Complex32,
    }
    oclet::kernels! {
        #[structs(Turn)]
        struct Signal = source("kernel void turn(global float2* z, global half* h, Turn by, float2 add) {
            float2 a = *z, b = by.factor;
            *z = (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x) + add;
            vstore_half(by.gain * vload_half(0, h), 0, h);
        }");
        // SAFETY: it uses one element of each.
        #[unsafe(vouch(global = 1, !z.is_empty(), !h.is_empty()))]
        fn turn(z: &mut [Complex32], h: &mut [f16], by: Turn, add: Complex32);
    }
    let queue = queue();
    let (start, add) = (Complex32::new(1.0, 2.0), Complex32::new(0.5, 0.25));
    let by = Turn { gain: 3.0, factor: Complex32::new(3.0, -4.0) };
    let (mut z, mut h) = (queue.upload(&[start])?, queue.upload(&[f16::from_f32(1.5)])?);
    Signal::build(&queue)?.turn(&mut z, &mut h, by, add).launch(&queue)?;
    assert_eq!(queue.download(&z)?, [start * by.factor + add]);
    assert_eq!(queue.download(&h)?, [f16::from_f32(4.5)]);
    Ok(())
}
