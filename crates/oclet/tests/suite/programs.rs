//! Linking, binaries, SPIR-V, built-in kernels, queries and raw handles.

use std::thread;
use std::time::Duration;

use oclet::ErrorKind::{Build, InvalidInput, Signature, Unsupported};
use oclet::{BinaryType, BuildStatus, Kernel, Program, ProgramObject, Queue, Version};

use crate::common::{Held, POISONED_HEAP, alone, isolated, queue, refused, skip};
use crate::scratch::{ANSWER, answer, kernel_names};

const CALLER: &str = "typedef int whole; int twice(int x);
                      kernel void answer(global whole* out) { out[0] = twice(21); }";
const CALLEE: &str = "int twice(int x) { return 2 * x; }";

fn compile(queue: &Queue, name: &str, text: &str) -> ProgramObject {
    Program::builder().source(name, text).compile(queue).unwrap()
}

fn seven(queue: &Queue) -> Program {
    let program = Program::builder().source("answer.cl", ANSWER).define("ANSWER", 7);
    program.option("-cl-mad-enable").build(queue).unwrap()
}

#[test]
fn objects_and_libraries_link_into_checked_kernels() {
    let queue = queue();
    let (caller, callee) = (compile(&queue, "a.cl", CALLER), compile(&queue, "b.cl", CALLEE));
    let library = ProgramObject::library(&[&callee]).unwrap();
    // SAFETY: the driver has just made these.
    let loaded = unsafe { ProgramObject::from_binaries(&queue, &callee.binaries().unwrap()) };
    for callee in [callee, library, loaded.unwrap()] {
        let program = Program::link(&[&caller, &callee], "").unwrap();
        assert_eq!(answer(&queue, &program), 42);
        assert_eq!(program.signatures()[0].parameters()[0].resolved(), "int*");
    }
}

#[test]
fn failures_to_compile_and_to_link_are_explained() {
    let queue = queue();
    let broken = Program::builder().source("b.cl", "\nint f() { return one; }").compile(&queue);
    refused(broken, Build, &["b.cl:2:18", "undeclared identifier 'one'"]);
    let (caller, callee) = (compile(&queue, "a.cl", CALLER), compile(&queue, "b.cl", CALLEE));
    refused(Program::link(&[&caller], ""), Build, &[]);
    refused(Program::link(&[], ""), InvalidInput, &["nothing to link"]);
    refused(Program::link(&[&caller, &callee], "-DA"), InvalidInput, &["-D has no effect"]);
    let stranger = compile(&isolated().build().unwrap(), "b.cl", CALLEE);
    refused(Program::link(&[&caller, &stranger], ""), InvalidInput, &["different contexts"]);
}

#[test]
fn binaries_load_in_another_context() {
    let (program, other) = (seven(&queue()), isolated().build().unwrap());
    let binaries = program.binaries().unwrap();
    assert_eq!(program.binary_sizes().unwrap(), [binaries[0].len()]);
    // SAFETY: the driver has just made these.
    let loaded = unsafe { Program::from_binaries(&other, &binaries) }.unwrap();
    assert_eq!((kernel_names(&loaded), answer(&other, &loaded)), (vec!["answer"], 7));
    for wrong in [vec![], vec![vec![]], [binaries.clone(), binaries].concat()] {
        // SAFETY: they are refused by their number and sizes.
        refused(unsafe { Program::from_binaries(&other, &wrong) }, InvalidInput, &["one binary"]);
    }
}

