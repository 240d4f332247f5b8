//! Signatures and struct layouts, as each driver's compiler sees them.

use std::mem::offset_of;

use oclet::ErrorKind::Signature;
use oclet::vector::Float3;
use oclet::{DataType, Element, Field, Layout, ParameterKind, Program, Queue, StructLayout};

use crate::common::{compiles_cpp, queue, refused, skip};
use crate::scratch::{Folder, answer, kernel_names};

fn build(queue: &Queue, text: &str) -> Program {
    Program::builder().source("k.cl", text).build(queue).unwrap()
}

fn resolved(program: &Program) -> Vec<String> {
    program.signatures()[0].parameters().iter().map(|parameter| parameter.resolved()).collect()
}

#[test]
fn typedefs_are_resolved_and_survive_the_cache() {
    let (queue, folder) = (queue(), Folder::new());
    let text = "
        typedef float real; typedef real value; typedef value pair[2]; typedef uchar16 wide;
        typedef enum { BELOW = -1 } Sign; typedef void Any; struct Hidden;
        typedef struct { char a; float3 b; } Point;
        kernel void k(global const value* restrict a, local volatile pair* b, constant wide* c,
                      Sign d, global Any* e, global struct Hidden* f, Point g, signed char h,
                      unsigned short i, global bool* j) {}";
    let program = Program::builder().source("k.cl", text).cache(Some(folder.cache()));
    let (fresh, cached) = (program.build(&queue).unwrap(), program.build(&queue).unwrap());
    let types =
        "float*, float[2]*, uchar16*, int, void*, struct Hidden*, Point, char, ushort, uchar*";
    assert_eq!(resolved(&fresh).join(", "), types);
    let parameters = fresh.signatures()[0].parameters();
    assert_eq!(parameters[0].to_string(), "global const value* restrict a");
    assert_eq!(parameters[1].to_string(), "local volatile pair* b");
    let point = DataType::Struct { name: "Point".into(), size: 32, align: 16 };
    assert_eq!(parameters[6].kind(), &ParameterKind::Value(point));
    assert!(cached.is_cached() && cached.signatures()[0].is_checked());
    assert_eq!(cached.signatures(), fresh.signatures());
}

#[test]
fn images_samplers_and_rows_print_as_they_are_declared() {
    let queue = queue();
    if !queue.device().image_support().unwrap() {
        return skip("images");
    }
    let prototype = "kernel void k(read_only image2d_t a, write_only image1d_t b, nearest c, \
                     global float (*d)[3][4])";
    let program = build(&queue, &format!("typedef sampler_t nearest; {prototype} {{}}"));
    assert_eq!(program.signatures()[0].to_string(), prototype);
    assert_eq!(resolved(&program), ["image2d_t", "image1d_t", "sampler_t", "float[3][4]*"]);
}

#[test]
fn names_of_built_in_functions_stay_as_the_user_wrote_them() {
    let queue = queue();
    let prototype = "kernel void step(global struct dot* min, int length, int _cl_own)";
    let program = build(&queue, &format!("struct dot {{ int max; }}; {prototype} {{}}"));
    assert_eq!(program.kernel("step").unwrap().signature().to_string(), prototype);
    assert_eq!(program.describe_struct("struct dot").unwrap().fields()[0].name(), "max");
}

#[test]
fn a_kernel_without_parameters_runs_beside_checked_ones() {
    let (queue, folder) = (queue(), Folder::new());
    let text = "typedef int whole; kernel void answer(global whole* out) { *out = 7; }
                kernel void idle(void) {}";
    let builder = Program::builder().source("k.cl", text).cache(Some(folder.cache()));
    for is_cached in [false, true] {
        let program = builder.build(&queue).unwrap();
        assert_eq!((program.is_cached(), resolved(&program)), (is_cached, vec!["int*".into()]));
        // SAFETY: the kernel does nothing.
        unsafe { program.kernel("idle").unwrap().args(()).launch(&queue, 1) }.unwrap();
        assert_eq!(answer(&queue, &program), 7);
    }
}

#[test]
fn kernels_keep_the_order_of_the_source() {
    let names = ["zeta", "alpha", "mu", "beta", "omega"];
    let text = names.map(|name| format!("kernel void {name}() {{}}\n")).concat();
    assert_eq!(kernel_names(&build(&queue(), &text)), names);
}

