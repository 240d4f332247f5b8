//! Work on sub-devices and in contexts of several devices, and what drivers advise about it.

use oclet::ErrorKind::Unsupported;
use oclet::image::Rgba;
use oclet::{
    AffinityDomain, Context, Destination, Device, Image2d, NdRange, Partition, PartitionScheme,
    Queue, Version,
};

use crate::common::{alone, isolated, queue, refused, skip};

oclet::kernels! {
    struct Kernels = source("
        kernel void advance(global uint* x) { x[get_global_id(0)] = 2 * x[get_global_id(0)] + 1; }
        kernel void group(global uint* size) { if (get_global_id(0) == 0) size[0] = get_local_size(0); }
    ");
    fn advance(x: &mut [u32]);
    fn group(size: &mut [u32]);
}

/// Lets the devices take turns at one buffer and one image, with no events of the caller's.
fn relay(devices: &[Device]) {
    let context = Context::new(devices).unwrap();
    let build = |device| Queue::builder(device).context(&context).profiling(true).build().unwrap();
    let queues: Vec<_> = devices.iter().map(build).collect();
    let kernels = Kernels::build(&context).unwrap();
    let mut x = queues[0].upload(&[0, 1, 2, 3]).unwrap();
    let mut image = Image2d::<Rgba<u32>>::zeros(&queues[0], [1, 1]);
    for queue in queues.iter().cycle().take(6) {
        queue.migrate(&mut x, Destination::Device).unwrap();
        // SAFETY: there is one work-item for each element.
        unsafe { kernels.advance(&mut x).launch(queue, 4) }.unwrap();
        if let Ok(image) = &mut image {
            queue.migrate_image(image, Destination::Device).unwrap();
            queue.copy_buffer_to_image(&x, image).unwrap();
        }
    }
    queues[0].migrate(&mut x, Destination::Host).unwrap();
    assert_eq!(queues[0].download(&x).unwrap(), [63, 127, 191, 255]);
    match image {
        Ok(image) => assert_eq!(queues[0].download_image(&image).unwrap(), [63, 127, 191, 255]),
        refusal => refused(refusal, Unsupported, &["PoCL", "(part of "]),
    }
    let profile = queues[0].take_profile().unwrap();
    assert!(profile.entries().iter().any(|entry| entry.name() == "migrate"));
}

#[test]
fn memory_migrates_on_one_device() {
    relay(&[Device::best().unwrap()]);
}

#[test]
fn memory_migrates_between_the_devices_of_a_context() {
    if !alone(&[("POCL_DEVICES", "pthread pthread")]) {
        return;
    }
    let devices = Device::best().unwrap().platform().devices().unwrap();
    if devices.len() < 2 {
        return skip("two devices of one platform");
    }
    relay(&devices[..2]);
}

#[test]
fn sub_devices_of_every_scheme_compute() {
    let device = Device::best().unwrap();
    let (schemes, domains) =
        (device.partition_properties().unwrap(), device.partition_affinity_domain().unwrap());
    if device.max_compute_units().unwrap() < 2 || !schemes.contains(&PartitionScheme::BY_COUNTS) {
        return skip("a device that can be partitioned");
    }
    let mut ways = vec![Partition::Equally(1), Partition::ByCounts(vec![1, 1])];
    if domains.contains(AffinityDomain::NUMA) {
        ways.push(Partition::ByAffinity(AffinityDomain::NUMA));
    }
    for how in ways {
        let parts = device.partition(&how).unwrap();
        relay(&parts[..parts.len().min(2)]);
    }
}

#[test]
fn a_command_lies_between_two_readings_of_the_device_clock() {
    let queue = isolated().profiling(true).build().unwrap();
    let Ok(before) = queue.device().device_and_host_timer() else {
        return skip("a platform with timers");
    };
    let (kernels, mut x) = (Kernels::build(&queue).unwrap(), queue.zeros::<u32>(4).unwrap());
    // SAFETY: there is one work-item for each element.
    let event = unsafe { kernels.advance(&mut x).launch_with_event(&queue, 4) }.unwrap();
    let (timing, after) =
        (event.timing().unwrap(), queue.device().device_and_host_timer().unwrap());
    assert!(before.device <= timing.started && timing.ended <= after.device, "{timing:?}");
}

#[test]
fn the_suggested_local_size_is_the_one_that_the_driver_uses() {
    let queue = queue();
    let (kernels, mut size) = (Kernels::build(&queue).unwrap(), queue.zeros::<u32>(1).unwrap());
    let (device, range) = (queue.device(), NdRange::new(3 << 12));
    // SAFETY: the signature is checked.
    let suggestion = unsafe { kernels.group(&mut size).suggested_local_size(&queue, range) };
    if device.opencl_version() < Version::V3_1
        && !device.has_extension("cl_khr_suggested_local_work_size")
    {
        refused(suggestion, Unsupported, &["OpenCL 3.1 or cl_khr_suggested_local_work_size"]);
        return skip("suggested local sizes");
    }
    // SAFETY: one work-item writes the one element.
    unsafe { kernels.group(&mut size).launch(&queue, range) }.unwrap();
    assert_eq!(suggestion.unwrap().as_slice(), [queue.download(&size).unwrap()[0] as usize]);
}
