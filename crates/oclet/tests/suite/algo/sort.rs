use oclet::{Element, ErrorKind, Queue, algo};

use super::*;
use crate::common::{self, refused};

/// The positions of the keys in the order of a stable sort.
fn order<K: Sample>(keys: &[K], descending: bool) -> Vec<usize> {
    let mut order: Vec<_> = (0..keys.len()).collect();
    order.sort_by(|&a, &b| match descending {
        false => keys[a].total_cmp(&keys[b]),
        true => keys[b].total_cmp(&keys[a]),
    });
    order
}

fn bits<K: Sample>(keys: impl IntoIterator<Item = K>) -> Vec<u64> {
    keys.into_iter().map(K::bits).collect()
}

/// Sorts all but the first and last key, which must stay where they are.
fn check_keys<K: Sample>(queue: &Queue, inner: &[K], descending: bool) {
    let guard = [K::from_bits(0x5555_5555_5555_5555)];
    let mut array = queue.upload(&[&guard, inner, &guard].concat()).unwrap();
    let sort = if descending { algo::sort_descending } else { algo::sort };
    sort(queue, &mut array.slice_mut(1..1 + inner.len()).unwrap()).unwrap();
    let sorted = order(inner, descending).into_iter().map(|i| inner[i]);
    let wanted = bits(guard.into_iter().chain(sorted).chain(guard));
    assert_same(&bits(queue.download(&array).unwrap()), &wanted);
}

fn check_pairs<K: Sample, V: Element + PartialEq + Debug>(
    queue: &Queue,
    keys: &[K],
    value: impl Fn(usize) -> V,
    descending: bool,
) {
    let values: Vec<_> = (0..keys.len()).map(&value).collect();
    let (mut key_array, mut array) = (queue.upload(keys).unwrap(), queue.upload(&values).unwrap());
    let sort = if descending { algo::sort_pairs_descending } else { algo::sort_pairs };
    sort(queue, &mut key_array, &mut array).unwrap();
    let order = order(keys, descending);
    assert_same(&bits(queue.download(&key_array).unwrap()), &bits(order.iter().map(|&i| keys[i])));
    assert_same(
        &queue.download(&array).unwrap(),
        &order.into_iter().map(value).collect::<Vec<_>>(),
    );
}

/// Random keys, every third of them one of the type's extremes.
fn with_extremes<K: Sample>(len: usize) -> Vec<K> {
    let (mut keys, extremes) = (random::<K>(len as u64, len), K::extremes());
    keys.iter_mut()
        .step_by(3)
        .for_each(|key| *key = extremes[key.bits() as usize % extremes.len()]);
    keys
}

/// The reference sorts are slow in a debug build.
fn medium(queue: &Queue) -> usize {
    long(queue) / 6
}

#[test]
fn keys_and_pairs_are_sorted_at_every_length_and_in_any_arrangement() {
    on_each_path(|queue| {
        for len in lengths(queue).into_iter().filter(|len| *len < medium(queue)) {
            check_keys(queue, &random::<u32>(1, len), len % 2 == 0);
            check_pairs(queue, &with_extremes::<i32>(len), |i| i as u32, len % 2 == 1);
        }
        let arrangements: [fn(u32, u32) -> u32; 6] = [
            |_, random| random,
            |i, _| i,
            |i, _| !i,
            |_, _| 42,
            |_, random| random % 3 * 0x0101_0101,
            |_, random| random & 0x1f1f_1f1f,
        ];
        let noise = random::<u32>(2, medium(queue));
        for arrange in arrangements {
            let keys: Vec<_> = (0..).zip(&noise).map(|(i, random)| arrange(i, *random)).collect();
            check_keys(queue, &keys, false);
            check_pairs(queue, &keys, |i| i as u32, true);
        }
        check_pairs(queue, &[1, 1, 0, 0], |i| i as u32, true);
        check_keys(queue, &with_extremes::<f32>(medium(queue)), false);
        check_pairs(queue, &with_extremes::<f32>(medium(queue)), |i| i as f32, true);
    });
}

#[test]
fn keys_of_each_width_carry_values_of_any_size() {
    on_fast_paths(|queue| {
        let len = medium(queue);
        check_pairs(queue, &with_extremes::<i8>(len), |i| i as u64, true);
        check_pairs(queue, &with_extremes::<u8>(len), |i| i as u64, false);
        check_pairs(queue, &with_extremes::<i16>(len), |i| [i as u32; 5], false);
        check_pairs(queue, &with_extremes::<u64>(len), |i| [i as u8, (i >> 8) as u8, 1], true);
        check_pairs(queue, &with_extremes::<u16>(len / 8), |i| [i as u64; 20], false);
        check_keys(queue, &with_extremes::<i64>(len), true);
        if has_f64(queue) {
            check_keys(queue, &with_extremes::<f64>(len), false);
        }
    });
}

#[test]
fn argsort_gives_stable_positions_and_leaves_the_keys_alone() {
    let queue = common::queue();
    let keys = with_extremes::<f32>(medium(&queue));
    let (array, mut indices) = (queue.upload(&keys).unwrap(), queue.zeros(keys.len()).unwrap());
    for descending in [false, true] {
        let argsort = if descending { algo::argsort_descending } else { algo::argsort };
        argsort(&queue, &array, &mut indices).unwrap();
        let wanted: Vec<_> = order(&keys, descending).into_iter().map(|i| i as u32).collect();
        assert_same(&queue.download(&indices).unwrap(), &wanted);
    }
    assert_same(&bits(queue.download(&array).unwrap()), &bits(keys));
}

#[test]
fn bad_input_leaves_the_arrays_alone() {
    let queue = common::queue();
    let (mut keys, mut values) =
        (queue.upload(&[3, 1, 2]).unwrap(), queue.upload(&[7, 8]).unwrap());
    let outcome = algo::sort_pairs(&queue, &mut keys, &mut values);
    refused(outcome, ErrorKind::InvalidInput, &["`keys` has 3", "`values` has 2"]);
    let mut foreign = common::isolated().build().unwrap().upload(&[7, 8, 9]).unwrap();
    refused(
        algo::sort_pairs(&queue, &mut keys, &mut foreign),
        ErrorKind::InvalidInput,
        &["context"],
    );
    assert_eq!(queue.download(&keys).unwrap(), [3, 1, 2]);

    if !queue.device().has_extension("cl_khr_fp64") {
        let mut doubles = queue.upload(&[2.0, 1.0]).unwrap();
        refused(algo::sort(&queue, &mut doubles), ErrorKind::Unsupported, &["no f64"]);
        assert_eq!(queue.download(&doubles).unwrap(), [2.0, 1.0]);
    }
}
