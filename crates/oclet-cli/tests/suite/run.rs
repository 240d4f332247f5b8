//! `oclet run`: values on the command line, and mistakes in it.

use std::fs;
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use crate::common::{Ran, Run, oclet, skip};

/// One program for most tests, so that it is built once.
pub const KERNELS: &str = r#"
typedef float real;
typedef struct { float2 place; uchar tag; int hits[2]; } Particle;
#define I get_global_id(0)
kernel void saxpy(global real* y, global const real* x, real a, uint n) { if (I < n) y[I] += a * x[I]; }
kernel void scalars(global long* out, char a, uchar b, ulong c, int3 d) {
    out[0] = a; out[1] = b; out[2] = c >> 1; out[3] = d.x + 10 * d.y + 100 * d.z;
}
kernel void ids(global int* out) { out[get_global_id(1) * get_global_size(0) + I] = 10 * get_global_id(1) + I; }
kernel void reverse(global int* x, local int* tile, global const int* bias) {
    tile[get_local_id(0)] = x[I];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[I] = tile[get_local_size(0) - 1 - get_local_id(0)] + (bias ? *bias : 0);
}
kernel void turn(global float4* x, global float3* y) { y[I] += x[I].wzy; }
kernel void move(global Particle* all, Particle by) {
    all[I].place += by.place; all[I].tag += by.tag; all[I].hits[1] += by.hits[1];
}
kernel void twice(global float2* z) { z[I] *= 2; }
kernel void speak(int n) { printf("n is %d\n", n); }
"#;

/// A working folder with `k.cl` in it.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn new(source: &str) -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("k.cl", source);
        folder
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// `oclet run k.cl` and these words.
    pub fn command(&self, words: &str) -> Command {
        let mut command = oclet(&["run", "k.cl"]);
        command.args(words.split_whitespace()).current_dir(&self.0);
        command
    }

    pub fn run(&self, words: &str) -> Ran {
        self.command(words).run()
    }

    /// Runs Python with `np` here. Without NumPy it skips the test and gives false: just return.
    #[track_caller]
    pub fn numpy(&self, code: &str) -> bool {
        let script = format!("try: import numpy as np\nexcept ImportError: exit(77)\n{code}");
        let python = std::env::var_os("OCLET_TEST_PYTHON").unwrap_or("python3".into());
        let output = Command::new(python).args(["-c", &script]).current_dir(&self.0).output();
        let Some(output) = output.ok().filter(|output| output.status.code() != Some(77)) else {
            skip("Python with NumPy");
            return false;
        };
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        true
    }
}

#[test]
fn results_go_to_stdout_and_the_device_and_time_to_stderr() {
    let ran = Folder::new(KERNELS)
        .run("--kernel saxpy y=1,2,3 --cover 3 1=10,20,inf a=0.5 3=3 --print 0");
    assert_eq!(ran.stdout, "y = [6.0, 12.0, inf]\n");
    ran.fails(0, &["Ran saxpy over ", " ms"]);
}

#[test]
fn scalars_and_vectors_take_the_type_of_their_parameter() {
    let words = "--kernel scalars --global 1 out=zeros:4 a=-3 b=0xff c=18446744073709551615 d=1,2,3 --print out";
    Folder::new(KERNELS).run(words).succeeds(&["out = [-3, 255, 9223372036854775807, 321]"]);
}

#[test]
fn zeros_keep_their_shape() {
    let folder = Folder::new(KERNELS);
    let ran = folder.run("--kernel ids --global 3,2 out=zeros:2x3 --print out");
    assert_eq!(ran.stdout, "out = [[0, 1, 2],\n       [10, 11, 12]]\n");
    folder.run("--kernel ids --global 0 out=zeros:0 --print out").succeeds(&["out = []"]);
}

#[test]
fn local_memory_and_null_pointers() {
    let folder = Folder::new(KERNELS);
    let words = "--kernel reverse --global 4 --local 2 x=1,2,3,4 tile=local:2 --print x";
    folder.run(&format!("{words} bias=null")).succeeds(&["[2, 1, 4, 3]"]);
    folder.run(&format!("{words} bias=10")).succeeds(&["[12, 11, 14, 13]"]);
}

#[test]
fn structs_are_given_field_by_field() {
    let words = "--kernel move --global 1 all=1,2,3,4,5 by=0.5,0.25,1,0,10 --print all";
    Folder::new(KERNELS).run(words).succeeds(&["[{place: [1.5, 2.25], tag: 4, hits: [4, 15]}]"]);
}

#[test]
fn json_has_the_values_after_all_repeats_and_no_printf() {
    let folder = Folder::new(KERNELS);
    let words = "--kernel saxpy --global 2 y=0,0 x=0.1,nan a=1 n=2 --repeat 2 --print y --json";
    let document = folder.run(words).fails(0, &["median of 2 runs"]).json();
    assert_eq!(document["values"], json!({ "y": [0.2, "nan"] }));
    assert_eq!(document["global"], json!([2]));

    folder.run("--kernel speak --global 1 n=7").succeeds(&["n is 7"]);
    let ran = folder.run("--kernel speak --global 1 n=7 --json").fails(0, &["n is 7"]);
    assert_eq!(ran.json()["kernel"], "speak");
    assert!(folder.run("--kernel speak --global 1 --json").json()["error"].is_string());
}