/// Intel's CPU driver crashes or hangs within a few rounds, if it frees a program during a build.
/// `let_go` starts to get rid of the kernels, and `finish` waits for that.
fn build_while_programs_go<T>(let_go: impl Fn(&Queue, Vec<Kernel>) -> T, finish: impl Fn(T)) {
    let queue = queue();
    if queue.device().platform().vendor_key() != "intel" {
        return skip("Intel's driver");
    }
    if !alone(&POISONED_HEAP[..1]) {
        return;
    }
    let build = |round: i32| {
        let busy = |nth| {
            format!(
                "kernel void busy{nth}(global float* x) {{
                     for (int i = 0; i < 8; i++) x[get_global_id(0)] += sin(x[get_global_id(0)] * i);
                 }}"
            )
        };
        let text = ANSWER.to_owned() + &(0..6).map(busy).collect::<String>();
        let program = Program::builder().source("busy.cl", text).define("ANSWER", round);
        program.cache(None).build(&queue).unwrap()
    };
    let binaries = build(0).binaries().unwrap();
    // SAFETY: the driver has just made these.
    let load = |_| unsafe { Program::from_binaries(&queue, &binaries) }.unwrap().kernel("busy0");
    for round in 1..=25 {
        let going = let_go(&queue, (0..60).map(load).map(Result::unwrap).collect());
        assert_eq!(answer(&queue, &build(round)), round);
        finish(going);
    }
}

#[test]
fn another_thread_may_drop_programs_during_a_build() {
    let drop_slowly = |kernels: Vec<Kernel>| {
        kernels.into_iter().for_each(|_| thread::sleep(Duration::from_millis(2)));
    };
    let start = |_: &Queue, kernels| thread::spawn(move || drop_slowly(kernels));
    build_while_programs_go(start, |dropper| dropper.join().unwrap());
}

#[test]
fn launches_of_dropped_programs_may_end_during_a_build() {
    let launch = |queue: &Queue, kernels: Vec<Kernel>| {
        let (mut x, held) = (queue.zeros::<f32>(150_000).unwrap(), Held::back(queue));
        for kernel in kernels {
            // SAFETY: each work-item uses its own element.
            unsafe { kernel.args((&mut x,)).launch(queue, 150_000) }.unwrap();
        }
        held.let_go();
        queue.flush().unwrap();
    };
    build_while_programs_go(launch, drop);
}

/// `kernel void answer(global int* out) { *out = C; }`, where `C` has `SpecId` 9 and the default 5.
fn spirv_module() -> Vec<u8> {
    let [kernel, int, constant, void, pointer, function, out, label, bound] =
        std::array::from_fn(|index| index as u32 + 1);
    let name = [*b"answ", *b"er\0\0"].map(u32::from_le_bytes);
    let instructions: [(u32, &[u32]); 16] = [
        (17, &[4]),                           // OpCapability Addresses
        (17, &[6]),                           // OpCapability Kernel
        (14, &[2, 2]),                        // OpMemoryModel Physical64 OpenCL
        (15, &[6, kernel, name[0], name[1]]), // OpEntryPoint Kernel
        (71, &[constant, 1, 9]),              // OpDecorate SpecId
        (21, &[int, 32, 0]),                  // OpTypeInt
        (50, &[int, constant, 5]),            // OpSpecConstant
        (19, &[void]),                        // OpTypeVoid
        (32, &[pointer, 5, int]),             // OpTypePointer CrossWorkgroup
        (33, &[function, void, pointer]),     // OpTypeFunction
        (54, &[void, kernel, 0, function]),   // OpFunction
        (55, &[pointer, out]),                // OpFunctionParameter
        (248, &[label]),                      // OpLabel
        (62, &[out, constant]),               // OpStore
        (253, &[]),                           // OpReturn
        (56, &[]),                            // OpFunctionEnd
    ];
    let mut words = vec![0x0723_0203, 0x0001_0000, 0, bound, 0];
    for (opcode, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(operands);
    }
    words.into_iter().flat_map(u32::to_ne_bytes).collect()
}

