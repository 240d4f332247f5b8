//! What drivers do wrong, or in a way of their own. Other modules ask for a quirk by its name, and
//! never for a vendor or a version.
//!
//! Each row says what the driver does and how that is known. *Seen* means on the named driver.
//! *Read* means in the driver's source, with no such device at hand: ROCm's `clr` at f9f995c, or
//! Intel's `compute-runtime` at e37c60b. *Reported* means by the users of a closed driver.
//!
//! A workaround that costs nothing is applied to every driver, and has no row.

use super::DeviceClass;
use crate::info;

/// What the table knows of a device.
pub(super) struct Driver<'a> {
    /// The [vendor key](crate::Platform::vendor_key) of its platform.
    pub vendor: &'a str,
    pub version: &'a str,
    pub device_name: &'a str,
    pub class: DeviceClass,
    pub extensions: &'a str,
}

impl Driver<'_> {
    fn is(&self, vendor: &str) -> bool {
        self.vendor == vendor
    }

    fn is_cpu_of(&self, vendor: &str) -> bool {
        self.is(vendor) && self.class == DeviceClass::Cpu
    }

    fn is_gpu_of(&self, vendor: &str) -> bool {
        self.is(vendor) && self.class.is_gpu()
    }

    /// A version that cannot be read is taken for a new one.
    fn is_at_least(&self, major: u32) -> bool {
        let own = self.version.split('.').next().and_then(|own| own.parse::<u32>().ok());
        own.is_none_or(|own| own >= major)
    }
}

/// The quirks of one device, a bit for each, so that a launch can afford to ask.
#[derive(Clone, Copy)]
pub(super) struct Quirks(u64);

impl Quirks {
    #[inline]
    pub(super) fn contains(self, quirk: Quirk) -> bool {
        self.0 >> quirk as u32 & 1 != 0
    }
}

