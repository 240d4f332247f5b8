//! `oclet devices` and `oclet info`, with and without drivers.

use crate::common::{Run, oclet, oclet_on_two_devices, two_devices};

#[test]
fn without_a_loader_the_error_says_what_was_tried_and_help_works() {
    let without_loader = |args| oclet(args).env("OCLET_LIBRARY", "/absent/libOpenCL.so").run();
    without_loader(&["devices"]).fails(1, &["/absent/libOpenCL.so", "OCLET_LIBRARY"]);
    assert!(without_loader(&["info", "--json"]).fails(1, &[]).json()["error"].is_string());
    without_loader(&["--help"]).succeeds(&["devices"]);
    without_loader(&["error", "5"]).succeeds(&["CL_OUT_OF_RESOURCES"]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_versioned_loader_is_enough_and_without_it_both_names_are_reported() {
    // An empty file early on the search path hides the system's library of that name.
    let folder = tempfile::tempdir().unwrap();
    let usual = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let path = [folder.path().to_owned()].into_iter().chain(std::env::split_paths(&usual));
    let path = std::env::join_paths(path).unwrap();
    let hiding = |name| {
        std::fs::write(folder.path().join(name), "").unwrap();
        oclet(&["devices"]).env("LD_LIBRARY_PATH", &path).env_remove("OCLET_LIBRARY").run()
    };
    hiding("libOpenCL.so").succeeds(&["NAME"]);
    hiding("libOpenCL.so.1").fails(1, &["libOpenCL.so.1 (", "libOpenCL.so (", "apt install"]);
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_driver_the_error_says_where_it_looked_and_what_to_install() {
    let empty = tempfile::tempdir().unwrap();
    let mut command = oclet(&["devices"]);
    command.env("OCL_ICD_VENDORS", empty.path()).env_remove("OCL_ICD_FILENAMES");
    command.run().fails(1, &["no driver", empty.path().to_str().unwrap(), "pocl-opencl-icd"]);
}

#[test]
fn the_listing_starts_with_the_best_device() {
    let best = oclet::Device::best().unwrap();
    let listing = oclet(&["devices", "--json"]).run().succeeds(&[]).json();
    let first = &listing["devices"][0];
    assert_eq!(first["id"], best.id().to_string());
    assert_eq!(first["name"], best.name().unwrap());
    assert_eq!(first["platform"], best.platform().name().unwrap());
    assert_eq!(first["vendor"], best.vendor_key());
    assert!(listing["notes"].is_array());
    oclet(&["devices"]).run().succeeds(&[&best.name().unwrap()]);
}

#[test]
fn a_variable_that_matches_nothing_is_an_error_that_lists_the_devices() {
    let best = oclet::Device::best().unwrap();
    let run = |args| oclet(args).env("OCLET_DEVICE", "no such card").run();
    let ran = run(&["info"]).fails(1, &["OCLET_DEVICE=\"no such card\"", &best.name().unwrap()]);
    assert_eq!(ran.stdout, "");
    assert_eq!(run(&["devices", "--json"]).json()["devices"], serde_json::json!([]));
    let id = best.id().to_string();
    run(&["devices", "-d", &id]).succeeds(&[&id]);
}

#[test]
fn two_devices_of_one_name_have_distinct_stable_ids() {
    let Some(ids) = two_devices() else { return };
    assert!(ids[0] < ids[1]);
    assert_eq!(two_devices().unwrap(), ids);
    for id in &ids {
        let listing = oclet_on_two_devices(&["devices", "--json", "-d", id]).run().json();
        assert_eq!(listing["devices"].as_array().unwrap().len(), 1);
        assert_eq!(listing["devices"][0]["id"], **id);
    }
}

#[test]
fn info_prints_only_the_queries_asked_for() {
    let report = oclet(&["info", "--json", "local_mem", "PLATFORM_NAME"]).run().json();
    let platforms = report["platforms"].as_array().unwrap();
    let platform = platforms.iter().find(|platform| platform["devices"][0].is_object()).unwrap();
    let names =
        |info: &serde_json::Value| info.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(names(&platform["info"]), ["CL_PLATFORM_NAME"]);
    let device = &platform["devices"][0]["info"];
    assert_eq!(names(device), ["CL_DEVICE_LOCAL_MEM_TYPE", "CL_DEVICE_LOCAL_MEM_SIZE"]);
    oclet(&["info", "global_mem_size"]).run().succeeds(&["CL_DEVICE_GLOBAL_MEM_SIZE", " bytes ("]);
}
