//! Platforms, devices, their queries and their parts.

use std::collections::HashSet;
use std::time::Duration;

use oclet::{
    AffinityDomain, Device, DeviceEnqueueCapabilities, ErrorKind, InfoEntry, InfoValue, Partition,
    PartitionScheme, Platform, ResultExt, Version,
};

use crate::common::{refused, skip};

#[test]
fn reports_hold_every_platform_and_device_query_of_the_registry() {
    let device = Device::best().unwrap();
    let entries: Vec<InfoEntry> =
        [device.report(), device.platform().report()].into_iter().flatten().collect();
    let names: HashSet<_> = entries.iter().map(InfoEntry::name).collect();
    assert_eq!(names.len(), entries.len(), "a query is reported twice");
    let rows =
        include_str!("../data/queries.tsv").lines().map(|row| row.split('\t').collect::<Vec<_>>());
    let ours: Vec<_> =
        rows.filter(|row| ["cl_device_info", "cl_platform_info"].contains(&row[0])).collect();
    assert!(ours.len() > 120);
    for row in ours {
        assert!(names.contains(row[1]), "{} is missing", row[1]);
    }
    let name = entries.iter().find(|entry| entry.name() == "CL_DEVICE_NAME").unwrap();
    assert_eq!(name.value().unwrap(), &InfoValue::Text(device.name().unwrap()));
}

#[test]
fn opencl_3_queries_answer_or_say_what_they_need() {
    let device = Device::best().unwrap();
    if device.opencl_version() < Version::V3_0 {
        refused(device.pipe_support(), ErrorKind::Unsupported, &["needs OpenCL 3.0"]);
        assert!(device.numeric_version().maybe().unwrap().ok().is_none());
        return;
    }
    assert_eq!(device.numeric_version().unwrap().major(), device.opencl_version().major());
    let capabilities = device.device_enqueue_capabilities().unwrap();
    let supported = capabilities.contains(DeviceEnqueueCapabilities::SUPPORTED);
    assert_eq!(device.device_enqueue_support().unwrap(), supported);
    assert_eq!(device.pipe_support().unwrap(), device.max_pipe_args().unwrap() > 0);
    let languages = device.opencl_c_all_versions().unwrap();
    assert!(languages.iter().any(|language| language.to_string() == "OpenCL C 1.2.0"));
    for extension in device.extensions_with_version().unwrap() {
        assert!(device.has_extension(extension.name()), "{extension}");
    }
    assert!(!device.has_extension("cl_khr"));
}

#[test]
fn vendor_queries_name_their_extension() {
    let device = Device::best().unwrap();
    if device.vendor_key() == "nvidia" {
        assert_eq!(device.warp_size_nv().unwrap(), 32);
        assert_eq!(device.pci_address().unwrap().bus(), device.pci_bus_id_nv().unwrap());
    } else {
        refused(device.warp_size_nv(), ErrorKind::Unsupported, &["cl_nv_device_attribute_query"]);
    }
}

