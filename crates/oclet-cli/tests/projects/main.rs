//! Tests that compile a user's project. They need cargo and the source tree, unlike the suite.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

/// A package that depends on the library. All share one target folder.
struct Project(PathBuf);

impl Project {
    fn new(name: &str, edition: u32) -> Self {
        let project = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects").join(name));
        let _ = fs::remove_dir_all(&project.0);
        let library = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("oclet");
        let manifest = format!(
            "[workspace]\n[package]\nname = '{name}'\nedition = '{edition}'\n[profile.dev]\n\
             debug = false\n[dependencies]\nhalf = {{ version = '2', default-features = false }}\n\
             oclet = {{ path = {library:?}, features = ['half'] }}\n"
        );
        project.write("Cargo.toml", manifest);
        project.write("Cargo.lock", fs::read(library.join("../../Cargo.lock")).unwrap());
        project
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.0.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn cargo(&self, args: &[&str]) -> Output {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(args).args(["--offline", "--quiet"]).current_dir(&self.0);
        cargo.env("CARGO_TARGET_DIR", self.0.with_file_name("target")).output().unwrap()
    }

    #[track_caller]
    fn run(&self) -> String {
        stdout(self.cargo(&["run"]))
    }
}

#[track_caller]
fn stdout(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Each line that ends with `//~ TEXT` must have an error that says so, and no other line any.
#[test]
fn wrong_code_does_not_compile() {
    let project = Project::new("rejected", 2024);
    project.write("src/needs_header.cl", "\n#include \"absent.h\"\n");
    for source in [
        include_str!("rejected/arrays.rs"),
        include_str!("rejected/array_borrows.rs"),
        include_str!("rejected/calls.rs"),
        include_str!("rejected/declarations.rs"),
        include_str!("rejected/elements.rs"),
        include_str!("rejected/forbidden.rs"),
        include_str!("rejected/memory.rs"),
        include_str!("rejected/memory_types.rs"),
    ] {
        project.write("src/lib.rs", source);
        let output = project.cargo(&["build", "--message-format=json"]);
        let records = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
        let messages = records.map(|record| record.unwrap()["message"].clone());
        let errors: Vec<_> = messages.filter(|message| message["level"] == "error").collect();
        for (index, line) in source.lines().enumerate() {
            let is_here =
                |span: &Value| span["is_primary"] == true && span["line_start"] == index + 1;
            let here = errors
                .iter()
                .filter(|error| error["spans"].as_array().unwrap().iter().any(is_here));
            let said: String = here.map(|error| error["rendered"].as_str().unwrap()).collect();
            // The rendered error quotes the line, and with it the expectation.
            let said: Vec<_> = said.lines().filter(|shown| !shown.contains("//~")).collect();
            let is_right = match line.split_once("//~ ") {
                Some((_, expected)) => said.iter().any(|shown| shown.contains(expected)),
                None => said.is_empty(),
            };
            let all = || {
                errors.iter().map(|error| error["rendered"].as_str().unwrap()).collect::<String>()
            };
            assert!(is_right, "{line}\n{}{}", all(), String::from_utf8_lossy(&output.stderr));
        }
    }
}

/// These errors point into the library, so they have no line to mark.
#[test]
fn wrong_code_with_zero_sized_elements_does_not_compile() {
    let project = Project::new("zero_sized", 2024);
    for call in ["queue.zeros::<[u8; 0]>(1)", "view.cast::<[u8; 0]>()"] {
        let head = "pub fn f(queue: &oclet::Queue, view: oclet::View<u8>)";
        project.write("src/lib.rs", format!("{head} {{ drop({call}) }}"));
        let said = String::from_utf8(project.cargo(&["build"]).stderr).unwrap();
        assert!(said.contains("elements cannot be zero-sized"), "{call}: {said}");
    }
}

#[test]
fn cargo_rebuilds_when_a_header_changes() {
    let project = Project::new("rebuilt", 2021);
    project.write(
        "src/cl/answer.cl",
        "#include \"outer.h\"\nkernel void get(global int* x) { *x = N; }",
    );
    project.write("src/cl/outer.h", "#include \"../inner part.h\"");
    project.write(
        "src/main.rs",
        r#"oclet::kernels! {
            struct Answer = "cl/answer.cl";
            #[unsafe(vouch(global = 1, x.len() == 1))]
            fn get(x: &mut [i32]);
        }
        fn main() -> oclet::Result<()> {
            let queue = oclet::Queue::new(&oclet::Device::best()?)?;
            let mut x = queue.zeros(1)?;
            Answer::build(&queue)?.get(&mut x).launch(&queue)?;
            Ok(print!("{:?}", queue.download(&x)?))
        }"#,
    );
    for answer in [41, 42] {
        project.write("src/inner part.h", format!("#define N {answer}"));
        assert_eq!(project.run(), format!("[{answer}]"));
    }
}

#[test]
fn bindings_compile_as_they_are_and_agree_with_the_device() {
    let project = Project::new("bound", 2024);
    project.write("kernels/2d-awkward.cl", include_str!("awkward.cl"));
    project.write("include/real.h", "typedef REAL real;");
    let mut bindgen = Command::new(env!("CARGO_BIN_EXE_oclet"));
    bindgen.args([
        "bindgen",
        "kernels/2d-awkward.cl",
        "-I",
        "include",
        "-DREAL=float",
        "-DID(x)=x",
    ]);
    let bindings = stdout(bindgen.arg("--option=-w").current_dir(&project.0).output().unwrap());
    for part in ["pub r#type: u8", "r#in: &[f32], r#ref: &mut [u32]", "pub corners: [Point; 2]"] {
        assert!(bindings.contains(part), "{part} is not in:\n{bindings}");
    }
    for part in ["#[header(\"include/real.h\")]", "pub unnamed: NestedUnnamed", "pub mass: f32"] {
        assert!(bindings.contains(part), "{part} is not in:\n{bindings}");
    }
    project.write("src/lib.rs", format!("#![deny(warnings)]\n{bindings}"));
    project.write(
        "src/main.rs",
        "fn main() -> oclet::Result<()> {
            let queue = oclet::Queue::new(&oclet::Device::best()?)?;
            Ok(print!(\"{:?}\", bound::Cl2dAwkward::build(&queue)?))
        }",
    );
    assert!(project.run().contains(r#"["match", "self", "build", "shapes", "pictures"]"#));
}
