#include "beside.h"
#include <in_folder.h>
#include CHOSEN
#include "table.h"
// #include "commented.h"
#if 0
#include "not_taken.h"
#endif
