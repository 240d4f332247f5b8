//! `oclet run` as a workbench: inputs without files, expected results, sweeps and crashes.

use serde_json::json;

use crate::common::{Run, oclet, skip};
use crate::run::{Folder, KERNELS};
use crate::run_files::{IDLE, show};

#[test]
fn patterns_need_no_file() {
    let folder = Folder::new(IDLE);
    show(&folder, "points x=ones:1").succeeds(&["[[1.0, 1.0, 1.0]]"]);
    show(&folder, "ints x=range:2x2").succeeds(&["[[0, 1], [2, 3]]"]);
    show(&folder, "floats x=range:3:1:-0.25").succeeds(&["[1.0, 0.75, 0.5]"]);
    show(&folder, "bytes x=range:300").fails(2, &["256 does not fit `uchar`"]);
    show(&folder, "bytes x=random:1:-1:5").fails(2, &["do not all fit `uchar`"]);
    show(&folder, "floats x=random:1:2:1").fails(2, &["LOW below HIGH"]);
    show(&folder, "floats x=ones:1000000x1000000").fails(1, &["4000000000000 bytes"]);
}

#[test]
fn random_numbers_are_splitmix64_in_their_bounds() {
    let folder = Folder::new(IDLE);
    show(&folder, "floats x=random:1000:-1:3 --seed 7 --save x=real.npy").succeeds(&[]);
    show(&folder, "ints x=random:1000:-2:3 --save x=whole.npy").succeeds(&[]);
    folder.numpy(
        "def mix(seed, index):
    z = (seed + (index + 1) * 0x9e3779b97f4a7c15) % 2**64
    for shift, factor in (30, 0xbf58476d1ce4e5b9), (27, 0x94d049bb133111eb): z = (z ^ z >> shift) * factor % 2**64
    return z ^ z >> 31
real = [-1 + 4 * mix(mix(7, 0), i) / 2**64 for i in range(1000)]
np.testing.assert_allclose(np.load('real.npy'), real, rtol=1e-6)
assert np.load('whole.npy').tolist() == [-2 + (5 * mix(mix(0, 0), i) >> 64) for i in range(1000)]",
    );
}

#[test]
fn a_mismatch_fails_with_its_count_and_the_worst() {
    let folder = Folder::new(KERNELS);
    let run = |words| {
        folder.run(&format!("--kernel saxpy --global 4 y=range:2x2 x=1,1,1,nan a=1 n=4 {words}"))
    };
    folder.write("right.csv", "1.000001,2\n3,nan\n");
    folder.write("wrong.csv", "1.01,2\n3.5,nan\n");
    run("--expect y=right.csv").fails(0, &["all 4 numbers of `y` agree"]);
    run("--expect y=right.csv --rtol 0").fails(1, &["1 of 4"]);
    run("--expect y=wrong.csv").fails(1, &["2 of 4 numbers", "y[1, 0] = 3.0, not 3.5"]);
    run("--expect y=@wrong.csv --atol 0.5").succeeds(&[]);
    run("--expect y=1,2,3,4").fails(1, &["y[1, 1] = nan, not 4.0"]);
    run("--expect y=1,2,3").fails(1, &["shape (3,)", "shape (2, 2)"]);
    folder.write("y.raw", [0; 16]);
    run("--expect y=int32:@y.raw").fails(2, &["not int32"]);
    let words = "--kernel saxpy --global 1 y=zeros:2x6 x=0 a=0 n=1 --expect y=zeros:3x4";
    folder.run(words).fails(1, &["shape (3, 4)", "shape (2, 6)"]);
    let document = run("--expect y=wrong.csv --rtol 0.1 --json").fails(1, &[]).json();
    assert_eq!(document["expected"][0]["differing"], 1);
    assert_eq!(
        document["expected"][0]["worst"],
        json!({ "at": "[1, 0]", "found": 3.0, "expected": 3.5 })
    );

    let words = "--kernel move --global 1 all=zeros:1 by=0,0,0,0,1 --expect all=0,0,0,0,2";
    folder.run(words).fails(1, &["all[0].hits[1] = 1, not 2"]);
    let words = "--kernel turn --global 2 x=range:2 y=zeros:2 --expect y=3,2,1,7,6,0";
    folder.run(words).fails(1, &["1 of 6", "y[1, 2] = 5.0, not 0.0"]);
}

#[test]
fn a_sweep_keeps_the_fastest_variant_that_is_right() {
    let folder = Folder::new(
        "#if EACH == 3\n#error three is odd\n#endif
         kernel void twice(global int* x) {
             for (int i = 0; i < min(EACH, 2); i++) x[get_global_id(0) * EACH + i] *= 2;
         }",
    );
    let words = "--global 16/EACH x=range:16 --expect x=range:16:0:2 --print x";
    let ran = folder.run(&format!("{words} --sweep EACH=3,4,2 --sweep local=4,5 --json"));
    let document = ran.succeeds(&[]).json();
    let trials = document["sweep"]["trials"].as_array().unwrap();
    let count = |result: &str| trials.iter().filter(|trial| trial["result"] == result).count();
    assert_eq!(["best", "wrong", "not built", "not run"].map(count), [1, 1, 2, 2], "{trials:?}");
    assert_eq!(trials[0]["settings"], json!({ "EACH": "2", "local": "4" }));
    assert_eq!((&document["global"], &document["values"]["x"][15]), (&json!([8]), &json!(30)));

    let ran =
        folder.run(&format!("{words} --sweep EACH=4,3 --local EACH")).fails(1, &["no variant"]);
    for part in ["wrong: 8 of 16 numbers", "not built: ", "three is odd"] {
        assert!(ran.stdout.contains(part), "{ran:?}");
    }
    folder.run(words).fails(2, &["`EACH` is not a count"]);
}

#[test]
fn a_crash_is_one_error_with_advice() {
    let best = oclet(&["devices", "--json"]).run().json()["devices"][0].clone();
    if best["type"] != "cpu" || best["name"].as_str().is_some_and(|name| name.contains("llvmpipe"))
    {
        return skip("a driver whose kernels run natively in the process");
    }
    let folder = Folder::new("kernel void f(global int* x, global int* none) { *x = *none; }");
    let words = "--global 1 x=0 none=null --save x=x.npy --json";
    let ran = folder.run(words).fails(1, &["crashed", "--check"]);
    assert!(ran.json()["error"].as_str().unwrap().contains("--check"));
    assert!(!folder.0.path().join("x.npy").exists());
}
