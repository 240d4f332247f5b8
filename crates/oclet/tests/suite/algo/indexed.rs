use oclet::algo::{self, Index};
use oclet::{Element, ErrorKind, Queue};

use super::*;
use crate::common::{self, refused};

fn random_indices(len: usize, bound: usize) -> Vec<u32> {
    random::<u32>(len as u64, len).into_iter().map(|bits| bits % bound as u32).collect()
}

/// Gathers from `table` and scatters back, in views that leave out each buffer's first element.
fn check<T, I>(queue: &Queue, table: &[T], others: &[T], indices: &[I])
where
    T: Element + PartialEq + Debug,
    I: Index + Sample,
{
    let places = || indices[1..].iter().map(|index| usize::try_from(index.bits()).unwrap());
    let is_valid = |&(_, place): &(usize, usize)| place < table.len() - 1;
    let (mut gathered, mut scattered) = (others[..indices.len()].to_vec(), table.to_vec());
    for (at, place) in places().enumerate().filter(is_valid) {
        gathered[at + 1] = table[place + 1];
        scattered[place + 1] = others[at + 1];
    }

    let upload = |values| queue.upload(values).unwrap();
    let (table_buffer, others_buffer) = (upload(table), upload(&others[..indices.len()]));
    let (mut gather_target, mut scatter_target) = (upload(&others[..indices.len()]), upload(table));
    let index_buffer = queue.upload(indices).unwrap();
    let (table, others) = (table_buffer.slice(1..).unwrap(), others_buffer.slice(1..).unwrap());
    let (index_view, all_valid) =
        (index_buffer.slice(1..), places().enumerate().all(|x| is_valid(&x)));
    let index_view = &index_view.unwrap();
    let gather_view = &mut gather_target.slice_mut(1..).unwrap();
    let scatter_view = &mut scatter_target.slice_mut(1..).unwrap();
    if all_valid {
        algo::gather(queue, &table, index_view, gather_view).unwrap();
        algo::scatter(queue, &others, index_view, scatter_view).unwrap();
    } else {
        algo::gather_valid(queue, &table, index_view, gather_view).unwrap();
        algo::scatter_valid(queue, &others, index_view, scatter_view).unwrap();
    }
    assert_same(&queue.download(&gather_target).unwrap(), &gathered);
    assert_same(&queue.download(&scatter_target).unwrap(), &scattered);
}

#[test]
fn permutations_and_repeated_indices_work_at_every_length() {
    on_each_path(|queue| {
        let others = random::<u32>(1, long(queue) + 1);
        for len in lengths(queue) {
            let mut permutation: Vec<u32> = (0..len as u32).collect();
            fastrand::Rng::with_seed(2).shuffle(&mut permutation);
            permutation.insert(0, u32::MAX);
            check(queue, &random(3, len + 1), &others, &permutation);
            check(queue, &random(3, len / 3 + 2), &others, &random_indices(len + 1, len / 3 + 1));
        }
    });
}

#[test]
fn repeated_indices_never_mix_the_parts_of_an_element() {
    on_fast_paths(|queue| {
        let bytes = random::<u8>(1, 7 * long(queue));
        let elements = bytes.as_chunks::<7>().0;
        let indices: Vec<u64> = random_indices(long(queue), 5).into_iter().map(u64::from).collect();
        check(queue, &elements[10..20], elements, &indices);
    });
}

#[test]
fn the_valid_forms_skip_other_indices() {
    on_each_path(|queue| {
        let others = random::<u32>(1, 3000);
        check(queue, &random(2, 1000), &others, &random_indices(3000, 2000));
        check(queue, &[7], &others, &[0u32, 0, 1]);
    });
    let indices = [0, 1, 1 << 32, u64::MAX, 3, 2];
    check(&common::queue(), &[[1u8; 7]; 4], &[[2; 7]; 6], &indices);
}

#[test]
fn signed_indices_work_and_negative_ones_are_out_of_range() {
    let queue = &common::queue();
    let (table, others) = (random::<u32>(1, 5), random::<u32>(2, 6));
    check(queue, &table, &others, &[0, 3, 1, 1, 0]);
    check(queue, &table, &others, &[0, 3, -1, i32::MIN, 2, 4]);
    check(queue, &table, &others, &[0, 3, -1, i64::MIN, 2, -(1 << 32)]);

    let (input, mut output) = (queue.upload(&[7, 5, 6]).unwrap(), queue.upload(&[9; 3]).unwrap());
    let result = algo::gather(queue, &input, &queue.upload(&[0, 2, -2]).unwrap(), &mut output);
    refused(result, ErrorKind::InvalidInput, &["`indices[2]` is -2"]);
    algo::argsort(queue, &input, &mut output).unwrap();
    assert_eq!(queue.download(&output).unwrap(), [1, 2, 0]);
}

#[test]
fn a_bad_index_or_length_is_refused_and_nothing_is_written() {
    let (queue, invalid) = (common::queue(), ErrorKind::InvalidInput);
    let (input, mut output) = (queue.upload(&[1, 2, 3]).unwrap(), queue.upload(&[9; 3]).unwrap());
    let indices = queue.upload(&[0u32, 3, 1]).unwrap();
    let parts = ["`indices[1]` is 3", "`input` has 3 elements"];
    refused(algo::gather(&queue, &input, &indices, &mut output), invalid, &parts);
    let parts = ["`indices[1]` is 3", "`output` has 3 elements"];
    refused(algo::scatter(&queue, &input, &indices, &mut output), invalid, &parts);
    let nothing = input.slice(..0).unwrap();
    refused(algo::gather(&queue, &nothing, &indices, &mut output), invalid, &["has 0 elements"]);

    let (short, parts) = (indices.slice(..1).unwrap(), ["`indices` has 1", "has 3"]);
    refused(algo::gather(&queue, &input, &short, &mut output), invalid, &parts);
    refused(algo::gather_valid(&queue, &input, &short, &mut output), invalid, &parts);
    refused(algo::scatter(&queue, &input, &short, &mut output), invalid, &parts);
    refused(algo::scatter_valid(&queue, &input, &short, &mut output), invalid, &parts);
    assert_eq!(queue.download(&output).unwrap(), [9; 3]);
}

#[test]
fn rising_indices_and_repeats_that_are_far_apart_are_told_apart() {
    on_each_path(|queue| {
        let (table, others) = (random::<u32>(1, 5001), random::<u32>(2, 2501));
        let mut indices: Vec<u32> = (0..2501).map(|at| (2 * at).max(1) - 1).collect();
        check(queue, &table, &others, &indices);
        // A scatter that missed these repeats would race, which Oclgrind reports.
        indices[2000] = indices[3];
        check(queue, &table, &others, &indices);
        indices[1025] = indices[1024];
        check(queue, &table, &others, &indices);
    });
}
