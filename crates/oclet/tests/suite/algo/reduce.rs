use oclet::algo::{self, Operator, Snippet};
use oclet::vector::Uint2;
use oclet::{DeviceClass, ErrorKind, Queue};

use super::*;
use crate::common::{self, refused};

#[test]
fn sums_are_exact_at_every_length_and_offset() {
    on_each_path(|queue| {
        let values = random::<u32>(1, long(queue) + 3);
        let buffer = queue.upload(&values).unwrap();
        for (round, len) in lengths(queue).into_iter().enumerate() {
            let range = round % 4..round % 4 + len;
            let wanted = values[range.clone()].iter().fold(0u32, |sum, x| sum.wrapping_add(*x));
            assert_eq!(algo::sum(queue, &buffer.slice(range).unwrap()).unwrap(), wanted, "{len}");
        }
    });
}

fn check_integers<T: Sample>(queue: &Queue) {
    let (x, y) = (random::<T>(2, long(queue) / 2), random::<T>(3, long(queue) / 2));
    let products = x.iter().zip(&y).map(|(x, y)| x.bits().wrapping_mul(y.bits()));
    let wanted = T::from_bits(products.fold(0, u64::wrapping_add));
    let (x_buffer, y_buffer) = (queue.upload(&x).unwrap(), queue.upload(&y).unwrap());
    assert_eq!(algo::dot(queue, &x_buffer, &y_buffer).unwrap(), wanted);

    let greatest = x.iter().copied().max_by(T::total_cmp);
    assert_eq!(algo::max(queue, &x_buffer).unwrap(), greatest);
    let least = x.iter().copied().min_by(T::total_cmp);
    assert_eq!(algo::argmin(queue, &x_buffer).unwrap(), x.iter().position(|x| Some(*x) == least));
}

#[test]
fn integers_of_each_width_wrap_and_compare() {
    on_fast_paths(|queue| {
        check_integers::<i8>(queue);
        check_integers::<u16>(queue);
        check_integers::<i64>(queue);
    });
}

#[test]
fn one_rule_covers_nan_infinities_and_zeros_at_every_length() {
    on_fast_paths(|queue| {
        let empty = queue.zeros::<f32>(0).unwrap();
        assert_eq!(algo::min(queue, &empty).unwrap(), None);
        assert_eq!(algo::argmax(queue, &empty).unwrap(), None);

        let (nan, inf) = (f32::NAN, f32::INFINITY);
        // The filling, the last element, and whether that is the least and the greatest.
        let cases = [(1.0, nan, true, true), (nan, 1.0, false, false), (0.0, -0.0, true, false)]
            .into_iter();
        let cases = cases.chain([(-inf, -inf, false, false), (inf, inf, false, false)]);
        for (filling, last, is_least, is_greatest) in cases.chain([(-2.0, -1.0, false, true)]) {
            for len in [1, 2, 33, long(queue) / 2] {
                let mut values = vec![filling; len];
                values[len - 1] = last;
                let buffer = queue.upload(&values).unwrap();
                let [least, greatest] =
                    [is_least, is_greatest].map(|is| usize::from(is) * (len - 1));
                let bits = |value: Option<f32>| value.unwrap().to_bits();
                assert_eq!(bits(algo::min(queue, &buffer).unwrap()), values[least].to_bits());
                assert_eq!(bits(algo::max(queue, &buffer).unwrap()), values[greatest].to_bits());
                assert_eq!(algo::argmin(queue, &buffer).unwrap(), Some(least), "{last} {len}");
                assert_eq!(algo::argmax(queue, &buffer).unwrap(), Some(greatest), "{last} {len}");
            }
        }
    });
}

#[test]
fn a_float_sum_does_not_stall_and_repeats_bit_for_bit() {
    on_each_path(|queue| {
        let is_slow = queue.device().name().unwrap().contains("Oclgrind");
        let len = if is_slow { long(queue) } else { (1 << 25) + 4 };
        let mut buffer = queue.zeros(len).unwrap();
        for term in [1.0f32, 0.1] {
            queue.fill(&mut buffer, term).unwrap();
            let exact = f64::from(term) * len as f64;
            let bound = (1000 + (len >> 20)) as f64 * f64::from(f32::EPSILON) / 2.0 * exact;
            let sum = algo::sum(queue, &buffer).unwrap();
            assert!((f64::from(sum) - exact).abs() <= bound, "{sum} for {exact}");
        }

        let values: Vec<_> = random::<i32>(4, long(queue)).iter().map(|&x| x as f32).collect();
        let buffer = queue.upload(&values).unwrap();
        let sums = [(); 5].map(|()| algo::sum(queue, &buffer).unwrap().to_bits());
        assert_eq!(sums, [sums[0]; 5]);
    });
}

#[test]
fn doubles_work_or_are_refused() {
    let queue = common::queue();
    let buffer = queue.upload(&[1.0, 1e-12, -3.0]).unwrap();
    if queue.device().has_extension("cl_khr_fp64") {
        assert_eq!(algo::argmin(&queue, &buffer).unwrap(), Some(2));
        assert_eq!(algo::sum(&queue, &buffer.slice(..2).unwrap()).unwrap(), 1.0 + 1e-12);
    } else {
        refused(algo::sum(&queue, &buffer), ErrorKind::Unsupported, &["no f64", "use f32"]);
    }
}

#[test]
fn an_operator_that_does_not_commute_keeps_its_order() {
    on_each_path(|queue| {
        for len in [0, 1, 1000, long(queue)] {
            let maps = random_maps(len);
            let wanted = maps.iter().copied().fold(Uint2::from([1, 0]), compose);
            let got = algo::reduce(queue, &queue.upload(&maps).unwrap(), &composition()).unwrap();
            assert_eq!(got, wanted, "{len}");
        }
    });
}

