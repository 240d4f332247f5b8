//! One array on both the host and a device.

use std::fmt;

use crate::types::zeroed;
use crate::{Buffer, Element, Error, ErrorKind, Queue, Result, algo};

/// An array with a copy on the host and one on a device. It knows which is current, and copies
/// only when you ask for a side that is not.
///
/// ```
/// use oclet::{Device, Mirror, Queue, algo};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let mut numbers = Mirror::new(&queue, vec![3, 1, 2])?;
/// algo::sort(&queue, numbers.device_mut()?)?;
/// assert_eq!(numbers.host()?, [1, 2, 3]); // Downloads.
/// numbers.host_mut()?[0] = 10;
/// assert_eq!(algo::sum(&queue, numbers.device()?)?, 15); // Uploads.
/// numbers.verify()?;
/// # oclet::Result::<()>::Ok(())
/// ```
pub struct Mirror<T> {
    queue: Queue,
    host: Vec<T>,
    device: Buffer<T>,
    /// The side that may have changed since the last copy.
    newer: Option<Side>,
    verifies_transfers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Side {
    Host,
    Device,
}

impl<T: Element> Mirror<T> {
    /// Uploads `values`, and keeps them as the host's copy. All transfers go through `queue`.
    #[track_caller]
    pub fn new(queue: &Queue, values: Vec<T>) -> Result<Self> {
        let (device, queue) = (queue.upload(&values)?, queue.clone());
        Ok(Self { queue, host: values, device, newer: None, verifies_transfers: false })
    }

    /// Like [`new`](Self::new), but [verifies](Self::verify) this transfer and every later one.
    #[track_caller]
    pub fn with_verified_transfers(queue: &Queue, values: Vec<T>) -> Result<Self> {
        let mirror = Self { verifies_transfers: true, ..Self::new(queue, values)? };
        mirror.compare("the upload damaged the data")?;
        Ok(mirror)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.device.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.device.is_empty()
    }

    /// Whether [`host`](Self::host) needs no download.
    pub fn is_host_current(&self) -> bool {
        self.newer != Some(Side::Device)
    }

    /// Whether [`device`](Self::device) needs no upload.
    pub fn is_device_current(&self) -> bool {
        self.newer != Some(Side::Host)
    }

    /// The host's copy, brought up to date.
    #[track_caller]
    pub fn host(&mut self) -> Result<&[T]> {
        if !self.is_host_current() {
            self.to_host()?;
        }
        Ok(&self.host)
    }

    /// The host's copy, brought up to date, to change. The device's then counts as stale.
    #[track_caller]
    pub fn host_mut(&mut self) -> Result<&mut [T]> {
        self.host()?;
        self.newer = Some(Side::Host);
        Ok(&mut self.host)
    }

    /// The device's copy, brought up to date.
    #[track_caller]
    pub fn device(&mut self) -> Result<&Buffer<T>> {
        if !self.is_device_current() {
            self.to_device()?;
        }
        Ok(&self.device)
    }

    /// The device's copy, brought up to date, to change or to swap with another buffer. The host's
    /// then counts as stale.
    #[track_caller]
    pub fn device_mut(&mut self) -> Result<&mut Buffer<T>> {
        self.device()?;
        self.newer = Some(Side::Device);
        Ok(&mut self.device)
    }

    /// Uploads now, even if both sides are current. It does nothing if the device's is the newer.
    #[track_caller]
    pub fn to_device(&mut self) -> Result<()> {
        if self.newer == Some(Side::Device) {
            return Ok(());
        }
        self.newer = Some(Side::Host);
        self.queue.upload_into(&self.host, &mut self.device)?;
        self.copied("the upload damaged the data")
    }

    /// Downloads now, even if both sides are current. It does nothing if the host's is the newer.
    #[track_caller]
    pub fn to_host(&mut self) -> Result<()> {
        if self.newer == Some(Side::Host) {
            return Ok(());
        }
        self.newer = Some(Side::Device);
        let len = self.device.len();
        if self.host.try_reserve_exact(len.saturating_sub(self.host.len())).is_err() {
            let message = format!("the host has no room for the mirror's {len} elements");
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        self.host.resize(len, zeroed());
        self.queue.download_into(&self.device, &mut self.host)?;
        self.copied("the download damaged the data")
    }

    /// The host's copy, brought up to date.
    #[track_caller]
    pub fn into_vec(mut self) -> Result<Vec<T>> {
        self.host()?;
        Ok(self.host)
    }

    /// Checks that both copies hold the same bits, by [`algo::checksum`] and without a transfer.
    ///
    /// The error is of the kind [`Corrupted`](ErrorKind::Corrupted).
    #[track_caller]
    pub fn verify(&self) -> Result<()> {
        self.compare(match self.newer {
            Some(Side::Host) => "the host's has been changed since the last copy; call to_device",
            Some(Side::Device) => "the device's has been changed since the last copy; call to_host",
            None => "neither was borrowed to be changed, so suspect a stray write or faulty memory",
        })
    }

    /// The target of a copy stays stale if the copy is found to be bad.
    #[track_caller]
    fn copied(&mut self, cause: &str) -> Result<()> {
        if self.verifies_transfers {
            self.compare(cause)?;
        }
        self.newer = None;
        Ok(())
    }

    #[track_caller]
    fn compare(&self, cause: &str) -> Result<()> {
        let on_host = algo::host_checksum(&self.host);
        let on_device = algo::checksum(&self.queue, &self.device)?;
        if on_host == on_device {
            return Ok(());
        }
        let message = format!(
            "the copies of {} elements differ, with checksum {on_host:016x} on the host and \
             {on_device:016x} on {}: {cause}",
            self.len(),
            self.queue.device(),
        );
        Err(Error::new(ErrorKind::Corrupted, message))
    }
}

impl<T: Element> fmt::Debug for Mirror<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Mirror");
        fields.field("device", &self.device).field("newer", &self.newer).finish_non_exhaustive()
    }
}
