//! Tests that need a large GPU. Run them with `--ignored`.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use oclet::algo::{self, Operator, Predicate, Scan, Snippet};
use oclet::{AsView, AsViewMut, Buffer, Element, Queue};

use super::*;
use crate::common::{self, skip};

/// Sets each element to a formula of `i`.
fn generate<T: Element>(queue: &Queue, array: &mut impl AsViewMut<T>, formula: &str) {
    let snippet = Snippet::new(format!("x = {formula}, 0")).output("x", array);
    // SAFETY: the formulas here are unsigned arithmetic.
    unsafe { algo::map_reduce::<u32>(queue, snippet, &Operator::sum()) }.unwrap();
}

/// Asserts that each element equals a formula of `i`.
#[track_caller]
fn assert_all<T: Element>(queue: &Queue, array: &impl AsView<T>, formula: &str) {
    let snippet = Snippet::new(format!("x == ({formula})")).input("x", array);
    // SAFETY: the formulas here are unsigned arithmetic.
    let right: u64 = unsafe { algo::map_reduce(queue, snippet, &Operator::sum()) }.unwrap();
    assert_eq!(right, array.as_view().len() as u64, "{formula}");
}

fn has_room(queue: &Queue, largest: usize) -> bool {
    let has = queue.device().max_mem_alloc_size().unwrap() >= largest as u64;
    if !has {
        skip(&format!("allocations of {largest} bytes"));
    }
    has
}

#[test]
#[ignore = "needs a GPU with 20 GB"]
fn more_than_2_to_the_32_elements_are_exact() {
    // So many rounds of 0..251 that even the nonzero elements are more than 2^32.
    const ROUNDS: usize = 17_200_001;
    const LEN: usize = 251 * ROUNDS;
    on_each_path(|queue| {
        if !has_room(queue, LEN) {
            return;
        }
        let (mut x, mut y) = (queue.zeros::<u8>(LEN).unwrap(), queue.zeros::<u8>(LEN).unwrap());
        generate(queue, &mut x, "i % 251");
        assert_eq!(algo::sum(queue, &x).unwrap(), (ROUNDS * 31375) as u8);
        queue.fill(&mut y.slice_mut(LEN - 9..).unwrap(), 1).unwrap();
        assert_eq!(algo::argmax(queue, &y).unwrap(), Some(LEN - 9));

        algo::inclusive_sum(queue, &x, &mut y).unwrap();
        assert_all(queue, &y, "(i / 251 * 31375 + i % 251 * (i % 251 + 1) / 2) % 256");

        let kept = 250 * ROUNDS;
        assert_eq!(algo::select(queue, &x, Predicate::flags(&x), &mut y).unwrap(), kept);
        assert_all(queue, &y.slice(..kept).unwrap(), "i % 250 + 1");
        queue.fill(&mut y, 255).unwrap();
        assert_eq!(algo::partition(queue, &x, Predicate::flags(&x), &mut y).unwrap(), kept);
        assert_all(queue, &y, &format!("i < {kept} ? i % 250 + 1 : 0"));

        if has_room(queue, 4 * LEN) {
            let outcome = algo::argsort(queue, &x, &mut queue.zeros::<u32>(LEN).unwrap());
            common::refused(outcome, oclet::ErrorKind::InvalidInput, &["use u64 indices"]);
        }
        generate(queue, &mut y, "i / 251 % 241");
        algo::sort_pairs(queue, &mut x, &mut y).unwrap();
        assert_all(queue, &x, &format!("i / {ROUNDS}"));
        assert_all(queue, &y, &format!("i % {ROUNDS} % 241"));

        let (mut distinct, mut offsets) = (queue.zeros(252).unwrap(), queue.zeros(252).unwrap());
        assert_eq!(
            algo::run_lengths::<_, u64>(queue, &x, &mut distinct, &mut offsets).unwrap(),
            251
        );
        algo::exclusive_sum_in_place(queue, &mut offsets).unwrap();
        assert_all(queue, &offsets, &format!("i * {ROUNDS}"));
        algo::segmented_scan(queue, &x, &offsets, &Operator::sum(), Scan::Exclusive, &mut y)
            .unwrap();
        assert_all(queue, &y, &format!("i / {ROUNDS} * (i % {ROUNDS}) % 256"));
    });
}

#[test]
#[ignore = "needs a GPU with 20 GB"]
fn sorts_are_exact_on_both_sides_of_2_to_the_30_keys() {
    let queue = common::queue();
    if !has_room(&queue, 4 << 30) {
        return;
    }
    let mut keys = queue.zeros::<u32>(1 << 30).unwrap();
    for skipped in [0, 1] {
        // A permutation that leaves 0 in front.
        generate(&queue, &mut keys, "(i ^ i >> 13) * 2654435761 % (1 << 30)");
        algo::sort(&queue, &mut keys.slice_mut(skipped..).unwrap()).unwrap();
        assert_all(&queue, &keys, "i");
    }
}

const OUTPUTS: usize = 7;

