//! `oclet run` and `oclet bindgen` with structs as real headers write them.

use crate::common::{Run, oclet};
use crate::run::Folder;

const KERNELS: &str = r#"
#ifdef __cplusplus
extern "C" {
#endif
#define DECLARE(T) typedef struct { T gain; int steps; } settings_##T
DECLARE(float);
typedef struct { float weight; } Weight;
typedef struct { int kind; union { int cell; float radius; }; struct { short a, b; } part; } Shape;
typedef union { struct { float x, y; }; struct { float real, imag; }; } cfloat_t;
typedef struct { char first; char (hidden); int last; } Odd;
typedef struct { float4 place; cfloat_t größe; } Body;
kernel void apply(global Weight* w, settings_float s) { w[1].weight *= s.gain * s.steps; }
kernel void shape(global Shape* s) { s->kind += 3; s->cell += 7; s->part.b += 9; }
kernel void turn(global cfloat_t* z) { z->imag += z->x; }
kernel void odd(global Odd* x) { x->hidden += 5; }
kernel void body(global Body* x) { x->place.w += x->größe.y; }
#ifdef __cplusplus
}
#endif
"#;

#[test]
fn numbers_fill_fields_and_never_bytes() {
    let folder = Folder::new(KERNELS);
    let run = |words| folder.run(&format!("--global 1 --print 0 --kernel {words}"));
    run("apply w=1,2 s=1.5,2").succeeds(&["[{weight: 1.0},", "{weight: 6.0}]"]);
    run("turn z=1,2").succeeds(&["{x: 1.0, real: 1.0, y: 3.0, imag: 3.0}"]);
    run("shape s=zeros:1").succeeds(&["{kind: 3, cell: 7, radius: 1e-44, part: {a: 0, b: 9}}"]);
    run("shape s=1,2,3,4").fails(2, &["union with `radius`", "uint8:"]);
    run("odd x=1,2").fails(2, &["bytes of unknown meaning"]);
    run("odd x=zeros:1").succeeds(&["_unnamed_1: [5, 0, 0]"]).fails(0, &["meaning is not known"]);
    run("odd x=uint8:1,2,0,0,3,0,0,0").succeeds(&["[[1, 7, 0, 0, 3, 0, 0, 0]]"]);
}

#[test]
fn files_fill_unions_complex_numbers_and_vectors() {
    let folder = Folder::new(KERNELS);
    if !folder.numpy(
        "np.save('z', np.array([1 + 2j, 3 + 4j], 'c8')); np.save('pairs', np.array([[1, 2], [3, 4]], 'f4'))
np.save('s', np.array([(1, 0.0, (2, 3))], [('kind', 'i8'), ('radius', 'f4'), ('part', [('a', 'i2'), ('b', 'i2')])]))
np.save('lacking', np.zeros(1, [('kind', 'i4'), ('part', [('a', 'i2'), ('b', 'i2')])]))
float4 = np.dtype(dict(names=['s0', 's1', 's2', 's3'], titles=list('xyzw'), formats=['f4'] * 4))
np.save('b', np.array([((1, 2, 3, 4), 5 + 6j)], [('place', float4), ('größe', 'c8')]))",
    ) {
        return;
    }
    let run = |words| folder.run(&format!("--global 1 --kernel {words}"));
    run("turn z=@z.npy --save z=z.npy").succeeds(&[]);
    run("turn z=@pairs.npy --save z=pairs.npy").succeeds(&[]);
    run("shape s=@s.npy --save s=s.npy").fails(0, &["`radius` under other members' names"]);
    run("shape s=@lacking.npy").fails(1, &["cell: int32"]);
    run("body x=@b.npy --save x=b.npy").succeeds(&[]);
    folder.numpy(
        "assert np.load('z.npy').tolist() == [1 + 3j, 3 + 4j] and np.load('pairs.npy').tolist() == [[1, 3], [3, 4]]
s, b = np.load('s.npy'), np.load('b.npy')
assert (s['kind'], s['cell'], s['part']['b']) == (4, 7, 12)
assert b['place'].tolist() == [[1, 2, 3, 10]] and b['größe'].tolist() == [(5, 6)]",
    );
}

#[test]
fn bindings_have_only_unions_and_the_unnamed_as_bytes() {
    let folder = Folder::new(KERNELS);
    let mut command = oclet(&["bindgen", "k.cl"]);
    command.current_dir(&folder.0).env("OCLET_CACHE_DIR", "cache").env_remove("OCLET_NO_CACHE");
    command.run().fails(0, &["`Odd` has members whose names were not found"]).succeeds(&[
        "    pub gain: f32,\n    pub steps: i32,\n",
        "    pub kind: i32,\n    /// The bytes of a union of `cell` and `radius`.\n",
        "    pub _pad_cell: [u8; 4],\n    pub part: ShapePart,\n",
        "pub struct CfloatT {\n    pub x: f32,\n    pub y: f32,\n}",
    ]);
    assert_eq!(std::fs::read_dir(folder.0.path().join("cache")).unwrap().count(), 3);
}

#[test]
fn bytes_never_pass_for_a_structs_numbers_in_silence() {
    let folder = Folder::new(&format!("{KERNELS}kernel void bytes(global uchar4* x) {{}}"));
    let run = |words| folder.run(&format!("--global 1 --print 0 --kernel {words}"));
    run("bytes x=range:1x2 --save x=x.npy --save x=x.png --save x=x.tif").succeeds(&[]);
    run("apply w=@x.npy s=1,1").fails(0, &["as the bytes of `Weight`"]);
    run("apply w=float32:@x.npy s=2,1").succeeds(&["[0.0, 2.0, 2.0, 3.0]"]);
    run("apply w=@x.png s=1,1").fails(1, &["holds uint8", "float32:@x.png"]);
    run("apply w=@x.tif s=1,1").fails(1, &["holds uint8", "float32:@x.tif"]);
}
