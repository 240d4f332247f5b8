//! The tests of `oclet::fft`.
