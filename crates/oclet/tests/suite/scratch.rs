//! What the tests of programs share: files to build, and a kernel whose answer tells what was built.

use std::fs;
use std::path::PathBuf;

use oclet::{Program, ProgramCache, Queue};

/// A kernel that stores the value of `ANSWER`.
pub const ANSWER: &str = "kernel void answer(global int* out) { out[0] = ANSWER; }\n";

/// Runs the program's kernel `answer`, which stores one `int`.
pub fn answer(queue: &Queue, program: &Program) -> i32 {
    let mut out = queue.zeros::<i32>(1).unwrap();
    // SAFETY: the kernel writes one element.
    unsafe { program.kernel("answer").unwrap().args((&mut out,)).launch(queue, 1) }.unwrap();
    queue.download(&out).unwrap()[0]
}

pub fn kernel_names(program: &Program) -> Vec<&str> {
    program.signatures().iter().map(|signature| signature.name()).collect()
}

/// A temporary folder.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn cache(&self) -> ProgramCache {
        ProgramCache::new(self.path("cache"))
    }
}
