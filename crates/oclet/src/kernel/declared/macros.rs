//! The documented face of `kernels!`.

/// Declares a program and its kernels, so that they are called like Rust functions.
///
/// ```
/// use oclet::{Device, NdRange, Queue};
///
/// oclet::kernels! {
///     // Usually a file: struct Blas = "blas.cl";
///     struct Blas = source("
///         kernel void saxpy(global float* y, global const float* x, float a, uint n) {
///             size_t i = get_global_id(0);
///             if (i < n) y[i] += a * x[i];
///         }
///     ");
///     fn saxpy(y: &mut [f32], x: &[f32], a: f32, n: u32);
/// }
///
/// let queue = Queue::new(&Device::best()?)?;
/// let blas = Blas::build(&queue)?;
/// let (x, mut y) = (queue.upload(&[1.0, 2.0])?, queue.upload(&[10.0, 20.0])?);
/// // SAFETY: `saxpy` uses the first `n` elements, and both buffers have that many.
/// unsafe { blas.saxpy(&mut y, &x, 2.0, 2).launch(&queue, NdRange::cover(2))? };
/// assert_eq!(queue.download(&y)?, [12.0, 24.0]);
/// # oclet::Result::<()>::Ok(())
/// ```
///
/// Files are named relative to the Rust file, or else to the package's root; several are separated
/// by commas. They are embedded with their headers, and cargo rebuilds when one changes.
///
/// The struct is `Clone`, `Send` and `Sync`, and has these methods:
///
/// | Method | What it does |
/// |---|---|
/// | `build(&queue)` | Builds the program. Fails, showing both, if a declaration disagrees with its kernel |
/// | `build_with(&queue, \|builder\| …)` | The same, after you have adjusted the [`ProgramBuilder`](crate::ProgramBuilder) |
/// | `builder()` | That builder, if the struct has type or value parameters and no kernel has this name. A [`Tunable`](crate::tune::Tunable) takes it |
/// | `program()` | The [`Program`](crate::Program) |
/// | One for each `fn` | Gives a [`Call`](crate::Call). It is as visible as the struct, unless it says otherwise |
///
/// # Parameters
///
/// | In OpenCL C | Declared as | The caller passes |
/// |---|---|---|
/// | A number, vector or struct | Its [`Element`](trait@crate::Element) type | A value |
/// | `global const T*`, `constant T*` | `&[T]` | `&` a buffer or view |
/// | `global T*` | `&mut [T]` | `&mut` a buffer or view |
/// | `global T*` that is only read | `ReadOnly<&[T]>` | `&` a buffer or view |
/// | Any of those that may be null | `Option<…>` of the same | `Some(…)` or `None`. An empty array counts as `None` |
/// | `local T*` | [`Local<T>`](crate::Local) | `Local::new(len)` |
/// | A `read_only` image | [`&Image2d<P>`](crate::Image) and so on | The same |
/// | A `write_only` or `read_write` image | `&mut Image2d<P>` and so on | The same |
/// | `sampler_t`, `pipe T`, `queue_t` | `&Sampler`, `&mut Pipe<T>`, `&DeviceQueue` | The same |
///
/// # Attributes
///
/// | On the struct | Meaning |
/// |---|---|
/// | `#[define(N = 64, T = "float", FAST)]` | Macros. A value is any Rust expression that is a [`DefineValue`](crate::DefineValue) |
/// | `#[option("-cl-mad-enable")]` | Build options |
/// | `#[include_dir("include")]` | Folders to look for headers in |
/// | `#[structs(Particle)]` | Puts the [C declaration](crate::Layout::c_declaration) of Rust structs before the source |
/// | `#[header("impl.h")]` | Embeds a header whose name only the preprocessor can work out |
/// | `#[header("table.h" = table())]` | A header whose text comes from Rust |
///
/// On a `fn`, `#[name = "self"]` gives the kernel's name where the method cannot have it.
///
/// # Types and values chosen at run time
///
/// The struct can have type parameters, each of which becomes a macro for its C type. It can also
/// list `Copy` values, which `build`, `build_with` and `builder` then take. Defines and vouched
/// terms can use them.
///
/// ```
/// oclet::kernels! {
///     #[define(EACH = each)]
///     struct Fill<T>(each: usize) = source("kernel void fill(global T* x, T value) {
///         for (ulong i = 0; i < EACH; i++) x[get_global_id(0) * EACH + i] = value;
///     }");
///     // SAFETY: each work-item writes its own `each` elements of x.
///     #[unsafe(vouch(global = x.len() / each))]
///     fn fill(x: &mut [T], value: T);
/// }
///
/// let queue = oclet::Queue::new(&oclet::Device::best()?)?;
/// let mut x = queue.zeros(8)?;
/// Fill::<f32>::build(&queue, 2)?.fill(&mut x, 0.5).local(4).launch(&queue)?;
/// assert_eq!(queue.download(&x)?, [0.5; 8]);
/// # oclet::Result::<()>::Ok(())
/// ```
///
/// # Vouching
///
/// A kernel's author can state once what makes a launch safe. The method then gives a
/// [`VouchedCall`](crate::VouchedCall), which checks those terms and needs no `unsafe`.
///
/// ```
/// oclet::kernels! {
///     struct Ramp = source("kernel void ramp(global uint* x, uint n) {
///         if (get_global_id(0) < n) x[get_global_id(0)] = get_global_id(0);
///     }");
///     // SAFETY: work-item i writes x[i] alone, and only if i < n.
///     #[unsafe(vouch(cover = n, x.len() >= n))]
///     fn ramp(x: &mut [u32], n: u32);
/// }
///
/// let queue = oclet::Queue::new(&oclet::Device::best()?)?;
/// let (kernels, mut x) = (Ramp::build(&queue)?, queue.zeros(3)?);
/// kernels.ramp(&mut x, 3).launch(&queue)?;
/// assert_eq!(queue.download(&x)?, [0, 1, 2]);
///
/// let error = kernels.ramp(&mut x, 4).launch(&queue).unwrap_err();
/// assert_eq!(error.message(), "the condition `x.len() >= n` does not hold: x.len() = 3, n = 4");
/// # oclet::Result::<()>::Ok(())
/// ```
///
/// The terms are one range, `global = …` (exact) or `cover = …` (rounded up), an optional
/// `local = …`, and any number of conditions. A range is `n` or `[nx, ny]` or `[nx, ny, nz]`.
///
/// They are written with integer parameters, constants, fields (`p.nx`), lanes (`size[0]`), `len()`,
/// `is_empty()`, `is_some()`, `is_none()`, an image's `size()[0]`, a pipe's
/// `capacity()`, `+ - * / %`, `min`, `max`, `div_ceil`, `next_multiple_of`, comparisons, `&&`, `||`
/// and `!`. The arithmetic is exact, whatever the types: nothing wraps, and a term that overflows
/// 128 bits or divides by zero refuses the launch. The kernel's own arithmetic may wrap, so bound
/// it: `nx * ny <= u32::MAX`.
///
/// **The promise** is that of [`Call::launch`](crate::Call::launch), for all arguments that meet the
/// conditions, whatever the arrays hold, on every device, and with any work-group size unless
/// `local` fixes it. It also covers every type that the struct's bounds allow, and all of its values
/// that meet the conditions. Since another define could break it, `build_with` becomes `unsafe`.
///
/// `build` fails if a vouched kernel has a parameter whose type the driver does not tell, such as a
/// pointer to a struct that is never defined.
#[macro_export]
macro_rules! kernels {
    ($($declarations:tt)*) => {
        $crate::__private::kernels! { $crate $($declarations)* }
    };
}
