//! Every algorithm that takes any element, on every kind of element.

#![cfg(all(feature = "half", feature = "num-complex"))]

use half::f16;
use num_complex::{Complex32, Complex64};
use oclet::algo::{self, Operator, Predicate, Snippet};
use oclet::vector::*;
use oclet::{AsView, Buffer, Element, ErrorKind, Layout, Queue, Result, Scalar};

use super::*;
use crate::common::{self, refused};

/// More than a tile on every path.
const LEN: usize = 9001;

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Place {
    long: f32,
    local: u16,
    long_: f16,
}

/// It starts with a vector, and its `Complex` is not aligned as C would have it.
#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Nested {
    tint: Uchar4,
    phase: Complex32,
    places: [Place; 2],
    half: Half2,
}

/// The bytes of an element, with zero in the spare lane of a vector of three.
type Bytes = Vec<u8>;

/// Elements of `T` and their bytes. A third are all zeros, and the others start with an odd byte.
struct Elements<T> {
    buffer: Buffer<T>,
    bytes: Vec<Bytes>,
}

fn without_spare_lane<T: Element>(element: &[u8]) -> Bytes {
    let mut bytes = element.to_vec();
    if let Layout::Vector(scalar, 3) = T::LAYOUT {
        bytes[3 * scalar.size()..].fill(0);
    }
    bytes
}

fn bytes_of<T: Element>(queue: &Queue, array: &impl AsView<T>) -> Result<Vec<Bytes>> {
    let all = queue.download(&array.as_view().cast::<u8>()?)?;
    Ok(all.chunks(size_of::<T>()).map(without_spare_lane::<T>).collect())
}

impl<T: Element> Elements<T> {
    fn new(queue: &Queue, seed: u64) -> Result<Self> {
        let mut random = fastrand::Rng::with_seed(seed);
        // Bytes below 64 make no NaN, whose bits a device need not keep.
        let element = |_| match random.u8(..3) {
            0 => vec![0; size_of::<T>()],
            _ => (0..size_of::<T>()).map(|at| random.u8(..64) | u8::from(at == 0)).collect(),
        };
        let all: Vec<u8> = (0..LEN).flat_map(element).collect();
        let mut buffer = queue.zeros::<T>(LEN)?;
        queue.upload_into(&all, &mut buffer.slice_mut(..)?.cast()?)?;
        Ok(Self { bytes: bytes_of(queue, &buffer)?, buffer })
    }
}

fn zero<T: Element>(queue: &Queue) -> Result<T> {
    Ok(queue.download(&queue.zeros(1)?)?[0])
}

/// A snippet with the element in each role.
fn check_map<T: Element>(queue: &Queue) -> Result<()> {
    let x = Elements::<T>::new(queue, 1)?;
    let (mut y, mut u) = (Elements::<T>::new(queue, 2)?, Elements::<T>::new(queue, 3)?);
    let chosen = x.bytes.iter().position(|bytes| bytes[0] != 0).unwrap();
    let scalar = queue.download(&x.buffer)?[chosen];
    // A table of `f16` is for `vload_half`.
    let is_half = *T::LAYOUT == Layout::Scalar(Scalar::F16);
    let first = if is_half { "vstore_half(vload_half(0, t), 0, (half*)&u)" } else { "u = t[0]" };
    let code = format!("if (i % 3 == 1) {{ y = u; u = x; }} if (i % 3 == 2) {{ y = s; {first}; }}");
    let table = x.buffer.slice(chosen..)?;
    let snippet = Snippet::new(code).input("x", &x.buffer).table("t", &table).scalar("s", scalar);
    // SAFETY: the table is not empty, and the code only moves elements.
    unsafe { algo::map(queue, snippet.output("y", &mut y.buffer).update("u", &mut u.buffer)) }?;

    let wanted = (0..LEN).map(|i| match i % 3 {
        0 => (vec![0; size_of::<T>()], u.bytes[i].clone()),
        1 => (u.bytes[i].clone(), x.bytes[i].clone()),
        _ => (x.bytes[chosen].clone(), x.bytes[chosen].clone()),
    });
    let (wanted_y, wanted_u): (Vec<_>, Vec<_>) = wanted.unzip();
    assert_same(&bytes_of(queue, &y.buffer)?, &wanted_y);
    assert_same(&bytes_of(queue, &u.buffer)?, &wanted_u);
    Ok(())
}

/// A reduction, the scans and a selection, with code that looks at the element.
fn check_folds<T: Element>(queue: &Queue) -> Result<()> {
    let (x, mut y) = (Elements::<T>::new(queue, 4)?, queue.zeros::<T>(LEN)?);
    // SAFETY: both read the first byte of a variable.
    let (last_nonzero, is_nonzero) = unsafe {
        let operator = Operator::new("*(const uchar*)&b ? b : a", zero::<T>(queue)?);
        (operator, Predicate::new("*(const uchar*)&x"))
    };
    let mut totals = vec![vec![0; size_of::<T>()]];
    for (i, element) in x.bytes.iter().enumerate() {
        totals.push(if element[0] != 0 { element.clone() } else { totals[i].clone() });
    }
    algo::reduce_into(queue, &x.buffer, &last_nonzero, &mut y.slice_mut(..1)?)?;
    assert_eq!(bytes_of(queue, &y)?[0], totals[LEN]);
    algo::inclusive_scan(queue, &x.buffer, &last_nonzero, &mut y)?;
    assert_same(&bytes_of(queue, &y)?, &totals[1..]);
    algo::exclusive_scan(queue, &x.buffer, &last_nonzero, &mut y)?;
    assert_same(&bytes_of(queue, &y)?, &totals[..LEN]);

    let kept: Vec<_> = x.bytes.iter().filter(|element| element[0] != 0).cloned().collect();
    assert_eq!(algo::select(queue, &x.buffer, is_nonzero, &mut y)?, kept.len());
    assert_same(&bytes_of(queue, &y)?[..kept.len()], &kept);
    Ok(())
}

