use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use oclet::ErrorKind::{CommandFailed, InvalidInput};
use oclet::{CommandType, EventStatus, QueueProperties, UserEvent};

use crate::common::{beside, gate, isolated, queue, refused};

/// Polls `future` once, calls `then`, and polls again only when woken. Returns the wakes too.
fn run<F: IntoFuture>(future: F, then: impl FnOnce()) -> (F::Output, usize) {
    struct Alarm(Thread, AtomicUsize);
    impl Wake for Alarm {
        fn wake(self: Arc<Self>) {
            self.1.fetch_add(1, Ordering::SeqCst);
            self.0.unpark();
        }
    }
    let alarm = Arc::new(Alarm(thread::current(), AtomicUsize::new(0)));
    let (waker, mut future) = (Waker::from(alarm.clone()), pin!(future.into_future()));
    let mut task = Context::from_waker(&waker);
    assert!(future.as_mut().poll(&mut task).is_pending());
    then();
    while alarm.1.load(Ordering::SeqCst) == 0 {
        thread::park();
    }
    let Poll::Ready(output) = future.poll(&mut task) else { panic!("woken too early") };
    (output, alarm.1.load(Ordering::SeqCst))
}

#[test]
fn transfers_that_do_not_block_return_before_they_can_run() {
    let queue = queue();
    for len in [10, 3_000_000] {
        let (mut buffer, pinned) = (queue.zeros::<u32>(len).unwrap(), queue.pinned(len).unwrap());
        let gate = gate(&queue);
        let up = queue.upload_async(vec![7; len], &mut buffer).unwrap();
        let down = queue.download_async(&buffer, vec![0; len]).unwrap();
        let down_pinned = queue.download_async(&buffer, pinned).unwrap();
        assert_ne!(down.event().status().unwrap(), EventStatus::Complete);
        let (values, wakes) = run(down, || gate.complete().unwrap());
        assert!(values.unwrap() == vec![7; len] && wakes == 1);
        assert!(*down_pinned.wait().unwrap() == up.wait().unwrap());
    }
}

#[test]
fn dropped_and_forgotten_transfers_are_harmless() {
    let queue = queue();
    let mut buffer = queue.zeros::<u8>(1 << 20).unwrap();
    let pinned = queue.pinned(1 << 20).unwrap();
    let gate = gate(&queue);
    drop(queue.upload_async(vec![5; 1 << 20], &mut buffer).unwrap());
    drop(queue.download_async(&buffer, vec![0; 1 << 20]).unwrap());
    drop(queue.download_async(&buffer, pinned).unwrap().into_future());
    std::mem::forget(queue.download_async(&buffer, vec![0; 1 << 20]).unwrap());
    // Had the vectors been freed, these would take their place.
    let bystanders = [vec![1u8; 1 << 20], vec![1; 1 << 20], vec![1; 1 << 20]];
    gate.complete().unwrap();
    assert!(queue.download(&buffer).unwrap().iter().all(|&value| value == 5));
    assert!(bystanders.iter().flatten().all(|&value| value == 1));
}

#[test]
fn callbacks_come_once_and_survive_a_panic() {
    let queue = queue();
    let (sender, receiver) = mpsc::channel();
    let early = queue.marker().unwrap();
    let gate = gate(&queue);
    let late = queue.marker().unwrap();
    late.on_complete(|_| panic!("deliberate")).unwrap();
    for (name, event) in [("late", &late), ("early", &early)] {
        let sender = sender.clone();
        event.on_complete(move |outcome| sender.send((name, outcome.is_ok())).unwrap()).unwrap();
    }
    drop(sender);
    assert_eq!(receiver.recv().unwrap(), ("early", true));
    gate.complete().unwrap();
    assert_eq!(receiver.iter().collect::<Vec<_>>(), [("late", true)]);
}

#[test]
fn a_dropped_user_event_fails_all_that_depends_on_it() {
    let held = isolated().build().unwrap();
    let (follower, bystander) = (beside(&held).build().unwrap(), beside(&held).build().unwrap());
    let [untouched, mut written, mut copied] = [1, 2, 3].map(|n| held.upload(&[n; 8]).unwrap());
    let gate = gate(&held);
    held.copy(&untouched, &mut written).unwrap();
    follower.copy(&written, &mut copied).unwrap();
    let pending = follower.download_async(&copied, vec![0; 8]).unwrap();
    let marker = held.marker().unwrap();

    let (outcome, _) = run(pending, || drop(gate));
    refused(outcome, CommandFailed, &["failed"]);
    assert!(matches!(marker.status().unwrap(), EventStatus::Failed(_)));
    refused(marker.wait(), CommandFailed, &["failed"]);
    for queue in [&held, &follower] {
        refused(queue.finish(), CommandFailed, &["failed"]);
        refused(queue.zeros::<u8>(4), CommandFailed, &["failed"]);
    }
    for lost in [&written, &copied] {
        refused(bystander.download(lost), CommandFailed, &["failed"]);
        refused(bystander.map(lost), CommandFailed, &["failed"]);
    }
    assert_eq!(bystander.download(&untouched).unwrap(), [1; 8]);
    drop((written, copied));
    assert_eq!(bystander.download(&bystander.upload(&[4; 8]).unwrap()).unwrap(), [4; 8]);
}

