// A reduction is `reduce_runs`, then `reduce_partials`.
#include "blocks/partials.cl"
#include "blocks/reduce_elements.cl"
