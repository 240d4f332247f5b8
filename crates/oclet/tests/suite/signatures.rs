//! Signatures, as each driver's compiler sees them.

use oclet::Program;

use crate::common::queue;

#[test]
fn typedefs_are_resolved() {
    let program = Program::builder()
        .header("real.h", "typedef float real; typedef struct { int a; float4 b; } Point;")
        .source("k.cl", "#include \"real.h\"\nkernel void step(global const real* x, real length, global Point* p) {}")
        .build(&queue())
        .unwrap();
    let signature = program.signature("step").unwrap();
    assert_eq!(
        signature.to_string(),
        "kernel void step(global const real* x, real length, global Point* p)"
    );
    let resolved: Vec<_> = signature.parameters().iter().map(|p| p.resolved()).collect();
    assert_eq!(resolved, ["float*", "float", "Point*"]);
    assert_eq!(program.describe_struct("Point").unwrap().size(), 32);
}