#[test]
fn build_options_apply_and_a_lone_kernel_needs_no_name() {
    let folder = Folder::new("#include <h.h>\nkernel void f(global T* x) { *x = N + M; }");
    fs::create_dir(folder.0.path().join("inc")).unwrap();
    folder.write("inc/h.h", "typedef short T;");
    folder.run("-I inc -D N=40 --option=-DM=2 --global 1 x=0 --print x").succeeds(&["x = [42]"]);
    folder.run("--global 1 x=0").fails(1, &["k.cl:1:10", "cannot find header"]);
}

#[test]
fn mistakes_are_refused_with_their_cause() {
    let folder = Folder::new(KERNELS);
    let cases: [(&str, i32, &[&str]); 19] = [
        ("y=1 x=1 a=1", 2, &["missing n=…", "kernel void saxpy(global real* y"]),
        ("y=1 x=1 a=1 n=1 m=1", 2, &["no parameter `m`"]),
        ("y=1 x=1 a=1 n=1 4=1", 2, &["no parameter `4`"]),
        ("y=1 x=1 a=1 n=1 0=1", 2, &["`y` is given twice"]),
        ("y=1 x=1 a=1 n=-1", 2, &["`uint n`", "-1 does not fit `uint`", "4294967295"]),
        ("y=1 x=1 a=1 n=1.5", 2, &["1.5 does not fit `uint`"]),
        ("y=1 x=1 a=1e40 n=1", 2, &["`real a`", "1e40 does not fit `float`"]),
        ("y=1 x=1 a=1,5 n=1", 2, &["one `float`, not 2"]),
        ("y=1 x=1 a=null n=1", 2, &["`real a`", "takes numbers"]),
        ("y=local:4 x=1 a=1 n=1", 2, &["`global real* y`", "zeros:SHAPE"]),
        ("y=y.npy x=1 a=1 n=1", 2, &["@y.npy"]),
        ("y=zeros:2,3 x=1 a=1 n=1", 2, &["20x50"]),
        ("y=@none.npy x=1 a=1 n=1", 1, &["cannot read none.npy"]),
        ("y=@k.cl x=1 a=1 n=1", 1, &["not an .npy file"]),
        ("y=zeros:1000000x1000000 x=1 a=1 n=1", 1, &["4000000000000"]),
        ("y=zeros:4294967296x4294967296 x=1 a=1 n=1", 1, &["more bytes than"]),
        ("y=1 x=1 a=1 n=1 --print a", 2, &["`a` is no buffer"]),
        ("y=1 x=1 a=1 n=1 --save y=a.npy --save x=./a.npy", 2, &["saved to twice"]),
        ("y=1 x=1 a=1 n=1 --local 13", 1, &["345", "13"]),
    ];
    for (words, status, parts) in cases {
        folder.run(&format!("--kernel saxpy --global 345 {words}")).fails(status, parts);
    }
    folder.run("--global 1").fails(2, &["--kernel", "saxpy, scalars"]);
    folder.run("--kernel sapxy --global 1").fails(1, &["did you mean `saxpy`"]);
    folder.run("--kernel twice z=1,2").fails(2, &["--global", "--cover"]);
    folder.run("--kernel twice --global 1 z=1,2,3").fails(2, &["`float2` is 2 numbers", "3"]);
    let words = "--kernel reverse --global 1 x=1 bias=null tile=local:1000000000";
    folder.run(words).fails(1, &["4000000000 bytes of local memory"]);
}

#[test]
fn a_save_that_fails_changes_no_file() {
    let folder = Folder::new(KERNELS);
    folder.write("y.npy", "old");
    let words = "--kernel saxpy --global 1 y=zeros:5000 x=1 a=1 n=1 --save y=y.npy";
    let ran =
        folder.run(&format!("{words} --save x=none/x.npy")).fails(1, &["cannot write none/x.npy"]);
    assert!(!ran.stderr.contains("Ran"), "found only after the run");
    if cfg!(target_os = "linux") {
        folder.run(&format!("{words} --save x=/dev/full")).fails(1, &["No space"]);
    }
    assert_eq!(folder.read("y.npy"), b"old");
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn a_save_goes_through_a_link_and_keeps_the_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new(KERNELS);
    let real = folder.0.path().join("real.npy");
    folder.write("real.npy", "old");
    fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&real, folder.0.path().join("link.npy")).unwrap();
    folder.run("--kernel twice --global 1 z=1,2 --save z=link.npy").succeeds(&[]);
    assert!(folder.read("real.npy").ends_with(&4f32.to_ne_bytes()));
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
}
