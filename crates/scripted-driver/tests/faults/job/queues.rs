use std::sync::mpsc;

use oclet::{Context, Device, Partition, Queue, Result, UserEvent};

use super::{Start, counting};
use crate::stage::queue;

pub fn two_queues(start: Start) -> Result<()> {
    let (first, device) = (queue()?, Device::best()?);
    let mut shared = first.upload(&counting(4))?;
    start();
    let second = Queue::builder(&device).out_of_order(true).build()?;
    first.fill(&mut shared.slice_mut(..1)?, 7)?;
    second.fill(&mut shared.slice_mut(..2)?, 8)?;
    first.fill(&mut shared.slice_mut(1..3)?, 9)?;
    assert_eq!(second.download(&shared)?, [8, 9, 9, 4]);

    let context = Context::new(std::slice::from_ref(&device))?;
    let foreign = Queue::builder(&device).context(&context).build()?;
    let mut copy = foreign.zeros(4)?;
    foreign.copy_from(&first, &shared, &mut copy)?;
    assert_eq!(foreign.download(&copy)?, [8, 9, 9, 4]);
    Ok(())
}

pub fn user_events(start: Start) -> Result<()> {
    let queue = queue()?;
    let mut buffer = queue.upload(&counting(4))?;
    start();
    let go = UserEvent::new(queue.context())?;
    queue.wait_for(go.event())?;
    queue.fill(&mut buffer, 7)?;
    let (sender, receiver) = mpsc::channel();
    queue.marker()?.on_complete(move |outcome| drop(sender.send(outcome)))?;
    go.complete()?;
    receiver.recv().expect("the callback is called")?;
    assert_eq!(queue.download(&buffer)?, [7; 4]);
    queue.finish()
}

pub fn profiles(start: Start) -> Result<()> {
    start();
    let queue = Queue::builder(&Device::best()?).profiling(true).build()?;
    let buffer = queue.upload(&counting(4))?;
    let pending = queue.download_async(&buffer, vec![0; 4])?;
    let timing = pending.event().timing()?;
    assert!(timing.queued <= timing.started && timing.started <= timing.ended);
    let profile = queue.take_profile()?;
    for name in ["upload", "download"] {
        let entry = profile.entries().iter().find(|entry| entry.name() == name);
        assert_eq!(entry.map(|entry| (entry.calls(), entry.bytes())), Some((1, 16)), "{name}");
    }
    Ok(())
}

pub fn sub_devices(start: Start) -> Result<()> {
    let device = Device::best()?;
    start();
    let part = device.partition(&Partition::ByCounts(vec![1]))?.remove(0);
    assert_eq!(part.max_compute_units()?, 1);
    Ok(())
}
