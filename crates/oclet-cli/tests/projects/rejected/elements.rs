use oclet::Element;

#[derive(Clone, Copy, Element)]
struct Reordered { a: u8, b: u8 } //~ needs #[repr(C)]

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Gap { a: u8, b: u32 } //~ `_pad: [u8; 3]` after `a`

#[derive(Clone, Copy, Element)]
#[repr(C, align(16))]
struct Tail { a: u32 } //~ `_pad: [u8; 12]` after `a`

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Flag { on: bool } //~ Element` is not satisfied

#[derive(Clone, Copy, Element)]
#[repr(transparent)]
struct Pointer(&'static u8); //~ Element` is not satisfied

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Pair<A, B> { a: A, b: B } //~ cannot be generic

#[derive(Clone, Copy, Element)]
#[repr(u8)]
enum Choice { Only } //~ only a struct