/// Gather, scatter, a partition by flags and a sort, on views that start at an odd element.
fn check_moves<T: Element>(queue: &Queue) -> Result<()> {
    let (x, mut y) = (Elements::<T>::new(queue, 5)?, queue.zeros::<T>(LEN)?);
    let (input, mut output, bytes) = (x.buffer.slice(1..)?, y.slice_mut(1..)?, &x.bytes[1..]);
    let in_order =
        |order: &[u32]| -> Vec<_> { order.iter().map(|&at| bytes[at as usize].clone()).collect() };
    let mut order: Vec<u32> = (0..).take(bytes.len()).collect();
    fastrand::Rng::with_seed(6).shuffle(&mut order);
    let indices = queue.upload(&order)?;
    algo::gather_valid(queue, &input, &indices, &mut output)?;
    assert_same(&bytes_of(queue, &output)?, &in_order(&order));
    let mut back = queue.zeros(bytes.len())?;
    algo::scatter(queue, &output, &indices, &mut back)?;
    assert_same(&bytes_of(queue, &back)?, bytes);

    let flags: Vec<u8> = order.iter().map(|at| (at % 2) as u8).collect();
    let mut keys = queue.upload(&flags)?;
    order.sort_by_key(|&at| (flags[at as usize] == 0, at));
    algo::partition(queue, &input, Predicate::flags(&keys), &mut output)?;
    assert_same(&bytes_of(queue, &output)?, &in_order(&order));
    algo::sort_pairs_descending(queue, &mut keys, &mut back)?;
    assert_same(&bytes_of(queue, &back)?, &in_order(&order));
    Ok(())
}

/// Runs the checks on the types, and asserts that the generated declarations draw no warning.
macro_rules! check {
    (@one $queue:expr, [$($check:ident),*], $type:ty) => {
        println!("{}", stringify!($type));
        $($check::<$type>($queue).unwrap();)*
    };
    ($queue:expr, $checks:tt, $($type:ty),*) => {{
        $(check!(@one $queue, $checks, $type);)*
        let mut warnings = algo::take_warnings($queue).unwrap();
        warnings.retain(|it| it.file().is_some_and(|file| file.to_string_lossy().starts_with('<')));
        assert!(warnings.is_empty(), "{warnings:#?}");
    }};
}

#[test]
fn a_sample_of_elements_passes_through_a_snippet_on_each_path() {
    on_each_path(|queue| check!(queue, [check_map], f16, Float3, Nested));
}

#[test]
fn a_nested_struct_passes_through_every_family() {
    on_fast_paths(|queue| check!(queue, [check_folds, check_moves], Nested));
}

#[test]
#[ignore = "builds several hundred programs"]
fn every_kind_of_element_passes_through_every_family_on_each_path() {
    macro_rules! all {
        ($queue:expr, $($type:ty),*) => {
            check!($queue, [check_map, check_folds, check_moves], $($type),*)
        };
    }
    on_each_path(|queue| {
        all!(
            queue,
            i8,
            u16,
            i32,
            u64,
            f32,
            f16,
            Complex32,
            [u8; 3],
            [[Short2; 2]; 3],
            Place,
            Nested
        );
        all!(queue, Char2, Uchar3, Char4, Uchar8, Char16, Short3, Ushort16, Int8, Long3, Ulong16);
        all!(queue, Float2, Float3, Float4, Float8, Float16, Half2, Half3, Half4, Half8, Half16);
        if has_f64(queue) {
            all!(queue, f64, Complex64, Double4, Double16);
        }
    });
}

#[test]
fn a_field_that_c_reserves_has_an_underscore_and_f16_converts_on_any_device() -> Result<()> {
    let queue = common::queue();
    let places = queue.upload(&[Place { long: 1.5, local: 2, long_: f16::from_f32(4.0) }])?;
    let mut sums = queue.zeros::<f16>(1)?;
    let code =
        "vstore_half(p.long__ + p.local_ + vload_half(0, (const half*)&p.long_), 0, (half*)&y)";
    let sum = Snippet::new(code).input("p", &places).output("y", &mut sums);
    // SAFETY: it converts its own variables, and arithmetic on floats is defined for all values.
    unsafe { algo::map(&queue, sum) }?;
    assert_eq!(queue.download(&sums)?, [f16::from_f32(7.5)]);

    // SAFETY: arithmetic on floats is defined for all values.
    let doubled = unsafe { algo::map(&queue, Snippet::new("y += y").update("y", &mut sums)) };
    if queue.device().has_extension("cl_khr_fp16") {
        doubled?;
        assert_eq!(queue.download(&sums)?, [f16::from_f32(15.0)]);
    } else {
        refused(doubled, ErrorKind::Unsupported, &["has no f16", "vload_half", "snippet:1:"]);
    }
    Ok(())
}
