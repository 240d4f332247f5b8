use oclet::array::*;
use oclet::filter::Interpolation::{Cubic, Linear, Nearest};
use oclet::filter::{self, Frame, Interpolation};
use oclet::{ErrorKind, Queue};

use super::{Pixel, SciPy, random};
use crate::algo::{has_f64, on_each_path, on_fast_paths};
use crate::array::is_simulator;
use crate::common::{self, refused};

const ALL: [Interpolation; 3] = [Nearest, Linear, Cubic];

/// Each border, with the arguments that ask SciPy for it and for the interpolation.
fn ways<T: Pixel>(interpolation: Interpolation) -> [(Border<T>, String); 5] {
    let order = [0, 1, 3][ALL.iter().position(|&known| known == interpolation).unwrap()];
    super::borders().map(|(border, mode)| {
        let mode = mode.replace("'wrap", "'grid-wrap").replace("'constant", "'grid-constant");
        (border, format!("order={order}, {mode}"))
    })
}

/// For elements of up to 100. SciPy's own splines are good to about 1e-7 near some borders.
fn tolerance<T: Pixel>(interpolation: Interpolation) -> f64 {
    match (interpolation, size_of::<T>()) {
        (Nearest, _) => 0.0,
        (Linear, 4) => 1e-4,
        (Linear, _) => 1e-10,
        (_, 4) => 4e-4,
        _ => 1e-4,
    }
}

fn check_rotation<T: Pixel + Float>(queue: &Queue, scipy: &mut SciPy, how: Interpolation) {
    // A simulator takes milliseconds over each cubic result.
    let is_slow = is_simulator(queue);
    let x = random::<T>(queue, if is_slow { &[8, 36] } else { &[23, 70] });
    scipy.set(queue, "x", &x);
    for (k, (border, way)) in ways::<T>(how).into_iter().enumerate() {
        let is_full = k % 2 == 1 && !is_slow;
        let (frame, reshape) = if is_full { (Frame::Full, "True") } else { (Frame::Same, "False") };
        let degrees = 11.0 - 83.0 * k as f64;
        let got = filter::rotate(queue, &x, degrees, [1, 0], frame, how, border).unwrap();
        let expected = format!("ndi.rotate(x, {degrees}, reshape={reshape}, {way})");
        scipy.assert_close(queue, &got, &expected, tolerance::<T>(how));
    }
}

#[test]
fn rotations_match_scipy_with_every_border() {
    let Some(mut scipy) = SciPy::start() else { return };
    on_each_path(|queue| check_rotation::<f32>(queue, &mut scipy, Linear));
    on_fast_paths(|queue| check_rotation::<f32>(queue, &mut scipy, Cubic));
}

/// SciPy's prefilter is only approximate there, so it gets the reflection as one period to wrap.
#[test]
fn splines_are_exact_on_short_reflected_axes() {
    let Some(mut scipy) = SciPy::start() else { return };
    let queue = &common::queue();
    let x = random::<f32>(queue, &[4, 3]);
    scipy.set(queue, "x", &x);
    let got = filter::shift(queue, &x, &[0.3, -4.6], Cubic, Border::Reflect).unwrap();
    let period = "np.pad(x, [(0, 4), (0, 3)], 'symmetric')";
    let expected = format!("ndi.shift({period}, [0.3, -4.6], mode='grid-wrap')[:4, :3]");
    scipy.assert_close(queue, &got, &expected, tolerance::<f32>(Cubic));
}

/// The coefficients beyond such a border are not stored. SciPy gets an array that holds them.
#[test]
fn splines_are_exact_beyond_constant_and_nearest_borders() {
    let Some(mut scipy) = SciPy::start() else { return };
    let queue = &common::queue();
    let borders = [(Border::Nearest, "'edge'"), (Border::Constant(7.0), "constant_values=7")];
    let (matrix, shape) = ([[1.3, 0.0], [0.0, 0.7]], if is_simulator(queue) { 6 } else { 60 });
    let offset = [-0.65 * shape as f64 + 0.2, -0.35 * shape as f64];
    for lens in [[1, 5], [2, 3]] {
        let x = random::<f32>(queue, &lens);
        scipy.set(queue, "x", &x);
        for (border, mode) in borders {
            let got =
                filter::affine_transform(queue, &x, &matrix, &offset, [shape; 2], Cubic, border);
            let expected = format!(
                "ndi.affine_transform(np.pad(x, 70, {mode}), {matrix:?}, np.add({offset:?}, 70), \
                 ({shape}, {shape}), mode='mirror')"
            );
            scipy.assert_close(queue, &got.unwrap(), &expected, tolerance::<f32>(Cubic));
        }
    }
}

