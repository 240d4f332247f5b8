//! Sub-devices, and devices made from raw handles.

use super::{AffinityDomain, Device, PartitionScheme};
use crate::info::{self, Describe, InfoValue};
use crate::sys::{self, Owned, cl_device_id, kind};
use crate::{Error, ErrorKind, Result, Version};

/// Sub-devices nest at most once for each level of the memory hierarchy, or for each halving.
const MAX_DEPTH: usize = 64;

/// How to split a device with [`Device::partition`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Partition {
    /// As many parts as fit, each of this many compute units.
    Equally(u32),
    /// One part for each number of compute units.
    ByCounts(Vec<u32>),
    /// One part for each NUMA node or cache of this one level.
    ByAffinity(AffinityDomain),
    /// The property list of a sub-device that other code made in a vendor's own way.
    #[non_exhaustive]
    Other {
        /// The list as the driver gave it.
        properties: Vec<isize>,
    },
}

impl Describe for Partition {
    fn describe(&self) -> InfoValue {
        InfoValue::Text(format!("{self:?}"))
    }
}

/// What a sub-device owns. Its reference is released before its parent's.
pub(super) struct Part {
    _reference: Owned<kind::Device>,
    parent: Device,
}

impl Device {
    /// Splits the device into sub-devices, each of which works like a device of its own.
    ///
    /// ```no_run
    /// use oclet::{Device, Partition};
    ///
    /// for pair in Device::best()?.partition(&Partition::Equally(2))? {
    ///     assert_eq!(pair.max_compute_units()?, 2);
    /// }
    /// # oclet::Result::<()>::Ok(())
    /// ```
    #[track_caller]
    pub fn partition(&self, how: &Partition) -> Result<Vec<Self>> {
        self.require(Version::V1_2, "partitioning")?;
        let mut properties = self.checked_properties(how)?;
        properties.push(0);
        // SAFETY: the list is terminated, the platform has the function, and `list_handles` passes
        // room for `room` handles or null.
        let handles = info::list_handles("clCreateSubDevices", |room, handles, count| unsafe {
            sys::clCreateSubDevices(self.as_raw(), properties.as_ptr(), room, handles, count)
        })?;
        // SAFETY: each new sub-device comes with one reference.
        Ok(handles.into_iter().map(|raw| self.child(unsafe { Owned::adopt(raw) })).collect())
    }

    /// Wraps a device that other code owns. A sub-device gets a reference of its own, so the
    /// caller keeps theirs.
    ///
    /// # Safety
    ///
    /// `raw` is a live device of the loader that oclet uses.
    #[track_caller]
    pub unsafe fn from_raw(raw: cl_device_id) -> Result<Self> {
        let roots = Self::all()?;
        let mut descendants = Vec::new();
        let mut ancestor = raw;
        while !ancestor.is_null() && descendants.len() < MAX_DEPTH {
            if let Some(root) = roots.iter().find(|root| root.as_raw() == ancestor) {
                return Ok(descendants.into_iter().rfold(root.clone(), |up, part| up.child(part)));
            }
            let part = ancestor;
            // SAFETY: `raw` is live, and a live sub-device keeps its ancestors alive.
            ancestor = info::get(|size, value, ret| unsafe {
                sys::clGetDeviceInfo(part, sys::CL_DEVICE_PARENT_DEVICE, size, value, ret)
            })?;
            // SAFETY: as above. It answered a query of OpenCL 1.2, so it can be retained.
            descendants.push(unsafe { Owned::retain(part) }?);
        }
        Err(Error::invalid(format!("{raw:?} is neither a device of the loader nor a part of one")))
    }

    /// Like [`Self::from_raw`], but takes over the caller's reference. On failure the caller keeps it.
    ///
    /// # Safety
    ///
    /// `raw` is a live device of the loader that oclet uses. If it is a sub-device, the caller
    /// owns a reference to it and does not release that afterwards.
    #[track_caller]
    pub unsafe fn adopt_raw(raw: cl_device_id) -> Result<Self> {
        // SAFETY: the caller's promise.
        let device = unsafe { Self::from_raw(raw) }?;
        if device.0.part.is_some() {
            // SAFETY: the caller gives up this reference, and `device` has another.
            drop(unsafe { Owned::<kind::Device>::adopt(raw) });
        }
        Ok(device)
    }

