// Names and layouts that are fine in C and awkward in Rust.
#define HEADER(name) <name.h>
#include HEADER(real)

typedef struct { real x, y; } point;
struct Option { uchar type; float3 self; point corners[2]; short grid[2][3]; long Self, maxCount; };
typedef struct __attribute__((packed)) { char tag; int value; float2 pair; } Packed;
typedef struct __attribute__((aligned(32))) { int lone; } Aligned;
typedef union { int whole; float4 parts; } Either;
typedef struct { struct { int a; } unnamed; Either either; enum { RED } colour; } Nested;
typedef union { struct { float x, y; }; struct { float re, im; }; } cfloat_t;
typedef struct { float4 place; float mass; union { int cell; float radius; }; cfloat_t z; } Body;

kernel void match(global const real* in, global uint* ref, int fn, int gen, ID(int) _) {}
kernel void self(int self, int self_, int crate, int None, int Some, int call, int a$b) {}
kernel void build(local float4* box, constant half* loop, global void* any) {}
kernel void shapes(global struct Option* a, global Packed* b, Aligned c, global Either* d,
                   global Nested* e, point f, global Body* g) {}
kernel void pictures(read_only image2d_t from, write_only image1d_t to, sampler_t use) {}
