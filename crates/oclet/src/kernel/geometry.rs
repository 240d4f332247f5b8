//! Checks a range against the limits of a kernel on a device, and picks work-group sizes.

use super::queries::ask;
use super::range::{Edge, Extent, NdRange};
use crate::device::Quirk;
use crate::sys::{self, Owned, kind};
use crate::{Device, DeviceClass, Error, ErrorKind, Result, ResultExt};

/// Large enough to hide latency on GPUs and dispatch on CPUs, small enough to leave little idle.
const GOOD_GROUP: usize = 256;

/// What one kernel allows on one device.
pub(super) struct GroupLimits {
    /// The largest work-group that is sure to run.
    advised: usize,
    /// The largest that is worth asking the driver for.
    allowed: usize,
    /// The largest that the device takes.
    device_limit: usize,
    /// From `reqd_work_group_size`.
    required: Option<[usize; 3]>,
    /// The local memory of the kernel's own variables, in bytes.
    pub own_local_bytes: u64,
}

impl GroupLimits {
    /// No argument may have been set yet, because local ones count towards the kernel's memory.
    pub(super) fn read(kernel: &Owned<kind::Kernel>, device: &Device) -> Result<Self> {
        let mut device_limit = device.limits().max_work_group_size;
        let advised: usize = ask(kernel.raw(), device, sys::CL_KERNEL_WORK_GROUP_SIZE)?;
        if device.has_quirk(Quirk::UnderstatesDeviceGroupSize) {
            device_limit = device_limit.max(advised);
        }
        let advised = advised.clamp(1, device_limit);
        let required: [usize; 3] =
            ask(kernel.raw(), device, sys::CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?;
        let is_understated = device.has_quirk(Quirk::UnderstatesKernelGroupSize);
        Ok(Self {
            advised,
            allowed: if is_understated { device_limit } else { advised },
            device_limit,
            required: Some(required).filter(|sizes| !sizes.contains(&0)),
            own_local_bytes: ask(kernel.raw(), device, sys::CL_KERNEL_LOCAL_MEM_SIZE)?,
        })
    }

    /// The exact range to give to the driver.
    #[inline]
    pub(super) fn resolve(&self, device: &Device, mut range: NdRange) -> Result<NdRange> {
        let dimensions = range.global.dimensions;
        for (what, extent) in [("local size", range.local), ("offset", range.offset)] {
            if let Some(extent) = extent.filter(|extent| extent.dimensions != dimensions) {
                return Err(Error::invalid(format!(
                    "the global size {} has {dimensions} dimensions but the {what} {extent} has {}",
                    range.global, extent.dimensions
                )));
            }
        }
        if let Some(required) = self.required {
            range.local = Some(meet(required, range.local, dimensions)?);
        } else if range.local.is_none() && range.edge != Edge::Refuse {
            range.local = Some(self.choose(device, range.global));
        }
        if let Some(local) = range.local {
            self.check_group(device, local)?;
            fill(device, &mut range, local)?;
        }
        check_ids(device, &range)?;
        if device.has_quirk(Quirk::TruncatesGlobalSize) {
            check_32_bits(device, range.global)?;
        }
        Ok(range)
    }

    /// Powers of two, wide enough in dimension 0 for whole cache lines, the rest shared out evenly.
    fn choose(&self, device: &Device, global: Extent) -> Extent {
        let most = device.limits().max_work_item_sizes;
        let row = if device.class() == DeviceClass::Cpu { 64 } else { 32 };
        let budget = self.advised.min(GOOD_GROUP);
        let mut values = [1; 3];
        loop {
            // A line always gets the same size, because PoCL compiles again for each.
            let is_useful =
                |axis: usize| global.dimensions == 1 || values[axis] < global.values[axis];
            let growable = (0..global.dimensions)
                .filter(|&axis| 2 * values[axis] <= most[axis] && is_useful(axis))
                .min_by_key(|&axis| if axis == 0 && values[0] < row { 0 } else { values[axis] });
            match growable {
                Some(axis) if 2 * values.iter().product::<usize>() <= budget => values[axis] *= 2,
                _ => return Extent { values, dimensions: global.dimensions },
            }
        }
    }

    #[inline]
    fn check_group(&self, device: &Device, local: Extent) -> Result<()> {
        let limits = device.limits();
        let items = local.values.into_iter().fold(1, usize::saturating_mul);
        let too_wide = (0..3).find(|&axis| local.values[axis] > limits.max_work_item_sizes[axis]);
        let problem = if items == 0 {
            "has no work-items".into()
        } else if items > self.device_limit {
            let limit = self.device_limit;
            format!("has {items} work-items, but a work-group on {device} holds at most {limit}")
        } else if let Some(axis) = too_wide {
            let limit = limits.max_work_item_sizes[axis];
            format!("is over the limit of {limit} that {device} has in dimension {axis}")
        } else if items > self.allowed {
            let limit = self.allowed;
            format!("has {items} work-items, but this kernel's resources allow {limit} on {device}")
        } else {
            return Ok(());
        };
        Err(Error::invalid(format!("local size {local} {problem}")))
    }
}

/// The required local size, unless the caller asked for something else.
#[inline]
fn meet(required: [usize; 3], given: Option<Extent>, dimensions: usize) -> Result<Extent> {
    let [x, y, z] = required;
    let wrong = match given {
        Some(given) if given.values != required => {
            format!("local size {given} differs from it; leave the local size out")
        }
        _ if required[dimensions..].iter().any(|&size| size != 1) => {
            format!("the range has only {dimensions} of those dimensions")
        }
        _ => return Ok(Extent { values: required, dimensions }),
    };
    Err(Error::invalid(format!("the kernel has reqd_work_group_size({x}, {y}, {z}), and {wrong}")))
}

/// Deals with the dimensions in which whole work-groups do not fill the global size.
#[inline]
fn fill(device: &Device, range: &mut NdRange, local: Extent) -> Result<()> {
    for axis in 0..local.dimensions {
        let (global, local) = (range.global.values[axis], local.values[axis]);
        // Division is slow, and nearly every local size is a power of two.
        if (local.is_power_of_two() && global & (local - 1) == 0) || global.is_multiple_of(local) {
            continue;
        }
        match range.edge {
            Edge::RoundUp => {
                let rounded = global.checked_next_multiple_of(local);
                range.global.values[axis] = rounded.unwrap_or(usize::MAX);
            }
            Edge::SmallerGroups => require_non_uniform(device)?,
            Edge::Refuse => {
                return Err(Error::invalid(format!(
                    "global size {global} is not a multiple of local size {local} in dimension \
                     {axis}; NdRange::cover rounds it up"
                )));
            }
        }
    }
    if range.edge == Edge::RoundUp {
        range.edge = Edge::Refuse;
    }
    Ok(())
}

#[cold]
fn require_non_uniform(device: &Device) -> Result<()> {
    // OpenCL 2 has no query for it, because there it is not optional.
    let answer = device.non_uniform_work_group_support().maybe()?.ok();
    if answer.unwrap_or(device.opencl_version().major() == 2) {
        return Ok(());
    }
    let message = format!("{device} has no non-uniform work-groups; use NdRange::cover");
    Err(Error::new(ErrorKind::Unsupported, message))
}

/// Every id, and the number of work-items, must fit the device's `size_t`.
#[inline]
fn check_ids(device: &Device, range: &NdRange) -> Result<()> {
    let limit = if device.limits().address_bits < 64 { u32::MAX as usize } else { usize::MAX / 2 };
    let (global, offset) = (range.global, range.offset.map_or([0; 3], |offset| offset.values));
    let ends = (0..global.dimensions).map(|axis| global.values[axis].saturating_add(offset[axis]));
    if ends.chain([global.values.into_iter().fold(1, usize::saturating_mul)]).all(|n| n <= limit) {
        return Ok(());
    }
    let from = range.offset.map(|offset| format!(" from offset {offset}")).unwrap_or_default();
    Err(Error::invalid(format!(
        "global size {global}{from} is negative or beyond the {limit} work-items that {device} can \
         number"
    )))
}

fn check_32_bits(device: &Device, global: Extent) -> Result<()> {
    if global.values.into_iter().all(|size| u32::try_from(size).is_ok()) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "global size {global} is over the {} work-items that {device} takes in one dimension; use \
         two dimensions, or give each work-item several elements",
        u32::MAX
    )))
}
