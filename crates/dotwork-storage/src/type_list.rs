//! Lists of component types, for the calls that take types without values.

use crate::{ComponentType, TypeKey};

/// A component type of any role, or a tuple of up to 16 lists.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component type or a tuple of them",
    label = "not a component",
    note = "add `#[derive(Component)]` to each type, and name it without `&`"
)]
pub trait TypeList: 'static {
    #[doc(hidden)]
    fn keys(visit: &mut dyn FnMut(TypeKey));
}

#[diagnostic::do_not_recommend]
impl<T: ComponentType> TypeList for T {
    fn keys(visit: &mut dyn FnMut(TypeKey)) {
        visit(TypeKey::of::<T>());
    }
}

macro_rules! tuple_list {
    ($($part:ident $index:tt)*) => {
        impl<$($part: TypeList),*> TypeList for ($($part,)*) {
            #[allow(unused_variables)]
            fn keys(visit: &mut dyn FnMut(TypeKey)) {
                $($part::keys(visit);)*
            }
        }
    };
}

crate::for_each_tuple!(tuple_list);
