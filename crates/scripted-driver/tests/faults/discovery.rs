//! Machines whose platforms and devices are broken, oddly named or alike.

use oclet::ErrorKind::{Busy, NoDevice};
use oclet::{Device, Platform, Queue, Result, Selector, Wait};
use opencl_sys::*;
use scripted_driver::{Effect, Rule, Script};

use crate::stage::{fails, on};

fn machine(platforms: &[&[usize]], rules: impl IntoIterator<Item = Rule>) -> Script {
    let platforms = platforms.iter().map(|devices| devices.to_vec()).collect();
    Script { platforms, ..Script::new(rules) }
}

fn ids(selector: &str) -> Result<Vec<String>> {
    let devices = selector.parse::<Selector>()?.devices()?;
    Ok(devices.iter().map(|device| device.id().to_string()).collect())
}

#[test]
fn platforms_that_are_empty_or_fail_get_a_note_and_the_others_are_listed() {
    let broken = Rule::new("clGetDeviceIDs", Effect::Fail(CL_OUT_OF_RESOURCES)).on(1);
    on(machine(&[&[], &[1], &[0]], [broken]), |_| {
        let notes: Vec<_> = Platform::all()?.iter().map(Platform::note).collect();
        let [Some(empty), Some(broken), None] = &notes[..] else { panic!("{notes:?}") };
        assert!(empty.starts_with("platform 0") && empty.ends_with("has no devices"), "{empty}");
        assert!(broken.starts_with("platform 1") && broken.contains("clGetDeviceIDs"), "{broken}");
        assert_eq!(ids("")?, ["2:0"]);
        let queue = Queue::new(&Device::best()?)?;
        assert_eq!(queue.download(&queue.upload(&[1, 2])?)?, [1, 2]);
        Ok(())
    });
}

#[test]
fn device_that_answers_nothing_keeps_its_number_and_ranks_last() {
    let mute = Rule::new("clGetDeviceInfo", Effect::Fail(CL_OUT_OF_RESOURCES)).on(0);
    on(machine(&[&[0, 1]], [mute]), |_| {
        assert_eq!(ids("")?, ["0:1", "0:0"]);
        Ok(())
    });
}

#[test]
fn odd_names_are_trimmed_and_selectable_as_printed() {
    let name = Rule::text(CL_DEVICE_NAME, b"  \"Odd\" \xff\x1b[2J card  \0\0junk").on(1);
    on(machine(&[&[0, 1]], [name]), |_| {
        let odd = Device::all()?.remove(1);
        assert_eq!(odd.name()?, "\"Odd\" \u{fffd}\x1b[2J card");
        let printed = odd.to_string();
        assert!(!printed.contains(char::is_control), "{printed:?}");
        assert_eq!(ids(printed.strip_suffix(" (0:1)").unwrap())?, ["0:1"]);
        Ok(())
    });
}

#[test]
fn a_number_matches_a_name_and_twins_keep_distinct_ids() {
    let names = [(0, "Radeon"), (1, "gfx90a"), (2, "gfx90a")];
    let names = names.map(|(device, name)| Rule::text(CL_DEVICE_NAME, name).on(device));
    on(machine(&[&[0, 1, 2]], names), |_| {
        assert_eq!(ids("90")?, ["0:1", "0:2"]);
        assert_eq!(ids("gfx90a,0:2")?, ["0:2"]);
        assert_ne!(Device::all()?[1], Device::all()?[2]);
        fails("name=1".parse::<Selector>()?.best(), NoDevice, &["Radeon", "gfx90a"]);
        Ok(())
    });
}

#[test]
fn device_of_a_driver_that_is_registered_twice_has_one_lock() {
    on(machine(&[&[0], &[0]], []), |_| {
        assert_eq!(ids("cpu")?, ["0:0", "1:0"]);
        let _lease = "0:0".parse::<Selector>()?.lock(Wait::No)?;
        fails("1:0".parse::<Selector>()?.lock(Wait::No), Busy, &[]);
        Ok(())
    });
}

#[test]
fn lock_tries_a_device_that_gives_no_context_three_times_and_then_the_next() {
    on(machine(&[&[0, 1]], []), |driver| {
        let refusal = Rule::new("clCreateContext", Effect::Fail(CL_DEVICE_NOT_AVAILABLE));
        for (refusals, id) in [(2, "0:0"), (3, "0:1")] {
            driver.play(&machine(&[&[0, 1]], [refusal.clone().times(refusals)]));
            let lease = "cpu".parse::<Selector>()?.lock(Wait::No)?;
            assert_eq!(lease.device().id().to_string(), id);
        }
        Ok(())
    });
}
