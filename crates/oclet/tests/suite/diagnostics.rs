//! Every driver's log leads to the user's own file, line and column.

use oclet::ErrorKind::Build;
use oclet::{Diagnostic, Program, ProgramBuilder, Severity, Status};

use crate::common::{queue, refused, skip};
use crate::scratch::Folder;

/// `file:line:column` of each diagnostic of one severity, without folders.
fn places(diagnostics: &[Diagnostic], severity: Severity) -> Vec<String> {
    let place = |found: &Diagnostic| {
        let file = found.file().unwrap_or_else(|| panic!("{found}")).file_name().unwrap();
        format!("{}:{}:{}", file.display(), found.line().unwrap(), found.column().unwrap())
    };
    diagnostics.iter().filter(|found| found.severity() == severity).map(place).collect()
}

fn errors(program: &ProgramBuilder) -> Vec<String> {
    places(program.build(&queue()).unwrap_err().diagnostics(), Severity::Error)
}

#[test]
fn errors_in_kernels_and_headers_have_their_own_place_with_the_cache_on_or_off() {
    let folder = Folder::new();
    let header = folder.write("in c/é.h", "#pragma once\n\nint f(int a) { return a + one; }\n");
    let first = "#include \"é.h\"\nkernel void k(global int* x) {\n  x[0] = N\n}\n";
    let second =
        b"\xEF\xBB\xBF// caf\xE9\r\n#include \"\xC3\xA9.h\"\r\n\tconstant int g = two;\r\n";
    let program = Program::builder()
        .file(folder.write("first.cl", first))
        .file(folder.write("second.cl", second))
        .include_dir(folder.path("in c"))
        .define("N", 4)
        .define("OTHER", 5);
    for cache in [None, Some(folder.cache()), Some(folder.cache())] {
        let error = program.clone().cache(cache).build(&queue()).unwrap_err();
        let found = error.diagnostics();
        assert_eq!(places(found, Severity::Error), ["é.h:3:27", "first.cl:3:11", "second.cl:3:19"]);
        assert_eq!(found[0].file(), Some(header.as_path()));
        assert_eq!(found[0].message(), "use of undeclared identifier 'one'");
        assert_eq!(found[0].source_line(), Some("int f(int a) { return a + one; }"));
        assert_eq!((error.kind(), error.status()), (Build, Some(Status::BUILD_PROGRAM_FAILURE)));
        assert!(error.build_log().unwrap().contains("undeclared identifier 'one'"));
        assert!(error.message().contains("\n      x[0] = N\n              ^"), "{error}");
    }
    assert!(folder.cache().entries().unwrap().is_empty());
}

#[test]
fn an_error_on_a_line_with_a_no_break_space_names_it() {
    let message = |text| {
        let error = Program::builder().source("k.cl", text).build(&queue()).unwrap_err();
        let mut found = error.diagnostics().iter();
        found.find(|found| found.severity() == Severity::Error).unwrap().message().to_owned()
    };
    assert!(message("kernel\u{a0}void k(global int* x) { *x = one; }").contains("U+00A0"));
    assert_eq!(message("constant int a = one; //\u{a0}"), "use of undeclared identifier 'one'");
}

#[test]
fn lines_stay_right_after_skipped_includes_and_continued_lines() {
    let text = "#if 0\n#include \"long.h\"\n#else\nconstant int a = one;\n#endif\n\
                #include \\\n \"long.h\"\n/* é */ constant int b = two;\n\
                #line 100 \"made.y\"\nconstant int c = three;\n";
    let program = Program::builder().source("k.cl", text).header("long.h", "\n".repeat(50));
    assert_eq!(errors(&program), ["k.cl:4:18", "k.cl:8:26", "made.y:100:18"]);
}

#[test]
fn an_error_in_a_macro_points_at_its_use_and_notes_its_text() {
    let program = Program::builder()
        .source("k.cl", "#define TWICE(x) (2 * (x))\nint f() { return BAD + TWICE(two); }")
        .define("BAD", "one");
    let error = program.build(&queue()).unwrap_err();
    let mut errors = places(error.diagnostics(), Severity::Error);
    errors.sort();
    assert_eq!(errors, ["k.cl:2:18", "k.cl:2:30"]);
    assert!(places(error.diagnostics(), Severity::Note).contains(&"<defines>:1:13".into()));
}

#[test]
fn warnings_are_kept_on_a_cache_hit_and_follow_an_edit_of_blank_lines() {
    let (queue, folder) = (queue(), Folder::new());
    if queue.device().vendor_key() == "mesa" {
        return skip("a driver that keeps the log of a build that succeeds");
    }
    // Other tests in the process can silence NVIDIA's compiler.
    if !crate::common::alone(&[]) {
        return;
    }
    let build = |blank_lines: usize| {
        let text = "\n".repeat(blank_lines) + "kernel void k(global int* x) { x[0] == 1; }";
        Program::builder().source("k.cl", text).cache(Some(folder.cache())).build(&queue).unwrap()
    };
    let (fresh, cached) = (build(0), build(0));
    assert_eq!((fresh.is_cached(), cached.is_cached()), (false, true));
    assert_eq!(places(fresh.diagnostics(), Severity::Warning), ["k.cl:1:37"]);
    assert_eq!(fresh.diagnostics()[0].message(), "equality comparison result unused");
    assert_eq!(
        (fresh.diagnostics(), fresh.build_log()),
        (cached.diagnostics(), cached.build_log())
    );
    assert_eq!(places(build(2).diagnostics(), Severity::Warning), ["k.cl:3:37"]);
    // The driver's own cache now has the program.
    folder.cache().clear().unwrap();
    assert_eq!(build(0).diagnostics(), fresh.diagnostics());
}

#[test]
fn a_clean_build_has_no_diagnostics() {
    let program = Program::builder().source("k.cl", "kernel void k(global int* x) { x[0] = 1; }");
    assert_eq!(program.cache(None).build(&queue()).unwrap().diagnostics(), []);
}

#[test]
fn messages_use_the_names_that_the_user_wrote() {
    let text = "void f() { int step; float step; }\nvoid g() { int _cl_own; float _cl_own; }";
    let error = Program::builder().source("k.cl", text).build(&queue()).unwrap_err();
    let errors = error.diagnostics().iter().filter(|found| found.severity() == Severity::Error);
    let names: Vec<_> = errors.map(|found| found.message().split('\'').nth(1).unwrap()).collect();
    assert_eq!(names, ["step", "_cl_own"]);
    assert_eq!(places(error.diagnostics(), Severity::Error), ["k.cl:1:28", "k.cl:2:31"]);
}

#[test]
fn a_function_without_a_body_is_named() {
    let queue = queue();
    let text = "int nowhere(int); kernel void k(global int* x) { x[0] = nowhere(x[1]); }";
    // Oclgrind names the function on stderr only.
    let is_oclgrind = queue.device().name().unwrap().contains("Oclgrind");
    let named = if is_oclgrind { "kernel k" } else { "nowhere" };
    refused(Program::builder().source("k.cl", text).build(&queue), Build, &[named]);
}

#[test]
fn source_text_cannot_steer_a_terminal() {
    let program = Program::builder().source("\x1b[2J.cl", "int a = b; // \x1b[2J");
    let message = program.build(&queue()).unwrap_err().to_string();
    assert!(message.contains("int a = b;") && !message.contains('\x1b'), "{message:?}");
}
