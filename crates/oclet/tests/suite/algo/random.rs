use std::f64::consts::TAU;

use oclet::Queue;
use oclet::algo::{Float, Philox};

use super::*;

/// The seed, the counter and the block, from the known answers published with Random123.
const KNOWN_ANSWERS: [([u32; 2], [u32; 4], [u32; 4]); 3] = [
    ([0; 2], [0; 4], [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]),
    ([!0; 2], [!0; 4], [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]),
    (
        [0xa4093822, 0x299f31d0],
        [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ),
];

const SEED: u64 = 0x0123_4567_89ab_cdef;
/// Soon carries into the upper half.
const COUNTER: u128 = (8 << 64) - 100;

fn join(words: &[u32]) -> u128 {
    words.iter().rfold(0, |high, &word| high << 32 | u128::from(word))
}

fn block(seed: u64, counter: u128) -> u128 {
    let mut words = [0, 32, 64, 96].map(|shift| (counter >> shift) as u32);
    for round in 0..10 {
        let low_key = (seed as u32).wrapping_add(0x9e37_79b9u32.wrapping_mul(round));
        let high_key = ((seed >> 32) as u32).wrapping_add(0xbb67_ae85u32.wrapping_mul(round));
        let halves = |product: u64| ((product >> 32) as u32, product as u32);
        let (a, b) = halves(u64::from(words[2]) * 0xcd9e_8d57);
        let (c, d) = halves(u64::from(words[0]) * 0xd251_1f53);
        words = [a ^ words[1] ^ low_key, b, c ^ words[3] ^ high_key, d];
    }
    join(&words)
}

/// The bits that each element of a `T` array is made from.
fn pieces<T>(len: usize) -> Vec<u64> {
    let bits = 8 * size_of::<T>();
    let blocks = (COUNTER..).map(|counter| block(SEED, counter));
    let split = |block: u128| (0..128).step_by(bits).map(move |shift| (block >> shift) as u64);
    blocks.flat_map(split).map(|piece| piece & u64::MAX >> (64 - bits)).take(len).collect()
}

fn generator() -> Philox {
    Philox::new(SEED).with_counter(COUNTER)
}

fn uniform<T: Sample>(queue: &Queue, generator: &mut Philox, len: usize) -> Vec<T> {
    let mut buffer = queue.zeros(len).unwrap();
    generator.uniform(queue, &mut buffer).unwrap();
    queue.download(&buffer).unwrap()
}

#[test]
fn the_published_answers_come_out() {
    on_each_path(|queue| {
        for (seed, counter, answer) in KNOWN_ANSWERS {
            let (seed, counter) = (join(&seed) as u64, join(&counter));
            let mut generator = Philox::new(seed).with_counter(counter);
            assert_eq!(uniform::<u32>(queue, &mut generator, 4), answer);
            assert_eq!(generator.counter(), counter.wrapping_add(1));
            assert_eq!(block(seed, counter), join(&answer));
        }
    });
}

#[test]
fn every_length_and_offset_gets_the_same_sequence() {
    on_each_path(|queue| {
        let sequence: Vec<_> = pieces::<u32>(long(queue)).into_iter().map(|x| x as u32).collect();
        for (round, len) in lengths(queue).into_iter().enumerate() {
            let (mut buffer, offset) = (queue.zeros::<u32>(len + 8).unwrap(), round % 5);
            let mut generator = generator();
            generator.uniform(queue, &mut buffer.slice_mut(offset..offset + len).unwrap()).unwrap();
            let wanted = [&[0; 8][..offset], &sequence[..len], &[0; 8][offset..]].concat();
            assert_same(&queue.download(&buffer).unwrap(), &wanted);
            assert_eq!(generator.counter(), COUNTER + len.div_ceil(4) as u128);
        }
    });
}

fn check_uniform<T: Sample>(queue: &Queue, from_piece: impl Fn(u64) -> T) {
    let wanted: Vec<_> = pieces::<T>(5001).into_iter().map(from_piece).collect();
    let mut generator = generator();
    let parts = [1600, 3401].map(|len| uniform::<T>(queue, &mut generator, len));
    assert_same(&parts.concat(), &wanted);
}

#[test]
fn each_type_takes_its_bits_in_order_across_calls() {
    on_fast_paths(|queue| {
        check_uniform(queue, |piece| piece as i8);
        check_uniform(queue, |piece| piece as u16);
        check_uniform(queue, |piece| piece as i64);
        check_uniform(queue, |piece| (piece >> 8) as f32 / (1 << 24) as f32);
        if has_f64(queue) {
            check_uniform(queue, |piece| (piece >> 11) as f64 / (1u64 << 53) as f64);
        }
    });
    assert_eq!(Philox::new(1).with_stream(3), Philox::new(1).with_counter(3 << 64));
}

/// `round` rounds to `T`, which has `digits` bits of precision.
fn check_normal<T: Sample + Float + Into<f64>>(queue: &Queue, digits: i32, round: fn(f64) -> f64) {
    let (len, bits) = (long(queue), 8 * size_of::<T>() as i32);
    let mut buffer = queue.zeros::<T>(len).unwrap();
    generator().normal(queue, &mut buffer).unwrap();
    let got: Vec<f64> = queue.download(&buffer).unwrap().into_iter().map(T::into).collect();

    for (pair, pieces) in got.chunks(2).zip(pieces::<T>(len + 1).chunks(2)) {
        let positive = round((round(pieces[0] as f64) + 0.5) / 2f64.powi(bits));
        let radius = (-2.0 * positive.ln()).sqrt();
        let angle = TAU * (pieces[1] >> (bits - digits)) as f64 / 2f64.powi(digits);
        for (got, wanted) in pair.iter().zip([radius * angle.cos(), radius * angle.sin()]) {
            assert!((got - wanted).abs() <= 32.0 * radius / 2f64.powi(digits), "{got}, {wanted}");
        }
    }
    // The power, its mean under the normal distribution, and its variance.
    for (power, mean, variance) in [(1, 0.0, 1.0), (2, 1.0, 2.0), (4, 3.0, 96.0)] {
        let moment = got.iter().map(|x| x.powi(power)).sum::<f64>() / len as f64;
        assert!((moment - mean).abs() < 4.0 * (variance / len as f64).sqrt(), "{power}: {moment}");
    }
}

#[test]
fn normal_numbers_follow_the_transform_and_the_distribution() {
    on_fast_paths(|queue| {
        check_normal::<f32>(queue, 24, |x| f64::from(x as f32));
        if has_f64(queue) {
            check_normal::<f64>(queue, 53, |x| x);
        }
    });
}
