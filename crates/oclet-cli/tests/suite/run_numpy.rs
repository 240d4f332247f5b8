//! `oclet run` on arrays that NumPy wrote, against NumPy's answers.

use crate::run::{Folder, KERNELS};

#[test]
fn every_byte_order_memory_order_and_version_is_the_same_array() {
    let folder = Folder::new(KERNELS);
    if !folder.numpy(
        "x = np.random.default_rng(1).random((5, 1, 7, 3), np.float32)
np.save('y', 1 - x)
np.save('plain', x)
np.save('big', x.astype('>f4'))
np.save('columns', np.asfortranarray(x))
np.lib.format.write_array(open('all.npy', 'wb'), np.asfortranarray(x.astype('>f4')), (3, 0))",
    ) {
        return;
    }
    for name in ["plain", "big", "columns", "all"] {
        let words = format!(
            "y=@y.npy x=@{name}.npy a=2.5 n=105 --save y={name}_y.npy --save x={name}_x.npy"
        );
        folder.run(&format!("--kernel saxpy --cover 105 {words}")).succeeds(&[]);
    }
    folder.numpy(
        "x, y = np.load('plain.npy'), np.load('y.npy')
for name in 'plain', 'big', 'columns', 'all':
    result = np.load(name + '_y.npy')
    assert result.dtype == np.float32 and result.shape == x.shape
    np.testing.assert_allclose(result, y + 2.5 * x, rtol=1e-6)
    assert np.array_equal(np.load(name + '_x.npy'), x)",
    );
}

#[test]
fn every_number_type_arrives_and_returns() {
    let types =
        ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float"];
    let parameters = types.map(|name| format!("global {name}* {name}s")).join(", ");
    let steps = types.map(|name| match name {
        "half" => "vstore_half(vload_half(1, halfs) + 1, 1, halfs);".into(),
        _ => format!("{name}s[1] += 1;"),
    });
    let folder = Folder::new(&format!(
        "kernel void f({parameters}, global void* any) {{ {} }}",
        steps.concat()
    ));
    let arrays = "codes = 'i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8'.split()\n";
    if !folder.numpy(&format!(
        "{arrays}for i, c in enumerate(codes): np.save(str(i), np.array([1, 100], '>' + c))"
    )) {
        return;
    }
    let words: String = (0..11).map(|i| format!(" {i}=@{i}.npy --save {i}={i}.npy")).collect();
    folder.run(&format!("--global 1 --print halfs {words}")).succeeds(&["[1.0, 101.0]"]);
    folder.numpy(&format!(
        "{arrays}for i, c in enumerate(codes):
    a = np.load(f'{{i}}.npy')
    assert a.dtype == c and list(a) == [1, 100 + (i < 10)], (c, a)"
    ));
}

#[test]
fn vectors_complex_numbers_and_structs() {
    let folder = Folder::new(KERNELS);
    if !folder.numpy(
        "np.save('x', np.arange(8, dtype='f4'))
np.save('y', np.arange(6, dtype='f4').reshape(2, 3))
np.save('z', np.array([1 + 2j, 3j], '>c8'))
fields = [('tag', 'u1'), ('hits', '>i4', (2,)), ('place', 'f4', (2,))]
np.save('p', np.array([(1, (2, 3), (4, 5)), (6, (7, 8), (9, 10))], fields))
np.save('by', np.array((1, (0, 10), (0.5, 0.5)), np.dtype(fields, align=True)))",
    ) {
        return;
    }
    for words in [
        "turn x=@x.npy y=@y.npy --save y=y.npy --save x=x.npy",
        "turn x=zeros:2 y=zeros:1x2 --save x=x0.npy --save y=y0.npy",
        "twice z=@z.npy --save z=z.npy",
        "move all=@p.npy by=@by.npy --save all=p.npy",
    ] {
        folder.run(&format!("--global 2 --kernel {words}")).succeeds(&[]);
    }
    folder.numpy(
        "x, y, z, p = (np.load(name + '.npy') for name in 'xyzp')
assert x.shape == (8,) and np.array_equal(y, np.arange(6).reshape(2, 3) + x.reshape(2, 4)[:, :0:-1])
assert np.load('x0.npy').shape == (2, 4) and np.load('y0.npy').shape == (1, 2, 3)
assert z.dtype == 'c8' and list(z) == [2 + 4j, 6j]
assert p.itemsize == 24 and list(p['tag']) == [2, 7] and p['hits'].tolist() == [[2, 13], [7, 18]]
assert p['place'].tolist() == [[4.5, 5.5], [9.5, 10.5]]",
    );
}

#[test]
fn files_that_do_not_fit_are_refused() {
    let folder = Folder::new(KERNELS);
    if !folder.numpy(
        "np.save('f8', np.ones(4)); np.save('bool', np.ones(4, bool)); np.save('odd', np.ones(3, 'f4'))
np.save('object', np.array([{}])); np.savez('archive', np.ones(4, 'f4'), np.ones(4, 'f4'))
np.save('record', np.zeros(1, [('place', 'f4', (2,)), ('tag', 'i1'), ('hits', 'i4', (2,))]))
np.save('cut', np.ones(100, 'f4')); open('cut.npy', 'r+b').truncate(200)
header = {'descr': '<f4', 'fortran_order': False, 'shape': (2**45, 2)}
np.lib.format.write_array_header_1_0(open('liar.npy', 'wb'), header)",
    ) {
        return;
    }
    for (file, parts) in [
        ("f8.npy", ["f8.npy holds float64", "`float2` takes float32"]),
        ("bool.npy", ["holds bool", "takes float32"]),
        ("object.npy", ["holds object", "takes float32"]),
        ("odd.npy", ["shape (3,)", "2 to an element"]),
        ("archive.npz", ["arr_0, arr_1", "@archive.npz:arr_0"]),
        ("cut.npy", ["400 bytes", "holds 72"]),
        ("liar.npy", ["281474976710656 bytes", "holds 0"]),
    ] {
        folder.run(&format!("--kernel twice --global 1 z=@{file}")).fails(1, &parts);
    }
    let words = "--kernel move --global 1 all=@record.npy by=0,0,0,0,0";
    folder.run(words).fails(1, &["tag: int8", "tag: uint8"]);
}
