use std::ops::Range;

use oclet::algo::SortOrder;
use oclet::{ErrorKind, Queue};

use super::*;
use crate::common::{self, refused};

/// Sorts keys alone, or finds their order. `K` is an integer.
fn check<K: Sample + Into<i128>>(queue: &Queue, bits: Range<u32>, descends: bool, alone: bool) {
    let keys = random::<K>(1, long(queue) / 2);
    let has_top = bits.end as usize == 8 * size_of::<K>();
    let mask = if has_top { -1 } else { (1 << bits.len()) - 1 };
    let field =
        |&at: &usize| (keys[at].into() >> bits.start & mask) * if descends { -1 } else { 1 };
    let mut wanted: Vec<_> = (0..keys.len()).collect();
    wanted.sort_by_key(field);

    let order = if descends { SortOrder::descending() } else { SortOrder::ascending() };
    let (order, mut buffer) = (order.bits(bits.clone()), behind_one(queue, &keys));
    let view = &mut buffer.slice_mut(1..).unwrap();
    if alone {
        order.sort(queue, view).unwrap();
        let wanted: Vec<_> = wanted.iter().map(|&at| keys[at]).collect();
        assert_same(&queue.download(view).unwrap(), &wanted);
    } else {
        let mut positions = queue.zeros::<u32>(keys.len()).unwrap();
        order.argsort(queue, view, &mut positions).unwrap();
        let wanted: Vec<_> = wanted.iter().map(|&at| at as u32).collect();
        assert_same(&queue.download(&positions).unwrap(), &wanted);
    }
}

#[test]
fn only_the_chosen_bits_count() {
    on_each_path(|queue| check::<u32>(queue, 3..8, true, true));
    check::<i32>(&common::queue(), 5..5, false, true);
}

#[test]
#[ignore = "large: compiles dozens of programs"]
fn any_range_of_bits_works() {
    on_each_path(|queue| {
        for alone in [false, true] {
            check::<u32>(queue, 0..20, false, alone);
            check::<i32>(queue, 19..32, true, alone);
            check::<i8>(queue, 7..8, false, alone);
            check::<u16>(queue, 0..15, true, alone);
            check::<i64>(queue, 1..64, false, alone);
        }
    });
}

#[test]
fn bad_ranges_and_floats_are_refused() {
    let (queue, invalid) = (&common::queue(), ErrorKind::InvalidInput);
    let (mut keys, order) = (queue.upload(&[2u16, 1]).unwrap(), SortOrder::ascending());
    refused(order.bits(..=16).sort(queue, &mut keys), invalid, &["0..17", "16 bits"]);
    refused(order.bits(17..).sort(queue, &mut keys), invalid, &["17..16"]);
    let mut positions = queue.upload(&[7u32, 7]).unwrap();
    let floats = queue.upload(&[1.0f32, 0.0]).unwrap();
    refused(order.bits(8..).argsort(queue, &floats, &mut positions), invalid, &["integers"]);
    assert_eq!(queue.download(&keys).unwrap(), [2, 1]);
    assert_eq!(queue.download(&positions).unwrap(), [7, 7]);
}
