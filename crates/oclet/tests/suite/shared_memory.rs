//! Shared virtual memory.

use std::sync::mpsc;
use std::time::Duration;

use oclet::ErrorKind::{InvalidInput, OutOfMemory, Unsupported};
use oclet::{Grain, Queue, Svm, SvmCapabilities, algo};

use crate::common::{Held, beside, isolated, queue, refused, skip};

oclet::kernels! {
    struct Kernels = source("
        kernel void locate(global ulong* x) { x[get_global_id(0)] += (ulong)(x + get_global_id(0)); }
        kernel void follow(global const ulong* links) { *(global ulong*)links[get_global_id(0)] *= 3; }
    ");
    fn locate(x: &mut [u64]);
    fn follow(links: &[u64]);
}

/// An array of `1..=len`, or else proof that the device's lack is named.
fn numbers(queue: &Queue, len: usize, grain: Grain) -> Option<Svm<u64>> {
    let needed = match grain {
        Grain::Coarse => SvmCapabilities::COARSE_GRAIN_BUFFER,
        Grain::Fine => SvmCapabilities::FINE_GRAIN_BUFFER,
        _ => SvmCapabilities::FINE_GRAIN_BUFFER | SvmCapabilities::ATOMICS,
    };
    if !queue.device().svm_capabilities().is_ok_and(|offered| offered.contains(needed)) {
        refused(queue.svm::<u64>(len, grain), Unsupported, &["memory needs"]);
        skip(&needed.to_string());
        return None;
    }
    let mut array = queue.svm::<u64>(len, grain).unwrap();
    let mut host = queue.map_mut(&mut array).unwrap();
    assert!(host.iter().all(|&value| value == 0));
    host.iter_mut().zip(1..).for_each(|(value, n)| *value = n);
    drop(host);
    Some(array)
}

fn kernels_and_the_host_see_the_same_addresses(grain: Grain) {
    let queue = queue();
    let Some(mut array) = numbers(&queue, 4, grain) else { return };
    let kernels = Kernels::build(&queue).unwrap();
    // SAFETY: there is one work-item for each element of the view.
    unsafe { kernels.locate(&mut array.slice_mut(1..3).unwrap()).launch(&queue, 2) }.unwrap();
    let (start, host) = (array.as_ptr() as u64, queue.map(&array).unwrap());
    assert_eq!(host.as_ptr(), array.as_ptr());
    assert_eq!(*host, [1, 2 + start + 8, 3 + start + 16, 4]);
}

#[test]
fn coarse_memory_has_one_address() {
    kernels_and_the_host_see_the_same_addresses(Grain::Coarse);
}

#[test]
fn fine_memory_has_one_address() {
    kernels_and_the_host_see_the_same_addresses(Grain::Fine);
}

#[test]
fn arrays_that_are_reached_through_pointers_are_ordered() {
    let first = isolated().build().unwrap();
    let second = beside(&first).build().unwrap();
    let Some(mut target) = numbers(&first, 4, Grain::Coarse) else { return };
    let kernels = Kernels::build(&first).unwrap();
    let links =
        first.upload(&[3, 0].map(|index| target.as_ptr().wrapping_add(index) as u64)).unwrap();
    let held = Held::back(&first);
    // SAFETY: the two links point to different elements of `target`.
    unsafe { kernels.follow(&links).writing(&mut target).launch(&first, 2) }.unwrap();
    let pending = second.download_async(&target, vec![0; 4]).unwrap();
    held.let_go();
    assert_eq!(pending.wait().unwrap(), [3, 2, 3, 12]);

    let foreign = numbers(&queue(), 1, Grain::Coarse).unwrap();
    // SAFETY: it is not launched.
    let outcome = unsafe { kernels.follow(&links).reading(&foreign).launch(&first, 2) };
    refused(outcome, InvalidInput, &["shared memory belongs to another context"]);
}

#[test]
fn transfers_and_algorithms_take_shared_memory() {
    let queue = queue();
    let Some(mut array) = numbers(&queue, 1000, Grain::Coarse) else { return };
    assert_eq!(algo::sum(&queue, &array).unwrap(), 500_500);
    queue.copy(&queue.upload(&[7, 7]).unwrap(), &mut array.slice_mut(..2).unwrap()).unwrap();
    queue.fill(&mut array.slice_mut(3..).unwrap(), 1).unwrap();
    assert_eq!(algo::sum(&queue, &array.slice(1..5).unwrap()).unwrap(), 7 + 3 + 1 + 1);

    let empty = queue.svm::<u64>(0, Grain::Coarse).unwrap();
    assert_eq!(algo::sum(&queue, &empty).unwrap(), 0);
    refused(queue.svm::<u64>(usize::MAX / 2, Grain::Coarse), OutOfMemory, &["at most"]);
    refused(array.as_slice(&queue), InvalidInput, &["coarse", "Queue::map"]);
}

#[test]
fn fine_memory_is_used_in_place_once_other_queues_are_done() {
    let first = isolated().build().unwrap();
    let second = beside(&first).build().unwrap();
    let Some(mut array) = numbers(&first, 3, Grain::FineWithAtomics) else { return };
    array.as_mut_slice(&first).unwrap()[0] = 9;
    let held = Held::back(&second);
    second.fill(&mut array.slice_mut(2..).unwrap(), 5).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(Duration::from_millis(30));
            held.let_go();
        });
        assert_eq!(array.as_slice(&first).unwrap(), [9, 2, 5]);
    });
}

#[test]
fn memory_is_freed_only_after_its_commands_even_if_a_guard_is_forgotten() {
    let queue = isolated().build().unwrap();
    // The system takes back an allocation this large, so a use after the free would crash.
    let len = 5 << 20;
    let Some(probe) = numbers(&queue, 1, Grain::Coarse) else { return };
    std::mem::forget(queue.map(&probe).unwrap());
    drop(probe);

    let (kernels, mut last) = (Kernels::build(&queue).unwrap(), queue.zeros::<u64>(1).unwrap());
    let mut array = queue.svm::<u64>(len, Grain::Coarse).unwrap();
    let (freed, news) = mpsc::channel();
    array.object().unwrap().on_release(move || freed.send(()).unwrap()).unwrap();
    let (held, start) = (Held::back(&queue), array.as_ptr() as u64);
    // SAFETY: there are more elements than work-items.
    unsafe { kernels.locate(&mut array).launch(&queue, 2) }.unwrap();
    queue.copy(&array.slice(1..2).unwrap(), &mut last).unwrap();
    drop(array);
    assert!(news.recv_timeout(Duration::from_millis(30)).is_err());
    held.let_go();
    assert_eq!(queue.download(&last).unwrap(), [start + 8]);
    news.recv_timeout(Duration::from_secs(30)).expect("the memory is freed in the end");
}
