//! What the tests share.

use std::io::Write;

/// Says that the running test cannot be done here. Call it and return.
pub fn skip(missing: &str) {
    let thread = std::thread::current();
    // Writing to the stream itself gets past the harness, which hides what passing tests print.
    let line = format!("SKIPPED {}: needs {missing}\n", thread.name().unwrap_or("test"));
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

/// Asserts that `result` is an error of this kind whose message has all these parts.
#[track_caller]
pub fn refused<T>(result: oclet::Result<T>, kind: oclet::ErrorKind, parts: &[&str]) {
    let Err(error) = result else { panic!("expected a {kind:?} error that says {parts:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    for part in parts {
        assert!(format!("{error:#}").contains(part), "{part:?} is not in: {error}");
    }
    assert!(error.location().file().contains("tests"), "not at the caller's line: {error}");
}

/// Runs the calling test again in a process of its own, with these environment variables.
///
/// Returns true in that process, and false here once it has passed: `if alone(..) { test }`.
pub fn alone(variables: &[(&str, &str)]) -> bool {
    if std::env::var_os("OCLET_TEST_ALONE").is_some() {
        return true;
    }
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["--include-ignored", "--exact", std::thread::current().name().unwrap()]);
    command.env("OCLET_TEST_ALONE", "1").envs(variables.iter().copied());
    let output = command.stderr(std::process::Stdio::inherit()).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains(" 1 passed"), "{report}");
    false
}

/// Variables for [`alone`]. glibc then overwrites all that is freed, so that using it crashes.
pub const POISONED_HEAP: &[(&str, &str)] =
    &[("MALLOC_PERTURB_", "165"), ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")];

/// A new queue on the device under test.
pub fn queue() -> oclet::Queue {
    oclet::Queue::new(&oclet::Device::best().unwrap()).unwrap()
}

/// Whether the driver compiles C++ for OpenCL. If it does not, the test is reported as skipped.
pub fn compiles_cpp(queue: &oclet::Queue) -> bool {
    let text = "namespace cpp {} kernel void k(global int* x) {}";
    let program = oclet::Program::builder().source("k.clcpp", text).option("-cl-std=CLC++");
    program.build(queue).inspect_err(|_| skip("C++ for OpenCL")).is_ok()
}

/// Options for a queue in a context of its own, whose pool and failures no other test sees.
pub fn isolated() -> oclet::QueueBuilder {
    let device = oclet::Device::best().unwrap();
    let context = oclet::Context::new(std::slice::from_ref(&device)).unwrap();
    oclet::Queue::builder(&device).context(&context)
}

/// Options for another queue in `queue`'s context.
pub fn beside(queue: &oclet::Queue) -> oclet::QueueBuilder {
    oclet::Queue::builder(queue.device()).context(queue.context())
}

/// A queue that may reorder. If the device has none, the test is reported as skipped.
pub fn reordering(options: oclet::QueueBuilder) -> Option<oclet::Queue> {
    let reorders = |queue: &oclet::Queue| {
        queue.properties().unwrap().contains(oclet::QueueProperties::OUT_OF_ORDER)
            && queue.device().class() != oclet::DeviceClass::Simulator
    };
    let queue = options.out_of_order(true).build().ok().filter(reorders);
    if queue.is_none() {
        skip("an out-of-order queue");
    }
    queue
}

/// Holds back what is enqueued from now on.
pub fn gate(queue: &oclet::Queue) -> oclet::UserEvent {
    let gate = oclet::UserEvent::new(queue.context()).unwrap();
    queue.wait_for(gate.event()).unwrap();
    gate
}

/// Keeps a queue's next commands from running, so that a missing wait would show.
pub struct Held(Option<oclet::UserEvent>);

impl Held {
    /// Simulators run commands inside a flush, which would never return, so they are not held.
    pub fn back(queue: &oclet::Queue) -> Self {
        if queue.device().class() == oclet::DeviceClass::Simulator {
            return Self(None);
        }
        Self(Some(gate(queue)))
    }

    pub fn let_go(self) {
        self.0.into_iter().for_each(|gate| gate.complete().unwrap());
    }
}
