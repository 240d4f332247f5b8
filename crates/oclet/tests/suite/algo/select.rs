use oclet::algo::{self, Predicate, Snippet};
use oclet::{Element, ErrorKind, Queue};

use super::*;
use crate::common::{self, refused};

/// Selects or partitions into the middle of a larger array, and checks all of that array.
fn check<T: Element + PartialEq + Debug>(
    queue: &Queue,
    values: &[T],
    predicate: Predicate,
    keeps: impl Fn(usize) -> bool,
    partitions: bool,
) {
    let pick = |kept| (0..values.len()).filter(|&i| keeps(i) == kept).map(|i| values[i]).collect();
    let (kept, rest): (Vec<_>, Vec<_>) = (pick(true), pick(false));
    let mut wanted = [values, values].concat();
    let (input, mut array) = (queue.upload(values).unwrap(), queue.upload(&wanted).unwrap());
    let start = values.len() / 2;
    let mut output = array.slice_mut(start..start + values.len()).unwrap();

    let run = if partitions { algo::partition } else { algo::select };
    assert_eq!(run(queue, &input, predicate, &mut output).unwrap(), kept.len());
    let written = if partitions { [kept, rest].concat() } else { kept };
    wanted[start..][..written.len()].copy_from_slice(&written);
    assert_same(&queue.download(&array).unwrap(), &wanted);
}

#[test]
fn selection_and_partition_are_stable_at_every_length_and_density() {
    on_each_path(|queue| {
        let limits = [1 << 31, 0, 1 << 24, 1 << 32, 3 << 30u64];
        let longest = limits.map(|limit| (long(queue), limit));
        let cases = lengths(queue).into_iter().zip(limits.into_iter().cycle());
        for (len, limit) in cases.chain(longest.into_iter().take(4)) {
            let values = random::<u32>(limit, len);
            for partitions in [false, true] {
                // SAFETY: a comparison is defined for all values.
                let below =
                    unsafe { Predicate::new(Snippet::new("x < limit").scalar("limit", limit)) };
                check(queue, &values, below, |i| u64::from(values[i]) < limit, partitions);
            }
        }
    });
}

#[test]
fn flags_and_positions_choose_elements_of_any_size() {
    on_fast_paths(|queue| {
        let bytes = random::<u8>(1, long(queue));
        // Any value but zero counts, even one whose low bits are clear.
        let flags: Vec<_> = bytes.iter().map(|byte| u64::from(byte % 3) << 40).collect();
        let flag_buffer = queue.upload(&flags).unwrap();
        let triples: Vec<_> = random::<u16>(2, bytes.len()).iter().map(|&x| [x, !x, 3]).collect();
        check(queue, &triples, Predicate::flags(&flag_buffer), |i| flags[i] != 0, true);

        // SAFETY: the test is defined for all values.
        let predicate = unsafe { Predicate::new("(x + i) % 3") };
        check(queue, &bytes, predicate, |i| (usize::from(bytes[i]) + i) % 3 != 0, false);
    });
}

#[test]
fn bad_input_leaves_the_output_alone() {
    let queue = common::queue();
    let (input, mut output) = (queue.upload(&[1, 2, 3]).unwrap(), queue.upload(&[7; 3]).unwrap());
    let (mut two, invalid) = (queue.zeros(2).unwrap(), ErrorKind::InvalidInput);
    let outcome = algo::select(&queue, &input, Predicate::flags(&two), &mut output);
    refused(outcome, invalid, &["`x` has 3", "`flags` has 2"]);
    let outcome = algo::partition(&queue, &input, Predicate::flags(&input), &mut two);
    refused(outcome, invalid, &["`input` has 3", "`output` has 2"]);
    // SAFETY: it never runs.
    let writer = unsafe { Predicate::new(Snippet::new("y++").update("y", &mut two)) };
    refused(algo::select(&queue, &input, writer, &mut output), invalid, &["cannot write `y`"]);
    assert_eq!(queue.download(&output).unwrap(), [7; 3]);
}
