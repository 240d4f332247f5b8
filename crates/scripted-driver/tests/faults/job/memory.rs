use oclet::{Device, Queue, Rect, Result};

use super::{Start, block_on, counting};
use crate::stage::queue;

pub fn transfers(start: Start) -> Result<()> {
    start();
    let queue = queue()?;
    let source = queue.upload(&counting(6))?;
    drop(queue.upload(&[9u32; 6])?);
    let mut target = queue.zeros::<u32>(6)?;
    queue.copy(&source.slice(4..)?, &mut target.slice_mut(..2)?)?;
    queue.fill(&mut target.slice_mut(5..)?, 7)?;
    assert_eq!(queue.download(&target)?, [5, 6, 0, 0, 0, 7]);

    let (column, mut host) = (Rect::new([1, 2]), vec![0; 2]);
    queue.upload_rect(&[8, 9], &mut target, column.target([1, 0], [3, 2]))?;
    queue.copy_rect(&source, &mut target, column.source([0, 0], [3, 2]).target([0, 0], [3, 2]))?;
    queue.download_rect(&target, &mut host, column.source([1, 0], [3, 2]))?;
    assert_eq!((host, queue.download(&target)?), (vec![8, 9], vec![1, 8, 0, 4, 9, 7]));

    // No driver can fill with a pattern of this size.
    let mut triples = queue.zeros::<[u32; 3]>(5)?;
    queue.fill(&mut triples, [1, 2, 3])?;
    assert_eq!(queue.download(&triples)?, [[1, 2, 3]; 5]);
    triples.release()?;
    queue.release()
}

pub fn staged_transfers(start: Start) -> Result<()> {
    let queue = Queue::builder(&Device::best()?).staging(true).build()?;
    let values = counting(200_000);
    start();
    assert!(queue.download(&queue.upload(&values)?)? == values);
    Ok(())
}

pub fn pending_transfers(start: Start) -> Result<()> {
    let queue = queue()?;
    let mut buffer = queue.zeros(100)?;
    start();
    drop(queue.upload_async(counting(100), &mut buffer)?);
    assert_eq!(queue.download_async(&buffer, vec![0; 100])?.wait()?, counting(100));
    let pinned = block_on(queue.download_async(&buffer, queue.pinned(100)?)?)?;
    assert_eq!(*pinned, counting(100));
    Ok(())
}

pub fn mappings(start: Start) -> Result<()> {
    let queue = queue()?;
    let mut buffer = queue.upload(&counting(3))?;
    start();
    queue.map_mut(&mut buffer)?[0] = 7;
    let mut mapped = queue.map_mut(&mut buffer)?;
    mapped[2] = 9;
    mapped.unmap()?;
    assert_eq!(*queue.map(&buffer)?, [7, 2, 9]);
    let (_, mut right) = buffer.split_at_mut(1)?;
    queue.map_mut(&mut right)?[0] = 8;
    assert_eq!(*queue.map(&right)?, [8, 9]);
    Ok(())
}
