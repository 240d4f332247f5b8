use oclet::algo::{self, Snippet};
use oclet::{ErrorKind, Queue};

use super::*;
use crate::common::{self, refused};

#[test]
fn axpy_is_exact_at_every_length_and_offset_and_touches_nothing_else() {
    on_each_path(|queue| {
        for (round, len) in lengths(queue).into_iter().enumerate() {
            let (x, mut y) = (random::<u32>(1, len + 8), random::<u32>(2, len + 8));
            let (x_buffer, mut y_buffer) = (queue.upload(&x).unwrap(), queue.upload(&y).unwrap());
            let (from, to) = (round / 2 % 5, round % 5);
            let x_view = x_buffer.slice(from..from + len).unwrap();
            algo::axpy(queue, 77, &x_view, &mut y_buffer.slice_mut(to..to + len).unwrap()).unwrap();
            for (x, y) in x[from..].iter().zip(&mut y[to..to + len]) {
                *y = y.wrapping_add(x.wrapping_mul(77));
            }
            assert_same(&queue.download(&y_buffer).unwrap(), &y);
        }
    });
}

#[test]
fn a_snippet_mixes_types_roles_and_halves_of_one_buffer() {
    on_each_path(|queue| {
        let len = long(queue) / 2;
        let (bytes, words) = (random::<u8>(1, len), random::<u64>(2, 2 * len));
        let weights = random::<i16>(3, 256);
        let (bytes_buffer, table) =
            (queue.upload(&bytes).unwrap(), queue.upload(&weights).unwrap());
        let mut words_buffer = queue.upload(&words).unwrap();
        let mut looked_up = queue.upload(&vec![-1i16; len]).unwrap();
        let (left, mut right) = words_buffer.split_at_mut(len).unwrap();
        let snippet = Snippet::new("if (b > limit) w = weights[b]; r ^= twice(l) + i;")
            .definitions("#define twice(x) (2 * (x))")
            .output("w", &mut looked_up)
            .input("b", &bytes_buffer)
            .scalar("limit", 100u8)
            .update("r", &mut right)
            .table("weights", &table)
            .input("l", &left);
        // SAFETY: the table has an element for each byte, and unsigned arithmetic wraps.
        unsafe { algo::map(queue, snippet) }.unwrap();

        let weight = |&byte: &u8| if byte > 100 { weights[usize::from(byte)] } else { 0 };
        let wanted: Vec<_> = bytes.iter().map(weight).collect();
        assert_same(&queue.download(&looked_up).unwrap(), &wanted);
        let changed = (0..len).map(|i| words[len + i] ^ (words[i] << 1).wrapping_add(i as u64));
        let wanted: Vec<_> = words[..len].iter().copied().chain(changed).collect();
        assert_same(&queue.download(&words_buffer).unwrap(), &wanted);
    });
}

#[test]
fn elements_need_not_be_a_power_of_two_long() {
    on_each_path(|queue| {
        let mut pixels = random::<u8>(1, 3 * 5000).as_chunks::<3>().0.to_vec();
        let mut buffer = queue.upload(&pixels).unwrap();
        let swap = Snippet::new("uchar red = p.at[0]; p.at[0] = p.at[2]; p.at[2] = red;");
        // SAFETY: it stays within its element.
        unsafe { algo::map(queue, swap.update("p", &mut buffer.slice_mut(1..).unwrap())) }.unwrap();
        pixels[1..].iter_mut().for_each(|pixel| pixel.reverse());
        assert_same(&queue.download(&buffer).unwrap(), &pixels);
    });
}

fn check_wrapping<T: Sample>(queue: &Queue) {
    let (len, factor) = (long(queue) / 2, random::<T>(1, 1)[0]);
    let mut buffer = queue.zeros::<T>(len).unwrap();
    algo::iota(queue, &mut buffer).unwrap();
    algo::scale(queue, factor, &mut buffer).unwrap();
    let wanted = (0..len as u64).map(|i| T::from_bits(i.wrapping_mul(factor.bits())));
    assert_same(&queue.download(&buffer).unwrap(), &wanted.collect::<Vec<_>>());
}

