//! `oclet run` on files that NumPy, tifffile and Pillow wrote, and their verdict on what it saves.

use crate::common::{Ran, skip};
use crate::run::Folder;

/// They leave their argument as it is, so what is printed or saved is what was read.
pub const IDLE: &str = "
typedef struct { float mass; int id; } Body;
kernel void floats(global float* x) {}
kernel void ints(global int* x) {}
kernel void longs(global long* x) {}
kernel void bytes(global uchar* x) {}
kernel void shorts(global ushort* x) {}
kernel void pixels(global uchar4* x) {}
kernel void points(global float3* x) {}
kernel void bodies(global Body* x) {}
kernel void any(global void* x) {}
";

/// Runs one of the idle kernels, whose name comes first, and prints its argument on one line.
pub fn show(folder: &Folder, words: &str) -> Ran {
    let mut ran = folder.run(&format!("--global 1 --print x --kernel {words}"));
    ran.stdout = ran.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    ran
}

/// Like [`Folder::numpy`], with `tifffile` and Pillow's `Image` too.
fn imaging(folder: &Folder, code: &str) -> bool {
    let probe = "import importlib.util as u\nif u.find_spec('tifffile') and u.find_spec('PIL'): open('found', 'w')";
    if !folder.numpy(probe) {
        return false;
    } else if !folder.0.path().join("found").exists() {
        skip("Python with tifffile and Pillow");
        return false;
    }
    folder.numpy(&format!("import tifffile\nfrom PIL import Image\n{code}"))
}

#[test]
fn numpys_own_types_are_taken_and_others_need_a_prefix() {
    let folder = Folder::new(IDLE);
    if !folder.numpy(
        "np.save('f8', np.linspace(0, 1, 3)); np.save('i8', np.arange(3)); np.save('bool', np.arange(3) > 0)
np.save('large', np.array([[0, 1], [2**31, 3]])); np.save('huge', np.array([1e39]))
float3 = dict(names=['s0', 's1', 's2', 'padding0'], titles=['x', 'y', 'z', None], formats=['f4'] * 4)
np.save('vectors', np.array([(1, 2, 3, 0), (4, 5, 6, 0)], float3))
np.save('rows', np.array([[0.5, 7], [1.5, 8]]))
np.savez('one', a=np.arange(3, dtype='f4')); np.savez_compressed('set', a=np.ones(1), b=np.arange(2))",
    ) {
        return;
    }
    for (words, expected) in [
        ("floats x=float32:@f8.npy", "[0.0, 0.5, 1.0]"),
        ("ints x=@i8.npy", "[0, 1, 2]"),
        ("bytes x=@bool.npy", "[0, 1, 1]"),
        ("any x=int16:@i8.npy", "[0, 1, 2]"),
        ("points x=@vectors.npy", "[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]"),
        ("bodies x=float32:@rows.npy", "[{mass: 0.5, id: 7}, {mass: 1.5, id: 8}]"),
        ("floats x=@one.npz", "[0.0, 1.0, 2.0]"),
        ("ints x=@set.npz:b", "[0, 1]"),
    ] {
        show(&folder, words).succeeds(&[expected]);
    }
    for (words, status, cause) in [
        ("floats x=@f8.npy", 1, "write float32:@f8.npy"),
        ("floats x=int32:@i8.npy", 2, "takes float32, not int32"),
        ("ints x=@large.npy", 1, "2147483648 at [1, 0] does not fit `int`"),
        ("ints x=int32:@f8.npy", 1, "0.5 at [1] does not fit `int`"),
        ("floats x=float32:@huge.npy", 1, "1e39 at [0] does not fit `float`"),
        ("ints x=@set.npz:c", 1, "no array `c`, only a, b"),
    ] {
        show(&folder, words).fails(status, &[cause]);
    }
}

#[test]
fn a_saved_file_is_what_its_name_says() {
    let folder = Folder::new(IDLE);
    let names = ["x.raw", "x.bin", "x.csv", "x.TSV", "x.txt", "x.npz", "x.tif", "x"];
    let saves = names.map(|name| format!("--save x={name}")).join(" ");
    show(&folder, &format!("floats x=range:2x3:0.1 {saves}")).succeeds(&[]);
    let expected = names.map(|name| format!("--expect x={name}")).join(" ");
    show(&folder, &format!("floats x=range:2x3:0.1 {expected} --rtol 0")).succeeds(&[]);
    show(&folder, "floats x=@x.raw:3x2").succeeds(&["[[0.1, 1.1], [2.1, 3.1], [4.1, 5.1]]"]);
    show(&folder, "floats x=@x.raw:4x2").fails(1, &["it has 24 bytes"]);
    show(&folder, "points x=@x.raw").fails(1, &["no whole number of `float3`"]);
    show(&folder, "floats x=1 --save x=x.h5").fails(2, &["cannot write x.h5"]);
    show(&folder, "bodies x=0.5,7 --save x=b.csv").succeeds(&[]);
    assert_eq!(folder.read("b.csv"), b"mass,id\n0.5,7\n");
    folder.numpy(
        "x = (np.arange(6) + 0.1).astype('f4').reshape(2, 3)
text = [np.loadtxt(n, 'f4', delimiter=d) for n, d in [('x.csv', ','), ('x.TSV', '\\t'), ('x.txt', None)]]
raw = [np.fromfile(n, 'f4').reshape(2, 3) for n in ['x.raw', 'x.bin']]
assert all(np.array_equal(a, x) for a in text + raw + [np.load('x.npz')['x'], np.load('x')])",
    );
}

