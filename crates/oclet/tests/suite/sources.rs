//! Sources, headers, defines and options, as people write and save them.

use oclet::ErrorKind::{Build, InvalidInput, Io};
use oclet::{Program, ProgramBuilder};

use crate::common::{alone, queue, refused, skip};
use crate::scratch::{ANSWER, Folder, answer, kernel_names};

fn source(text: &str) -> ProgramBuilder {
    Program::builder().source("main.cl", text)
}

#[test]
fn headers_are_found_beside_their_includer_and_in_folders_with_any_name() {
    let (queue, folder) = (queue(), Folder::new());
    folder.write("my kernels/beside.h", "#define A 1");
    folder.write("größe (v2)/beside.h", "#error the header beside the source comes first");
    folder.write("größe (v2)/far.h", "#include \"sub\\größe.h\"\n#define B 20");
    folder.write("größe (v2)/sub/größe.h", "#include \"../up.h\"");
    folder.write("größe (v2)/up.h", "#define C 300");
    folder.write("by option/d.h", "#define D 4000");
    let includes = "#include \"beside.h\"\n#include <far.h>\n#include \"d.h\"\n";
    let program = Program::builder()
        .file(folder.write("my kernels/k.cl", format!("{includes}{ANSWER}")))
        .include_dir(folder.path("größe (v2)"))
        .option(format!("-I \"{}\" -DANSWER=A+B+C+D", folder.path("by option").display()));
    assert_eq!(answer(&queue, &program.build(&queue).unwrap()), 4321);
}

#[test]
fn the_working_directory_is_searched_only_if_asked() {
    if !alone(&[]) {
        return;
    }
    let (queue, folder) = (queue(), Folder::new());
    folder.write("stray.h", "kernel void stray() {}");
    std::env::set_current_dir(folder.path("")).unwrap();
    for directive in ["#include", "\u{a0}#\u{a0}include\u{a0}", "%:include", "#inc\\\nlude/**/"] {
        let program = source(&format!("{directive} \"stray.h\""));
        refused(program.build(&queue), Build, &["cannot find header 'stray.h'", "-I"]);
    }
    let program = source("#include \"stray.h\"").include_dir(".");
    assert_eq!(kernel_names(&program.build(&queue).unwrap()), ["stray"]);
    refused(program.embedded().build(&queue), Build, &["cannot find header"]);
}

