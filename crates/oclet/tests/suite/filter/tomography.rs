//! The processing of the `tomography` example.

#[expect(dead_code, reason = "only the example checks against the phantom")]
#[path = "../../../examples/tomography/phantom.rs"]
mod phantom;
#[path = "../../../examples/tomography/reconstruct.rs"]
mod reconstruct;
#[path = "../../../examples/tomography/scan.rs"]
mod scan;

use std::cell::RefCell;

use oclet::array::Array;

use super::SciPy;
use crate::array::is_simulator;
use crate::common;

/// The corrections of reconstruct.rs in SciPy, and then `iradon` of each row's sinogram.
const REFERENCE: &str = "[
    x := -np.log(np.maximum((counts - dark) / (flat - dark), 1e-6)),
    median := ndi.median_filter(x, (3, 1, 3), mode='mirror'),
    x := np.where(abs(x - median) > 0.3, median, x),
    x := x - x.mean(0) + ndi.median_filter(x.mean(0), (1, 5), mode='mirror'),
    iradon := __import__('skimage.transform').transform.iradon,
    [iradon(sinogram) for sinogram in x.transpose(1, 2, 0)],
][-1]";

#[test]
fn the_tomography_example_matches_iradon() {
    let Some(mut scipy) = SciPy::start() else { return };
    if scipy.get("__import__('importlib.util').util.find_spec('skimage') is None").1 == [1.0] {
        return common::skip("Python with scikit-image");
    }
    let queue = &common::queue();
    // The last slab is thinner, and none fills the kernel's groups of slices.
    let (shape, thickness) = if is_simulator(queue) { ([6, 5, 12], 3) } else { ([60, 20, 64], 11) };
    let [_, rows, side] = shape;
    let scan = scan::Scan::simulate(queue, shape, rows).unwrap();
    let (mut volume, reports) = (vec![f32::NAN; rows * side * side], RefCell::new(Vec::new()));
    let progress = |row| reports.borrow_mut().push(row);
    reconstruct::reconstruct(queue, &scan, thickness, &mut volume, progress).unwrap();
    assert_eq!(reports.into_inner(), [thickness, rows]);

    scipy.set(queue, "counts", &Array::from_slice(queue, shape, &scan.counts).unwrap());
    scipy.set(queue, "dark", &scan.dark);
    scipy.set(queue, "flat", &scan.flat);
    let volume = Array::from_slice(queue, [rows, side, side], &volume).unwrap();
    // The rod absorbs 2 / side in each pixel.
    scipy.assert_close(queue, &volume, REFERENCE, 1e-3 * 2.0 / side as f64);
}
