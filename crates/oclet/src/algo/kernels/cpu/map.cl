#include "blocks/element.cl"

// Runs the snippet at each position.
KERNEL map(ulong len, ulong run SNIPPET_PARAMETERS) {
    SNIPPET_POINTERS
    ulong end = run_end(run, len);
    for (ulong at = run_start(run); at < end; at++) CALL_SNIPPET();
}