#[test]
fn defines_reach_the_compiler_unchanged() {
    let queue = queue();
    let program = source("kernel void typed(global int* out, T unused) {}")
        .source("answer.cl", format!("constant int list[] = A;\n{ANSWER}"))
        .define("A", "{0,1}")
        .define("B", "(1+2)")
        .define("T", "unsigned int")
        .define("TEXT", r#""a \"b\" -c""#)
        .define("SQUARE(x)", "((x) * (x))")
        .define("HALF", 0.5f32)
        .define("ON", false)
        .define("ON", true)
        .define("LEAST", i64::MIN)
        .define("MOST", u64::MAX)
        .option("-D FLAG -D \"SUM=2 + 2\"")
        .define(
            "ANSWER",
            "list[1] + 10 * B + 100 * sizeof(TEXT) + 1000 * sizeof(HALF) + 10000 * SQUARE(SUM) \
             + 1000000 * (ON + FLAG + (LEAST < 0) + (MOST > 0))",
        )
        .build(&queue)
        .unwrap();
    assert_eq!(answer(&queue, &program), 4_164_931);
    assert_eq!(program.signature("typed").unwrap().parameters()[1].resolved(), "uint");
    assert_eq!(program.diagnostics(), []);
}

#[test]
fn marks_line_ends_and_old_encodings_change_nothing() {
    let (queue, folder) = (queue(), Folder::new());
    folder.write("windows.h", b"\xEF\xBB\xBF#define A 1 + \\\r\n  20\r\n// end \\");
    folder.write("mac.h", b"// caf\xE9 \xA9 1998\r#define B 300\r\x1A");
    let first = folder.write("a.cl", "#include \"windows.h\"\n#include \"mac.h\" // no line end");
    let second = folder.write("b.cl", format!("\u{feff}#define ANSWER A + B\r\n{ANSWER}"));
    let program = Program::builder().file(first).file(second).build(&queue).unwrap();
    assert_eq!(answer(&queue, &program), 321);
}

#[test]
fn guards_once_comments_and_dead_branches_are_honoured() {
    let queue = queue();
    let text = r#"
        #include "a.h"
        #include "b.h"
        #include "once.h"
        #include "./once.h"
        // #include "gone.h"
        /*
        #include "gone.h"
        */
        #if 0
        it's prose
        #include "gone.h"
        #include "late.h"
        #endif
        #ifndef __OPENCL_VERSION__
        #include <stdint.h>
        #endif
        #include "late.h"
        #define NAME first
        #include "template.h"
        #define NAME second
        #include "template.h"
    "#;
    let guarded = |name: &str, other: &str| {
        format!(
            "#ifndef {name}_H\n#define {name}_H\n#include \"{other}.h\"\n\
             kernel void {name}() {{}}\n#endif"
        )
    };
    let program = source(text)
        .header("a.h", guarded("a", "b"))
        .header("b.h", guarded("b", "a"))
        .header("once.h", "#pragma once\n#include \"once.h\"\nkernel void once() {}")
        .header("late.h", "#pragma once\nkernel void late() {}")
        .header("template.h", "kernel void NAME() {}\n#undef NAME")
        .build(&queue)
        .unwrap();
    assert_eq!(kernel_names(&program), ["b", "a", "once", "late", "first", "second"]);
}

#[test]
fn macros_can_name_and_test_for_headers() {
    let queue = queue();
    let text = r#"
        #include GIVEN
        #define QUOTE(x) #x
        #define PATH(x) QUOTE(parts/x.h)
        #include PATH(PART)
        #if __has_include("gone.h")
        #include "gone.h"
        #elif __has_include(<given.h>) && __has_include(GIVEN)
        kernel void tested() {}
        #endif
    "#;
    let program = source(text)
        .header("given.h", "kernel void given() {}")
        .header("parts/wheel.h", "kernel void computed() {}")
        .define("GIVEN", "\"given.h\"")
        .define("PART", "wheel");
    assert_eq!(kernel_names(&program.build(&queue).unwrap()), ["given", "computed", "tested"]);
}

#[test]
fn includes_that_cannot_be_served_are_explained_at_their_line() {
    let queue = queue();
    let cycle = source("#include \"a.h\"")
        .header("a.h", "#include \"b.h\"")
        .header("b.h", "\n#include \"a.h\"");
    refused(cycle.build(&queue), Build, &["b.h:2:10", "a.h includes b.h includes a.h", "guard"]);
    let missing = source("\n#ifdef ON\n#include \"gone.h\"\n#endif\ngone_t x;").define("ON", 1);
    let parts = ["main.cl:3:10", "cannot find header 'gone.h' in inc"];
    refused(missing.include_dir("inc").build(&queue), Build, &parts);
    refused(source("#include").build(&queue), Build, &["main.cl:1:", "needs \"file\""]);
    for (open, message) in [("/* x", "unterminated"), ("#if 1", "#if without #endif")] {
        let program = source("#include \"open.h\"\n*/\n").header("open.h", open);
        refused(program.build(&queue), Build, &["open.h:1:1", message]);
    }
}

#[test]
fn a_file_can_include_itself_under_conditions_as_often_as_it_needs() {
    let queue = queue();
    for stages in [3, 6] {
        let step = |n| {
            format!(
                "#elif STAGE == {n}\n#undef STAGE\n#define STAGE {}\n#include \"self.h\"\n",
                n + 1
            )
        };
        let steps: String = (0..stages).map(step).collect();
        let text = format!(
            "#if 0\n{steps}#else\nkernel void answer(global int* o) {{ *o = STAGE; }}\n#endif"
        );
        let program = source("#include \"self.h\"").header("self.h", text).define("STAGE", 0);
        assert_eq!(answer(&queue, &program.build(&queue).unwrap()), stages);
    }
    let endless =
        source("#include \"self.h\"").header("self.h", "#if 1\n#include \"self.h\"\n#endif");
    refused(endless.build(&queue), Build, &["self.h:2:10", "include cycle"]);
}

#[test]
fn files_that_are_not_source_are_refused() {
    let (queue, folder) = (queue(), Folder::new());
    let utf16: Vec<u8> = "\u{feff}int a;".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let file = |path| Program::builder().file(path);
    let parts = ["wide.h", "UTF-16", "save it as UTF-8"];
    refused(file(folder.write("wide.h", utf16)).build(&queue), InvalidInput, &parts);
    refused(file(folder.write("k.cl", "#include \"wide.h\"")).build(&queue), Build, &parts);
    refused(file(folder.path("gone.cl")).build(&queue), Io, &["cannot read", "gone.cl"]);
    refused(file(folder.path("")).build(&queue), Io, &["cannot read"]);
    refused(Program::builder().build(&queue), InvalidInput, &["no source"]);
}

#[test]
fn a_program_without_kernels_says_so() {
    let program = source("").build(&queue()).unwrap();
    assert_eq!(program.signatures(), []);
    refused(program.kernel("k"), InvalidInput, &["no kernels at all"]);
}

#[test]
fn size_and_depth_have_limits() {
    let queue = queue();
    refused(source(&" ".repeat((16 << 20) + 1)).build(&queue), InvalidInput, &["16 MiB"]);
    let chain = |depth: usize, copies: usize| {
        let include = |next: usize| format!("#include \"{next}.h\"\n").repeat(copies);
        let last = source(&include(1)).header(format!("{depth}.h"), "kernel void deepest() {}");
        (1..depth).fold(last, |program, n| program.header(format!("{n}.h"), include(n + 1)))
    };
    assert_eq!(kernel_names(&chain(64, 1).build(&queue).unwrap()), ["deepest"]);
    refused(chain(65, 1).build(&queue), Build, &["64.h:1:10", "limit of 64"]);
    let padded = chain(60, 2).header("60.h", " ".repeat(1 << 16));
    refused(padded.build(&queue), InvalidInput, &["16 MiB", "include guards"]);
}

#[test]
fn malformed_options_and_defines_never_reach_the_driver() {
    let queue = queue();
    for (option, cause) in [
        ("fast", "not a build option"),
        ("-DT=unsigned int", "\"int\" is not a build option"),
        ("-I", "needs a folder"),
        ("-D -w", "needs a macro's name"),
        ("-I \"a b", "unclosed quote"),
        ("-cl-std=2", "-cl-std=CL3.0"),
        ("-include x.h", "not a build option"),
        ("-w\0", "not a build option"),
    ] {
        refused(source("").option(option).build(&queue), InvalidInput, &[cause]);
    }
    for (name, value, cause) in [
        ("", "1", "identifier"),
        ("A B", "1", "identifier"),
        ("A", "1\n#include \"x.h\"", "line break"),
        ("A", "1 \\", "backslash"),
        ("A", "1 /*", "comment"),
    ] {
        refused(source("").define(name, value).build(&queue), InvalidInput, &[cause]);
    }
}

#[test]
fn options_take_effect_and_unknown_ones_are_named() {
    let queue = queue();
    let unknown = source("kernel void k() {}").option("-cl-nonsense").build(&queue);
    refused(unknown, Build, &["-cl-nonsense"]);
    if queue.device().name().unwrap().contains("Oclgrind") {
        return skip("a driver that heeds options");
    }
    let program = source(ANSWER).define("ANSWER", "sizeof(1.0)");
    let program = program.option("-cl-single-precision-constant").build(&queue).unwrap();
    assert_eq!(answer(&queue, &program), 4);
}
