//! The inputs, and checks of each operation's result.
//!
//! Inputs are functions of the index, so a check needs no copy of them. Floats travel as bits.

use rayon::prelude::*;

/// SplitMix64.
pub fn mix(word: u64) -> u64 {
    let word = word.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

pub fn key(index: usize) -> u32 {
    mix(index as u64) as u32
}

/// Uniform in `0..1`.
pub fn x(index: usize) -> f32 {
    (mix(index as u64) >> 40) as f32 / (1 << 24) as f32
}

pub fn y(index: usize) -> f32 {
    1.0 - x(index)
}

pub fn generate(words: &mut [u32], word: impl Fn(usize) -> u32 + Sync) {
    words.par_iter_mut().enumerate().for_each(|(index, place)| *place = word(index));
}

fn all(len: usize, holds: impl Fn(usize) -> bool + Sync) -> bool {
    (0..len).into_par_iter().filter(|&index| !holds(index)).count() == 0
}

/// Depends on the words but not on their order.
fn fingerprint(len: usize, word: impl Fn(usize) -> u32 + Sync) -> u64 {
    (0..len).into_par_iter().map(|index| mix(word(index).into())).reduce(|| 0, u64::wrapping_add)
}

pub fn is_keys(result: &[u32]) -> bool {
    all(result.len(), |index| result[index] == key(index))
}

/// Doubling is exact, so it does not matter whether the device fuses the multiplication.
pub fn is_saxpy(result: &[u32]) -> bool {
    all(result.len(), |index| result[index] == (2.0 * x(index) + y(index)).to_bits())
}

pub fn is_sum(result: f32, len: usize) -> bool {
    let exact: f64 = (0..len).into_par_iter().map(|index| f64::from(x(index))).sum();
    (f64::from(result) - exact).abs() <= 1e-5 * exact
}

pub fn is_scan(result: &[u32]) -> bool {
    let before = |index: usize| index.checked_sub(1).map_or(0, |previous| result[previous]);
    all(result.len(), |index| result[index] == before(index).wrapping_add(key(index)))
}

/// Whether `result` starts with the odd keys, and there are `count` of them.
pub fn is_selection(result: &[u32], count: u64) -> bool {
    let (mut kept, mut wrong) = (0, 0);
    // A branch on random bits would take most of the time.
    for key in (0..result.len()).map(key) {
        wrong |= key % 2 * (result[kept] ^ key);
        kept += key as usize % 2;
    }
    wrong == 0 && kept as u64 == count
}

pub fn is_sorted(result: &[u32]) -> bool {
    let len = result.len();
    all(len - 1, |index| result[index] <= result[index + 1])
        && fingerprint(len, |index| result[index]) == fingerprint(len, key)
}

/// Whether these are the positions of the keys in sorted order, with equal keys as they were.
pub fn is_stable_order(origins: &[u32]) -> bool {
    let (len, rank) =
        (origins.len(), |index: usize| (key(origins[index] as usize), origins[index]));
    all(len, |index| (origins[index] as usize) < len)
        && all(len - 1, |index| rank(index) < rank(index + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LEN: usize = 1000;

    #[track_caller]
    fn tells_right_from_wrong(right: impl Iterator<Item = u32>, check: impl Fn(&[u32]) -> bool) {
        let mut words: Vec<u32> = right.collect();
        let last = words.len() - 1;
        words.resize(LEN, 0);
        assert!(check(&words));
        for place in [0, last / 2, last] {
            words[place] ^= 1;
            assert!(!check(&words), "a wrong bit in word {place} passes");
            words[place] ^= 1;
        }
        words.swap(1, 2);
        assert!(!check(&words), "swapped words pass");
    }

    #[test]
    fn every_check_notices_a_wrong_result() {
        let keys = || (0..LEN).map(key);
        tells_right_from_wrong(keys(), is_keys);
        tells_right_from_wrong((0..LEN).map(|i| x(i).mul_add(2.0, y(i)).to_bits()), is_saxpy);

        let sums = (1..=LEN).map(|end| keys().take(end).fold(0, u32::wrapping_add));
        tells_right_from_wrong(sums, is_scan);

        let odd = || keys().filter(|key| key % 2 == 1);
        let count = odd().count() as u64;
        tells_right_from_wrong(odd(), |words| {
            is_selection(words, count) && !is_selection(words, count + 1)
        });

        let mut order: Vec<usize> = (0..LEN).collect();
        order.sort_by_key(|&index| key(index));
        tells_right_from_wrong(order.iter().map(|&index| key(index)), is_sorted);
        tells_right_from_wrong(order.iter().map(|&index| index as u32), is_stable_order);

        let sum: f32 = (0..LEN).map(x).sum();
        assert!(is_sum(sum, LEN) && !is_sum(sum - x(0), LEN) && !is_sum(f32::NAN, LEN));
    }
}
