#ifndef DEEP_H
#define DEEP_H
#include "../../beside.h"
#define DEEP 300
#endif