#[test]
fn a_blocked_download_reports_a_failure_instead_of_stale_data() {
    let queue = isolated().build().unwrap();
    let mut buffer = queue.upload(&[1; 8]).unwrap();
    let gate = gate(&queue);
    queue.fill(&mut buffer, 2).unwrap();
    thread::scope(|scope| {
        let download = scope.spawn(|| queue.download(&buffer));
        thread::sleep(std::time::Duration::from_millis(20));
        gate.fail().unwrap();
        refused(download.join().unwrap(), CommandFailed, &["failed"]);
    });
}

#[test]
fn waiting_for_an_event_that_has_already_failed_does_not_hang() {
    let queue = isolated().build().unwrap();
    let gate = UserEvent::new(queue.context()).unwrap();
    let event = gate.event().clone();
    gate.fail().unwrap();
    refused(event.wait(), CommandFailed, &["clWaitForEvents"]);
    refused(queue.wait_for(&event), CommandFailed, &["failed"]);
    refused(queue.finish(), CommandFailed, &["failed"]);
}

#[test]
fn work_from_before_a_gate_can_be_used_while_it_is_shut() {
    let (held, free) = (queue(), queue());
    let mut buffer = held.zeros::<u32>(100).unwrap();
    held.fill(&mut buffer, 4).unwrap();
    let gate = gate(&held);
    assert_eq!(free.download(&buffer).unwrap(), [4; 100]);
    gate.complete().unwrap();
    held.finish().unwrap();
}

#[test]
fn two_queues_write_one_buffer_in_program_order() {
    let (slow, quick) = (queue(), queue());
    let mut buffer = slow.zeros::<u32>(100).unwrap();
    let gate = gate(&slow);
    slow.fill(&mut buffer, 1).unwrap();
    quick.fill(&mut buffer, 2).unwrap();
    quick.flush().unwrap();
    gate.complete().unwrap();
    assert_eq!(slow.download(&buffer).unwrap(), [2; 100]);
}

#[test]
fn timing_needs_a_profiling_queue_and_says_so() {
    let plain = queue();
    refused(plain.marker().unwrap().timing(), InvalidInput, &["profiling(true)"]);
    refused(plain.take_profile(), InvalidInput, &["profiling(true)"]);

    let timed = beside(&plain).profiling(true).build().unwrap();
    let upload =
        timed.upload_async(vec![1u8; 1 << 20], &mut timed.zeros(1 << 20).unwrap()).unwrap();
    let timing = upload.event().timing().unwrap();
    assert!(timing.queued <= timing.started && timing.started < timing.ended, "{timing:?}");
    assert!(timing.completed >= timing.ended);
}

#[test]
fn queues_events_and_contexts_answer_their_queries() {
    let queue = isolated().profiling(true).build().unwrap();
    assert_eq!(queue.properties().unwrap(), QueueProperties::PROFILING);
    assert!(queue.reference_count().unwrap() >= 1);
    let context = queue.context();
    assert_eq!(context.num_devices().unwrap(), 1);
    assert_eq!(context.properties().unwrap()[1], queue.device().platform().as_raw() as isize);
    let marker = queue.marker().unwrap();
    assert_eq!(marker.command_type().unwrap(), CommandType::MARKER);
    assert_eq!((marker.raw_queue().unwrap(), &marker.context()), (queue.as_raw(), context));
    marker.release().unwrap();
}

#[test]
fn cached_values_are_made_once_and_die_with_their_context() {
    let queue = isolated().build().unwrap();
    let first = queue.context().cached("key", || queue.upload(&[1u8])).unwrap();
    let again = queue.context().cached::<_, oclet::Buffer<u8>>("key", || unreachable!()).unwrap();
    assert!(Arc::ptr_eq(&first, &again));
    let watched = Arc::downgrade(&first);
    drop((first, again, queue));
    assert!(watched.upgrade().is_none());
}

#[test]
fn gate_that_fails_while_earlier_work_runs_crashes_nothing() {
    for _ in 0..5 {
        let queue = isolated().build().unwrap();
        let _slow_to_fill = queue.zeros::<u8>(30_000_000).unwrap();
        drop(gate(&queue));
    }
    // This gives the fills time to end, now that everything behind them has been dropped.
    let queue = queue();
    assert!(queue.download(&queue.zeros::<u8>(60_000_000).unwrap()).unwrap().ends_with(&[0]));
}

#[test]
fn dropping_a_queue_waits_for_its_commands() {
    let queue = queue();
    let mut x = queue.zeros::<u32>(1 << 20).unwrap();
    (0..50).for_each(|value| queue.fill(&mut x, value).unwrap());
    let end = queue.marker().unwrap();
    drop(queue);
    assert_eq!(end.status().unwrap(), oclet::EventStatus::Complete);
}
