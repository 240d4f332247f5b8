//! The macros that define getters and the types of their answers.

/// Defines one getter for each row. The documentation of [`crate::info`] shows the syntax.
macro_rules! queries {
    (impl[$($generics:tt)*] $owner:ty {$(
        $(#[$attribute:meta])*
        $visibility:vis $getter:ident: $type:ty = $constant:ident
            $(=> $convert:path)? $(, $option:ident($argument:tt))*;
    )*}) => {
        impl<$($generics)*> $owner {$(
            $(#[$attribute])*
            #[doc = ""]
            #[doc = concat!("Asks the driver for `", stringify!($constant), "`.")]
            $(#[doc = $crate::info::queries!(@doc $option $argument)])*
            #[track_caller]
            $visibility fn $getter(&self) -> $crate::Result<$type> {
                let query = $crate::info::queries!(@query $constant $($option $argument)*);
                let answer = query.ask(self);
                $(let answer = $convert(self, answer?);)?
                answer
            }
        )*}
    };
    (impl[] $owner:ty, report = $report:ident {$(
        $(#[$attribute:meta])*
        $visibility:vis $getter:ident: $type:ty = $constant:ident
            $(=> $convert:path)? $(, $option:ident($argument:tt))*;
    )*}) => {
        $crate::info::queries! {
            impl[] $owner {$(
                $(#[$attribute])*
                $visibility $getter: $type = $constant $(=> $convert)? $(, $option($argument))*;
            )*}
        }

        impl $owner {
            pub(crate) fn $report(&self) -> Vec<$crate::info::InfoEntry> {
                vec![$($crate::info::InfoEntry::new(
                    self,
                    $crate::info::queries!(@query $constant $($option $argument)*),
                    self.$getter(),
                )),*]
            }
        }
    };
    (@query $constant:ident $($option:ident $argument:tt)*) => {
        const {
            $crate::info::Query::new(stringify!($constant), $crate::sys::$constant)
                $(.$option($crate::info::queries!(@argument $option $argument)))*
        }
    };
    (@argument since $version:ident) => { $crate::info::Version::$version };
    (@argument extension $name:literal) => { $name };
    (@argument unit $unit:ident) => { $crate::info::InfoUnit::$unit };
    (@doc since $version:ident) => {
        concat!("Available from [`", stringify!($version), "`](crate::Version::", stringify!($version), ").")
    };
    (@doc extension $name:literal) => { concat!("Available with `", $name, "`.") };
    (@doc unit $unit:ident) => { concat!("Unit: ", stringify!($unit), ".") };
}

/// Defines a bit field that keeps unknown bits.
///
/// ```text
/// flags! {
///     /// Doc.
///     pub struct ExecutionCapabilities {
///         /// Doc.
///         KERNEL = CL_EXEC_KERNEL,
///     }
/// }
/// ```
macro_rules! flags {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$flag_attribute:meta])* $flag:ident = $constant:ident,)*
        }
    )*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        $visibility struct $name(u64);

        impl $name {
            $($(#[$flag_attribute])* pub const $flag: Self = Self($crate::sys::$constant);)*

            /// Wraps the bits of the C type, known or not.
            pub const fn from_bits(bits: u64) -> Self {
                Self(bits)
            }

            /// The bits of the C type, known or not.
            pub const fn bits(self) -> u64 {
                self.0
            }

            /// Whether no bit is set.
            pub const fn is_empty(self) -> bool {
                self.0 == 0
            }

            /// Whether every bit of `other` is set.
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl std::ops::BitAnd for $name {
            type Output = Self;

            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }

        impl $crate::info::Decode for $name {
            const SIZE: Option<usize> = Some(size_of::<u64>());

            fn decode(bytes: &[u8]) -> Option<Self> {
                <u64 as $crate::info::Decode>::decode(bytes).map(Self)
            }
        }

        impl $crate::info::Describe for $name {
            fn describe(&self) -> $crate::info::InfoValue {
                let known = [$((Self::$flag, stringify!($constant))),*];
                let set = known.into_iter().filter(|(flag, _)| self.contains(*flag));
                $crate::info::InfoValue::Flags { raw: self.0, names: set.map(|(_, name)| name).collect() }
            }
        }

        $crate::info::open_enum!(@print $name);
    )*};
}

/// Defines a C enumeration that keeps unknown values. Its constants can be matched on.
///
/// ```text
/// open_enum! {
///     /// Doc.
///     pub struct LocalMemType(u32) {
///         /// Doc.
///         LOCAL = CL_LOCAL,
///     }
/// }
/// ```
macro_rules! open_enum {
    (@print $name:ident) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&$crate::info::Describe::describe(self).to_string())
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident($raw:ty) {
            $($(#[$value_attribute:meta])* $value:ident = $constant:ident,)*
        }
    )*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        $visibility struct $name($raw);

        impl $name {
            $($(#[$value_attribute])* pub const $value: Self = Self($crate::sys::$constant as $raw);)*

            /// Wraps a value of the C type, known or not.
            pub const fn from_raw(raw: $raw) -> Self {
                Self(raw)
            }

            /// The value of the C type.
            pub const fn as_raw(self) -> $raw {
                self.0
            }

            /// The name in C, if the value is a known one.
            pub const fn name(self) -> Option<&'static str> {
                match self {
                    $(Self::$value => Some(stringify!($constant)),)*
                    _ => None,
                }
            }
        }

        impl $crate::info::Decode for $name {
            const SIZE: Option<usize> = Some(size_of::<$raw>());

            fn decode(bytes: &[u8]) -> Option<Self> {
                <$raw as $crate::info::Decode>::decode(bytes).map(Self)
            }
        }

        impl $crate::info::Describe for $name {
            fn describe(&self) -> $crate::info::InfoValue {
                let unknown = || format!("{:#x}", self.0);
                $crate::info::InfoValue::Text(self.name().map_or_else(unknown, str::to_owned))
            }
        }

        $crate::info::open_enum!(@print $name);
    )*};
}

/// Implements `Queryable` for a type whose `as_raw` is the first argument of `$function`.
/// Type parameters go first, in brackets, and a test for an extension goes last.
macro_rules! queryable {
    ([$($generic:ident),*] $owner:ty, $function:ident, |$object:ident| $version:expr
        $(, |$extension:ident| $has_it:expr)?) => {
        impl<$($generic),*> $crate::info::Queryable for $owner {
            unsafe fn raw_info(
                &self,
                name: u32,
                size: usize,
                value: *mut std::ffi::c_void,
                size_ret: *mut usize,
            ) -> Result<(), $crate::sys::Failure> {
                // SAFETY: the handle is live, and the caller vouches for the pointers.
                unsafe { $crate::sys::$function(self.as_raw(), name, size, value, size_ret) }
            }

            fn info_version(&self) -> $crate::Version {
                let $object = self;
                $version
            }

            fn info_extension(&self, _name: &str) -> bool {
                $(let ($object, $extension) = (self, _name); ($has_it) ||)? false
            }
        }
    };
    ($owner:ty, $($rest:tt)*) => { $crate::info::queryable!([] $owner, $($rest)*); };
}

pub(crate) use {flags, open_enum, queries, queryable};
