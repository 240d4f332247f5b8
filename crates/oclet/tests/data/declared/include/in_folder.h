#include "deep/deep.h"
#define IN_FOLDER 20