macro_rules! quirks {
    ($driver:ident => $($(#[$doc:meta])+ $name:ident: $applies:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Quirk {
            $($(#[$doc])+ $name,)*
        }

        impl Quirks {
            pub(super) fn of($driver: &Driver) -> Self {
                const { assert!([$(Quirk::$name),*].len() <= u64::BITS as usize) };
                Self(0 $(| u64::from($applies) << Quirk::$name as u32)*)
            }
        }
    };
}

quirks! { driver =>
    // Identity and limits

    /// A PCI address comes without its domain, and there is no UUID. Where each card has a domain
    /// of its own, all give one address. Read in `rocdevice.cpp`, and reported as ROCm/clr#106.
    OmitsPciDomain: driver.is_gpu_of("amd");

    /// The tiles of a card are devices with the card's address. The last byte of a tile's UUID is
    /// its number, from 1. Read in `Device::getUuid`.
    NumbersTilesInUuid: driver.is_gpu_of("intel");

    /// The MIG instances of a card have the card's address, and a process sees only one of them.
    /// Such a device has "MIG" in its name.
    SharesAddressWithHiddenParts: driver.device_name.contains(" MIG ");

    /// The device's largest work-group is given as 256, which is only the preferred size. Launches
    /// are checked against the kernel's limit. Read in `cl_device.cpp` and `cl_execute.cpp`.
    UnderstatesDeviceGroupSize: driver.is_gpu_of("amd");

    /// A kernel's largest work-group is given as 256 although far larger ones run. The driver
    /// refuses those that do not. Seen on NVIDIA 580, and assumed of all that answer its queries.
    UnderstatesKernelGroupSize: info::lists(driver.extensions, "cl_nv_device_attribute_query");

    /// The same answer would make the built-in kernels shrink their groups for nothing. Seen on
    /// NVIDIA 580. Other drivers for its cards are believed, which is the safe side here.
    UnderstatesBuiltInGroupSize: driver.is("nvidia");

    /// Each dimension of a global size is kept in 32 bits. A larger one is refused if there is a
    /// local size, and otherwise cut short silently. Read in `cl_execute.cpp` and `rocvirtual.cpp`.
    TruncatesGlobalSize: driver.is_gpu_of("amd");

    /// A compute unit is one execution unit, of which 8 or 16 share a work-group and its local
    /// memory. Read in `cl_device_caps.cpp`.
    CountsExecutionUnits: driver.is_gpu_of("intel");

    // Queues and events

    /// A failed event cancels only the commands that have it in their own wait lists. The queue
    /// then goes on with the next. Read in `commandqueue.cpp`.
    RunsCommandsBehindFailure: driver.is("amd");

    /// A failed event ends the commands behind it at once, and the queue forgets the work before
    /// them. `clFinish` then returns while that may still run. Read in `isQueueBlocked`.
    ForgetsWorkBeforeFailure: driver.is_gpu_of("intel");

    /// When an event fails, the events behind it that nobody holds are freed and then used again.
    /// Seen on PoCL 3.1.
    FreesEventsBehindFailure: driver.is("pocl");

    /// A command that is being cancelled is also started, if the last other event that it waits
    /// for ends just then. Seen on PoCL 3.1.
    StartsCommandsWhileCancelling: driver.is("pocl");

    /// Freed memory is used once an event that an out-of-order queue waits for has failed. Seen on
    /// Intel's CPU driver of 2026.
    CrashesOnFailureOutOfOrder: driver.is_cpu_of("intel");

    /// Launches behind a user event go to a thread of the driver's, which does not retain their
    /// kernels. Seen on NVIDIA 580.
    ForgetsKernelsOfHeldLaunches: driver.is("nvidia");

    /// A queue's sub-device is read after its last event has ended, without a reference. Seen on
    /// PoCL.
    UsesReleasedSubDevices: driver.is("pocl");

    /// Waking a waiter takes longer than running a small command. Seen on Intel's CPU driver of
    /// 2026.
    WakesWaitersSlowly: driver.is_cpu_of("intel");

    /// Commands are timed in ticks of 125/3 nanoseconds. Reported for Apple silicon in 2023, in
    /// openmm/openmm#2489. A later system may have mended it.
    MayTimeInMachTicks: driver.is("apple") && driver.device_name.starts_with("Apple ");

    // Memory

    /// Each command walks its buffer's sub-buffers, while the driver's threads free those whose
    /// commands have ended. Keeping them alive would slow every later command. Seen on PoCL 7.
    RacesOnSubBuffers: driver.is("pocl") && driver.is_at_least(7);

    /// Memory is found at first use, and the process aborts if there is none. Seen on PoCL.
    AbortsWhenOutOfMemory: driver.is_cpu_of("pocl");

    /// A whole fill is first built in other memory, and the driver crashes if it gets none. Seen
    /// on Intel's CPU driver of 2026.
    BuildsFillsInMemory: driver.is_cpu_of("intel");

    /// A large fill is much slower than a kernel that does the same. Seen on NVIDIA 580.
    FillsSlowly: driver.is("nvidia");

    /// Images on a sub-device crash. Seen on PoCL.
    CrashesOnSubDeviceImages: driver.is("pocl");

    /// Filling an image that lies in a buffer crashes PoCL 3.1, and sets the wrong bytes on Rusticl
    /// 22.3. Seen on both.
    MisfillsBufferImages: driver.is("pocl") || driver.is("mesa");

    /// A copy between a buffer and an array of 1-D images moves only the first layer. Seen on
    /// NVIDIA 580.
    CopiesOneLayerOfRowArrays: driver.is("nvidia");

    // Programs

    /// Queries about a program without kernels crash. Seen on NVIDIA 580.
    CrashesOnEmptyPrograms: driver.is("nvidia");

    /// A program that comes from the driver's own cache has an empty log. Seen on NVIDIA 580.
    LosesLogOfCachedPrograms: driver.is("nvidia");

    /// A binary is PTX, which has to be compiled again. The driver's own cache holds machine code,
    /// unless `CUDA_CACHE_DISABLE` is 1. Seen on NVIDIA 580.
    BinariesNeedCompiling: driver.is("nvidia");

    /// Asking for a binary compiles every kernel, used or not. The driver's own cache holds machine
    /// code, unless `POCL_KERNEL_CACHE` is 0. Seen on PoCL.
    BinariesCompileAllKernels: driver.is("pocl");

    /// Freeing a program crashes or hangs the compiler, if the thread that built it is building
    /// another just then. Seen on Intel's CPU driver of 2026.
    RacesOnProgramRelease: driver.is_cpu_of("intel");

    /// A program of built-in kernels must be built, against the specification. Seen on PoCL.
    BuildsBuiltInKernels: driver.is("pocl");

    /// Names that are also those of built-in functions come back with a prefix. Seen on PoCL.
    RenamesIdentifiers: driver.is("pocl");

    /// Signatures are kept only if the linker is told to, which Intel's linker refuses. Seen on
    /// PoCL.
    LinkerDropsSignatures: driver.is("pocl");

    /// The compiler takes inline PTX. Other drivers for the same cards may answer NVIDIA's queries,
    /// but do not. Seen on NVIDIA 580.
    CompilesInlinePtx: driver.is("nvidia");

    /// The optimiser makes 128-bit integers and intrinsics that the device cannot run. Seen on
    /// Oclgrind 21.10.
    CannotRunOptimisedCode: driver.device_name.contains("Oclgrind");

    /// The compiler crashes on long networks of scalar `min` and `max`. Seen on Intel's CPU driver
    /// of 2026.
    CrashesOnMinMaxNetworks: driver.is_cpu_of("intel");

    /// The vectoriser crashes on a loop that clamps a float to `long` by comparisons, and converts
    /// the result back. Seen on Intel's CPU driver of 2026, on a Xeon with AVX-512.
    CrashesOnClampedLongs: driver.is_cpu_of("intel");

    /// A kernel's loops end silently after 65,535 iterations. Seen on Rusticl 22.3 with llvmpipe.
    CutsLongLoops: driver.device_name.contains("llvmpipe");
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quirks(vendor: &str, version: &str, class: DeviceClass) -> Quirks {
        Quirks::of(&Driver { vendor, version, device_name: "", class, extensions: "" })
    }

    #[test]
    fn sub_buffers_are_safe_except_on_pocl_from_version_7() {
        let has_safe_sub_buffers = |vendor, version| {
            !quirks(vendor, version, DeviceClass::Cpu).contains(Quirk::RacesOnSubBuffers)
        };
        for version in ["3.1+debian", "6.0"] {
            assert!(has_safe_sub_buffers("pocl", version), "{version}");
        }
        for version in ["7.0", "7.2-pre main-0-g1234", "10.0", ""] {
            assert!(!has_safe_sub_buffers("pocl", version), "{version}");
        }
        assert!(has_safe_sub_buffers("nvidia", "580.95.05"));
    }

    #[test]
    fn intels_two_drivers_share_no_quirk_and_an_unknown_driver_has_none() {
        let [cpu, gpu] =
            [DeviceClass::Cpu, DeviceClass::DiscreteGpu].map(|class| quirks("intel", "", class).0);
        assert!(cpu != 0 && gpu != 0 && cpu & gpu == 0);
        assert_eq!(quirks("other", "", DeviceClass::DiscreteGpu).0, 0);
    }
}
