//! Version numbers, alone and with names.

use std::fmt;

use super::Decode;

/// A version of OpenCL, of OpenCL C or of an extension. It prints as `3.0.0`.
///
/// ```
/// use oclet::Version;
///
/// assert!(Version::new(2, 10, 0) > Version::V2_2);
/// assert_eq!(Version::V3_0.to_string(), "3.0.0");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    major: u32,
    minor: u32,
    patch: u32,
}

impl Version {
    /// OpenCL 1.0.
    pub const V1_0: Self = Self::new(1, 0, 0);
    /// OpenCL 1.1.
    pub const V1_1: Self = Self::new(1, 1, 0);
    /// OpenCL 1.2.
    pub const V1_2: Self = Self::new(1, 2, 0);
    /// OpenCL 2.0.
    pub const V2_0: Self = Self::new(2, 0, 0);
    /// OpenCL 2.1.
    pub const V2_1: Self = Self::new(2, 1, 0);
    /// OpenCL 2.2.
    pub const V2_2: Self = Self::new(2, 2, 0);
    /// OpenCL 3.0.
    pub const V3_0: Self = Self::new(3, 0, 0);
    /// OpenCL 3.1.
    pub const V3_1: Self = Self::new(3, 1, 0);

    /// The version `major.minor.patch`.
    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self { major, minor, patch }
    }

    /// The first number.
    pub const fn major(self) -> u32 {
        self.major
    }

    /// The second number.
    pub const fn minor(self) -> u32 {
        self.minor
    }

    /// The third number.
    pub const fn patch(self) -> u32 {
        self.patch
    }

    /// Reads `3`, `3.0` or `3.0.1`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.splitn(3, '.').map(str::parse);
        let mut next = || numbers.next().unwrap_or(Ok(0)).ok();
        Some(Self::new(next()?, next()?, next()?))
    }

    /// Reads a platform's or device's `OpenCL 3.0 anything`.
    pub(crate) fn from_description(text: &str) -> Option<Self> {
        let rest = text.strip_prefix("OpenCL")?.trim_start();
        let number = rest.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
        Self::parse(number)
    }

    /// `OpenCL 3.0`, for messages.
    pub(crate) fn opencl_name(self) -> String {
        format!("OpenCL {}.{}", self.major, self.minor)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}.{}.{}", self.major, self.minor, self.patch))
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Decode for Version {
    const SIZE: Option<usize> = u32::SIZE;

    fn decode(bytes: &[u8]) -> Option<Self> {
        // `cl_version` packs 10, 10 and 12 bits.
        let packed = u32::decode(bytes)?;
        Some(Self::new(packed >> 22, (packed >> 12) & 0x3ff, packed & 0xfff))
    }
}

/// An extension, feature, language or built-in kernel, with its version.
///
/// Values are ordered by name, then by version, and print as `OpenCL C 1.2.0`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameVersion {
    name: String,
    version: Version,
}

impl NameVersion {
    /// Pairs a name with a version.
    pub fn new(name: impl Into<String>, version: Version) -> Self {
        Self { name: name.into(), version }
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The version.
    pub fn version(&self) -> Version {
        self.version
    }
}

impl fmt::Display for NameVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} {}", self.name, self.version))
    }
}

impl Decode for NameVersion {
    // `cl_name_version` is a `cl_version` and 64 characters.
    const SIZE: Option<usize> = Some(4 + 64);

    fn decode(bytes: &[u8]) -> Option<Self> {
        let (version, name) = bytes.split_at_checked(4)?;
        Some(Self::new(String::decode(name)?, Version::decode(version)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descriptions_give_their_version() {
        for (text, version) in [
            ("OpenCL 3.0 CUDA 13.0.97", Some(Version::V3_0)),
            ("OpenCL 1.2 (Oclgrind 21.10)", Some(Version::V1_2)),
            ("OpenCL 2.1(beta)", Some(Version::V2_1)),
            ("OpenCL 10.11", Some(Version::new(10, 11, 0))),
            ("OpenCL 99999999999.0", None),
            ("OpenCL", None),
            ("", None),
        ] {
            assert_eq!(Version::from_description(text), version, "{text}");
        }
    }

    #[test]
    fn any_version_reads_back_and_orders_by_its_numbers() {
        let mut random = fastrand::Rng::with_seed(4);
        let mut numbers = || [(); 3].map(|()| random.u32(..) >> random.u32(..32));
        for _ in 0..2000 {
            let pair = [numbers(), numbers()];
            let [a, b] = pair.map(|[major, minor, patch]| Version::new(major, minor, patch));
            assert_eq!(Version::from_description(&format!("OpenCL {a} vendor {b}")), Some(a));
            assert_eq!(a.cmp(&b), pair[0].cmp(&pair[1]));
        }
    }

    #[test]
    fn arbitrary_and_huge_descriptions_give_a_version_only_where_there_is_one() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..20_000 {
            let bytes: Vec<u8> = (0..random.u8(..8)).map(|_| random.u8(..) % 80 + 0x2e).collect();
            let noise: Vec<u8> = (0..random.u8(..4)).map(|_| random.u8(..)).collect();
            let text = String::from_utf8_lossy(&[bytes, noise].concat()).into_owned();
            if Version::from_description(&format!("OpenCL {text}")).is_some() {
                assert!(text.trim_start().starts_with(|c: char| c.is_ascii_digit()), "{text}");
            }
        }
        for piece in ["1.", "9", " "] {
            let huge = format!("OpenCL {}", piece.repeat(1 << 20));
            assert_eq!(Version::from_description(&huge), None);
        }
    }

    #[test]
    fn packed_versions_unpack() {
        let packed: u32 = (3 << 22) | (1 << 12) | 4095;
        assert_eq!(Version::decode(&packed.to_ne_bytes()), Some(Version::new(3, 1, 4095)));
    }
}
