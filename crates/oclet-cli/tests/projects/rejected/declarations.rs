use oclet::kernels;

kernels! { struct A = "absent.cl"; } //~ cannot read src/absent.cl
kernels! { struct B = "needs_header.cl"; } //~ src/needs_header.cl:2: cannot find header 'absent.h'
kernels! { #[include_dir("absent")] struct C = source(""); } //~ there is no folder src/absent
kernels! { #[option("-w -I inc")] struct D = source(""); } //~ write #[include_dir
kernels! { struct E = source(""); fn build(); } //~ #[name = "build"]
kernels! { struct F = source(""); #[vouch(global = 1)] fn f(); } //~ one #[unsafe(vouch(
kernels! { struct G = source(""); #[unsafe(vouch(n > 0))] fn f(n: u32); } //~ fixes the range

kernels! {
    struct Terms = source("");
    #[unsafe(vouch(global = (n * n) as usize))] //~ could overflow unseen
    fn cast(n: u32);
    #[unsafe(vouch(global = n.next_power_of_two()))] //~ could overflow unseen
    fn method(n: u32);
    #[unsafe(vouch(global = n << 1))] //~ could overflow unseen
    fn shift(n: u32);
    #[unsafe(vouch(global = square(n)))] //~ could overflow unseen
    fn function(n: u32);
    #[unsafe(vouch(global = 1, n + 1))] //~ expected a comparison
    fn number(n: u32);
    #[unsafe(vouch(global = rate))] //~ `f32` cannot be used in a vouched range
    fn float(rate: f32);
    fn size(n: usize); //~ `usize` cannot be the type of a kernel's parameter
}

kernels! { struct Constant<const N: usize> = source(""); } //~ a value goes in brackets
kernels! { struct Twice(n: u32) = source(""); fn f(n: u32); } //~ already has a value `n`