#[test]
fn zooms_and_shifts_pick_the_elements_that_scipy_picks() {
    let Some(mut scipy) = SciPy::start() else { return };
    on_fast_paths(|queue| {
        // A view with an offset and a negative stride. The halves put results between two elements.
        let whole = random::<f32>(queue, &[6, 11]);
        let x = whole.slice(s![1.., 2..;-2]).unwrap();
        scipy.set(queue, "x", x);
        for (border, way) in ways::<f32>(Nearest) {
            for distances in [[0.5, -7.5], [-23.2, 1.0]] {
                let got = filter::shift(queue, x, &distances, Nearest, border).unwrap();
                scipy.assert_close(
                    queue,
                    &got,
                    &format!("ndi.shift(x, {distances:?}, {way})"),
                    0.0,
                );
            }
            for factors in [[0.5, 1.8], [2.6, 19.4]] {
                let got = filter::zoom(queue, x, &factors, Nearest, border).unwrap();
                scipy.assert_close(queue, &got, &format!("ndi.zoom(x, {factors:?}, {way})"), 0.0);
            }
        }
    });
}

#[test]
fn volumes_in_a_batch_are_transformed() {
    let Some(mut scipy) = SciPy::start() else { return };
    let matrix =
        [[0.9, 0.0, 0.2, -0.1], [0.0, 1.0, 0.0, 0.0], [-0.3, 0.0, 1.1, 0.05], [0.1, 0.0, 0.0, 0.2]];
    let offset = [0.3, 0.0, -1.2, 0.6];
    on_each_path(|queue| {
        let shape = if is_simulator(queue) { [2, 2, 2, 33] } else { [5, 2, 6, 37] };
        let x = random::<f32>(queue, &[6, 3, 7, 9]);
        scipy.set(queue, "x", &x);
        for (border, way) in ways::<f32>(Linear) {
            let got = filter::affine_transform(queue, &x, &matrix, &offset, shape, Linear, border);
            let expected =
                format!("ndi.affine_transform(x, {matrix:?}, {offset:?}, {shape:?}, {way})");
            scipy.assert_close(queue, &got.unwrap(), &expected, tolerance::<f32>(Linear));
        }
    });
}

#[test]
fn coordinates_far_along_an_axis_keep_their_fractions() {
    let Some(mut scipy) = SciPy::start() else { return };
    let queue = &common::queue();
    let x = random::<f32>(queue, &[3, 200_000]);
    scipy.set(queue, "x", &x);
    let (matrix, offset) = ([[0.3, 0.0], [0.0, 1_999.123_456_789]], [0.1, 0.777]);
    let got =
        filter::affine_transform(queue, &x, &matrix, &offset, [3, 100], Linear, Border::Nearest);
    let expected = format!("ndi.affine_transform(x, {matrix:?}, {offset:?}, [3, 100], order=1)");
    scipy.assert_close(queue, &got.unwrap(), &expected, tolerance::<f32>(Linear));
}

#[test]
fn given_coordinates_may_lie_anywhere() {
    let Some(mut scipy) = SciPy::start() else { return };
    on_each_path(|queue| {
        let (x, places) = (random::<f32>(queue, &[4, 5]), random::<f32>(queue, &[2, 3, 5, 9]));
        scipy.set(queue, "x", &x);
        scipy.set(queue, "places", &places);
        for (border, way) in ways::<f32>(Linear) {
            let got = filter::map_coordinates(queue, &x, &places, Linear, border).unwrap();
            let expected = format!("ndi.map_coordinates(x, places, {way})");
            scipy.assert_close(queue, &got, &expected, tolerance::<f32>(Linear));
        }

        // Wild rows, in the column 2.
        let wild = [f32::NAN, f32::NEG_INFINITY, -1e30, -3e9, 3e9, f32::MAX, f32::INFINITY];
        let places = Array::from_slice(queue, [2, 7], &[wild, [2.0; 7]].concat()).unwrap();
        let column: Vec<_> = x.to_vec(queue).unwrap().into_iter().skip(2).step_by(5).collect();
        for (border, _) in ways::<f32>(Linear) {
            let got = filter::map_coordinates(queue, &x, &places, Linear, border).unwrap();
            let got = got.to_vec(queue).unwrap();
            match border {
                Border::Constant(value) => assert_eq!(got, [value; 7]),
                Border::Nearest => assert_eq!(got, [0, 0, 0, 0, 3, 3, 3].map(|row| column[row])),
                _ => assert!(got.iter().all(|value| column.contains(value)), "{got:?}"),
            }
        }
    });
}

