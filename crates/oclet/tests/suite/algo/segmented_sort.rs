use oclet::algo::{self, Index};
use oclet::{Element, ErrorKind};

use super::segments::Segments;
use super::*;
use crate::common::{self, refused};

/// Random keys, of which every third is one of the type's few extremes.
fn keys<K: Sample>(len: usize) -> Vec<K> {
    let (extremes, mut keys) = (K::extremes(), random::<K>(len as u64, len));
    keys.iter_mut()
        .step_by(3)
        .for_each(|key| *key = extremes[key.bits() as usize % extremes.len()]);
    keys
}

/// With a `value` for each position it sorts pairs. The arrays start at an odd place in their
/// buffers.
fn check<K, V, I>(queue: &Queue, segments: &Segments, value: Option<fn(usize) -> V>)
where
    K: Sample,
    V: Element + PartialEq + Debug,
    I: Index + Sample,
{
    let keys = keys::<K>(segments.len + 1);
    let mut order: Vec<_> = (0..keys.len()).collect();
    segments
        .ranges()
        .for_each(|range| order[1..][range].sort_by(|&a, &b| keys[a].total_cmp(&keys[b])));

    let (mut buffer, offsets) = (queue.upload(&keys).unwrap(), segments.upload::<I>(queue));
    let mut view = buffer.slice_mut(1..).unwrap();
    if let Some(value) = value {
        let mut values = queue.upload(&(0..keys.len()).map(value).collect::<Vec<_>>()).unwrap();
        let mut values_view = values.slice_mut(1..).unwrap();
        algo::segmented_sort_pairs(queue, &mut view, &mut values_view, &offsets).unwrap();
        let wanted: Vec<_> = order.iter().copied().map(value).collect();
        assert_same(&queue.download(&values).unwrap(), &wanted);
    } else {
        algo::segmented_sort(queue, &mut view, &offsets).unwrap();
    }
    let got: Vec<_> = queue.download(&buffer).unwrap().into_iter().map(K::bits).collect();
    assert_same(&got, &order.iter().map(|&at| keys[at].bits()).collect::<Vec<_>>());
}

const KEYS_ALONE: Option<fn(usize) -> u8> = None;

fn position(at: usize) -> u32 {
    at as u32
}

#[test]
fn pairs_in_segments_of_any_length_sort_stably() {
    on_each_path(|queue| {
        for segments in Segments::awkward(queue) {
            check::<f32, _, u32>(queue, &segments, Some(position));
        }
        // On a GPU these take an even and an odd number of merges.
        if queue.device().class() != DeviceClass::Simulator {
            check::<f32, _, u32>(
                queue,
                &Segments::of([12_000, 5, 7_680, 3_841], 0),
                Some(position),
            );
        }
    });
}

#[test]
fn wide_keys_sort_alone() {
    on_fast_paths(|queue| {
        check::<i64, _, i64>(queue, &Segments::mixed(2, long(queue) / 3, 2), KEYS_ALONE);
    });
}

#[test]
fn a_bad_offset_is_named_and_nothing_moves() {
    on_each_path(|queue| {
        let (host, kind) = ([3.0f32, 2.0, 1.0, 0.0], ErrorKind::InvalidInput);
        let (mut keys, mut values) = (queue.upload(&host).unwrap(), queue.zeros::<u32>(4).unwrap());
        for (offsets, message) in [([0, 3, 2], "`offsets[2]` is 2"), ([0, 2, 5], "`keys` has 4")] {
            let offsets = queue.upload::<u32>(&offsets).unwrap();
            let outcome = algo::segmented_sort_pairs(queue, &mut keys, &mut values, &offsets);
            refused(outcome, kind, &[message]);
            assert_eq!(queue.download(&keys).unwrap(), host);
        }
    });
}

#[test]
fn unequal_lengths_are_refused() {
    let queue = common::queue();
    let array = |len| queue.zeros::<u32>(len).unwrap();
    let outcome = algo::segmented_sort_pairs(&queue, &mut array(3), &mut array(2), &array(2));
    refused(outcome, ErrorKind::InvalidInput, &["`keys` has 3", "`values` has 2"]);
}

#[test]
#[ignore = "large: compiles dozens of programs"]
fn keys_and_values_of_many_types_sort() {
    on_each_path(|queue| {
        let random = (0..14).map(|seed| Segments::mixed(seed, 10 << seed, seed as usize));
        for segments in &Segments::awkward(queue).into_iter().chain(random).collect::<Vec<_>>() {
            check::<u32, _, u32>(queue, segments, KEYS_ALONE);
            check::<i8, _, u64>(queue, segments, Some(|at| at as u64));
            check::<u16, _, i32>(queue, segments, Some(|at| [at as u8, (at >> 8) as u8, 7]));
            check::<u64, _, u32>(queue, segments, Some(|at| [position(at); 5]));
            if has_f64(queue) {
                check::<f64, _, i64>(queue, segments, KEYS_ALONE);
            }
        }
    });
}

#[test]
#[ignore = "large: sorts millions of keys"]
fn huge_segments_sort_among_others() {
    on_each_path(|queue| {
        let lengths = [3, (1 << 21) + 1, 0, 900, (1 << 21) - 1, 1 << 21, 2];
        check::<f32, _, u32>(queue, &Segments::of(lengths, 1), Some(position));
    });
}
