//! Factors of lengths.

/// The largest prime that has a butterfly. Lengths with larger ones take Bluestein's algorithm.
pub(super) const LARGEST_PRIME: usize = 31;

/// The prime factors, smallest first, each as often as it divides `n`.
pub(super) fn prime_factors(mut n: usize) -> Vec<usize> {
    let mut factors = Vec::new();
    let mut prime = 2;
    while prime <= n / prime {
        if n.is_multiple_of(prime) {
            factors.push(prime);
            n /= prime;
        } else {
            prime += 1;
        }
    }
    factors.extend((n > 1).then_some(n));
    factors
}

/// All divisors, in order.
pub(super) fn divisors(n: usize) -> Vec<usize> {
    let mut all = vec![1];
    for prime in prime_factors(n) {
        all.extend(all.clone().into_iter().map(|divisor| divisor * prime));
        all.sort_unstable();
        all.dedup();
    }
    all
}

/// Whether no prime factor of `n`, which is not 0, is above `largest`.
pub(super) fn is_smooth(mut n: usize, largest: usize) -> bool {
    for factor in 2..=largest {
        while n.is_multiple_of(factor) {
            n /= factor;
        }
    }
    n == 1
}

/// The least product of powers of `primes` that is at least `target`, unless it overflows.
pub(super) fn next_product(target: usize, primes: &[usize]) -> Option<usize> {
    let Some((&prime, others)) = primes.split_last() else { return (target <= 1).then_some(1) };
    let mut best: Option<usize> = None;
    for power in std::iter::successors(Some(1usize), |power| power.checked_mul(prime)) {
        let rest = next_product(target.div_ceil(power), others);
        best = best.into_iter().chain(rest.and_then(|rest| rest.checked_mul(power))).min();
        if power >= target {
            break;
        }
    }
    best
}

/// The lengths, in order, to which a kernel may pad a line of `len` for Bluestein's algorithm.
pub(super) fn padded_lengths(len: usize) -> impl Iterator<Item = usize> {
    (2 * len - 1..3 * len).filter(|&padded| is_smooth(padded, 7))
}

/// Every way to write `n` as at most `count` factors of at most `largest`, the largest first.
pub(super) fn factorisations(n: usize, count: usize, largest: usize) -> Vec<Vec<usize>> {
    if n == 1 {
        return vec![Vec::new()];
    }
    let can_reach = |first: usize| first.saturating_pow(count as u32) >= n;
    let firsts = (2..=largest).rev().filter(|&first| n.is_multiple_of(first) && can_reach(first));
    let completed = |first: usize| {
        let rests = factorisations(n / first, count - 1, first);
        rests.into_iter().map(move |rest| [vec![first], rest].concat())
    };
    firsts.flat_map(completed).collect()
}

/// The radices worth trying for a smooth length: those with the fewest stages, or one more.
pub(super) fn radix_choices(len: usize) -> Vec<Vec<usize>> {
    if len == 1 {
        return vec![vec![1]];
    }
    let largest = LARGEST_PRIME.max(32);
    let fewest = (1..usize::BITS as usize).find(|&n| !factorisations(len, n, largest).is_empty());
    factorisations(len, fewest.expect("the length is smooth") + 1, largest)
}