#[test]
fn iota_and_scale_wrap_in_each_width() {
    on_fast_paths(|queue| {
        check_wrapping::<i8>(queue);
        check_wrapping::<u16>(queue);
        check_wrapping::<i64>(queue);
    });
}

#[test]
fn doubles_keep_their_precision() {
    on_fast_paths(|queue| {
        if has_f64(queue) {
            let (mut x, mut y) = (queue.zeros(5001).unwrap(), queue.upload(&[0.1; 5001]).unwrap());
            algo::iota(queue, &mut x).unwrap();
            algo::axpy(queue, 0.25f64, &x, &mut y).unwrap();
            let wanted: Vec<_> = (0..5001).map(|i| 0.25 * f64::from(i) + 0.1).collect();
            assert_same(&queue.download(&y).unwrap(), &wanted);
        }
    });
}

fn check_cast<T: Sample, U: Sample>(queue: &Queue, more: &[T], convert: fn(T) -> U) {
    let values = [&T::extremes(), more, &random(1, 5000)].concat();
    let mut converted = queue.zeros::<U>(values.len()).unwrap();
    algo::cast(queue, &queue.upload(&values).unwrap(), &mut converted).unwrap();
    for (value, got) in values.into_iter().zip(queue.download(&converted).unwrap()) {
        let wanted = convert(value);
        let are_nan = [got, wanted].iter().all(|x| x.partial_cmp(x).is_none());
        assert!(got == wanted || are_nan, "{value:?} became {got:?}, not {wanted:?}");
    }
}

#[test]
fn casts_convert_as_rust_does() {
    on_fast_paths(|queue| {
        let powers = [0, 7, 8, 31, 32, 63, 64].map(|power| 2f32.powi(power));
        let limits = powers.iter().flat_map(|&x| [x - 1.0, x - 0.5, x.next_down(), x, x.next_up()]);
        let limits: Vec<_> = limits.flat_map(|x| [x, -x]).collect();
        check_cast(queue, &limits, |x| x as u8);
        check_cast(queue, &limits, |x| x as i32);
        check_cast(queue, &limits, |x| x as u64);
        check_cast(queue, &[], |x: i8| x as u64);
        check_cast(queue, &[], |x: u32| x as i16);
        check_cast(queue, &[(1 << 24) + 1], |x: i32| x as f32);
        if has_f64(queue) {
            let limits: Vec<_> = limits.into_iter().map(f64::from).collect();
            check_cast(queue, &limits, |x| x as i64);
            check_cast(queue, &[0.1, 1e39], |x: f64| x as f32);
        }
    });
}

#[test]
fn a_refused_map_leaves_the_data_as_it_was() {
    let queue = common::queue();
    let (x, mut y) = (queue.upload(&[1, 2, 3]).unwrap(), queue.upload(&[4, 5]).unwrap());
    let lengths = ["`x` has 3 elements", "`y` has 2"];
    refused(algo::axpy(&queue, 2, &x, &mut y), ErrorKind::InvalidInput, &lengths);
    refused(algo::cast(&queue, &x, &mut y), ErrorKind::InvalidInput, &["`input` has 3"]);
    // SAFETY: it does not compile.
    let misspelt = unsafe { algo::map(&queue, Snippet::new("y = yy").update("y", &mut y)) };
    refused(misspelt, ErrorKind::Build, &["snippet, map.cl did not", "snippet:1:5", "yy"]);
    // SAFETY: it does nothing.
    let idle = unsafe { algo::map(&queue, Snippet::new("2 * i").output("y", &mut y)) };
    refused(idle, ErrorKind::InvalidInput, &["\"y\" is an output, but the code assigns nothing"]);
    assert_eq!(queue.download(&y).unwrap(), [4, 5]);

    if !queue.device().has_extension("cl_khr_fp64") {
        let mut doubles = queue.upload(&[1.5f64]).unwrap();
        refused(algo::scale(&queue, 2.0, &mut doubles), ErrorKind::Unsupported, &["f64"]);
        assert_eq!(queue.download(&doubles).unwrap(), [1.5]);
    }
}
