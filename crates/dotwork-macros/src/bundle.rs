//! `#[derive(Bundle)]`: treats a struct as the tuple of its fields.
//!
//! The store implements `Bundle` for tuples. The generated methods take the struct apart and hand
//! its fields to that impl, so the macro knows nothing of chunks or columns.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Ident, Member, Type, parse_quote, parse_quote_spanned};

use crate::composite::nested_tuple;
use crate::crate_path::ecs_path;

pub(crate) fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (ecs, name) = (ecs_path(&input.attrs)?, &input.ident);
    let Data::Struct(data) = &input.data else {
        let message =
            "only a struct can derive `Bundle`, since a bundle's types are always the same";
        return Err(syn::Error::new_spanned(name, message));
    };
    if let Some(lifetime) = input.generics.lifetimes().next() {
        let message = "a bundle owns its components, so it cannot have a lifetime";
        return Err(syn::Error::new_spanned(lifetime, message));
    }
    let types: Vec<&Type> = data.fields.iter().map(|field| &field.ty).collect();
    refuse_repeats(&types)?;
    let members: Vec<Member> = data.fields.members().collect();
    let parts: Vec<Ident> = (0..types.len()).map(|at| format_ident!("__part{at}")).collect();
    let (tuple_type, tuple) = (nested_tuple(types.iter()), nested_tuple(parts.iter()));
    let pattern = quote!(Self { #(#members: #parts),* });

    let mut generics = input.generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    for ty in &types {
        // With the field's span, the compiler points at a field that is not a component.
        let bundle = respanned(quote!(#ecs::Bundle), ty.span());
        bounds.push(parse_quote_spanned!(ty.span()=> #ty: #bundle));
    }
    let (_, arguments, _) = input.generics.split_for_impl();
    bounds.push(
        parse_quote!(#name #arguments: ::core::marker::Send + ::core::marker::Sync + 'static),
    );
    let (parameters, _, bounds) = generics.split_for_impl();
    let as_tuple = quote!(<#tuple_type as #ecs::Bundle>);

    // `Bundle`'s safety contract is that all its methods visit the same types in the same order.
    // Each one here goes through the fields as they are declared. The pattern in `write` compiles
    // only if those are exactly the struct's own fields.
    Ok(quote! {
        const _: () = {
            // A public trait's associated type cannot name private types, and the fields' types may
            // be more private than the struct. This wrapper hides them.
            pub struct __Columns #generics (#as_tuple::Columns) #bounds;

            impl #parameters ::core::marker::Copy for __Columns #arguments #bounds {}

            impl #parameters ::core::clone::Clone for __Columns #arguments #bounds {
                fn clone(&self) -> Self { *self }
            }

            // A struct with `Drop` gets both impls, and so an error that names the trait.
            #[allow(dead_code)]
            trait BundleIsTakenApartAndCannotImplementDrop {}
            #[allow(drop_bounds)]
            impl<__T: ::core::ops::Drop> BundleIsTakenApartAndCannotImplementDrop for __T {}
            impl #parameters BundleIsTakenApartAndCannotImplementDrop for #name #arguments #bounds {}

            impl #parameters #ecs::SealedBundle for #name #arguments #bounds {}

            #[automatically_derived]
            #[allow(unused_unsafe, unused_variables)]
            unsafe impl #parameters #ecs::Bundle for #name #arguments #bounds {
                type Columns = __Columns #arguments;

                fn types(__visit: &mut impl ::core::ops::FnMut(#ecs::TypeKey)) {
                    #as_tuple::types(__visit);
                }

                #[inline(always)]
                fn columns(__next: &mut impl ::core::ops::FnMut() -> #ecs::Block) -> Self::Columns {
                    __Columns(#as_tuple::columns(__next))
                }

                #[inline(always)]
                unsafe fn write(self, __columns: Self::Columns, __row: ::core::primitive::usize) {
                    // Borrowing the fields refuses a packed struct, whose addresses are not aligned.
                    let #pattern = &self;
                    let #pattern = self;
                    unsafe { #as_tuple::write(#tuple, __columns.0, __row) }
                }

                unsafe fn addresses(
                    __this: *mut Self,
                    __visit: &mut impl ::core::ops::FnMut(*mut ::core::primitive::u8),
                ) {
                    unsafe { #(<#types as #ecs::Bundle>::addresses(&raw mut (*__this).#members, __visit);)* }
                }

                fn split(__this: Self, __store: &mut #ecs::Store, __values: &mut ::std::vec::Vec<#ecs::Values>) {
                    let #pattern = __this;
                    #as_tuple::split(#tuple, __store, __values);
                }
            }

            #[automatically_derived]
            impl #parameters #ecs::TypeList for #name #arguments #bounds {
                fn keys(mut __visit: &mut dyn ::core::ops::FnMut(#ecs::TypeKey)) {
                    #as_tuple::types(&mut __visit);
                }
            }
        };
    })
}

/// `tokens`, with errors about them reported at `span`.
fn respanned(tokens: TokenStream, span: proc_macro2::Span) -> TokenStream {
    let respan = |mut token: proc_macro2::TokenTree| {
        token.set_span(token.span().located_at(span));
        token
    };
    tokens.into_iter().map(respan).collect()
}

/// Refuses two fields whose types are spelled alike. A macro cannot see a repeat that is inside a
/// nested bundle or behind an alias, so the store panics on those at first use.
fn refuse_repeats(types: &[&Type]) -> syn::Result<()> {
    let mut seen = std::collections::HashSet::new();
    match types.iter().find(|ty| !seen.insert(quote!(#ty).to_string())) {
        Some(again) => {
            let message = "an earlier field has this type, and an entity can have only one of each";
            Err(syn::Error::new_spanned(again, message))
        }
        None => Ok(()),
    }
}
