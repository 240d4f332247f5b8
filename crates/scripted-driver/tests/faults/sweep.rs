//! Fails the Nth call of each part of the job, for every N.
//!
//! Each run must end in the right result or in an error that names the call, with no panic, hang or
//! leaked handle. Copies are deferred, so that host memory freed too early is noticed.

use oclet::{Device, Platform, Result, Status};
use opencl_sys::CL_OUT_OF_HOST_MEMORY;
use scripted_driver::{Effect, Report, Rule, Script};

use crate::job::{self, Part};
use crate::stage::{self, on, settle};

/// What NVIDIA's driver answers after a kernel has crashed. It is in no registry.
const LOST: i32 = -9999;

fn one_failure(calls_before: usize) -> Rule {
    Rule::new("cl", Effect::Fail(CL_OUT_OF_HOST_MEMORY)).after(calls_before).times(1)
}

fn lost_device(calls_before: usize) -> Rule {
    Rule::new("cl", Effect::Lose(LOST)).after(calls_before)
}

/// Judges a run, and returns whether it lasted long enough to meet its fault.
fn judge(outcome: &Result<()>, report: &Report, code: i32) -> bool {
    let mut failed = report.calls.iter().filter(|call| call.is_scripted);
    let met_fault = failed.clone().next().is_some();
    if let Err(error) = outcome {
        let first = failed.clone().next();
        let is_named = failed
            .any(|call| error.call() == Some(&call.name) && error.to_string().contains(&call.name));
        assert!(is_named && error.status() == Some(Status::from(code)), "{first:?}: {error}");
    }
    met_fault
}

fn sweep(part: Part, fault: fn(usize) -> Rule, code: i32) {
    let script = |rules| Script { defers_copies: true, rules, ..Script::default() };
    on(script(vec![]), |driver| {
        Device::best()?;
        let mut errors = 0;
        for calls_before in 0.. {
            eprintln!("the fault comes after {calls_before} calls");
            driver.play(&script(vec![]));
            let outcome = part(&|| driver.play(&script(vec![fault(calls_before)])));
            errors += usize::from(outcome.is_err());
            let report = settle(driver);
            assert_eq!(report.deferred, 0, "a copy was never waited for");
            if !judge(&outcome, &report, code) {
                break;
            }
        }
        assert!(errors > 0, "no fault had any effect");
        Ok(())
    });
}

macro_rules! sweeps {
    ($($name:ident = $module:ident::$part:ident,)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn with_any_one_call_failing() {
                sweep(job::$module::$part, one_failure, CL_OUT_OF_HOST_MEMORY);
            }

            #[test]
            fn with_the_device_lost_at_any_call() {
                sweep(job::$module::$part, lost_device, LOST);
            }
        }
    )*};
}
job::with_parts!(sweeps);

/// Discovery happens once in a process, so each of these runs has a process of its own.
#[test]
fn discovery_with_any_one_call_failing() {
    const MET_FAULT: &str = "met its fault";
    if !stage::is_inside() {
        let runs = |n: &usize| stage::spawn(&Script::default(), &n.to_string()).contains(MET_FAULT);
        return assert!((0..).take_while(runs).count() > 10);
    }
    let discover = || {
        let device = Platform::all()?[0].devices()?.remove(0);
        assert_eq!((device.vendor_key(), device.class()), ("pocl", oclet::DeviceClass::Cpu));
        assert!(device.platform().opencl_version() >= oclet::Version::new(1, 2, 0));
        assert!(device.has_extension("cl_khr_fp64") && !device.to_string().starts_with(" ("));
        Ok(device)
    };
    let driver = stage::connect();
    driver.play(&Script::new([one_failure(stage::cue().parse().unwrap())]));
    let outcome = discover();
    let report = driver.report();
    driver.play(&Script::default());
    // The limits that were read must be the device's own.
    let outcome = outcome.map(|_| {
        stage::queue().unwrap().zeros::<u8>(2 << 20).unwrap();
    });
    if judge(&outcome, &report, CL_OUT_OF_HOST_MEMORY) {
        println!("{MET_FAULT}");
    }
}
