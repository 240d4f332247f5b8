//! Running out of device memory, transfers that lose data, and the driver's own checks of the program.

use oclet::ErrorKind::{Corrupted, OutOfMemory};
use oclet::Mirror;
use opencl_sys::CL_MEM_OBJECT_ALLOCATION_FAILURE;
use scripted_driver::{Effect, Rule, Script};

use crate::stage::{self, discrete_gpu, fails, on, queue};

#[test]
fn pool_makes_room_and_then_the_error_gives_the_sizes() {
    on(Script { memory: 10_000, ..Script::default() }, |_| {
        let queue = queue()?;
        let pool = queue.context().pool();
        drop(queue.zeros::<u8>(4000)?);
        assert_eq!(pool.statistics().held, 4000);
        let kept = queue.upload(&[7u8; 7000])?;
        assert_eq!(pool.statistics().held, 0);

        let total = queue.device().global_mem_size()?.to_string();
        fails(queue.zeros::<u8>(5000), OutOfMemory, &["clCreateBuffer", "5000", "7000", &total]);
        assert_eq!(queue.download(&kept)?, [7; 7000]);
        Ok(())
    });
}

#[test]
fn shortage_that_a_gpu_reports_at_first_use_is_cured_too() {
    on(Script::new(discrete_gpu()), |driver| {
        let queue = queue()?;
        drop(queue.zeros::<u8>(4000)?);
        let no_room = Rule::new("clEnqueue", Effect::Fail(CL_MEM_OBJECT_ALLOCATION_FAILURE));
        driver.play(&Script::new([no_room.clone().times(1)]));
        let kept = queue.upload(&[7u8; 7000])?;
        assert_eq!(queue.context().pool().statistics().held, 0);

        driver.play(&Script::new([no_room]));
        fails(queue.zeros::<u8>(5000), OutOfMemory, &["5000", "7000"]);
        driver.play(&Script::default());
        assert_eq!(queue.download(&kept)?, [7; 7000]);
        Ok(())
    });
}

#[test]
fn mirror_that_verifies_catches_a_damaged_transfer_and_can_repeat_it() {
    on(Script::default(), |driver| {
        let queue = queue()?;
        let damage = |call| driver.play(&Script::new([Rule::new(call, Effect::Shorten).times(1)]));
        let mut mirror = Mirror::with_verified_transfers(&queue, vec![1u8; 16])?;
        mirror.host_mut()?.fill(2);
        damage("clEnqueueWriteBuffer");
        fails(mirror.device(), Corrupted, &["the upload damaged the data"]);
        assert_eq!(queue.download(mirror.device()?)?, [2; 16]);

        queue.fill(mirror.device_mut()?, 3)?;
        damage("clEnqueueReadBuffer");
        fails(mirror.host(), Corrupted, &["the download damaged the data"]);
        assert_eq!(mirror.host()?, [3; 16]);
        Ok(())
    });
}

/// The other tests mean something only if the driver notices these.
#[test]
fn driver_notices_leaks_and_memory_freed_under_a_copy() {
    let script = Script { defers_copies: true, ..Script::default() };
    if !stage::is_inside() {
        return drop(stage::spawn(&script, ""));
    }
    let (driver, queue) = (stage::connect(), queue().unwrap());
    let (storage, mut buffer) = (vec![1u8; 8], queue.zeros(8).unwrap());
    let address = storage.as_ptr().addr();
    std::mem::forget(queue.upload_async(storage, &mut buffer));
    driver.freeing(address, 8);
    queue.finish().unwrap();
    let report = driver.report();
    assert_eq!(report.offences, ["8 bytes were freed before clEnqueueWriteBuffer had used them"]);
    assert!(report.live.contains(&"clEnqueueWriteBuffer".to_owned()), "{:?}", report.live);
}
