use oclet::DeviceClass;
use oclet::array::*;
use oclet::filter::{self, Border};

/// An axis this long needs 64-bit indices. On a GPU the array also has more than 2^32 elements.
#[test]
#[ignore = "large: needs 1 GB on a CPU, and 10 GB on a GPU"]
fn a_very_long_axis_is_filtered_to_its_end() {
    super::on_each_path(|queue| {
        let is_gpu = queue.device().class() <= DeviceClass::IntegratedGpu;
        let len = if is_gpu { 1 << 32 } else { 1 << 29 } + 1000;
        // The place's lowest byte, so a window's greatest is its last, unless it holds a 255.
        let ramp = Expr::<u64>::index([len], 0).cast::<u8>();
        for reach in [1, 20] {
            let got = filter::maximum(queue, &ramp, &[2 * reach + 1], Border::Nearest).unwrap();
            let tail = got.slice(s![-600..]).unwrap().to_vec(queue).unwrap();
            let greatest = |at: usize| (at - reach..len.min(at + reach + 1)).map(|k| k as u8).max();
            assert!(tail.into_iter().eq((len - 600..len).filter_map(greatest)));
        }
    });
}
