//! `oclet tune`.

use std::fs;
use std::path::Path;

use crate::common::{Ran, Run, oclet};

fn tune(store: &Path, args: &[&str]) -> Ran {
    oclet(&["tune"]).args(args).env("OCLET_TUNING_DIR", store).env_remove("OCLET_NO_TUNING").run()
}

#[test]
fn results_are_stored_listed_used_and_forgotten() {
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path();
    let tuned = tune(store, &["--json", "--budget", "5", "algo.map:medium"]).succeeds(&[]).json();
    let [result] = &tuned["results"].as_array().unwrap()[..] else { panic!("{tuned}") };
    assert!(result["after_ms"].as_f64().unwrap() <= result["before_ms"].as_f64().unwrap());
    assert!(result["trials"].as_array().unwrap().iter().all(|trial| trial["outcome"] == "timed"));

    tune(store, &["--list"]).succeeds(&["algo.map", "medium", "runs_per_unit="]);
    let entry = &tune(store, &["--list", "--json"]).json()["entries"][0];
    assert_eq!(entry["settings"], result["settings"]);

    // The note shows that a later run reads the file, and that damage to it does no harm.
    let path = entry["path"].as_str().unwrap();
    let text = fs::read_to_string(path).unwrap();
    fs::write(path, text.replace("group=", "group=9")).unwrap();
    for (is_off, notes) in [("0", 1), ("1", 0)] {
        let mut bench = oclet(&["bench", "--len", "300000", "saxpy"]);
        let ran = bench.env("OCLET_TUNING_DIR", store).env("OCLET_NO_TUNING", is_off).run();
        assert_eq!(ran.succeeds(&[]).stderr.matches("damaged or edited").count(), notes);
    }
    assert_eq!(tune(store, &["--list", "--json"]).json()["ignored"][0]["path"], path);
    assert_eq!(tune(store, &["--forget", "--all-devices", "--json"]).json()["removed"], 1);

    fs::write(path, text).unwrap();
    assert_eq!(tune(store, &["--forget", "--json", "linalg"]).json()["removed"], 0);
    assert_eq!(tune(store, &["--forget", "--json", "algo"]).json()["removed"], 1);
    assert_eq!(fs::read_dir(store).unwrap().count(), 0);
}

#[test]
fn kernels_that_the_budget_does_not_reach_are_named() {
    let folder = tempfile::tempdir().unwrap();
    tune(folder.path(), &["--budget", "0"]).succeeds(&["algo.scan", "linalg.small", "out of time"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn mistakes_are_refused_before_any_search() {
    let folder = tempfile::tempdir().unwrap();
    tune(folder.path(), &["algo.scam"]).fails(2, &["\"algo.scam\"", "algo.scan: medium, large"]);
    tune(folder.path(), &["--budget", "soon"]).fails(2, &["number of seconds"]);
    tune(folder.path(), &["--list", "--forget"]).fails(2, &["--forget"]);
    let file = folder.path().join("file");
    fs::write(&file, "").unwrap();
    tune(&file, &[]).fails(1, &["cannot write to"]);
}

#[test]
fn the_matrix_suite_verifies_its_products() {
    let mut bench = oclet(&["bench", "--suite=matrices", "--size=small", "--case=gram"]);
    assert_eq!(bench.run().succeeds(&["gram"]).stdout.matches("verified").count(), 1);
}
