//! The ways to make an array.

use oclet::algo::Philox;
use oclet::array::*;

use super::host;
use crate::common;

#[test]
fn constants_and_ranges() {
    let queue = &common::queue();
    assert_eq!(host(queue, &Array::<bool>::zeros(queue, [3]).unwrap()), [false; 3]);
    assert_eq!(host(queue, &Array::full(queue, [], -2i8).unwrap()), [-2]);
    assert_eq!(
        host(queue, &Array::<Complex<f32>>::ones(queue, [2]).unwrap()),
        [Complex::new(1.0, 0.0); 2]
    );
    assert_eq!(host(queue, &Array::<u8>::eye(queue, 2).unwrap()), [1, 0, 0, 1]);
    assert_eq!(host(queue, &Array::range(queue, -128i8, 127, 100).unwrap()), [-128, -28, 72]);
    assert_eq!(host(queue, &Array::range(queue, 5i8, 0, 1).unwrap()), [0i8; 0]);
    assert_eq!(host(queue, &Array::range(queue, 1.0f32, 0.0, -0.375).unwrap()), [1.0, 0.625, 0.25]);
    for (end, step, len) in [(1.0f32, 0.01, 100), (0.3, 0.1, 3), (-1.0, -0.01, 100)] {
        assert_eq!(Array::range(queue, 0.0, end, step).unwrap().len(), len);
    }
    let line = host(queue, &Array::linspace(queue, 0.1f32, 0.7, 7).unwrap());
    assert!(line[0] == 0.1 && (line[3] - 0.4).abs() < 1e-6 && line[6] == 0.7, "{line:?}");
    assert_eq!(host(queue, &Array::linspace(queue, 2.0f32, 9.0, 1).unwrap()), [2.0]);
}

#[test]
fn random_arrays_have_the_generators_streams() {
    let queue = &common::queue();
    let (mut ours, mut plain, mut buffer) =
        (Philox::new(7), Philox::new(7), queue.zeros::<f32>(6).unwrap());
    plain.uniform(queue, &mut buffer).unwrap();
    let uniform = Array::<f32>::random_uniform(queue, [2, 3], &mut ours).unwrap();
    assert_eq!(host(queue, &uniform), queue.download(&buffer).unwrap());
    plain.normal(queue, &mut buffer).unwrap();
    let normal = Array::<f32>::random_normal(queue, [2, 3], &mut ours).unwrap();
    assert_eq!(host(queue, &normal), queue.download(&buffer).unwrap());
}

#[test]
#[cfg(feature = "ndarray")]
fn an_ndarray_of_any_order_goes_there_and_back() {
    let queue = &common::queue();
    let values = ndarray::array![[true, false, false], [true, true, false]].reversed_axes();
    assert_eq!(
        Array::from_ndarray(queue, &values).unwrap().to_ndarray(queue).unwrap(),
        values.into_dyn()
    );
}
