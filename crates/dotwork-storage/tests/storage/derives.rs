//! What the derives accept, and what does not compile.

use dotwork_storage::{Buffer, Store};

#[no_implicit_prelude]
mod bare {
    #[derive(::dotwork_macros::Data)]
    #[dotwork(crate = ::dotwork_storage)]
    pub enum Either<A, B> {
        Left(A),
        Right { r#type: B },
    }

    #[derive(::dotwork_macros::Component, ::dotwork_macros::BufferElement)]
    #[dotwork(crate = ::dotwork_storage)]
    #[buffer(opaque, inline = 0)]
    pub struct Holder<T> {
        pub held: Either<T, u8>,
        #[data(skip)]
        pub cache: u8,
    }
}

#[test]
fn derives_need_no_prelude_and_follow_a_renamed_crate() {
    use bare::{Either, Holder};

    let mut store = Store::new();
    let holder = |held| Holder::<bool> { held, cache: 1 };
    let list = Buffer::from([holder(Either::Left(true))]);
    let entity = store.spawn((holder(Either::Right { r#type: 7 }), list));
    let value = store.value(entity, store.find_named("Holder<bool>").unwrap()).unwrap();
    assert_eq!(value.to_string(), "{ held: Right { type: 7 } }");
    assert_eq!(store.get::<Buffer<Holder<bool>>>(entity).unwrap()[0].cache, 1);
}

#[test]
#[cfg_attr(dotwork_sanitize, ignore = "runs the compiler, not the store")]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}
