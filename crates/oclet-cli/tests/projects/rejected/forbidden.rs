#![forbid(unsafe_code)]

#[derive(Clone, Copy, oclet::Element)]
#[repr(C)]
pub struct Allowed { a: u32 }

oclet::kernels! {
    pub struct Program = source("");
    fn declared(value: Allowed);
    #[unsafe(vouch(global = 1))] //~ usage of an `unsafe` block
    fn vouched();
}
