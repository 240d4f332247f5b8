//! The tests of `oclet::tune`.
