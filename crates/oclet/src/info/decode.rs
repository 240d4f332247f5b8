//! Turns the bytes of a driver's answer into values.

/// A type that a `clGet*Info` call can answer with.
pub(crate) trait Decode: Sized {
    /// The size that the specification gives the answer, if it is fixed.
    const SIZE: Option<usize> = None;

    /// Returns `None` if no value of this type has that size.
    fn decode(bytes: &[u8]) -> Option<Self>;
}

// Drivers confuse `cl_uint`, `cl_ulong` and `size_t`, so each accepts either width if the value fits.
macro_rules! integers {
    ($($type:ty: $narrow:ty, $wide:ty;)*) => {$(
        impl Decode for $type {
            const SIZE: Option<usize> = Some(size_of::<Self>());

            fn decode(bytes: &[u8]) -> Option<Self> {
                let value = match bytes.try_into() {
                    Ok(narrow) => <$narrow>::from_ne_bytes(narrow).into(),
                    Err(_) => <$wide>::from_ne_bytes(bytes.try_into().ok()?),
                };
                Self::try_from(value).ok()
            }
        }
    )*};
}

integers! {
    u32: u32, u64;
    u64: u32, u64;
    usize: u32, u64;
    i32: i32, i64;
    isize: i32, i64;
}

impl Decode for u8 {
    const SIZE: Option<usize> = Some(1);

    fn decode(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().ok().map(u8::from_ne_bytes)
    }
}

impl Decode for bool {
    const SIZE: Option<usize> = u32::SIZE;

    fn decode(bytes: &[u8]) -> Option<Self> {
        u64::decode(bytes).map(|value| value != 0)
    }
}

impl<T> Decode for *mut T {
    const SIZE: Option<usize> = usize::SIZE;

    fn decode(bytes: &[u8]) -> Option<Self> {
        // NVIDIA gives a missing default queue as four bytes.
        if bytes == [0; 4] {
            return Some(std::ptr::null_mut());
        }
        let address = usize::from_ne_bytes(bytes.try_into().ok()?);
        Some(std::ptr::with_exposed_provenance_mut(address))
    }
}

impl Decode for String {
    fn decode(bytes: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(bytes);
        let mut pieces = text.split('\0').map(str::trim);
        Some(pieces.find(|piece| !piece.is_empty()).unwrap_or("").to_owned())
    }
}

impl<T: Decode> Decode for Vec<T> {
    fn decode(bytes: &[u8]) -> Option<Self> {
        let size = const { T::SIZE.expect("list items have a fixed size") };
        if !bytes.len().is_multiple_of(size) {
            return None;
        }
        bytes.chunks_exact(size).map(T::decode).collect()
    }
}

impl<T: Decode, const N: usize> Decode for [T; N] {
    const SIZE: Option<usize> = Some(N * T::SIZE.expect("array items have a fixed size"));

    fn decode(bytes: &[u8]) -> Option<Self> {
        Vec::decode(bytes)?.try_into().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::info::{NameVersion, PciAddress, Uuid};

    #[test]
    fn integers_come_in_either_width() {
        assert_eq!(u64::decode(&7u32.to_ne_bytes()), Some(7));
        assert_eq!(u32::decode(&7u64.to_ne_bytes()), Some(7));
        assert_eq!(i32::decode(&(-5i32).to_ne_bytes()), Some(-5));
        assert_eq!(u32::decode(&u64::MAX.to_ne_bytes()), None);
        assert_eq!(u32::decode(&[1, 2, 3]), None);
    }

    #[test]
    fn text_is_trimmed_and_decoded_lossily() {
        let text = String::decode(b"\0  a \"b\" \xff \0\0junk");
        assert_eq!(text.as_deref(), Some("a \"b\" \u{fffd}"));
        assert_eq!(String::decode(b"").as_deref(), Some(""));
    }

    #[test]
    fn arbitrary_bytes_decode_exactly_when_their_size_fits() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in 0..300 {
            let bytes: Vec<u8> = (0..len).map(|_| random.u8(..)).collect();
            assert!(String::decode(&bytes).is_some_and(|text| !text.contains('\0')));
            assert_eq!(bool::decode(&bytes).is_some(), len == 4 || len == 8);
            assert_eq!(Uuid::decode(&bytes).is_some(), len == 16);
            assert_eq!(PciAddress::decode(&bytes).is_some(), len == 16);
            assert_eq!(Vec::<u64>::decode(&bytes).is_some(), len % 8 == 0);
            assert_eq!(Vec::<NameVersion>::decode(&bytes).is_some(), len % 68 == 0);
        }
    }
}
