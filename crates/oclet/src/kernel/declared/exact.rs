//! The arithmetic of vouched terms. Each gives the exact result or nothing.

macro_rules! operations {
    ($($name:ident: |$a:ident, $b:ident| $result:expr;)*) => {$(
        #[doc = concat!("`", stringify!($name), "`, exactly.")]
        #[inline]
        pub fn $name($a: i128, $b: i128) -> Option<i128> {
            $result
        }
    )*};
}

operations! {
    add: |a, b| a.checked_add(b);
    sub: |a, b| a.checked_sub(b);
    mul: |a, b| a.checked_mul(b);
    div: |a, b| a.checked_div(b);
    rem: |a, b| a.checked_rem(b);
    min: |a, b| Some(a.min(b));
    max: |a, b| Some(a.max(b));
    div_ceil: |a, b| {
        let is_rounded_down = rem(a, b)? != 0 && (a < 0) == (b < 0);
        add(div(a, b)?, is_rounded_down.into())
    };
    next_multiple_of: |a, b| mul(div_ceil(a, b)?, b);
}
