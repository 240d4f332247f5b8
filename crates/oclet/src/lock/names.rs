//! Which lock files stand for a device.
//!
//! The C++ library oclutils names a file after the indices of the platform and the device. Those
//! shift with `CUDA_VISIBLE_DEVICES` and the like, so a device also has files named after what it
//! is. All of these names are a protocol between programs of any age: never change one.

use std::collections::BTreeSet;

use crate::device::Quirk;
use crate::info::{Decode, Query, Queryable};
use crate::{Device, DeviceType, Result, sys};

/// The longest name that file systems take. oclutils cannot lock a longer one either.
const MAX_FILE_NAME: usize = 255;

/// How much of a platform's or a device's name goes into the name of an identity file.
const MAX_LABEL: usize = 100;

pub(super) struct Names {
    /// Named after the hardware, or failing that after the driver's words for it. Never empty.
    pub identity: Vec<String>,
    pub oclutils: BTreeSet<String>,
    /// Whether a shared lock on the oclutils files will do. It keeps out oclutils, which asks for
    /// an exclusive one, but not an oclet job to which the same indices mean another card.
    pub shares_oclutils: bool,
}

impl Names {
    /// A sub-device has the names of the whole device.
    #[track_caller]
    pub(super) fn of(device: &Device) -> Result<Self> {
        let all = Device::all()?;
        let device = all.iter().find(|root| root.id() == device.id()).unwrap_or(device);
        let own = identity(device, &all);
        // Another platform may offer the same hardware, which oclutils then knows by more names.
        let aliases = all.iter().filter(|other| {
            *other == device
                || other.platform() != device.platform() && overlap(&own, &identity(other, &all))
        });
        Ok(Self {
            oclutils: aliases.flat_map(|alias| oclutils_names(alias, &all)).collect(),
            shares_oclutils: device.real_uuid().is_some() || device.real_pci_address().is_some(),
            identity: own,
        })
    }

    /// Whether both stand for one piece of hardware.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        overlap(&self.identity, &other.identity)
    }
}

fn overlap(left: &[String], right: &[String]) -> bool {
    left.iter().any(|name| right.contains(name))
}

fn siblings<'a>(device: &Device, all: &'a [Device]) -> impl Iterator<Item = &'a Device> {
    all.iter().filter(move |other| other.platform() == device.platform())
}

/// Both UUID and address count, because two drivers for one card agree only on the address.
fn identity(device: &Device, all: &[Device]) -> Vec<String> {
    let others = || siblings(device, all).filter(|other| *other != device);
    // A value that several devices of one driver report tells none of them apart. The tiles of a
    // card share its address, and so do its MIG instances, of which a process sees just one.
    let uuid = device.real_uuid().filter(|&own| others().all(|it| it.real_uuid() != Some(own)));
    let address = device.real_pci_address().filter(|&own| {
        !device.has_quirk(Quirk::SharesAddressWithHiddenParts)
            && others().all(|it| it.real_pci_address() != Some(own))
    });
    let mut keys = Vec::new();
    keys.extend(address.map(|address| format!("pci_{}", flatten(address.to_string().as_bytes()))));
    keys.extend(uuid.map(|uuid| format!("uuid_{uuid}")));
    if keys.is_empty() {
        let own = label(device);
        let earlier = others().filter(|other| other.id() < device.id() && label(other) == own);
        keys.push(format!("name_{own}_{}", earlier.count()));
    }
    keys.iter().map(|key| format!("oclet_{key}.lck")).collect()
}

fn label(device: &Device) -> String {
    let short = |name: &str| flatten(&name.as_bytes()[..name.len().min(MAX_LABEL)]);
    format!("{}_{}", short(&device.platform().to_string()), short(device.label()))
}

fn oclutils_names(device: &Device, all: &[Device]) -> Vec<String> {
    let platform = untrimmed(device.platform(), "CL_PLATFORM_NAME", sys::CL_PLATFORM_NAME);
    let name = untrimmed(device, "CL_DEVICE_NAME", sys::CL_DEVICE_NAME);
    let kinds: Vec<_> =
        siblings(device, all).map(|it| it.device_type().unwrap_or_default()).collect();
    oclutils_indices(&kinds, device.id().device())
        .map(|index| oclutils_name(device.id().platform(), index, &platform, &name))
        .filter(|name| name.len() <= MAX_FILE_NAME)
        .collect()
}

/// oclutils lists a platform's CPUs and then its GPUs. So it does not know an accelerator, and
/// counts twice a simulator that claims to be both.
fn oclutils_indices(kinds: &[DeviceType], device: usize) -> impl Iterator<Item = usize> {
    let of_kind = move |kind| (0..kinds.len()).filter(move |&at| kinds[at].contains(kind));
    let listed = of_kind(DeviceType::CPU).chain(of_kind(DeviceType::GPU));
    listed.enumerate().filter(move |&(_, at)| at == device).map(|(index, _)| index)
}

fn oclutils_name(platform: usize, device: usize, platform_name: &[u8], name: &[u8]) -> String {
    let (platform_name, name) = (flatten(platform_name), flatten(name));
    format!("OpenCL_Platform{platform}_Device{device}__{platform_name}_{name}.lck")
}

/// A name as a C program sees it.
fn untrimmed(object: &impl Queryable, query: &'static str, constant: u32) -> Vec<u8> {
    Query::new(query, constant).ask(object).map(|CText(bytes)| bytes).unwrap_or_default()
}

struct CText(Vec<u8>);

impl Decode for CText {
    fn decode(bytes: &[u8]) -> Option<Self> {
        Some(Self(bytes.iter().copied().take_while(|&byte| byte != 0).collect()))
    }
}

fn flatten(name: &[u8]) -> String {
    name.iter().map(|&byte| if byte.is_ascii_alphanumeric() { byte.into() } else { '_' }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn oclutils_names_keep_one_character_for_each_byte() {
        assert_eq!(
            oclutils_name(1, 0, b"NVIDIA CUDA", b"GeForce GTX 580"),
            "OpenCL_Platform1_Device0__NVIDIA_CUDA_GeForce_GTX_580.lck"
        );
        let CText(name) = CText::decode(b"  i7\xc2\xae/..\xff \0junk").unwrap();
        assert_eq!(oclutils_name(0, 2, b"", &name), "OpenCL_Platform0_Device2_____i7_______.lck");
    }

    #[test]
    fn oclutils_counts_cpus_before_gpus() {
        use DeviceType as T;
        let kinds = [T::GPU, T::ACCELERATOR, T::CPU, T::CPU | T::GPU];
        let indices = [0, 1, 2, 3].map(|at| oclutils_indices(&kinds, at).collect::<Vec<_>>());
        assert_eq!(indices, [vec![2], vec![], vec![0], vec![1, 3]]);
    }
}