#[test]
fn spirv_runs_with_specialisation_constants() {
    let (queue, module) = (queue(), spirv_module());
    // SAFETY: the module is valid, or is refused by its header.
    let build = |builder: oclet::SpirvBuilder| unsafe { builder.build(&queue) };
    for wrong in [&[][..], ANSWER.as_bytes(), &module[..module.len() - 1]] {
        refused(build(Program::spirv(wrong)), InvalidInput, &["not a SPIR-V module"]);
    }
    let spirv = Program::spirv(module.clone());
    if !queue.device().il_version().is_ok_and(|listed| listed.contains("SPIR-V")) {
        refused(build(spirv), Unsupported, &["SPIR-V"]);
        return skip("SPIR-V");
    }
    let program = build(spirv.clone()).unwrap();
    assert_eq!((answer(&queue, &program), program.il().unwrap()), (5, module));
    assert!(!program.signatures()[0].is_checked());
    assert_eq!(answer(&queue, &build(spirv.clone().constant(9, 77u32)).unwrap()), 77);
    let error = build(spirv.constant(8, 77u32)).unwrap_err();
    assert!(error.to_string().contains("specialisation constant 8"), "{error}");
}

#[test]
fn built_in_kernels_are_those_that_the_device_lists() {
    let queue = queue();
    refused(Program::built_in(&queue, &["nonsense"]), Unsupported, &["no built-in kernel"]);
    refused(Program::built_in(&queue, &[]), InvalidInput, &["at least one"]);
    let program = Program::built_in(&queue, &["pocl.add.i8"]);
    if !queue.device().built_in_kernels().unwrap().contains("pocl.add.i8") {
        return refused(program, Unsupported, &["pocl.add.i8"]);
    }
    // Most packages of PoCL leave out the code of the kernels that it lists.
    match program {
        Ok(program) => assert_eq!(program.signature("pocl.add.i8").unwrap().parameters().len(), 3),
        failed => refused(failed, Build, &["its package may lack their code"]),
    }
}

#[test]
fn queries_describe_the_program() {
    let queue = queue();
    let (program, device) = (seven(&queue), queue.device());
    assert_eq!(program.devices(), std::slice::from_ref(device));
    assert_eq!(program.context().as_raw(), queue.context().as_raw());
    assert_eq!(program.build_status(device).unwrap(), BuildStatus::SUCCESS);
    assert_eq!(program.binary_type(device).unwrap(), BinaryType::EXECUTABLE);
    assert!(program.build_options(device).unwrap().contains("-cl-mad-enable"));
    let source = program.source().unwrap();
    assert!(source.contains("#define ANSWER 7") && source.contains(ANSWER), "{source}");
    if device.opencl_version() < Version::V3_0 {
        return refused(program.il(), Unsupported, &["2.1"]);
    }
    assert!(program.il().unwrap().is_empty());
    assert_eq!(program.global_variable_total_size(device).unwrap(), 0);
    // Few drivers answer these.
    assert!(!program.scope_global_ctors_present().unwrap_or(false));
    assert!(!program.scope_global_dtors_present().unwrap_or(false));
}

#[test]
fn a_raw_handle_is_shared_and_keeps_its_checks() {
    let queue = queue();
    let program = Program::builder().source("answer.cl", ANSWER).define("ANSWER", 7);
    let program = program.cache(None).build(&queue).unwrap();
    let before = program.reference_count().unwrap();
    // SAFETY: the handle is live or null, and is not built again.
    let wrap = |queue: &Queue, raw| unsafe { Program::from_raw(queue, raw) };
    let shared = wrap(&queue, program.as_raw()).unwrap();
    assert_eq!(program.reference_count().unwrap(), before + 1);
    refused(
        wrap(&isolated().build().unwrap(), program.as_raw()),
        InvalidInput,
        &["another context"],
    );
    refused(wrap(&queue, std::ptr::null_mut()), InvalidInput, &["null"]);

    // Forgetting a wrapper leaves its reference to be adopted.
    std::mem::forget(wrap(&queue, program.as_raw()).unwrap());
    // SAFETY: as above, and nothing else releases that reference.
    unsafe { Program::adopt_raw(&queue, program.as_raw()) }.unwrap().release().unwrap();
    program.release().unwrap();
    assert_eq!((shared.reference_count().unwrap(), answer(&queue, &shared)), (before, 7));
    let mut floats = queue.zeros::<f32>(1).unwrap();
    // SAFETY: the launch is refused.
    let launch = unsafe { shared.kernel("answer").unwrap().args((&mut floats,)).launch(&queue, 1) };
    refused(launch, Signature, &["int*"]);
}
