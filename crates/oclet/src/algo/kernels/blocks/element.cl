// Runs the snippet straight on global memory, as the CPU path does.
#pragma once

#define PASS_INPUT(name, type, wide) , name[at]
#define PASS_OUTPUT(name, type, wide) , &name[at]

// The snippet's value at the position `at`.
#define CALL_SNIPPET() mapped(at INPUTS(PASS_INPUT) OUTPUTS(PASS_OUTPUT) SHARED_ARGUMENTS)
