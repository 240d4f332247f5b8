//! Elements that are arrays or structs, which compilers handle quite unlike numbers.

use oclet::algo::{self, Operator, Predicate, Snippet};
use oclet::{DeviceClass, Queue};

use super::*;

/// Runs each family of kernels on elements of `N` words.
fn check<const N: usize>(queue: &Queue) {
    // The first two words are a map of `composition`, and the others are added.
    let join = format!(
        "oclet_value join(oclet_value a, oclet_value b) {{
            a.at[0] *= b.at[0];
            a.at[1] *= b.at[0];
            for (int k = 1; k < {N}; k++) a.at[k] += b.at[k];
            return a;
        }}"
    );
    let on_host = |a: [u32; N], b: [u32; N]| {
        let head = compose([a[0], a[1]].into(), [b[0], b[1]].into());
        std::array::from_fn(|k| if k < 2 { head[k] } else { a[k].wrapping_add(b[k]) })
    };
    let identity = std::array::from_fn(|k| u32::from(k == 0));
    // SAFETY: unsigned arithmetic is defined for all values.
    let operator = unsafe { Operator::new("join(a, b)", identity).definitions(&join) };

    let len = long(queue) / 8;
    let words: Vec<_> = random::<u32>(7, N * len).iter().map(|word| word | 1).collect();
    let items = words.as_chunks::<N>().0;
    let (input, mut output) = (queue.upload(items).unwrap(), queue.zeros(len).unwrap());
    let mut totals = vec![identity];
    items.iter().for_each(|&item| totals.push(on_host(totals[totals.len() - 1], item)));

    assert_eq!(algo::reduce(queue, &input, &operator).unwrap(), totals[len]);
    algo::inclusive_scan(queue, &input, &operator, &mut output).unwrap();
    assert_same(&queue.download(&output).unwrap(), &totals[1..]);
    algo::exclusive_scan(queue, &input, &operator, &mut output).unwrap();
    assert_same(&queue.download(&output).unwrap(), &totals[..len]);

    // SAFETY: the test is defined for all values.
    let test = || unsafe { Predicate::new("x.at[1] & 2") };
    let (kept, rest): (Vec<_>, Vec<_>) = items.iter().partition(|item| item[1] & 2 != 0);
    assert_eq!(algo::select(queue, &input, test(), &mut output).unwrap(), kept.len());
    assert_same(&queue.download(&output).unwrap()[..kept.len()], &kept);
    algo::partition(queue, &input, test(), &mut output).unwrap();
    assert_same(&queue.download(&output).unwrap(), &[kept, rest].concat());

    let mut keys = queue.zeros::<u8>(len).unwrap();
    let split = Snippet::new("y = x; key = x.at[0]").input("x", &input);
    // SAFETY: assignments are defined for all values.
    unsafe { algo::map(queue, split.output("y", &mut output).output("key", &mut keys)) }.unwrap();
    algo::sort_pairs(queue, &mut keys, &mut output).unwrap();
    let mut sorted = items.to_vec();
    sorted.sort_by_key(|item| item[0] as u8);
    assert_same(&queue.download(&output).unwrap(), &sorted);
}

#[test]
fn elements_of_three_words_pass_through_every_family() {
    on_fast_paths(check::<3>);
}

#[test]
fn elements_of_other_sizes_pass_through_every_family() {
    on_fast_paths(|queue| {
        check::<4>(queue);
        // Each size costs six builds, which take CPU drivers long.
        if queue.device().class() <= DeviceClass::IntegratedGpu {
            [check::<2>, check::<5>, check::<16>, check::<64>].iter().for_each(|size| size(queue));
        }
    });
}
