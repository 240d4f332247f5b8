//! Which piece of hardware a device is.

use super::facts::ask;
use super::rocm::{Location, MACHINE};
use super::{Device, Quirk};
use crate::info::{PciAddress, Query, Uuid};
use crate::{Result, sys};

/// Missing from the headers, like the bus and slot queries that it goes with.
const CL_DEVICE_PCI_DOMAIN_ID_NV: u32 = 0x400A;

/// The value of the first field of `cl_device_topology_amd` when the rest is a PCI address.
const TOPOLOGY_TYPE_PCIE_AMD: u32 = 1;

impl Device {
    /// Where the device sits on the PCI bus.
    ///
    /// Needs `cl_khr_pci_bus_info`, or NVIDIA's or AMD's attribute queries. AMD's give no domain.
    /// On Linux it is looked up in the system, and where that fails it is 0.
    #[track_caller]
    pub fn pci_address(&self) -> Result<PciAddress> {
        match self.location().and_then(|location| location.address) {
            Some(address) => Ok(address),
            None => self.reported_pci_address(),
        }
    }

    /// What the machine tells of the device, if its driver gives an address without the domain.
    pub(crate) fn location(&self) -> Option<Location> {
        if !self.has_quirk(Quirk::OmitsPciDomain) || self.pci_bus_info().is_ok() {
            return None;
        }
        let own = self.reported_pci_address().ok()?;
        let siblings = self.platform().devices().unwrap_or_default();
        let gpus = siblings.iter().filter(|sibling| sibling.class().is_gpu());
        let (ids, addresses): (Vec<_>, Vec<_>) =
            gpus.filter_map(|gpu| Some((gpu.id(), gpu.reported_pci_address().ok()?))).unzip();
        Some(match ids.iter().position(|&id| id == self.id()) {
            Some(index) => MACHINE.locate(&addresses, index),
            None => MACHINE.locate(&[own], 0),
        })
    }

    /// The address as the driver gives it.
    #[track_caller]
    pub(crate) fn reported_pci_address(&self) -> Result<PciAddress> {
        let standard = self.pci_bus_info();
        if standard.is_err() && self.has_extension("cl_nv_device_attribute_query") {
            let domain = ask(self.0.handle, CL_DEVICE_PCI_DOMAIN_ID_NV, 0);
            let slot = self.pci_slot_id_nv()?;
            return Ok(PciAddress::new(domain, self.pci_bus_id_nv()?, slot >> 3, slot & 7));
        }
        if standard.is_err() && self.has_extension("cl_amd_device_attribute_query") {
            let query = Query::new("CL_DEVICE_TOPOLOGY_AMD", sys::CL_DEVICE_TOPOLOGY_AMD);
            let topology: [u8; 24] = query.ask(self)?;
            if topology.starts_with(&TOPOLOGY_TYPE_PCIE_AMD.to_ne_bytes()) {
                let [.., bus, device, function] = topology.map(u32::from);
                return Ok(PciAddress::new(0, bus, device, function));
            }
        }
        standard
    }

    /// The UUID, unless the driver made one up from zeros.
    pub(crate) fn real_uuid(&self) -> Option<Uuid> {
        self.uuid().ok().filter(|uuid| uuid.to_bytes() != [0; 16])
    }

    /// The PCI address, unless the driver made one up from zeros.
    pub(crate) fn real_pci_address(&self) -> Option<PciAddress> {
        self.pci_address().ok().filter(|address| !address.is_zero())
    }
}
