#include "beside.h"

#define QUOTE(text) #text
#define HEADER(stem) QUOTE(stem.h)
#include HEADER(pasted)

#if __has_include("optional.h")
#include "optional.h"
#endif

kernel void total(global int* out) {
    *out = BESIDE + IN_FOLDER + DEEP + TABLE + BY_MACRO + OPTION + PASTED + OPTIONAL
         + TWICE(OFFSET) + FLAG;
}
