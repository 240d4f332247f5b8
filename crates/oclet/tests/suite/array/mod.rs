//! The tests of `oclet::array`.
