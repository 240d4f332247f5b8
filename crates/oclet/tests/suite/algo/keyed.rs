use oclet::algo::{self, Scan};
use oclet::{Element, ErrorKind};

use super::segments::*;
use super::*;
use crate::common::{self, refused};

/// Keys whose runs are the segments. Each key comes back in later runs.
fn keys_for<K: Element>(segments: &Segments, key: fn(u8) -> K) -> Vec<K> {
    let runs = segments.ranges().filter(|range| !range.is_empty()).enumerate();
    runs.flat_map(|(run, range)| vec![key((run % 3) as u8); range.len()]).collect()
}

/// Keys that differ only in their highest bits.
fn word(run: u8) -> u32 {
    u32::from(run) << 30
}

/// The arrays start at different places in their buffers, whose other elements must stay.
fn check_reduction<K, T>(queue: &Queue, keys: &[K], monoid: &Monoid<T>)
where
    K: Element + PartialEq + Debug,
    T: Element + PartialEq + Debug,
{
    let (len, values) = (keys.len(), (monoid.values)(keys.len() + 1));
    let (mut wanted_keys, mut wanted_totals) = ([keys, keys].concat(), values.repeat(2));
    let (mut distinct, mut totals) =
        (queue.upload(&wanted_keys).unwrap(), queue.upload(&wanted_totals).unwrap());
    let runs = algo::reduce_by_key(
        queue,
        &queue.upload(keys).unwrap(),
        &queue.upload(&values).unwrap().slice(1..).unwrap(),
        &monoid.operator,
        &mut distinct.slice_mut(len..).unwrap(),
        &mut totals.slice_mut(1..=len).unwrap(),
    );

    let (mut count, mut start) = (0, 1);
    for run in keys.chunk_by(K::eq) {
        wanted_keys[len + count] = run[0];
        wanted_totals[1 + count] = monoid.total(&values[start..][..run.len()]);
        (count, start) = (count + 1, start + run.len());
    }
    assert_eq!(runs.unwrap(), count);
    assert_same(&queue.download(&distinct).unwrap(), &wanted_keys);
    assert_same(&queue.download(&totals).unwrap(), &wanted_totals);
}

fn check_scan<K, T>(queue: &Queue, keys: &[K], monoid: &Monoid<T>, scan: Scan)
where
    K: Element + PartialEq,
    T: Element + PartialEq + Debug,
{
    let (len, values) = (keys.len(), (monoid.values)(keys.len()));
    let (mut wanted, mut start) = ((monoid.values)(len + 2), 0);
    let mut output = queue.upload(&wanted).unwrap();
    let inputs = (queue.upload(keys).unwrap(), queue.upload(&values).unwrap());
    let mut view = output.slice_mut(len % 2..len % 2 + len).unwrap();
    algo::scan_by_key(queue, &inputs.0, &inputs.1, &monoid.operator, scan, &mut view).unwrap();
    for run in keys.chunk_by(K::eq) {
        monoid.scan(&values[start..][..run.len()], scan, &mut wanted[len % 2 + start..]);
        start += run.len();
    }
    assert_same(&queue.download(&output).unwrap(), &wanted);
}

fn check_unique<K: Element + PartialEq + Debug>(queue: &Queue, keys: &[K]) {
    let mut wanted = keys.to_vec();
    wanted.dedup();
    let mut distinct = queue.zeros(wanted.len()).unwrap();
    let runs = algo::unique(queue, &queue.upload(keys).unwrap(), &mut distinct).unwrap();
    assert_eq!(runs, wanted.len());
    assert_same(&queue.download(&distinct).unwrap(), &wanted);
}

#[test]
fn runs_of_any_length_are_reduced_in_order() {
    on_each_path(|queue| {
        for segments in Segments::awkward(queue) {
            check_reduction(queue, &keys_for(&segments, word), &maps());
        }
    });
}

#[test]
fn runs_of_any_length_are_scanned_in_order() {
    on_each_path(|queue| {
        let scans = [Scan::Exclusive, Scan::Inclusive].into_iter().cycle();
        for (segments, scan) in Segments::awkward(queue).iter().zip(scans) {
            check_scan(queue, &keys_for(segments, word), &maps(), scan);
        }
    });
}

