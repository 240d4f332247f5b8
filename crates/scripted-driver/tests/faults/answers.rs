//! Answers that are unknown, malformed or from an older OpenCL.

use oclet::ErrorKind::{Build, Driver, Unsupported};
use oclet::{Device, Program, ResultExt, Status};
use opencl_sys::*;
use scripted_driver::{Effect, Rule, Script};

use crate::job::PARTS;
use crate::stage::{fails, on, queue};

const NOTHING: &str = "kernel void nothing(void) {}";

#[test]
fn unknown_codes_and_values_survive() {
    let bits = Effect::Answer((1u64 << 40 | CL_DEVICE_TYPE_CPU).to_ne_bytes().into());
    on(Script::new([Rule::query(CL_DEVICE_TYPE, bits)]), |driver| {
        let queue = queue()?;
        assert_eq!(queue.device().device_type()?.bits(), 1 << 40 | CL_DEVICE_TYPE_CPU);
        for code in [-4242, 17, i32::MIN] {
            driver.play(&Script::new([Rule::new("clCreateBuffer", Effect::Fail(code))]));
            let outcome = queue.zeros::<u8>(1);
            assert_eq!(outcome.as_ref().unwrap_err().status(), Some(Status::from(code)));
            fails(outcome, Driver, &["clCreateBuffer", &code.to_string()]);
        }
        Ok(())
    });
}

#[test]
fn success_without_an_object_or_an_event_is_an_error() {
    on(Script::default(), |driver| {
        let queue = queue()?;
        let buffer = queue.upload(&[1u8])?;
        let ignore = |name| driver.play(&Script::new([Rule::new(name, Effect::Ignore)]));
        ignore("clCreate");
        fails(queue.zeros::<u8>(9), Driver, &["clCreateBuffer", "nothing"]);
        fails(oclet::Queue::new(queue.device()), Driver, &["clCreateCommandQueue", "nothing"]);
        ignore("clEnqueue");
        fails(queue.map(&buffer), Driver, &["clEnqueueMapBuffer", "nothing"]);
        fails(queue.download(&buffer), Driver, &["clEnqueue", "nothing"]);
        Ok(())
    });
}

#[test]
fn answers_of_the_wrong_size_spoil_only_their_own_query() {
    on(Script::default(), |driver| {
        let device = Device::best()?;
        let (name, queries) = (device.name()?, device.report().len());
        for size in [0, 1, 3, 9, 1000, usize::MAX] {
            driver.play(&Script::new([Rule::query(CL_DEVICE_VENDOR_ID, Effect::Size(size))]));
            fails(device.vendor_id(), Driver, &["CL_DEVICE_VENDOR_ID", &size.to_string()]);
            assert!(device.vendor_id().maybe().is_ok());
            assert_eq!(device.name()?, name);

            for effect in [Effect::Size(size), Effect::Answer(vec![0; size.min(1001)])] {
                driver.play(&Script::new([Rule::new("clGetDeviceInfo", effect)]));
                assert_eq!(device.report().len(), queries);
            }
        }
        Ok(())
    });
}

/// Any outcome will do but a panic, a crash, a hang or a leak.
#[test]
fn job_survives_a_wrong_size_in_the_answer_to_any_query() {
    on(Script::default(), |driver| {
        Device::best()?;
        let mut tried = std::collections::BTreeSet::new();
        for part in PARTS {
            driver.play(&Script::default());
            part(&|| driver.play(&Script::default()))?;
            let queries = driver.report().calls.into_iter().filter_map(|call| call.query);
            for query in queries.filter(|query| tried.insert(*query)) {
                eprintln!("query {query:#x}");
                driver.play(&Script::default());
                let script = Script::new([Rule::query(query, Effect::Size(usize::MAX))]);
                drop(part(&|| driver.play(&script)));
            }
        }
        assert!(tried.len() > 10);
        Ok(())
    });
}

#[test]
fn platform_of_version_1_2_is_asked_for_nothing_later() {
    // As on Oclgrind, the numeric versions still say 3.0.
    let versions =
        [CL_PLATFORM_VERSION, CL_DEVICE_VERSION].map(|q| Rule::text(q, "OpenCL 1.2 old"));
    on(Script { lacks_later_entries: true, ..Script::new(versions) }, |_| {
        for part in PARTS {
            match part(&|| ()) {
                Err(error) if error.kind() == Unsupported && error.message().contains("2.0") => {}
                outcome => outcome?,
            }
        }
        let (queue, device) = (queue()?, Device::best()?);
        assert!(!device.report().is_empty() && !device.platform().report().is_empty());
        fails(device.host_timer(), Unsupported, &["2.1"]);
        fails(device.pipe_support(), Unsupported, &["3.0"]);
        let kernel = Program::builder().source("k.cl", NOTHING).build(&queue)?.kernel("nothing")?;
        fails(kernel.max_sub_group_size(&device, 1), Unsupported, &["2.1"]);
        Ok(())
    });
}

#[test]
fn odd_bytes_in_a_build_log_are_decoded_lossily() {
    let log = b"\0  k.cl:1:8: error: \"odd\" \xff\0 bytes \n\0\0";
    let failure = Rule::new("clBuildProgram", Effect::Fail(CL_BUILD_PROGRAM_FAILURE));
    on(Script::new([Rule::text(CL_PROGRAM_BUILD_LOG, log), failure]), |_| {
        let outcome = Program::builder().source("k.cl", NOTHING).build(&queue()?);
        fails(outcome, Build, &["\"odd\" \u{fffd} bytes"]);
        Ok(())
    });
}

#[test]
fn cache_filled_under_another_driver_version_misses() {
    on(Script::default(), |driver| {
        let queue = queue()?;
        for (version, is_cached) in [("1.0", false), ("1.0", true), ("1.1", false), ("1.0", true)] {
            driver.play(&Script::new([Rule::text(CL_DRIVER_VERSION, version)]));
            let program = Program::builder().source("k.cl", NOTHING).build(&queue)?;
            assert_eq!(program.is_cached(), is_cached, "{version}");
        }
        Ok(())
    });
}
