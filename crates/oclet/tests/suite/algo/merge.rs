use oclet::{ErrorKind, Queue, algo};

use super::*;
use crate::common::{self, refused};

/// A value of an awkward size that tells where its key came from.
type Origin = [u8; 3];

fn origin(position: usize) -> Origin {
    [0, 8, 16].map(|shift| (position >> shift) as u8)
}

/// Merges `keys[..middle]` and `keys[middle..]`, in views that are not aligned.
fn merge_pairs<K: Sample>(queue: &Queue, keys: &[K], middle: usize) -> Vec<(u64, Origin)> {
    let origins = queue.upload(&(0..keys.len()).map(origin).collect::<Vec<_>>()).unwrap();
    let (keys, mut merged) = (behind_one(queue, keys), behind_one(queue, keys));
    let mut moved = queue.zeros(origins.len()).unwrap();
    let first = (&keys.slice(1..=middle).unwrap(), &origins.slice(..middle).unwrap());
    let second = (&keys.slice(middle + 1..).unwrap(), &origins.slice(middle..).unwrap());
    let mut merged = merged.slice_mut(1..).unwrap();
    algo::merge_pairs(queue, first, second, (&mut merged, &mut moved)).unwrap();
    let merged = bits_of(&queue.download(&merged).unwrap());
    merged.into_iter().zip(queue.download(&moved).unwrap()).collect()
}

fn check_pairs<K: Sample>(queue: &Queue) {
    let long = long(queue);
    for (len, middle) in [(0, 0), (1, 0), (7, 7), (3840, 3839), (long, long / 3)] {
        for mut keys in kinds_of_data::<K>(1, len).into_iter().skip(if len == 3840 { 3 } else { 0 })
        {
            keys[..middle].sort_by(K::total_cmp);
            keys[middle..].sort_by(K::total_cmp);
            let mut order: Vec<_> = (0..len).collect();
            order.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
            let wanted: Vec<_> = order.iter().map(|&at| (keys[at].bits(), origin(at))).collect();
            assert_same(&merge_pairs(queue, &keys, middle), &wanted);
        }
    }
}

fn check_keys<K: Sample>(queue: &Queue) {
    let [first, second] =
        [(1, long(queue)), (2, 1001)].map(|(seed, len)| sorted(random(seed, len)));
    let mut output = queue.zeros::<K>(first.len() + second.len()).unwrap();
    let inputs = [&first, &second].map(|keys| queue.upload(keys).unwrap());
    algo::merge(queue, &inputs[0], &inputs[1], &mut output).unwrap();
    let wanted = sorted([first, second].concat());
    assert_same(&bits_of(&queue.download(&output).unwrap()), &bits_of(&wanted));
}

#[test]
fn merges_are_stable_and_unsorted_input_gives_only_its_own_pairs() {
    on_each_path(|queue| {
        check_pairs::<f32>(queue);
        let keys = random::<f32>(1, long(queue));
        for (key, [a, b, c]) in merge_pairs(queue, &keys, keys.len() / 2) {
            assert_eq!(key, keys[u32::from_le_bytes([a, b, c, 0]) as usize].bits());
        }
    });
    check_keys::<i64>(&common::queue());
}

#[test]
#[ignore = "large: compiles dozens of programs"]
fn merges_work_for_every_type() {
    on_each_path(|queue| {
        check_pairs::<u8>(queue);
        check_pairs::<i16>(queue);
        check_pairs::<u64>(queue);
        check_keys::<i8>(queue);
        check_keys::<u32>(queue);
        if has_f64(queue) {
            check_keys::<f64>(queue);
        }
    });
}

#[test]
fn wrong_lengths_are_refused() {
    let (queue, invalid) = (&common::queue(), ErrorKind::InvalidInput);
    let [one, two, mut keys, mut values] = [1, 2, 3, 3].map(|len| queue.zeros::<u32>(len).unwrap());
    refused(algo::merge(queue, &two, &two, &mut keys), invalid, &["has 4", "`output` has 3"]);
    let result = algo::merge_pairs(queue, (&one, &one), (&two, &one), (&mut keys, &mut values));
    refused(result, invalid, &["`second.0` has 2", "`second.1` has 1"]);
}
