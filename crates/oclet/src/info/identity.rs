//! The values that tell one piece of hardware from another.

use std::fmt;

use super::Decode;

/// The universally unique identifier of a device or a driver. It prints in the usual hyphenated form.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uuid([u8; 16]);

impl Uuid {
    /// The bytes, in the order they print.
    pub const fn to_bytes(self) -> [u8; 16] {
        self.0
    }

    /// Reads 32 hexadecimal digits, with hyphens anywhere.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let digits = text.replace('-', "");
        let value = u128::from_str_radix(&digits, 16).ok()?;
        (digits.len() == 32 && !digits.starts_with('+')).then(|| Self(value.to_be_bytes()))
    }
}

impl fmt::Display for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = format!("{:032x}", u128::from_be_bytes(self.0));
        for position in [20, 16, 12, 8] {
            text.insert(position, '-');
        }
        f.pad(&text)
    }
}

impl fmt::Debug for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Decode for Uuid {
    const SIZE: Option<usize> = Some(16);

    fn decode(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().ok().map(Self)
    }
}

/// Where a device sits on the PCI bus. It prints as `lspci -D` does: `0000:3b:00.0`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PciAddress([u32; 4]);

impl PciAddress {
    pub(crate) const fn new(domain: u32, bus: u32, device: u32, function: u32) -> Self {
        Self([domain, bus, device, function])
    }

    /// Whether it is what drivers make up when they know of no address.
    pub(crate) fn is_zero(self) -> bool {
        self.0 == [0; 4]
    }

    pub(crate) const fn in_domain(self, domain: u32) -> Self {
        Self::new(domain, self.bus(), self.device(), self.function())
    }

    /// The domain, also called the segment.
    pub const fn domain(self) -> u32 {
        self.0[0]
    }

    /// The bus within the domain.
    pub const fn bus(self) -> u32 {
        self.0[1]
    }

    /// The device on the bus.
    pub const fn device(self) -> u32 {
        self.0[2]
    }

    /// The function of the device.
    pub const fn function(self) -> u32 {
        self.0[3]
    }

    /// Reads hexadecimal `[domain:]bus:device[.function]`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (rest, function) = text.split_once('.').unwrap_or((text, "0"));
        let (rest, device) = rest.rsplit_once(':')?;
        let (domain, bus) = rest.split_once(':').unwrap_or(("0", rest));
        let hex = |digits| u32::from_str_radix(digits, 16).ok();
        Some(Self::new(hex(domain)?, hex(bus)?, hex(device)?, hex(function)?))
    }
}

impl fmt::Display for PciAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [domain, bus, device, function] = self.0;
        f.pad(&format!("{domain:04x}:{bus:02x}:{device:02x}.{function:x}"))
    }
}

impl fmt::Debug for PciAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Decode for PciAddress {
    const SIZE: Option<usize> = <[u32; 4]>::SIZE;

    fn decode(bytes: &[u8]) -> Option<Self> {
        Decode::decode(bytes).map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identities_read_back_as_printed() {
        let uuid = "00112233-4455-6677-8899-aabbccddeeff";
        assert_eq!(Uuid::parse(uuid).unwrap().to_string(), uuid);
        assert_eq!(Uuid::parse(uuid).unwrap().to_bytes()[1], 0x11);
        assert_eq!(Uuid::parse("0011"), None);
        for text in ["0000:3b:00.0", "00000000:3B:00.0", "3b:00.0", "3b:0"] {
            assert_eq!(PciAddress::parse(text).unwrap().to_string(), "0000:3b:00.0");
        }
        assert_eq!(PciAddress::parse("3b"), None);
    }
}