#[test]
fn a_struct_is_described_by_the_compiler() {
    let text = "
        typedef struct Inner { short s; } Inner;
        typedef struct {
            char a, b[3];
        #if 0
            double gone;
        #endif
            float3 v; /* int comment; */
            Inner grid[2][3];
        } Body;
        typedef Body Alias;
        typedef union { int i; float f; } Either;";
    let program = build(&queue(), text);
    let body = program.describe_struct("Alias").unwrap();
    let fields =
        body.fields().iter().map(|f| format!("{} {} {}", f.offset(), f.data_type(), f.name()));
    assert!(
        fields.eq(["0 char a", "1 char[3] b", "16 float3 v", "32 Inner[2][3] grid"]),
        "{body:?}"
    );
    assert_eq!((body.size(), body.align(), body.is_complete()), (48, 16, true));
    assert_eq!(body.unconfirmed(), ["gone"]);
    assert!(!program.describe_struct("Either").unwrap().is_complete());
    refused(program.describe_struct("int x; Body"), Signature, &["no struct called"]);
}

/// Declares a struct that has no padding.
macro_rules! element {
    ($name:ident { $($field:ident: $type:ty),* }) => {
        #[derive(Clone, Copy, Default)]
        #[repr(C)]
        struct $name { $($field: $type),* }

        // SAFETY: the fields are elements, and fill the struct.
        unsafe impl Element for $name {
            const LAYOUT: &'static Layout = &Layout::Struct(&StructLayout::new::<Self>(
                stringify!($name),
                &[$(Field::new(stringify!($field), offset_of!(Self, $field), <$type>::LAYOUT)),*],
            ));
        }
    };
}

/// Passes a struct to the kernel `k`, and returns what that stores.
fn pass<T: Element>(queue: &Queue, program: &Program, value: T) -> oclet::Result<i32> {
    let (input, mut out) = (queue.upload(&[value])?, queue.zeros::<i32>(1)?);
    // SAFETY: the kernels read one element and write one.
    unsafe { program.kernel("k")?.args((&input, &mut out)).launch(queue, 1) }?;
    Ok(queue.download(&out)?[0])
}

#[test]
fn a_struct_with_another_layout_is_refused_naming_the_field_and_both_offsets() {
    element!(Right { id: i32, _pad: [i32; 3], at: Float3 });
    element!(Packed { id: i32, at: [f32; 3] });
    element!(Retyped { id: f32, _pad: [i32; 3], at: Float3 });
    element!(Short { id: i32 });
    let queue = queue();
    let text = "typedef struct { int id; float3 at; } Body;
                kernel void k(global const Body* in, global int* out) { *out = in->id + in->at.z; }";
    let program = build(&queue, text);
    let right = Right { id: 40, _pad: [0; 3], at: [0.0, 1.0, 2.0].into() };
    assert_eq!(pass(&queue, &program, right).unwrap(), 42);
    let parts = ["`at` is `[f32; 3]` at offset 4 in Rust", "`float3` at offset 16 on the device"];
    refused(pass(&queue, &program, Packed::default()), Signature, &parts);
    refused(pass(&queue, &program, Retyped::default()), Signature, &["`id` is `f32`", "`int`"]);
    refused(pass(&queue, &program, Short::default()), Signature, &["4 bytes in Rust and 32"]);
}

#[test]
fn atomic_fields_are_their_numbers_under_newer_standards() {
    element!(Counter { count: i32, steps: [u32; 2] });
    let queue = queue();
    if queue.device().opencl_version() < oclet::Version::V3_0 {
        return skip("OpenCL C 3.0");
    }
    let text = "typedef struct { atomic_int count; uint steps[2]; } Counter;
                kernel void k(global const Counter* in, global int* out) { *out = in->steps[1]; }";
    let program = Program::builder().source("k.cl", text).option("-cl-std=CL3.0");
    let counter = Counter { count: 0, steps: [1, 7] };
    assert_eq!(pass(&queue, &program.build(&queue).unwrap(), counter).unwrap(), 7);
}

#[test]
fn types_and_structs_are_resolved_in_cpp_as_in_c() {
    element!(Right { id: i32, steps: [u32; 2], count: i32 });
    element!(Retyped { id: i32, steps: [f32; 2], count: i32 });
    let queue = queue();
    if !compiles_cpp(&queue) {
        return;
    }
    let text = "
        namespace units { using real = float; } typedef const units::real pair[2];
        enum class Sign : short { below = -1 }; typedef void Any; typedef sampler_t nearest;
        typedef read_only image2d_t picture;
        kernel void types(global units::real* a, constant pair* b, Sign c, global Any* d,
                          nearest e, picture f) {}
        struct Body { int id; volatile uint steps[2]; atomic_int count; };
        kernel void k(global const Body* in, global int* out) { *out = in->steps[1]; }";
    let program = Program::builder().source("k.clcpp", text).option("-cl-std=CLC++");
    let program = program.build(&queue).unwrap();
    assert_eq!(
        resolved(&program).join(", "),
        "float*, float[2]*, short, void*, sampler_t, image2d_t"
    );
    assert_eq!(pass(&queue, &program, Right { id: 0, steps: [1, 7], count: 0 }).unwrap(), 7);
    refused(pass(&queue, &program, Retyped::default()), Signature, &["`steps[0]` is `f32`"]);
}