#[test]
fn a_fused_snippet_sees_its_index_and_data_and_can_write() {
    on_each_path(|queue| {
        let len = long(queue);
        let (keys, weights, counts) = (random::<u8>(5, len), random(6, 256), random::<u16>(7, len));
        let term = |i: usize| u64::wrapping_mul(weights[usize::from(keys[i])], i as u64 + 7);
        let wanted = (0..len).map(term).fold(0, u64::wrapping_add);

        let (keys, weights) = (queue.upload(&keys).unwrap(), queue.upload(&weights).unwrap());
        let mut counters = queue.upload(&counts).unwrap();
        let snippet = Snippet::new("counter++, scaled(weights[key], i + shift) // a comment")
            .definitions("ulong scaled(ulong x, ulong by) { return x * by; }")
            .scalar("shift", 7u32)
            .update("counter", &mut counters)
            .table("weights", &weights)
            .input("key", &keys);
        // SAFETY: the table has an entry for every byte.
        let got: u64 = unsafe { algo::map_reduce(queue, snippet, &Operator::sum()) }.unwrap();
        assert_eq!(got, wanted);
        let bumped: Vec<_> = counts.iter().map(|count| count.wrapping_add(1)).collect();
        assert_same(&queue.download(&counters).unwrap(), &bumped);
    });
}

#[test]
fn results_stay_on_the_device_without_waiting_for_it() {
    let queue = common::isolated().build().unwrap();
    let input = queue.upload(&[5u32, 9, 2]).unwrap();
    let mut results = queue.upload(&[7u32; 3]).unwrap();
    // Oclgrind runs commands only inside a wait, where it cannot skip a closed gate.
    let gate = (queue.device().class() != DeviceClass::Simulator).then(|| {
        let gate = oclet::UserEvent::new(queue.context()).unwrap();
        queue.wait_for(gate.event()).unwrap();
        gate
    });
    algo::sum_into(&queue, &input, &mut results.slice_mut(1..2).unwrap()).unwrap();
    gate.map(oclet::UserEvent::complete).transpose().unwrap();
    assert_eq!(queue.download(&results).unwrap(), [7, 16, 7]);
}

#[test]
fn bad_input_is_refused() {
    let queue = common::queue();
    let (three, mut two) = (queue.zeros::<u32>(3).unwrap(), queue.zeros::<u32>(2).unwrap());
    let invalid = ErrorKind::InvalidInput;
    refused(algo::dot(&queue, &three, &two), invalid, &["`x` has 3", "`y` has 2"]);
    refused(algo::sum_into(&queue, &three, &mut two), invalid, &["1 element but has 2"]);
    let (empty, mut one) = (three.slice(..0).unwrap(), two.slice_mut(..1).unwrap());
    refused(algo::min_into(&queue, &empty, &mut one), invalid, &["empty array has no least"]);

    // SAFETY: none of these snippets builds.
    let run = |snippet| unsafe { algo::map_reduce::<u32>(&queue, snippet, &Operator::sum()) };
    let with = |name| Snippet::new("1").input("x", &three).scalar(name, 1);
    refused(run(Snippet::new("1")), invalid, &["no array"]);
    refused(run(with("x")), invalid, &["bound twice"]);
    refused(run(with("i")), invalid, &["position"]);
    refused(run(with("y) {")), invalid, &["not an identifier"]);
    refused(
        run(Snippet::new("x +\n  typo").input("x", &three)),
        ErrorKind::Build,
        &["snippet:2:3"],
    );
    let huge = queue.zeros::<[u32; 65]>(1).unwrap();
    refused(run(Snippet::new("1").input("x", &huge)), invalid, &["260 bytes", "at most 256"]);
}

#[test]
fn narrow_numbers_are_summed_in_a_wider_type() {
    let queue = common::isolated().build().unwrap();
    let pixels = queue.upload(&[200u8, 100, 255]).unwrap();
    assert_eq!(algo::sum_as::<u64, _>(&queue, &pixels).unwrap(), 555);
    if long(&queue) < 1 << 18 {
        return common::skip("a fast device, for narrow numbers in words");
    }
    // GPUs take these two at a time.
    algo::Path::Portable.force(&queue).unwrap();
    let values = random::<i16>(1, 300_000);
    let (input, wanted) = (queue.upload(&values).unwrap(), values.iter().map(|&x| i64::from(x)));
    assert_eq!(algo::sum_as::<i64, _>(&queue, &input).unwrap(), wanted.sum::<i64>());
}

#[test]
#[ignore = "large: compiles a dozen programs"]
fn narrow_numbers_give_the_same_in_words() {
    on_each_path(|queue| {
        let mut values: Vec<_> = random::<i8>(1, 1 << 19).iter().map(|x| x / 2).collect();
        (values[77_777], values[300_002]) = (100, -100);
        let input = queue.upload(&values).unwrap();
        for range in [0..1 << 19, 4..400_000, 1..400_001, 0..400_001] {
            let (view, values) = (input.slice(range.clone()).unwrap(), &values[range]);
            assert_eq!(algo::max(queue, &view).unwrap(), Some(100));
            assert_eq!(algo::min(queue, &view).unwrap(), Some(-100));
            let total = values.iter().map(|&x| i32::from(x)).sum::<i32>();
            assert_eq!(algo::sum(queue, &view).unwrap(), total as i8);
            assert_eq!(algo::sum_as::<i32, _>(queue, &view).unwrap(), total);
        }
    });
}
