//! `oclet build` and `oclet cache`.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::json;
use tempfile::TempDir;

use crate::common::{Run, oclet};

/// A folder with a program in it, in which the command runs and keeps its cache.
struct Project(TempDir);

const BUILD: [&str; 5] = ["build", "src/k.cl", "-I", "my headers", "-DTYPE=unsigned int"];

impl Project {
    fn new(header: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let kernel =
            "#include \"util.h\"\nkernel void step(global const real* x, TYPE length) {}\n";
        for (dir, name, text) in [("src", "k.cl", kernel), ("my headers", "util.h", header)] {
            fs::create_dir(folder.path().join(dir)).unwrap();
            fs::write(folder.path().join(dir).join(name), text).unwrap();
        }
        Self(folder)
    }

    fn oclet(&self, args: &[&str]) -> Command {
        let mut command = oclet(args);
        command.current_dir(&self.0).env("OCLET_CACHE_DIR", "cache").env_remove("OCLET_NO_CACHE");
        command
    }

    fn build_json(&self) -> Command {
        self.oclet(&[&BUILD[..], &["--json"]].concat())
    }

    fn entries(&self) -> Vec<serde_json::Value> {
        let listing = self.oclet(&["cache", "list", "--json"]).run().succeeds(&[]).json();
        listing["entries"].as_array().unwrap().clone()
    }
}

#[test]
fn kernels_are_listed_and_then_cached_until_the_cache_is_cleared() {
    let project = Project::new("typedef float real;");
    project.oclet(&BUILD).run().succeeds(&["void step(", "global const real* x,  // float*"]);
    let document = project.build_json().run().succeeds(&[]).json();
    assert_eq!((&document["cached"], &document["diagnostics"]), (&json!(true), &json!([])));
    assert_eq!(document["kernels"][0]["name"], "step");
    let args = document["kernels"][0]["args"].as_array().unwrap().iter();
    let args: Vec<_> =
        args.map(|arg| ["name", "space", "declared", "resolved"].map(|key| &arg[key])).collect();
    assert_eq!(args, [["x", "global", "real*", "float*"], ["length", "private", "uint", "uint"]]);

    assert_eq!(project.oclet(&["cache", "dir"]).run().stdout, "cache\n");
    project.oclet(&["cache", "list"]).run().succeeds(&["PROGRAM", "src/k.cl", " ago"]);
    project.oclet(&["cache", "clear"]).run().succeeds(&[]);
    let uncached = project.build_json().env("OCLET_NO_CACHE", "1").run().succeeds(&[]).json();
    assert_eq!(uncached["cached"], false);
    assert!(project.entries().is_empty());
}

#[test]
fn errors_are_shown_under_their_line_and_in_json() {
    let project = Project::new("typedef float real;\n/* é \x1b[2J */ constant real r = nope;\n");
    let ran = project.build_json().run().fails(
        1,
        &[
            "error: use of undeclared identifier 'nope'",
            "util.h:2:32\n",
            "2 | /* é \u{fffd}[2J */ constant real r = nope;\n",
            &format!("  | {}^^^^\n", " ".repeat(31)),
            "src/k.cl did not build",
        ],
    );
    assert!(!ran.stderr.contains('\x1b') && !ran.stdout.contains('\x1b'));
    let error = json!({
        "severity": "error", "file": std::path::Path::new("my headers").join("util.h"),
        "line": 2, "column": 32, "message": "use of undeclared identifier 'nope'",
    });
    assert_eq!((&ran.json()["diagnostics"], &ran.json()["kernels"]), (&json!([error]), &json!([])));
    assert!(project.entries().is_empty());
}

#[test]
fn bad_input_is_explained_and_json_keeps_its_shape() {
    let project = Project::new("");
    for (extra, cause) in [
        ("gone.cl", "cannot read gone.cl"),
        ("--option=-I", "needs a folder"),
        ("-D=1", "identifier"),
        ("-dno such device", "no such device"),
    ] {
        let document = project.build_json().arg(extra).run().fails(1, &[cause]).json();
        assert!(document["error"].as_str().unwrap().contains(cause));
        assert_eq!(document["kernels"], json!([]));
    }
    project.oclet(&["build"]).run().fails(2, &["<FILE>"]);
    let empty = project.oclet(&["build", "my headers/util.h"]).run().succeeds(&[]);
    assert!(empty.stdout.is_empty() && empty.stderr.contains("no kernels"), "{empty:?}");
}

#[test]
fn eight_processes_fill_one_cache_though_one_is_killed() {
    let project = Project::new("#define real float");
    let start = |_| project.build_json().stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut children: Vec<_> = (0..8).map(start).map(Result::unwrap).collect();
    let mut killed = children.remove(0);
    std::thread::sleep(std::time::Duration::from_millis(100));
    killed.kill().unwrap();
    killed.wait().unwrap();
    for child in children {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    assert_eq!(project.entries().len(), 1);
    assert_eq!(project.build_json().run().json()["cached"], true);
}

#[cfg(unix)]
#[test]
fn a_build_needs_no_usable_home() {
    let project = Project::new("#define real float");
    let mut command = project.build_json();
    command.env_remove("OCLET_CACHE_DIR").env_remove("XDG_CACHE_HOME").env("HOME", "/dev/null");
    // PoCL has no devices without a cache folder of its own.
    command.env("POCL_CACHE_DIR", project.0.path().join("pocl"));
    for _ in 0..2 {
        assert_eq!(command.run().succeeds(&["step"]).json()["cached"], false);
    }
}

#[test]
fn a_warning_is_shown_once_and_the_compilers_counts_never() {
    let project = Project::new("#warning mind the gap\ntypedef float real;");
    let text =
        "#define NAME(x) <x.h>\n#include NAME(util)\nkernel void f(global struct Unknown* u) {}";
    fs::write(project.0.path().join("src/k.cl"), format!("struct Unknown;\n{text}")).unwrap();
    let ran = project.oclet(&["bindgen", "src/k.cl", "-I", "my headers"]).run();
    let ran = ran.succeeds(&["#[header(\"my headers/util.h\")]"]);
    assert!(ran.stderr.matches("warning: mind the gap").count() <= 1, "{ran:?}");
    assert!(cfg!(not(unix)) || !ran.stderr.contains("generated"), "{ran:?}");
}
