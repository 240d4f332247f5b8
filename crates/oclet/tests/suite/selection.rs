//! Selectors and ranking.

use std::str::FromStr;

use oclet::{Device, DeviceType, ErrorKind, Selector};

use crate::common::{alone, refused, skip};

fn matches(text: &str, device: &Device) -> bool {
    text.parse::<Selector>().unwrap().matches(device)
}

#[test]
fn each_term_follows_what_the_device_reports() {
    for device in Device::all().unwrap() {
        let (kind, memory) = (device.device_type().unwrap(), device.global_mem_size().unwrap());
        for (text, expected) in [
            (format!(" {} , , ", device.id()), true),
            (format!("{}:999", device.id().platform()), false),
            ("GPU".into(), kind.contains(DeviceType::GPU)),
            ("cpu".into(), kind.contains(DeviceType::CPU)),
            ("intel".into(), device.platform().vendor().unwrap().contains("Intel")),
            ("fp64".into(), device.has_extension("cl_khr_fp64")),
            ("fp16".into(), device.has_extension("cl_khr_fp16")),
            ("images".into(), device.image_support().unwrap()),
            ("CL_KHR_byte_addressable_store".into(), true),
            ("cl_khr_byte".into(), false),
            (format!("mem>={memory}"), true),
            (format!("mem>={}", memory + 1), false),
            (format!("version>={}", device.opencl_version()), true),
            ("version>=1.0,version>=99".into(), false),
            (device.name().unwrap().to_uppercase(), true),
            (format!("name={}", device.platform()), true),
            (format!("uuid={}", "0".repeat(32)), false),
            ("pci=0000:00:00.0".into(), false),
        ] {
            assert_eq!(matches(&text, &device), expected, "{text} on {device}");
        }
    }
}

#[test]
fn digits_alone_are_part_of_a_name_not_an_index_and_one_alone_is_refused() {
    for device in Device::all().unwrap() {
        let names = format!("{} {}", device.name().unwrap(), device.platform());
        for digit in 0..10 {
            let lone = digit.to_string().parse::<Selector>().unwrap_err();
            assert_eq!(lone.kind(), ErrorKind::InvalidInput);
            assert_eq!(
                matches(&format!("name={digit}"), &device),
                names.contains(&digit.to_string())
            );
        }
        for number in 10..100 {
            assert_eq!(matches(&number.to_string(), &device), names.contains(&number.to_string()));
        }
    }
}

#[test]
fn a_real_uuid_selects_its_device() {
    let device = Device::best().unwrap();
    match device.uuid() {
        Ok(uuid) if uuid.to_bytes() != [0; 16] => {
            assert!(matches(&format!("uuid={uuid}"), &device))
        }
        _ => skip("a device with a UUID"),
    }
}

#[test]
fn devices_are_ranked_by_class_first() {
    let ranked = Selector::default().devices().unwrap();
    assert_eq!(ranked.len(), Device::all().unwrap().len());
    assert!(ranked.is_sorted_by_key(Device::class));
}

#[test]
fn bad_selectors_are_refused() {
    refused(Selector::from_str("gpu,mem>8"), ErrorKind::InvalidInput, &["mem>8", "mem>=8GiB"]);
    refused(Selector::from_str(&"a".repeat(5000)), ErrorKind::InvalidInput, &["5000", "4096"]);
}

#[test]
fn a_variable_that_matches_nothing_never_gives_another_device() {
    if alone(&[("OCLET_DEVICE", "no such card")]) {
        let present = Device::all().unwrap()[0].name().unwrap();
        refused(Device::best(), ErrorKind::NoDevice, &["OCLET_DEVICE", "no such card", &present]);
    }
}

#[test]
fn ranks_take_turns_through_the_devices() {
    // The second variable loses to the first.
    let variables =
        [("POCL_DEVICES", "pthread pthread"), ("MPI_LOCALRANKID", "3"), ("SLURM_LOCALID", "0")];
    if alone(&variables) {
        match "pocl".parse::<Selector>().unwrap().by_local_rank() {
            Ok(device) => assert_eq!(device.id().device(), 1),
            Err(error) if error.kind() == ErrorKind::NoDevice => skip("PoCL, for two devices"),
            Err(error) => panic!("{error}"),
        }
    }
}

#[test]
fn flux_s_rank_comes_before_that_of_a_slurm_job_around_it() {
    if alone(&[("FLUX_TASK_LOCAL_ID", "inner"), ("SLURM_LOCALID", "0")]) {
        let outcome = Selector::default().by_local_rank();
        refused(outcome, ErrorKind::InvalidInput, &["FLUX_TASK_LOCAL_ID"]);
    }
}

#[test]
fn a_rank_that_is_no_number_is_refused() {
    if alone(&[("SLURM_LOCALID", "first")]) {
        refused(Selector::default().by_local_rank(), ErrorKind::InvalidInput, &["SLURM_LOCALID"]);
    }
}
