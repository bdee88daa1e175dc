//! Dotwork's derive and attribute macros. Use them through the `dotwork` crate.
//!
//! Each expands to ordinary trait impls that name everything through `::dotwork`. A crate that
//! renames the dependency says so with `#[dotwork(crate = new_name)]` on the item.

#![forbid(unsafe_code)]

mod authoring;
mod authoring_attributes;
mod authoring_body;
mod component;
mod crate_path;
mod data;

use proc_macro::TokenStream;
use syn::DeriveInput;

fn expand(
    item: TokenStream,
    derive: fn(&DeriveInput) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let expanded = syn::parse(item).and_then(|input| derive(&input));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a type a component, with a schema unless it is `#[component(opaque)]`.
#[proc_macro_derive(Component, attributes(component, data, dotwork))]
pub fn derive_component(item: TokenStream) -> TokenStream {
    expand(item, component::derive_component)
}

/// Makes `Buffer<Self>` a component.
#[proc_macro_derive(BufferElement, attributes(buffer, data, dotwork))]
pub fn derive_buffer_element(item: TokenStream) -> TokenStream {
    expand(item, component::derive_buffer_element)
}

/// Makes a type an event, with a schema unless it is `#[event(opaque)]`.
#[proc_macro_derive(Event, attributes(event, data, dotwork))]
pub fn derive_event(item: TokenStream) -> TokenStream {
    expand(item, component::derive_event)
}

/// Gives a schema to a type that is a field of a component or the content of a blob.
#[proc_macro_derive(Data, attributes(data, dotwork))]
pub fn derive_data(item: TokenStream) -> TokenStream {
    expand(item, data::derive)
}

/// Makes a struct an authoring component, which scenes can name and bakers can read.
#[proc_macro_derive(Authoring, attributes(field, fields, dotwork))]
pub fn derive_authoring(item: TokenStream) -> TokenStream {
    expand(item, authoring::derive_authoring)
}

/// Gives serialized fields to a struct or enum, such as a behaviour or the type of a field.
#[proc_macro_derive(Fields, attributes(field, fields, dotwork))]
pub fn derive_fields(item: TokenStream) -> TokenStream {
    expand(item, authoring::derive_fields)
}
