//! The expression that gives an item's `NominalLayout`, from its fields and its `#[repr(..)]`.
//!
//! A type's real size can differ between platforms. Its nominal layout is a size and an alignment
//! that do not. The store decides by them how many rows fit in a chunk, so that every platform cuts
//! chunks at the same places and visits entities in the same order.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Field, LitInt, parenthesized, token};

/// The parts of `#[repr(..)]` that affect size and alignment.
#[derive(Default)]
struct Repr {
    is_c: bool,
    tag_bytes: Option<u64>,
    align: Option<u64>,
    packed: Option<u64>,
}

impl Repr {
    /// A malformed attribute is left for the compiler to report.
    fn of(input: &DeriveInput) -> Self {
        let mut repr = Self::default();
        for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
            let _ = attribute.parse_nested_meta(|option| {
                let mut number = None;
                if option.input.peek(token::Paren) {
                    let content;
                    parenthesized!(content in option.input);
                    number = Some(content.parse::<LitInt>()?.base10_parse::<u64>()?);
                }
                match option.path.require_ident()?.to_string().as_str() {
                    "C" => repr.is_c = true,
                    "align" => repr.align = repr.align.max(number),
                    "packed" => repr.packed = number.or(Some(1)),
                    "u8" | "i8" => repr.tag_bytes = Some(1),
                    "u16" | "i16" => repr.tag_bytes = Some(2),
                    "u32" | "i32" => repr.tag_bytes = Some(4),
                    "u64" | "i64" | "usize" | "isize" => repr.tag_bytes = Some(8),
                    _ => {}
                }
                Ok(())
            });
        }
        repr
    }
}

/// Every field counts, whether it is saved or not. A field whose type has no schema gets a guess
/// from the trait `Unsupported`, which must therefore be in scope where the expression is used.
pub(crate) fn expression(input: &DeriveInput, ecs: &TokenStream) -> TokenStream {
    let repr = Repr::of(input);
    let list = |fields: &mut dyn Iterator<Item = &Field>| {
        let layouts = fields.map(|Field { ty, .. }| {
            let packed = repr.packed.iter();
            quote!(#ecs::Probe::<#ty>(::core::marker::PhantomData).nominal_layout() #(.packed_to(#packed))*)
        });
        quote!(&[#(#layouts),*])
    };
    let layout = match &input.data {
        syn::Data::Struct(data) => {
            let fields = list(&mut data.fields.iter());
            if repr.is_c { quote!(of_c_struct(#fields)) } else { quote!(of_struct(#fields)) }
        }
        syn::Data::Enum(data) => {
            let variants = data.variants.iter().map(|variant| list(&mut variant.fields.iter()));
            match repr.tag_bytes.or(repr.is_c.then_some(4)) {
                Some(bytes) => {
                    quote!(of_tagged_enum(#ecs::NominalLayout::new(#bytes, #bytes), &[#(#variants),*]))
                }
                None => quote!(of_enum(&[#(#variants),*])),
            }
        }
        // A union is an enum whose tag takes no room.
        syn::Data::Union(data) => {
            let variants = data.fields.named.iter().map(|field| list(&mut [field].into_iter()));
            quote!(of_tagged_enum(#ecs::NominalLayout::new(0, 1), &[#(#variants),*]))
        }
    };
    let align = repr.align.iter();
    quote!(#ecs::NominalLayout::#layout #(.aligned_to(#align))*)
}
