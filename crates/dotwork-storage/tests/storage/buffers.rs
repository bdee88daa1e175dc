//! Dynamic buffers, against `Vec`.

use dotwork_macros::BufferElement;
use dotwork_storage::Buffer;

use crate::ledger::{Call, Token, alive, failing};
use crate::random::{Random, for_seeds};

#[derive(BufferElement, Clone, Debug, PartialEq)]
#[buffer(inline = N)]
struct Item<const N: usize>(Token);

fn item<const N: usize>(number: u32) -> Item<N> {
    Item(Token::new(number))
}

/// Does one random thing to a buffer or a vector, and gives the elements that came out.
macro_rules! take_step {
    ($list:ident, $seed:expr) => {{
        let mut random = Random::new($seed);
        let (len, number) = ($list.len(), random.below(4) as u32);
        let start = random.below(len + 1);
        let end = start + random.below(len - start + 1);
        let mut out = Vec::new();
        match random.below(17) {
            0..=2 => $list.push(item(number)),
            3 => $list.insert(start, item(number)),
            4 => $list.extend((0..number).map(item)),
            5 => $list.extend_from_slice(&[item(number), item(number)]),
            6 => $list.resize(random.below(12), item(number)),
            7 => $list.append(&mut [item(number), item(0)].into()),
            8 => out.extend($list.pop()),
            9 if start < len => out.push($list.remove(start)),
            10 if start < len => out.push($list.swap_remove(start)),
            11 => out.extend($list.drain(start..end)),
            12 => out.extend($list.split_off(end)),
            13 => $list.retain(|element| element.0.number() != number),
            14 => $list.dedup(),
            15 => $list.shrink_to_fit(),
            _ => {
                $list.reserve(start);
                $list.truncate(end);
                out.extend($list.clone());
            }
        }
        out
    }};
}

fn behaves_as_a_vec<const N: usize>(seed: u64) {
    let (mut buffer, mut vec) = (Buffer::<Item<N>>::new(), Vec::<Item<N>>::new());
    for step in 0..300 {
        assert_eq!(take_step!(buffer, seed << 32 | step), take_step!(vec, seed << 32 | step));
        assert_eq!(*buffer, *vec);
        assert!(buffer.capacity() >= buffer.len());
        assert_eq!(alive(), 2 * vec.len());
    }
}

#[test]
fn random_operations_match_a_vec() {
    for_seeds(10, |seed| {
        behaves_as_a_vec::<0>(seed);
        behaves_as_a_vec::<1>(seed);
        behaves_as_a_vec::<8>(seed);
        assert_eq!(alive(), 0);
    });
}

#[test]
fn eight_elements_are_inline_and_only_shrink_to_fit_brings_them_back() {
    #[derive(BufferElement)]
    struct Plain(u8);

    let mut buffer: Buffer<Plain> = (0..8).map(Plain).collect();
    assert!(buffer.is_inline());
    buffer.push(Plain(8));
    buffer.truncate(2);
    assert!(!buffer.is_inline());
    buffer.shrink_to_fit();
    assert!(buffer.is_inline() && buffer.iter().map(|element| element.0).eq([0, 1]));
}

#[test]
fn elements_with_no_size_are_counted() {
    #[derive(BufferElement, Clone)]
    #[buffer(opaque, inline = 2)]
    struct Empty(crate::ledger::Mark);

    let mut buffer = Buffer::new();
    buffer.resize(5, Empty(crate::ledger::Mark::new()));
    buffer.remove(1);
    assert_eq!((buffer.len(), alive()), (4, 4));
    drop(buffer);
    assert_eq!(alive(), 0);
}

#[test]
fn a_panicking_element_is_never_dropped_twice() {
    for len in [3, 6] {
        let mut buffer: Buffer<Item<4>> = (0..len).map(item).collect();
        assert!(failing(Call::Clone, 2, || buffer.clone()).is_none());
        assert!(failing(Call::Drop, 0, || buffer.truncate(1)).is_none());
        assert_eq!((buffer.len(), alive()), (1, 1));
        assert!(failing(Call::Drop, 0, || drop(buffer)).is_none());
        assert_eq!(alive(), 0);
    }
}

#[test]
#[should_panic(expected = "cannot remove element 2 of 2")]
fn removing_past_the_end_panics() {
    Buffer::<Item<4>>::from([item(0), item(1)]).remove(2);
}