#[test]
fn pictures_and_stacks_are_buffers() {
    let folder = Folder::new(IDLE);
    if !imaging(
        &folder,
        "random = np.random.default_rng(1)
stack, rgb = random.integers(0, 2**16, (5, 37, 21), 'u2'), random.integers(0, 256, (9, 7, 3), 'u1')
real = random.random((37, 21), 'f4'); np.savez('all', stack=stack, rgb=rgb, real=real)
tifffile.imwrite('deflate.tif', stack, compression='zlib', predictor=True, byteorder='>')
tifffile.imwrite('tiles.tif', stack, tile=(16, 16), bigtiff=True)
tifffile.imwrite('imagej.tif', stack, imagej=True)
tifffile.imwrite('white.tif', stack, photometric='miniswhite')
tifffile.imwrite('planes.tif', np.moveaxis(rgb, 2, 0), photometric='rgb', planarconfig='separate')
Image.fromarray(real).save('lzw.tif', compression='tiff_lzw')
Image.fromarray(rgb).save('packbits.tif', compression='packbits')
Image.fromarray(rgb).save('rgb.png'); Image.fromarray(np.array([[10, 20]], 'u1')).save('grey.png')
smooth = np.add.outer(np.arange(24), np.arange(40))[..., None] * np.array([1, 2, 3])
for name, picture in ('colour', smooth), ('grey', smooth[..., 0]):
    Image.fromarray(picture.astype('u1')).save(name + '.jpg', quality=95, progressive=name == 'grey')
    np.save(name, np.array(Image.open(name + '.jpg')))
with tifffile.TiffWriter('mixed.tif') as file: file.write(real); file.write(real[1:])
tifffile.imwrite('cut_short.tif', stack, imagej=True, truncate=True)",
    ) {
        return;
    }
    for words in [
        "shorts x=@all.npz:stack --expect x=deflate.tif --expect x=tiles.tif --expect x=white.tif",
        "shorts x=@imagej.tif --save x=stack_out.tif",
        "floats x=@lzw.tif --save x=real_out.tiff",
        "bytes x=@planes.tif --expect x=packbits.tif --expect x=rgb.png --save x=rgb_out.tif",
        "bytes x=@colour.jpg --expect x=colour.npy --atol 3",
        "bytes x=@grey.jpg --expect x=grey.npy --atol 1",
    ] {
        show(&folder, words).succeeds(&[]);
    }
    show(&folder, "bytes x=@grey.png").succeeds(&["[[10, 20]]"]);
    show(&folder, "pixels x=@grey.png").succeeds(&["[[[10, 10, 10, 255], [20, 20, 20, 255]]]"]);
    show(&folder, "pixels x=@planes.tif").fails(1, &["(9, 7, 3)", "4 to an element"]);
    show(&folder, "floats x=@mixed.tif").fails(1, &["its pages differ"]);
    show(&folder, "shorts x=@cut_short.tif").fails(1, &["describes 5 pages"]);
    imaging(
        &folder,
        "for name, ending in ('stack', 'tif'), ('rgb', 'tif'), ('real', 'tiff'):
    saved, right = tifffile.imread(f'{name}_out.{ending}'), np.load('all.npz')[name]
    assert saved.dtype == right.dtype and np.array_equal(saved, right), name
assert np.array_equal(Image.open('rgb_out.tif'), np.load('all.npz')['rgb'])",
    );
}

#[test]
fn damaged_files_are_refused_with_their_cause() {
    let folder = Folder::new(IDLE);
    if !imaging(
        &folder,
        "x = np.random.default_rng(1).integers(0, 256, (40, 40), 'u1')
np.savez('x', x); Image.fromarray(x).save('x.jpg'); Image.fromarray(x).save('x.tif')
for name in 'npz', 'jpg', 'tif':
    open('cut.' + name, 'wb').write(open('x.' + name, 'rb').read()[:900])
sound = bytearray(open('x.npz', 'rb').read()); sound[700] ^= 1; open('flipped.npz', 'wb').write(sound)
with tifffile.TiffFile('x.tif', mode='r+b') as file:
    for tag in 'ImageWidth', 'ImageLength', 'RowsPerStrip': file.pages[0].tags[tag].overwrite(60000)
open('book.csv', 'wb').write(sound); open('words.png', 'w').write('no picture')",
    ) {
        return;
    }
    for (name, cause) in [
        ("cut.npz", "truncated"),
        ("cut.jpg", "damaged"),
        ("cut.tif", "truncated"),
        ("flipped.npz", "checksum"),
        ("x.tif", "claims 60000 × 60000 pixels"),
        ("words.png", "its name promises"),
        ("book.csv", "not text"),
    ] {
        show(&folder, &format!("bytes x=@{name}"))
            .fails(1, &[&format!("cannot read {name}"), cause]);
    }
}

#[cfg(unix)]
#[test]
fn an_interrupted_save_leaves_no_file() {
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};

    let folder = Folder::new(IDLE);
    // Nobody reads the pipe, so the run stops there with its first file written but not yet named.
    assert!(Command::new("mkfifo").arg(folder.0.path().join("pipe")).status().unwrap().success());
    let words = "--kernel floats --global 1 x=zeros:1000 --save x=x.npy --save x=pipe";
    let mut run = folder.command(words).stderr(Stdio::null()).spawn().unwrap();
    let files = || std::fs::read_dir(&folder.0).unwrap().flatten();
    while !files().any(|file| file.metadata().is_ok_and(|found| found.len() > 4000)) {
        assert!(run.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -TERM {}", run.id())])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(run.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_eq!(files().count(), 2);
}
