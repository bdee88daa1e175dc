//! Dotwork's derive and attribute macros. Use them through the `dotwork` crate.
//!
//! The macros are thin: each expands to trait impls or calls that could be written by hand, and the
//! logic stays in the crates that define the traits. The expansions name everything through
//! `::dotwork`. A crate that renames the dependency says so with `#[dotwork(crate = new_name)]` on
//! the item.
//!
//! | Module | Expands |
//! |---|---|
//! | `data`, `nominal_layout` | `Data`, the schema by which a type is saved, hashed and inspected |
//! | `component` | `Component`, `BufferElement` and `Event`, which add a name and flags to a schema |
//! | `relation` | `Relation`, a component that links two entities |
//! | `bundle`, `composite` | `Bundle`, `QueryData` and `SystemParam`: structs that act as tuples |
//! | `authoring` | `Authoring` and `Fields`, for types that people write in scene files |
//! | `system`, `behaviour` | `#[system]`, `#[behaviour]` and `#[startup]`, for discovery |
//! | `simd` | `#[simd]` |
//! | `crate_path` | The path to Dotwork, which all the derives share |
//!
//! Each macro's documentation is a file in this crate's `docs` folder. The examples there need the
//! `dotwork` crate, so that crate's tests run them.

#![forbid(unsafe_code)]

mod authoring;
mod behaviour;
mod bundle;
mod component;
mod composite;
mod crate_path;
mod data;
mod nominal_layout;
mod relation;
mod simd;
mod system;

use proc_macro::TokenStream;
use syn::DeriveInput;

/// Runs a derive, and turns its error into a compiler error at the right place in the source.
fn expand(
    item: TokenStream,
    derive: fn(&DeriveInput) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let expanded = syn::parse(item).and_then(|input| derive(&input));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

#[doc = include_str!("../docs/component.md")]
#[proc_macro_derive(Component, attributes(component, data, dotwork))]
pub fn derive_component(item: TokenStream) -> TokenStream {
    expand(item, component::derive_component)
}

#[doc = include_str!("../docs/relation.md")]
#[proc_macro_derive(Relation, attributes(relation, component, data, field, dotwork))]
pub fn derive_relation(item: TokenStream) -> TokenStream {
    expand(item, relation::derive_relation)
}

#[doc = include_str!("../docs/buffer_element.md")]
#[proc_macro_derive(BufferElement, attributes(buffer, data, dotwork))]
pub fn derive_buffer_element(item: TokenStream) -> TokenStream {
    expand(item, component::derive_buffer_element)
}

#[doc = include_str!("../docs/bundle.md")]
#[proc_macro_derive(Bundle, attributes(dotwork))]
pub fn derive_bundle(item: TokenStream) -> TokenStream {
    expand(item, bundle::derive)
}

#[doc = include_str!("../docs/event.md")]
#[proc_macro_derive(Event, attributes(event, data, dotwork))]
pub fn derive_event(item: TokenStream) -> TokenStream {
    expand(item, component::derive_event)
}

#[doc = include_str!("../docs/data.md")]
#[proc_macro_derive(Data, attributes(data, dotwork))]
pub fn derive_data(item: TokenStream) -> TokenStream {
    expand(item, data::derive)
}

#[doc = include_str!("../docs/query_data.md")]
#[proc_macro_derive(QueryData, attributes(dotwork))]
pub fn derive_query_data(item: TokenStream) -> TokenStream {
    expand(item, composite::derive_query_data)
}

#[doc = include_str!("../docs/system_param.md")]
#[proc_macro_derive(SystemParam, attributes(dotwork))]
pub fn derive_system_param(item: TokenStream) -> TokenStream {
    expand(item, composite::derive_system_param)
}

#[doc = include_str!("../docs/system.md")]
#[proc_macro_attribute]
pub fn system(options: TokenStream, item: TokenStream) -> TokenStream {
    system::expand(options.into(), item.into()).into()
}

#[doc = include_str!("../docs/simd.md")]
#[proc_macro_attribute]
pub fn simd(options: TokenStream, item: TokenStream) -> TokenStream {
    simd::expand(options.into(), item.into()).into()
}

#[doc = include_str!("../docs/behaviour.md")]
#[proc_macro_attribute]
pub fn behaviour(options: TokenStream, item: TokenStream) -> TokenStream {
    behaviour::expand_behaviour(options.into(), item.into()).into()
}

#[doc = include_str!("../docs/startup.md")]
#[proc_macro_attribute]
pub fn startup(options: TokenStream, item: TokenStream) -> TokenStream {
    behaviour::expand_startup(options.into(), item.into()).into()
}

#[doc = include_str!("../docs/authoring.md")]
#[proc_macro_derive(Authoring, attributes(field, fields, dotwork))]
pub fn derive_authoring(item: TokenStream) -> TokenStream {
    expand(item, authoring::derive_authoring)
}

#[doc = include_str!("../docs/fields.md")]
#[proc_macro_derive(Fields, attributes(field, fields, dotwork))]
pub fn derive_fields(item: TokenStream) -> TokenStream {
    expand(item, authoring::derive_fields)
}