/// The outputs of a float scan, a selection, a sort of pairs, and sums within segments.
fn outputs(queue: &Queue, keys: &Buffer<u32>, floats: &Buffer<f32>) -> [Buffer<u32>; OUTPUTS] {
    let [mut sums, mut odd, mut sorted, mut moved] =
        [(); 4].map(|()| queue.zeros(keys.len()).unwrap());
    algo::inclusive_sum(queue, floats, &mut sums.as_view_mut().cast().unwrap()).unwrap();
    // SAFETY: the test is defined for all values.
    let is_odd = unsafe { Predicate::new("x & 1") };
    algo::select_into(queue, keys, is_odd, &mut odd, &mut queue.zeros(1).unwrap()).unwrap();
    queue.copy(keys, &mut sorted).unwrap();
    queue.copy(&sums, &mut moved).unwrap();
    algo::sort_pairs(queue, &mut sorted, &mut moved).unwrap();
    let [totals, by_key, by_offsets] = sums_in_segments(queue, &sorted, floats);
    [sums, odd, sorted, moved, totals, by_key, by_offsets]
}

/// The totals and the running totals of the runs of `keys`, and those of segments of 1,000.
fn sums_in_segments(queue: &Queue, keys: &Buffer<u32>, floats: &Buffer<f32>) -> [Buffer<u32>; 3] {
    let mut outputs = [(); 3].map(|()| queue.zeros(keys.len()).unwrap());
    let [mut totals, mut by_key, mut by_offsets] =
        outputs.each_mut().map(|output| output.as_view_mut().cast().unwrap());
    let (sum, mut distinct) = (Operator::sum(), queue.zeros(keys.len()).unwrap());
    algo::reduce_by_key(queue, keys, floats, &sum, &mut distinct, &mut totals).unwrap();
    algo::scan_by_key(queue, keys, floats, &sum, Scan::Inclusive, &mut by_key).unwrap();
    let offsets: Vec<_> = (0..keys.len() as u32).step_by(1000).collect();
    let offsets = queue.upload(&offsets).unwrap();
    algo::segmented_scan(queue, floats, &offsets, &sum, Scan::Inclusive, &mut by_offsets).unwrap();
    outputs
}

#[test]
#[ignore = "needs a GPU"]
fn thousands_of_repeats_beside_another_process_agree() {
    const REPEATS: usize = 3000;
    let queue = common::queue();
    let keys: Vec<_> = random::<u32>(1, 9_000_011).iter().map(|key| key & 0xff0f_03ff).collect();
    let floats: Vec<_> = keys.iter().map(|&key| key as i32 as f32).collect();
    let (key_buffer, floats) = (queue.upload(&keys).unwrap(), queue.upload(&floats).unwrap());
    let first = outputs(&queue, &key_buffer, &floats);

    if std::env::var_os("OCLET_TEST_RIVAL").is_some() {
        println!("competing");
        let until_closed = std::thread::spawn(|| std::io::stdin().read(&mut [0]));
        while !until_closed.is_finished() {
            (0..20).for_each(|_| drop(outputs(&queue, &key_buffer, &floats)));
            queue.finish().unwrap();
        }
        return;
    }

    let [sums, odd, sorted, moved, ..] =
        first.each_ref().map(|array| queue.download(array).unwrap());
    let wanted: Vec<_> = keys.iter().copied().filter(|key| key & 1 == 1).collect();
    assert_same(&odd[..wanted.len()], &wanted);
    let mut pairs: Vec<_> = keys.into_iter().zip(sums).collect();
    pairs.sort_by_key(|pair| pair.0);
    assert_same(&sorted.into_iter().zip(moved).collect::<Vec<_>>(), &pairs);

    let mut rival = Command::new(std::env::current_exe().unwrap());
    rival.args(["--ignored", "--nocapture", "--exact", std::thread::current().name().unwrap()]);
    rival.env("OCLET_TEST_RIVAL", "1").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut rival = rival.spawn().unwrap();
    let mut report = BufReader::new(rival.stdout.take().unwrap()).lines();
    assert!(report.any(|line| line.unwrap().contains("competing")));

    let mut differences = queue.zeros::<u32>(OUTPUTS * REPEATS).unwrap();
    for repeat in 0..REPEATS {
        for (k, again) in outputs(&queue, &key_buffer, &floats).iter().enumerate() {
            let differs = Snippet::new("x != y").input("x", again).input("y", &first[k]);
            let place = OUTPUTS * repeat + k;
            let mut count = differences.slice_mut(place..=place).unwrap();
            // SAFETY: a comparison is defined for all values.
            unsafe { algo::map_reduce_into(&queue, differs, &Operator::sum(), &mut count) }
                .unwrap();
        }
    }
    assert_same(&queue.download(&differences).unwrap(), &[0; OUTPUTS * REPEATS]);
    assert!(rival.try_wait().unwrap().is_none(), "the other process ended early");
    // Waiting closes its input, which tells it to stop.
    assert!(rival.wait().unwrap().success());
}
