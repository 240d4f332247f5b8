use oclet::{ErrorKind, Local, NdRange, Program, ProgramCache, Queue, Result};

use super::{Start, counting};
use crate::stage::queue;

const ADD: &str = "typedef uint count;
kernel void add(global count* x, count k) { x[get_global_id(0)] += k; }";

/// Checks that `add` is refused a float, and works with an integer.
fn try_add(queue: &Queue, program: &Program) -> Result<()> {
    let (add, mut numbers) = (program.kernel("add")?, queue.upload(&counting(2))?);
    // SAFETY: there is one element for each work-item.
    unsafe {
        let mistake = add.args((&mut numbers, 1f32)).launch(queue, 2).unwrap_err();
        if mistake.kind() != ErrorKind::Signature {
            return Err(mistake);
        }
        add.args((&mut numbers, 10u32)).launch(queue, 2)?;
    }
    assert_eq!(queue.download(&numbers)?, [11, 12]);
    Ok(())
}

/// A fault in the first build must not spoil the second, which may come from the cache.
pub fn builds(start: Start) -> Result<()> {
    let (queue, folder) = (queue()?, tempfile::tempdir()?);
    let cache = Some(ProgramCache::new(folder.path()));
    let builder = Program::builder().source("add.cl", ADD).cache(cache);
    start();
    let first = builder.build(&queue);
    try_add(&queue, &builder.build(&queue)?)?;
    assert!(first?.signatures()[0].is_checked());
    Ok(())
}

pub fn links(start: Start) -> Result<()> {
    let queue = queue()?;
    // PoCL fails now and then when two processes link the same text.
    let source = format!("kernel void nothing(void) {{}} // {:?}", std::thread::current().name());
    start();
    let object = Program::builder().source("nothing.cl", source).compile(&queue)?;
    assert_eq!(Program::link(&[&object], "")?.signatures()[0].name(), "nothing");
    Ok(())
}

pub fn launches(start: Start) -> Result<()> {
    let source = "kernel void double_up(global uint* x, local uint* room, uint n) {
        size_t i = get_global_id(0), j = get_local_id(0);
        if (i < n) { room[j] = x[i]; x[i] += room[j]; }
    }";
    let queue = queue()?;
    let program = Program::builder().source("double.cl", source).build(&queue)?;
    let mut numbers = queue.upload(&counting(35))?;
    start();
    let kernel = program.kernel("double_up")?;
    let (room, range) = (Local::<u32>::new(4096), NdRange::cover(3));
    // The first range needs a copy of its own, and the second is aligned for a sub-buffer.
    for first in [1, 32] {
        let call = kernel.args((numbers.slice_mut(first..first + 3)?, room, 3u32));
        // SAFETY: the kernel stays within its 3 elements, and no work-group is larger than the room.
        unsafe { call.launch_with_event(&queue, range) }?.wait()?;
    }
    let doubled = queue.download(&numbers)?;
    assert_eq!([&doubled[..5], &doubled[30..]], [[1, 4, 6, 8, 5], [31, 32, 66, 68, 70]]);
    kernel.release()?;
    program.release()
}