#[test]
fn sixteen_threads_that_make_the_first_call_together_see_the_same_devices() {
    if !crate::common::alone(&[("POCL_DEVICES", "pthread pthread")]) {
        return;
    }
    let start = std::sync::Barrier::new(16);
    let seen: Vec<Vec<Device>> = std::thread::scope(|scope| {
        let discover = || {
            start.wait();
            Device::all().unwrap()
        };
        let threads: Vec<_> = (0..16).map(|_| scope.spawn(discover)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(seen, vec![Device::all().unwrap(); 16]);
    for platform in
        Platform::all().unwrap().iter().filter(|platform| platform.vendor_key() == "pocl")
    {
        assert_eq!(platform.devices().unwrap().len(), 2);
    }
}

fn divisible_device() -> Option<Device> {
    let device = Device::all().unwrap().into_iter().find(|device| {
        device.max_compute_units().unwrap() >= 2
            && device.partition_properties().unwrap().contains(&PartitionScheme::BY_COUNTS)
    });
    device.or_else(|| {
        skip("a device that can be partitioned");
        None
    })
}

#[test]
fn sub_devices_have_the_units_asked_for() {
    let Some(device) = divisible_device() else { return };
    let units = device.max_compute_units().unwrap();
    assert_eq!(device.partition_type().unwrap(), None);
    assert_eq!(device.parent_device().unwrap(), None);
    for (how, expected) in [
        (Partition::Equally(1), vec![1; units as usize]),
        (Partition::ByCounts(vec![1, units - 1]), vec![1, units - 1]),
    ] {
        let parts = device.partition(&how).unwrap();
        let sizes: Vec<_> = parts.iter().map(|part| part.max_compute_units().unwrap()).collect();
        assert_eq!(sizes, expected);
        assert_eq!(parts[0].parent_device().unwrap().as_ref(), Some(&device));
        assert_eq!(parts[0].partition_type().unwrap(), Some(how));
        assert_ne!(parts[0], parts[1]);
    }
}

#[test]
fn impossible_partitions_are_refused() {
    let Some(device) = divisible_device() else { return };
    let units = device.max_compute_units().unwrap();
    let invalid =
        |how, part: &str| refused(device.partition(&how), ErrorKind::InvalidInput, &[part]);
    invalid(Partition::Equally(0), "at least one");
    invalid(Partition::ByCounts(vec![]), "at least one");
    invalid(Partition::ByCounts(vec![1, 0, 1]), "at least one");
    invalid(Partition::ByCounts(vec![units, 1]), &format!("takes {} compute units", units + 1));
    let by_l4 = device.partition(&Partition::ByAffinity(AffinityDomain::L4_CACHE));
    refused(by_l4, ErrorKind::Unsupported, &["needs CL_DEVICE_", "offers"]);
}

#[test]
fn affinity_parts_cover_the_device() {
    let has_numa = |device: &Device| {
        device.partition_affinity_domain().unwrap().contains(AffinityDomain::NUMA)
    };
    let Some(device) = Device::all().unwrap().into_iter().find(has_numa) else {
        return skip("a device with NUMA nodes");
    };
    let parts = device.partition(&Partition::ByAffinity(AffinityDomain::NUMA)).unwrap();
    let units: u32 = parts.iter().map(|part| part.max_compute_units().unwrap()).sum();
    assert_eq!(units, device.max_compute_units().unwrap());
}

#[test]
fn raw_handles_come_back_as_the_same_objects() {
    let device = Device::best().unwrap();
    // SAFETY: `device` keeps the handle alive.
    assert_eq!(unsafe { Device::from_raw(device.as_raw()) }.unwrap().id(), device.id());
    assert_eq!(&Platform::from_raw(device.platform().as_raw()).unwrap(), device.platform());
    refused(Platform::from_raw(device.as_raw()), ErrorKind::InvalidInput, &["not a platform"]);
}

#[test]
fn borrowing_a_sub_device_adds_a_reference_and_adopting_takes_one() {
    let Some(device) = divisible_device() else { return };
    let part = device.partition(&Partition::Equally(1)).unwrap().remove(0);
    let before = part.reference_count().unwrap();
    // SAFETY: `part` keeps the handle alive.
    let borrowed = unsafe { Device::from_raw(part.as_raw()) }.unwrap();
    assert_eq!(borrowed.parent_device().unwrap(), Some(device));
    assert_eq!(part.reference_count().unwrap(), before + 1);
    std::mem::forget(borrowed);
    // SAFETY: nothing else will release the reference that `borrowed` had.
    drop(unsafe { Device::adopt_raw(part.as_raw()) }.unwrap());
    assert_eq!(part.reference_count().unwrap(), before);
}

#[test]
fn timers_advance_or_are_unsupported() {
    let device = Device::best().unwrap();
    if device.platform().host_timer_resolution().unwrap_or(0) == 0 {
        refused(device.host_timer(), ErrorKind::Unsupported, &["timers needs"]);
        return skip("a platform with timers");
    }
    let before = device.device_and_host_timer().unwrap();
    std::thread::sleep(Duration::from_millis(20));
    assert!(device.host_timer().unwrap() >= before.host + Duration::from_millis(10));
    assert!(device.device_and_host_timer().unwrap().device > before.device);
}

#[test]
fn extension_functions_are_looked_up_on_their_platform() {
    let platform = Device::best().unwrap().platform().clone();
    // Every driver has this function, but some show it to the loader alone.
    if ["pocl", "intel"].contains(&platform.vendor_key()) {
        assert!(platform.extension_function("clIcdGetPlatformIDsKHR").unwrap().is_some());
    }
    assert_eq!(platform.extension_function("clNoSuchFunctionXYZ").unwrap(), None);
    refused(platform.extension_function("cl\0"), ErrorKind::InvalidInput, &["NUL"]);
}
