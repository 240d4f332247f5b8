//! Profiles and traces.

use std::time::Duration;

use oclet::{Device, ErrorKind, Program, Queue, Result};
use serde_json::Value;

use crate::common::{alone, isolated, refused};

const LEN: usize = 1 << 12;

/// One upload, `launches` launches of a kernel that shares its name with a transfer, one download.
fn work(queue: &Queue, launches: u32) -> Result<()> {
    let source = "kernel void upload(global uint* x) { x[get_global_id(0)] += 1; }";
    let kernel = Program::builder().source("profiled.cl", source).build(queue)?.kernel("upload")?;
    let mut x = queue.upload(&[0u32; LEN])?;
    for _ in 0..launches {
        // SAFETY: there is one element for each work-item.
        unsafe { kernel.args((&mut x,)).launch(queue, LEN) }?;
    }
    assert_eq!(queue.download(&x)?, [launches; LEN]);
    Ok(())
}

#[test]
fn a_profile_counts_kernels_and_transfers_apart() -> Result<()> {
    let queue = isolated().profiling(true).build()?;
    work(&queue, 3)?;
    let profile = queue.take_profile()?;
    let entries = profile.entries().iter();
    let mut rows: Vec<_> =
        entries.map(|e| (e.name(), e.is_kernel(), e.calls(), e.bytes())).collect();
    rows.sort();
    let bytes = 4 * LEN as u64;
    let expected = [
        ("download", false, 1, bytes),
        ("upload", false, 1, bytes),
        ("upload", true, 3, 3 * bytes),
    ];
    assert_eq!(rows, expected);

    let is_rusticl = queue.device().platform().name()?.contains("rusticl");
    assert_eq!(profile.has_fake_clock(), is_rusticl);
    assert_eq!(profile.to_string().contains("warning: this driver has no real clock"), is_rusticl);
    let kernel = profile.entries().iter().find(|entry| entry.is_kernel()).unwrap();
    assert!(kernel.total() > Duration::ZERO && kernel.mean() <= kernel.total() / 2, "{profile}");
    assert!(queue.take_profile()?.entries().is_empty());
    Ok(())
}

#[test]
fn a_staged_transfer_is_one_call() -> Result<()> {
    let queue = isolated().profiling(true).staging(true).build()?;
    queue.upload(&vec![1u8; 9 << 20])?;
    let profile = queue.take_profile()?;
    let [upload] = profile.entries() else { panic!("{profile}") };
    assert_eq!((upload.calls(), upload.bytes()), (1, 9 << 20));
    Ok(())
}

#[test]
fn the_environment_makes_any_program_write_a_trace() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("trace é.json");
    let launches = if Device::best()?.class() == oclet::DeviceClass::Simulator { 5 } else { 600 };
    if alone(&[("OCLET_TRACE", path.to_str().unwrap())]) {
        let queue = Queue::new(&Device::best()?)?;
        work(&queue, launches)?;
        // The file is whole even if the queue is never dropped.
        std::mem::forget(queue);
        return Ok(());
    }
    let events: Vec<Value> = serde_json::from_slice(&std::fs::read(path)?).unwrap();
    let spans: Vec<_> = events.iter().filter(|event| event["ph"] == "X").collect();
    let kinds: Vec<_> = spans.iter().map(|span| span["cat"].as_str().unwrap()).collect();
    assert_eq!(
        kinds,
        [&["transfer"][..], &vec!["kernel"; launches as usize], &["transfer"]].concat()
    );
    assert!(spans.iter().map(|span| span["ts"].as_f64().unwrap()).is_sorted());
    let device = Device::best()?.to_string();
    assert!(events.iter().any(|event| event["args"]["name"] == device.as_str()));
    Ok(())
}

#[test]
fn a_trace_that_cannot_be_written_is_an_error_that_names_it() {
    if alone(&[("OCLET_TRACE", "no/such/folder/trace.json")]) {
        let queue = Queue::new(&Device::best().unwrap());
        refused(queue, ErrorKind::Io, &["no/such/folder/trace.json", "OCLET_TRACE"]);
    }
}