#[test]
fn wild_maps_give_the_border() {
    let queue = &common::queue();
    let x = Array::from_slice(queue, [3], &[1.0f32, 2.0, 3.0]).unwrap();
    for (distance, edge) in [(f64::NAN, 1.0), (1e300, 1.0), (-6e8, 3.0), (f64::NEG_INFINITY, 3.0)] {
        let moved = |border| filter::shift(queue, &x, &[distance], Linear, border).unwrap();
        assert_eq!(moved(Border::Constant(7.0)).to_vec(queue).unwrap(), [7.0; 3]);
        assert_eq!(moved(Border::Nearest).to_vec(queue).unwrap(), [edge; 3]);
    }
}

#[test]
fn bad_arguments_of_a_resampling_are_refused() {
    let (queue, invalid, wrap) = (&common::queue(), ErrorKind::InvalidInput, Border::Wrap);
    let array =
        |shape: &[usize]| Array::from_slice(queue, shape, &vec![0f32; shape.iter().product()]);
    let (x, four) = (array(&[2, 3]).unwrap(), array(&[2; 4]).unwrap());
    refused(filter::shift(queue, &x, &[1.0], Linear, wrap), invalid, &["2 distances", "not 1"]);
    refused(filter::shift(queue, &four, &[0.5; 4], Linear, wrap), invalid, &["at most 3 axes"]);
    refused(filter::zoom(queue, &x, &[1.0; 3], Linear, wrap), invalid, &["2 factors", "not 3"]);
    for factor in [-1.0, f64::NAN, f64::INFINITY] {
        refused(filter::zoom(queue, &x, &[1.0, factor], Linear, wrap), invalid, &["a factor"]);
    }
    refused(filter::zoom(queue, &x, &[1e300; 2], Linear, wrap), invalid, &["overflows"]);
    refused(filter::zoom(queue, &x, &[1.0, 4e8], Linear, wrap), invalid, &["axes of up to"]);
    let rotate = |angle, axes| filter::rotate(queue, &x, angle, axes, Frame::Full, Linear, wrap);
    refused(rotate(f64::NAN, [0, 1]), invalid, &["angle"]);
    refused(rotate(1.0, [1, 1]), invalid, &["two different axes"]);
    refused(rotate(1.0, [0, 2]), invalid, &["[2, 3]"]);
    let transform = |matrix: &[&[f64]], offset: &[f64]| {
        filter::affine_transform(queue, &x, matrix, offset, [4], Linear, wrap)
    };
    refused(transform(&[&[1.0]], &[0.0; 2]), invalid, &["2 rows"]);
    refused(transform(&[&[1.0], &[1.0, 2.0]], &[0.0; 2]), invalid, &["1 columns"]);
    refused(transform(&[&[1.0], &[1.0]], &[0.0]), invalid, &["2 offsets"]);
    refused(
        filter::map_coordinates(queue, &x, x.t(), Linear, wrap),
        invalid,
        &["length 2", "[3, 2]"],
    );
    let empty = array(&[0, 3]).unwrap();
    refused(filter::map_coordinates(queue, &empty, &x, Linear, wrap), invalid, &["no elements"]);
    assert_eq!(filter::zoom(queue, &empty, &[2.0; 2], Cubic, wrap).unwrap().shape(), [0, 6]);
}

