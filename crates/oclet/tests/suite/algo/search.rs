use oclet::algo::{self, Index};
use oclet::{ErrorKind, Queue};

use super::*;
use crate::common::{self, refused};

fn search<T: Sample, I: Index + Sample>(
    queue: &Queue,
    table: &[T],
    needles: &[T],
    is_upper: bool,
) -> Vec<u64> {
    let mut positions = queue.upload(&vec![I::from_bits(77); needles.len() + 2]).unwrap();
    let view = &mut positions.slice_mut(1..=needles.len()).unwrap();
    let (table, needles) = (behind_one(queue, table), behind_one(queue, needles));
    let (table, needles) = (&table.slice(1..).unwrap(), &needles.slice(1..).unwrap());
    let bound = if is_upper { algo::upper_bound } else { algo::lower_bound };
    bound(queue, table, needles, view).unwrap();
    let mut got = bits_of(&queue.download(&positions).unwrap());
    assert_eq!((got.remove(0), got.pop()), (77, Some(77)));
    got
}

fn check<T: Sample, I: Index + Sample>(queue: &Queue, is_upper: bool) {
    for (len, count) in [(0, 5), (5, 0), (1, 9), (2, 33), (64, 1025), (long(queue), 700)] {
        for table in kinds_of_data::<T>(1, len).map(sorted) {
            let mut needles = kinds_of_data::<T>(2, count)[0].clone();
            let present = table.iter().step_by(len / 20 + 1);
            needles.iter_mut().rev().zip(present).for_each(|(needle, key)| *needle = *key);
            let position = |needle| {
                let order = |key: &T| key.total_cmp(needle);
                table.partition_point(|key| order(key).is_lt() || is_upper && order(key).is_eq())
            };
            let wanted: Vec<_> = needles.iter().map(|needle| position(needle) as u64).collect();
            assert_same(&search::<T, I>(queue, &table, &needles, is_upper), &wanted);
        }
    }
}

#[test]
fn bounds_agree_with_the_host_and_unsorted_input_stays_in_range() {
    on_each_path(|queue| {
        check::<f32, i32>(queue, false);
        let positions = search::<f32, u32>(queue, &random(1, 1000), &random(2, 300), false);
        assert!(positions.iter().all(|&position| position <= 1000));
    });
    check::<i16, u64>(&common::queue(), true);
}

#[test]
#[ignore = "large: compiles dozens of programs"]
fn bounds_work_for_every_type() {
    on_each_path(|queue| {
        for is_upper in [false, true] {
            check::<u8, u32>(queue, is_upper);
            check::<i8, i64>(queue, is_upper);
            check::<u32, u32>(queue, is_upper);
            check::<i64, u64>(queue, is_upper);
            check::<f32, u64>(queue, is_upper);
            if has_f64(queue) {
                check::<f64, i32>(queue, is_upper);
            }
        }
    });
}

#[test]
fn positions_of_another_length_are_refused() {
    let queue = common::queue();
    let (keys, mut positions) = (queue.upload(&[1, 2]).unwrap(), queue.zeros::<u32>(3).unwrap());
    let result = algo::lower_bound(&queue, &keys, &keys, &mut positions);
    refused(result, ErrorKind::InvalidInput, &["`needles` has 2", "`positions` has 3"]);
}
