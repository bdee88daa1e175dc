//! Batch kernels against their scalar counterparts, bit for bit.

use bytemuck::{Pod, cast_slice};
use dotwork_jobs::Simd;
use dotwork_transform::{LocalToWorld, LocalTransform, batch, math};

use crate::support::Dice;

const ROWS: usize = 203;

fn paths() -> [Simd; 2] {
    [Simd::BASELINE, Simd::detect()]
}

fn bits<T: Pod>(values: &[T]) -> &[u32] {
    cast_slice(values)
}

/// Small angles and then larger ones, with huge and non-finite ones among them.
fn angles(dice: &mut Dice) -> Vec<f32> {
    let odd = [f32::NAN, f32::INFINITY, -0.0, 3e7, f32::MIN, 16_385.0, 1e-42];
    let limit = |row: usize| if row < ROWS / 2 { 0.8 } else { 20.0 };
    (0..ROWS)
        .map(|row| if row % 19 == 5 { odd[row % 7] } else { dice.within(limit(row)) })
        .collect()
}

#[test]
fn rotation_has_the_scalar_bits_wherever_the_slice_is_cut() {
    type Batch = fn(Simd, &mut [LocalTransform], &[f32]);
    let axes: [(Batch, fn(&mut LocalTransform, f32)); 3] = [
        (|simd, rows, by| batch::rotate_x(simd, rows, by, |&a| a), LocalTransform::rotate_x),
        (|simd, rows, by| batch::rotate_y(simd, rows, by, |&a| a), LocalTransform::rotate_y),
        (|simd, rows, by| batch::rotate_z(simd, rows, by, |&a| a), LocalTransform::rotate_z),
    ];
    let mut dice = Dice::new(4);
    let start: Vec<_> = (0..ROWS).map(|_| dice.transform()).collect();
    let angles = angles(&mut dice);
    for (batch, scalar) in axes {
        let mut expected = start.clone();
        expected.iter_mut().zip(&angles).for_each(|(transform, &angle)| scalar(transform, angle));
        for (simd, cut) in paths().into_iter().flat_map(|simd| (0..18).map(move |cut| (simd, cut)))
        {
            let mut rows = start.clone();
            batch(simd, &mut rows[..cut], &angles[..cut]);
            batch(simd, &mut rows[cut..], &angles[cut..]);
            assert_eq!(bits(&rows), bits(&expected), "{simd:?}, cut at {cut}");
        }
    }
}

#[test]
fn matrices_have_the_scalar_bits() {
    let mut dice = Dice::new(5);
    let transforms: Vec<_> = (0..ROWS).map(|_| dice.transform()).collect();
    let expected: Vec<_> = transforms.iter().map(|&local| LocalToWorld::from(local)).collect();
    for simd in paths() {
        let mut matrices = vec![LocalToWorld::IDENTITY; ROWS];
        batch::to_matrices(simd, &transforms, &mut matrices);
        assert_eq!(bits(&matrices), bits(&expected), "{simd:?}");
    }
}

#[test]
fn sines_and_cosines_have_the_scalar_bits() {
    let angles = angles(&mut Dice::new(6));
    let expected: (Vec<_>, Vec<_>) = angles.iter().map(|&angle| math::sin_cos(angle)).unzip();
    for simd in paths() {
        let (mut sines, mut cosines) = (vec![9.0; ROWS], vec![9.0; ROWS]);
        batch::sin_cos(simd, &angles, &mut sines, &mut cosines);
        assert_eq!((bits(&sines), bits(&cosines)), (bits(&expected.0), bits(&expected.1)));
    }
}

#[test]
#[should_panic(expected = "`batch::rotate_y` was given slices of 2 and 1 rows")]
fn slices_of_different_lengths_are_refused() {
    batch::rotate_y(Simd::BASELINE, &mut [LocalTransform::IDENTITY; 2], &[1.0], |&angle| angle);
}