fn check_random_maps<T: Pixel + Float>(queue: &Queue, scipy: &mut SciPy, how: Interpolation) {
    let mut seeded = fastrand::Rng::with_seed(size_of::<T>() as u64);
    let shapes: [&[usize]; 7] =
        [&[1], &[300], &[1, 40], &[2, 3], &[45, 1, 3], &[9, 8, 70], &[2, 9, 1, 12, 3]];
    for shape in shapes {
        let x = random::<T>(queue, shape);
        scipy.set(queue, "x", &x);
        let rank = shape.len();
        for (border, way) in ways::<T>(how) {
            // SciPy's prefilter is not exact on a short reflected axis.
            let is_short = shape.iter().any(|&len| len < 12);
            if how == Cubic && border == Border::Reflect && is_short {
                continue;
            }
            let moves = |axis: usize| rank <= 3 || axis % 2 == 1;
            let mut entry = |row: usize, column: usize| match moves(row) {
                true => 3.0 * seeded.f64() - 1.5,
                false => f64::from(row == column),
            };
            let matrix: Vec<Vec<_>> =
                (0..rank).map(|row| (0..rank).map(|column| entry(row, column)).collect()).collect();
            let offset: Vec<_> = (0..rank).map(|row| 4.0 * entry(row, rank)).collect();
            let got = filter::affine_transform(queue, &x, &matrix, &offset, shape, how, border);
            let expected = format!("ndi.affine_transform(x, {matrix:?}, {offset:?}, {way})");
            scipy.assert_close(queue, &got.unwrap(), &expected, 3.0 * tolerance::<T>(how));

            if rank <= 3 {
                let places = random::<T>(queue, &[rank, 200]);
                scipy.set(queue, "places", &places);
                let got = filter::map_coordinates(queue, &x, &places, how, border).unwrap();
                let expected = format!("ndi.map_coordinates(x, places, {way})");
                scipy.assert_close(queue, &got, &expected, 3.0 * tolerance::<T>(how));
            }
        }
    }
}

#[test]
#[ignore = "large: compiles a hundred programs"]
fn every_kind_of_resampling_matches_scipy() {
    let Some(mut scipy) = SciPy::start() else { return };
    on_each_path(|queue| {
        for how in ALL {
            check_rotation::<f32>(queue, &mut scipy, how);
            check_random_maps::<f32>(queue, &mut scipy, how);
            if has_f64(queue) {
                check_rotation::<f64>(queue, &mut scipy, how);
                check_random_maps::<f64>(queue, &mut scipy, how);
            }
        }
    });
}

#[test]
#[ignore = "large: takes 4.4 GB of the device's memory"]
fn offsets_beyond_a_billion_elements_are_reached() {
    let (queue, shape) = (&common::queue(), [1100, 1_000_000]);
    if queue.device().max_mem_alloc_size().unwrap() < 5 << 30 {
        return common::skip("room for an array of 5 GiB");
    }
    let rows = Expr::<f32>::index(shape, 0).eval(queue).unwrap();
    let (matrix, offset) = ([[549.25], [400_000.0]], [0.0, 0.5]);
    let got = filter::affine_transform(queue, &rows, &matrix, &offset, [3], Linear, Border::Wrap);
    assert_eq!(got.unwrap().to_vec(queue).unwrap(), [0.0, 549.25, 1098.5]);
}

#[test]
fn doubles_and_maps_that_only_move_elements() {
    let Some(mut scipy) = SciPy::start() else { return };
    let queue = &common::queue();
    if has_f64(queue) {
        check_rotation::<f64>(queue, &mut scipy, Linear);
    }
    let x = random::<f32>(queue, &[3, 4]);
    scipy.set(queue, "x", &x);
    let (swap, border) = ([[0.0, 1.0], [1.0, 0.0]], Border::Constant(f32::NAN));
    let got = filter::affine_transform(queue, &x, &swap, &[0.0; 2], [4, 2], Cubic, border);
    scipy.assert_close(queue, &got.unwrap(), "x.T[:, :2]", 0.0);
    let got = filter::rotate(queue, &x, -540.0, [0, 1], Frame::Full, Linear, Border::Wrap);
    scipy.assert_close(queue, &got.unwrap(), "np.rot90(x, 2)", 0.0);
}

/// PoCL's compiler counts its warnings on the program's own standard error.
#[test]
fn building_a_resampling_prints_no_warnings() {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "filter::resample::wild_maps_give_the_border"]);
    let uncached = [("OCLET_NO_CACHE", "1"), ("POCL_KERNEL_CACHE", "0")];
    let output = command.envs(uncached).output().unwrap();
    let [report, errors] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(report.contains(" 1 passed"), "{report}");
    assert!(!errors.contains("warning"), "{errors}");
}