#[test]
fn unique_compares_bits_and_stays_within_a_short_output() {
    on_each_path(|queue| {
        let keys = keys_for(&Segments::mixed(2, several_tiles(queue), 0), word);
        check_unique(queue, &keys);

        let mut distinct = queue.upload(&[7; 900]).unwrap();
        let mut short = distinct.slice_mut(..500).unwrap();
        let outcome = algo::unique(queue, &queue.upload(&keys).unwrap(), &mut short);
        let runs = format!("has {} runs", keys.chunk_by(u32::eq).count());
        refused(outcome, ErrorKind::InvalidInput, &[&runs, "room for 500"]);
        let wanted = (0..900).map(|run| if run < 500 { word((run % 3) as u8) } else { 7 });
        assert_same(&queue.download(&distinct).unwrap(), &wanted.collect::<Vec<_>>());

        let floats = queue.upload(&[-0.0, 0.0, 0.0, f32::NAN, f32::NAN]).unwrap();
        assert_eq!(algo::unique(queue, &floats, &mut queue.zeros(5).unwrap()).unwrap(), 3);
    });
}

#[test]
fn run_lengths_count_struct_keys() {
    on_fast_paths(|queue| {
        let segments = Segments::mixed(3, several_tiles(queue), 0);
        let keys = keys_for(&segments, |run| [5u16, 5, run.into()]);
        let runs: Vec<_> = keys.chunk_by(|a, b| a == b).collect();
        let (mut distinct, mut lengths) =
            (queue.zeros(runs.len()).unwrap(), queue.zeros::<i32>(runs.len()).unwrap());
        let keys = queue.upload(&keys).unwrap();
        let count = algo::run_lengths(queue, &keys, &mut distinct, &mut lengths).unwrap();
        assert_eq!(count, runs.len());
        let wanted: (Vec<_>, Vec<_>) = runs.iter().map(|run| (run[0], run.len() as i32)).unzip();
        assert_same(&queue.download(&distinct).unwrap(), &wanted.0);
        assert_same(&queue.download(&lengths).unwrap(), &wanted.1);
    });
}

#[test]
#[cfg(feature = "num-complex")]
fn complex_values_are_reduced() {
    on_fast_paths(|queue| {
        let keys = keys_for(&Segments::mixed(4, several_tiles(queue), 0), word);
        check_reduction(queue, &keys, &complex_sums());
    });
}

#[test]
fn unequal_lengths_are_refused() {
    let queue = common::queue();
    let array = |len| queue.zeros::<u32>(len).unwrap();
    let (sum, kind) = (Operator::sum(), ErrorKind::InvalidInput);
    let reduce = |values, totals| {
        let (values, mut totals) = (array(values), array(totals));
        algo::reduce_by_key(&queue, &array(3), &values, &sum, &mut array(3), &mut totals)
    };
    refused(reduce(2, 3), kind, &["`keys` has 3", "`values` has 2"]);
    refused(reduce(3, 2), kind, &["`distinct` has 3", "`totals` has 2"]);
    let outcome = algo::run_lengths(&queue, &array(3), &mut array(3), &mut array(1));
    refused(outcome, kind, &["`lengths` has 1"]);
    let outcome =
        algo::scan_by_key(&queue, &array(3), &array(3), &sum, Scan::Inclusive, &mut array(4));
    refused(outcome, kind, &["`output` has 4"]);
    let (huge, mut distinct) = (queue.zeros::<[u8; 300]>(2).unwrap(), queue.zeros(2).unwrap());
    refused(algo::unique(&queue, &huge, &mut distinct), kind, &["300 bytes"]);
}

#[test]
#[ignore = "large: compiles dozens of programs"]
fn keys_and_values_of_many_types_work() {
    fn check<K, T>(queue: &Queue, key: fn(u8) -> K, monoid: Monoid<T>)
    where
        K: Element + PartialEq + Debug,
        T: Element + PartialEq + Debug,
    {
        for segments in Segments::awkward(queue) {
            let keys = keys_for(&segments, key);
            let keys = &keys[..keys.len().min((64 << 20) / size_of::<T>().max(size_of::<K>()))];
            check_reduction(queue, keys, &monoid);
            check_unique(queue, keys);
            check_scan(queue, keys, &monoid, Scan::Inclusive);
            check_scan(queue, keys, &monoid, Scan::Exclusive);
        }
    }
    on_each_path(|queue| {
        check(queue, |run| run, byte_products());
        check(queue, |run| u64::from(run) << 60, float_sums());
        check(queue, word, float_sums());
        check(queue, |run| [0, 0, run], ends());
        check(queue, |run| [0, 0, 0, u64::from(run)], byte_products());
        check(queue, word, wide_sums());
        #[cfg(feature = "num-complex")]
        check(queue, word, complex_sums());
    });
}
