//! The clocks that relate a command's timestamps to the host's time.

use std::time::Duration;

use super::Device;
use crate::{Error, ErrorKind, Result, Version, sys};

/// One moment on two clocks, each counted from an arbitrary start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timestamps {
    /// On the clock that times commands.
    pub device: Duration,
    /// On the clock of [`Device::host_timer`].
    pub host: Duration,
}

impl Device {
    /// Reads the host's clock as the driver sees it. Needs OpenCL 2.1 and a platform with timers.
    #[track_caller]
    pub fn host_timer(&self) -> Result<Duration> {
        self.require_timers()?;
        let mut host = 0;
        // SAFETY: the handle is valid, the platform has the function, and `host` is writable.
        unsafe { sys::clGetHostTimer(self.as_raw(), &mut host) }?;
        Ok(Duration::from_nanos(host))
    }

    /// Reads the device's and the host's clocks together. It is slower than [`Self::host_timer`].
    #[track_caller]
    pub fn device_and_host_timer(&self) -> Result<Timestamps> {
        self.require_timers()?;
        let (mut device, mut host) = (0, 0);
        // SAFETY: the handle is valid, the platform has the function, and both are writable.
        unsafe { sys::clGetDeviceAndHostTimer(self.as_raw(), &mut device, &mut host) }?;
        Ok(Timestamps { device: Duration::from_nanos(device), host: Duration::from_nanos(host) })
    }

    #[track_caller]
    fn require_timers(&self) -> Result<()> {
        if self.0.facts.has_timers {
            return Ok(());
        }
        self.require(Version::V2_1, "reading timers")?;
        let message = format!(
            "reading timers needs a platform with a host timer resolution; {} has none",
            self.platform()
        );
        Err(Error::new(ErrorKind::Unsupported, message))
    }
}
