//! Arrays that live on both sides, and their checksum.

use std::collections::HashSet;

use oclet::ErrorKind::Corrupted;
use oclet::{Mirror, Queue, Result, algo};

use crate::common::{isolated, queue, refused};

/// The uploads and downloads of `bytes` bytes since the last look.
fn transfers(queue: &Queue, bytes: u64) -> [u64; 2] {
    let profile = queue.take_profile().unwrap();
    let moved = |name| profile.entries().iter().find(|e| e.name() == name).map_or(0, |e| e.bytes());
    [moved("upload") / bytes, moved("download") / bytes]
}

#[test]
fn a_mirror_copies_only_when_a_side_is_stale() -> Result<()> {
    let queue = isolated().profiling(true).build()?;
    let mut mirror = Mirror::new(&queue, vec![1u32; 100])?;
    mirror.host()?;
    mirror.device()?;
    mirror.verify()?;
    assert_eq!(transfers(&queue, 400), [1, 0]);

    mirror.host_mut()?[0] = 2;
    mirror.host_mut()?[1] = 3;
    mirror.to_host()?;
    assert!(mirror.is_host_current() && !mirror.is_device_current());
    queue.fill(&mut mirror.device_mut()?.slice_mut(3..)?, 0)?;
    queue.fill(&mut mirror.device_mut()?.slice_mut(4..)?, 5)?;
    mirror.to_device()?;
    assert_eq!(transfers(&queue, 400), [1, 0]);
    assert_eq!(mirror.host()?[..5], [2, 3, 1, 0, 5]);
    mirror.host()?;
    assert_eq!(transfers(&queue, 400), [0, 1]);

    mirror.to_device()?;
    mirror.to_host()?;
    assert_eq!(transfers(&queue, 400), [1, 1]);
    Ok(())
}

#[test]
fn a_mirror_follows_a_buffer_that_is_swapped_in() -> Result<()> {
    let queue = queue();
    let mut mirror = Mirror::with_verified_transfers(&queue, Vec::new())?;
    *mirror.device_mut()? = queue.upload(&[1u16, 2, 3])?;
    assert_eq!((mirror.len(), mirror.into_vec()?), (3, vec![1, 2, 3]));
    Ok(())
}

#[test]
fn verify_catches_a_flipped_bit_and_swapped_elements_on_either_side() -> Result<()> {
    let queue = queue();
    let mut mirror = Mirror::new(&queue, (0..1001u32).collect())?;
    mirror.host_mut()?.swap(2, 700);
    refused(mirror.verify(), Corrupted, &["1001 elements", "the host's has been changed"]);
    mirror.host_mut()?.swap(2, 700);
    mirror.verify()?;

    queue.fill(&mut mirror.device_mut()?.slice_mut(1000..)?, 1000 | 1 << 31)?;
    refused(mirror.verify(), Corrupted, &["the device's has been changed"]);
    mirror.to_host()?;
    mirror.verify()
}

#[test]
fn the_device_and_the_host_agree_on_the_checksum_at_any_length() -> Result<()> {
    let (queue, mut bytes) = (queue(), vec![0u8; 100_003]);
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    let buffer = queue.upload(&bytes)?;
    for range in [0..0, 0..1, 0..7, 0..8, 0..9, 8..4104, 3..500, 0..bytes.len()] {
        let on_device = algo::checksum(&queue, &buffer.slice(range.clone())?)?;
        assert_eq!(on_device, algo::host_checksum(&bytes[range.clone()]), "{range:?}");
    }
    Ok(())
}

#[test]
fn every_flip_and_every_swap_gives_a_checksum_of_its_own() {
    // Each element is a permutation of the others' parts, which a linear checksum would confuse.
    let original: Vec<[u8; 5]> = (0..41).map(|i| [i, 40 - i, 0, 40 - i, i]).collect();
    let mut seen = HashSet::from([algo::host_checksum(&original)]);
    for first in 0..original.len() {
        for second in 0..first {
            let mut values = original.clone();
            values.swap(first, second);
            assert!(seen.insert(algo::host_checksum(&values)), "{first} and {second}");
        }
        for bit in 0..40 {
            let mut values = original.clone();
            values[first][bit / 8] ^= 1 << (bit % 8);
            assert!(seen.insert(algo::host_checksum(&values)), "bit {bit} of {first}");
        }
    }
}
