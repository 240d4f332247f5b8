//! A CPU device's memory is the host's, and running out of it is an error like any other.

#![cfg(target_os = "linux")]

use oclet::image::Rgba;
use oclet::{DeviceClass, ErrorKind, Grain, Image2d, Result};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::common::{alone, queue, refused, skip};

const BLOCK: usize = 64 << 20;

/// Lets the process grow by only a few blocks.
fn limit_address_space() {
    let statistics = std::fs::read_to_string("/proc/self/statm").unwrap();
    let pages: u64 = statistics.split(' ').next().unwrap().parse().unwrap();
    // SAFETY: the call takes no pointer.
    let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
    let current = Some(pages * page_size + 9 * BLOCK as u64 / 2);
    setrlimit(Resource::As, Rlimit { current, ..getrlimit(Resource::As) }).unwrap();
}

#[test]
fn every_kind_of_memory_runs_out_with_an_error() -> Result<()> {
    // With an arena for each thread, the allocator itself would use up the address space.
    if !alone(&[("MALLOC_ARENA_MAX", "1")]) {
        return Ok(());
    }
    let queue = queue();
    if queue.device().class() != DeviceClass::Cpu {
        skip("a CPU device");
        return Ok(());
    }
    let survivor = queue.upload(&[1u8, 2, 3])?;
    limit_address_space();
    let exhaust = |make: &dyn Fn() -> Result<Box<dyn Send>>, parts: &[&str]| {
        let made = |_| make().and_then(|memory| queue.finish().map(|()| memory));
        refused((0..20).map(made).collect::<Result<Vec<_>>>(), ErrorKind::OutOfMemory, parts);
    };
    let size = BLOCK.to_string();
    exhaust(&|| Ok(Box::new(queue.zeros::<u8>(BLOCK)?)), &["no room", &size]);
    exhaust(&|| Ok(Box::new(Image2d::<Rgba<u8>>::zeros(&queue, [4096; 2])?)), &[&size]);
    exhaust(&|| Ok(Box::new(queue.svm::<u8>(BLOCK, Grain::Coarse)?)), &[&size]);
    exhaust(&|| Ok(Box::new(queue.pinned::<u8>(BLOCK)?)), &[&size]);
    assert_eq!(queue.download(&survivor)?, [1, 2, 3]);
    Ok(())
}
