//! `oclet verify`, on the real driver and on ones that misbehave.

use scripted_driver::{Effect, Rule, Script};
use serde_json::Value;

use crate::common::{Run, oclet, skip};

fn results(report: &Value) -> Vec<[&str; 2]> {
    let checks = report["checks"].as_array().unwrap().iter();
    checks.map(|check| ["name", "result"].map(|key| check[key].as_str().unwrap())).collect()
}

/// The report of a run that finds a fault, on a driver whose launches have this effect.
fn with_launches(effect: Effect, arguments: &[&str]) -> Option<Value> {
    if !scripted_driver::is_available() {
        skip("the scripted driver");
        return None;
    }
    let (folder, mut command) = (tempfile::tempdir().unwrap(), oclet(&["verify", "--json"]));
    Script::new([Rule::new("clEnqueueNDRangeKernel", effect)]).install(&mut command, folder.path());
    Some(command.args(arguments).run().fails(1, &["checks found a fault"]).json())
}

#[test]
fn a_sound_driver_passes() {
    let ran = oclet(&["verify", "algo.scan", "failure", "mappings"]).run();
    let ran = ran.succeeds(&["driver", "path", "algo.scan"]);
    assert_eq!(ran.stdout.matches("passed").count(), 3, "{ran:#?}");
}

#[test]
#[ignore = "large: compiles a hundred programs"]
fn a_sound_driver_passes_every_check() {
    let report = oclet(&["verify", "--json"]).run().succeeds(&[]).json();
    assert!(results(&report).len() > 30 && report["faults"] == 0, "{report:#}");
}

#[test]
fn a_driver_that_computes_wrongly_is_found() {
    let Some(report) = with_launches(Effect::Ignore, &["mappings", "launches"]) else { return };
    assert_eq!(results(&report), [["mappings", "passed"], ["launches", "wrong"]]);
    let detail = report["checks"][1]["detail"].as_str().unwrap();
    assert!(detail.contains("300006 of 300007 elements; element 1 is"), "{detail}");
    assert!(report["device"]["driver"].is_string() && report["faults"] == 1, "{report:#}");
}

#[test]
fn a_driver_that_refuses_or_crashes_is_found_and_the_other_checks_still_run() {
    for (effect, result) in [(Effect::Crash, "crashed"), (Effect::Fail(-5), "failed")] {
        let Some(report) = with_launches(effect, &["launches", "failure"]) else { return };
        assert_eq!(results(&report), [["launches", result], ["failure", "passed"]]);
    }
}

#[test]
fn a_driver_that_hangs_is_found_and_given_up_on() {
    let arguments = ["--timeout=4", "launches", "ordering", "failure"];
    let Some(report) = with_launches(Effect::Delay(600_000), &arguments) else { return };
    let wanted = [["launches", "hung"], ["ordering", "hung"], ["failure", "skipped"]];
    assert_eq!(results(&report), wanted);
}

#[test]
fn an_unknown_check_or_device_is_refused() {
    oclet(&["verify", "sorting"]).run().fails(2, &["\"sorting\"", "algo.sort_pairs"]);
    oclet(&["verify", "-d", "no such device"]).run().fails(1, &["no such device"]);
}