    fn child(&self, reference: Owned<kind::Device>) -> Self {
        let raw = reference.raw();
        let part = Part { _reference: reference, parent: self.clone() };
        Self::new(self.platform(), raw, self.id(), Some(part))
    }

    #[track_caller]
    fn checked_properties(&self, how: &Partition) -> Result<Vec<isize>> {
        let (scheme, values) = match how {
            Partition::Equally(units) => (PartitionScheme::EQUALLY, vec![*units as isize]),
            Partition::ByCounts(counts) => {
                let counts = counts.iter().map(|&count| count as isize);
                (PartitionScheme::BY_COUNTS, counts.chain([0]).collect())
            }
            Partition::ByAffinity(domain) => {
                (PartitionScheme::BY_AFFINITY_DOMAIN, vec![domain.bits() as isize])
            }
            Partition::Other { .. } => {
                return Err(Error::invalid("a vendor's own partition cannot be repeated"));
            }
        };
        let offered = self.partition_properties()?;
        if !offered.contains(&scheme) {
            let message = format!("partitioning needs {scheme}; {self} offers {offered:?}");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        match how {
            Partition::Equally(units) => self.check_counts(&[*units])?,
            Partition::ByCounts(counts) => self.check_counts(counts)?,
            Partition::ByAffinity(domain) => self.check_domain(*domain)?,
            Partition::Other { .. } => {}
        }
        Ok([scheme.as_raw()].into_iter().chain(values).collect())
    }

    #[track_caller]
    fn check_counts(&self, counts: &[u32]) -> Result<()> {
        let total: u64 = counts.iter().copied().map(u64::from).sum();
        let (units, most) = (self.limits().compute_units, self.partition_max_sub_devices()?);
        let problem = if counts.is_empty() || counts.contains(&0) {
            "a partition needs at least one part, and each part at least one compute unit".into()
        } else if total > units.into() {
            format!("the partition takes {total} compute units; {self} has {units}")
        } else if counts.len() > most as usize {
            format!("the partition has {} parts; {self} allows {most}", counts.len())
        } else {
            return Ok(());
        };
        Err(Error::invalid(problem))
    }

    #[track_caller]
    fn check_domain(&self, domain: AffinityDomain) -> Result<()> {
        if !domain.bits().is_power_of_two() {
            return Err(Error::invalid(format!("a partition takes one domain, not {domain}")));
        }
        let offered = self.partition_affinity_domain()?;
        if !offered.contains(domain) {
            let message = format!("partitioning needs {domain}; {self} offers {offered}");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        Ok(())
    }

    pub(super) fn read_schemes(
        &self,
        mut list: Vec<PartitionScheme>,
    ) -> Result<Vec<PartitionScheme>> {
        list.retain(|scheme| scheme.as_raw() != 0);
        Ok(list)
    }

    pub(super) fn read_partition(&self, properties: Vec<isize>) -> Result<Option<Partition>> {
        let Some((&scheme, values)) = properties.split_first().filter(|(first, _)| **first != 0)
        else {
            return Ok(None);
        };
        Ok(Some(match (PartitionScheme::from_raw(scheme), values) {
            (PartitionScheme::EQUALLY, &[units, ..]) => Partition::Equally(units as u32),
            (PartitionScheme::BY_COUNTS, counts) => {
                let counts = counts.iter().take_while(|&&count| count != 0);
                Partition::ByCounts(counts.map(|&count| count as u32).collect())
            }
            (PartitionScheme::BY_AFFINITY_DOMAIN, &[domain, ..]) => {
                Partition::ByAffinity(AffinityDomain::from_bits(domain as u64))
            }
            _ => Partition::Other { properties },
        }))
    }

    pub(super) fn read_parent(&self, raw: cl_device_id) -> Result<Option<Self>> {
        Ok(self.0.part.as_ref().filter(|_| !raw.is_null()).map(|part| part.parent.clone()))
    }
}
