//! The sizes by which chunks are cut. Each is written out, so that it is checked on any platform, and
//! on a 64-bit one it is also compared with the real size, by which release 0.1.0 cut its chunks.

#![allow(dead_code, reason = "only the layouts of these types matter")]

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use dotwork_macros::{BufferElement, Component, Data};
use dotwork_storage::{Blob, Buffer, ChunkImage, ComponentType, Data, Entity, TypeInfo};
use glam::{Affine3A, Mat3, Mat3A, Mat4, Quat, Vec3, Vec3A, Vec4};

#[track_caller]
fn assert_size<T: Data>(size: u64) {
    assert_eq!(T::nominal_layout().size(), size);
    // glam's `scalar-math` feature takes the alignment from its types.
    if size_of::<usize>() == 8 && align_of::<Quat>() == 16 {
        assert_eq!(size_of::<T>() as u64, size, "the real size differs");
    }
}

fn full_rows<T: ComponentType>() -> usize {
    ChunkImage::full_rows([&TypeInfo::of::<T>()])
}

#[test]
fn library_types_count_as_on_a_64_bit_target() {
    assert_size::<(usize, u8)>(16);
    assert_size::<(u128, char)>(32);
    assert_size::<Option<Duration>>(16);
    assert_size::<Option<char>>(4);
    assert_size::<Option<Option<String>>>(24);
    assert_size::<Option<Arc<str>>>(16);
    assert_size::<(Box<[u8]>, Box<Mat4>, Option<Blob<u8>>)>(32);
    assert_size::<Option<VecDeque<u8>>>(32);
    assert_size::<(BTreeSet<u8>, Option<BTreeMap<u8, u8>>)>(56);
    assert_size::<[Option<Entity>; 3]>(36);
    assert_size::<(Vec3, Mat3)>(48);
    assert_size::<(Quat, f32)>(32);
    assert_size::<(Vec3A, Vec4, Mat3A, Affine3A, bool)>(160);
    assert_size::<((), std::marker::PhantomData<u64>)>(0);
}

#[test]
fn derived_types_count_as_on_a_64_bit_target() {
    #[derive(Data)]
    struct Reordered(u8, u64, u8, #[data(skip)] Vec<u8>);
    #[derive(Data)]
    #[repr(C, align(16))]
    struct InOrder(u8, u64, u8);
    #[derive(Data)]
    enum Tagged {
        Idle,
        Walk(f32, u8),
        Chase(Entity, u16),
    }
    #[derive(Data)]
    enum InNiche {
        None,
        Named(String, u8),
        Numbered(u64, u64),
    }
    #[derive(Data)]
    enum NoRoomInNiche {
        Named(String),
        Listed(Vec<u8>),
    }
    #[derive(Data)]
    #[repr(u32)]
    enum WideTag {
        Off,
        On,
    }
    assert_size::<Reordered>(40);
    assert_size::<InOrder>(32);
    assert_size::<Option<Tagged>>(12);
    assert_size::<InNiche>(32);
    assert_size::<NoRoomInNiche>(32);
    assert_size::<Option<WideTag>>(4);
}

#[test]
fn a_buffer_counts_its_inline_elements() {
    #[derive(BufferElement)]
    struct Eight(Vec3);
    #[derive(BufferElement)]
    #[buffer(inline = 0)]
    struct OnHeap(String);
    #[derive(BufferElement)]
    #[buffer(opaque, inline = 64)]
    struct Opaque(String);

    assert_size::<Buffer<Eight>>(112);
    assert_size::<Buffer<OnHeap>>(24);
    assert_eq!(full_rows::<Buffer<Opaque>>(), 4096);
}

#[test]
fn pointers_fill_a_chunk_alike_on_every_platform() {
    // By their real sizes, wasm32 would fit twice as many of each.
    #[derive(Component)]
    struct Names([String; 6]);
    #[derive(Component)]
    #[component(opaque)]
    struct Handles([usize; 16], Arc<Mutex<u8>>);

    assert_eq!((full_rows::<Names>(), full_rows::<Handles>()), (32_768, 32_768));
}
