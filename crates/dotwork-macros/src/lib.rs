//! Dotwork's derive and attribute macros. Use them through the `dotwork` crate.
//!
//! Each expands to ordinary trait impls that name everything through `::dotwork`. A crate that
//! renames the dependency says so with `#[dotwork(crate = new_name)]` on the item.

#![forbid(unsafe_code)]

mod authoring;
mod authoring_attributes;
mod authoring_body;
mod behaviour;
mod bundle;
mod component;
mod crate_path;
mod data;
mod members;
mod nominal_layout;
mod relation;
mod simd;
mod system;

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

/// Makes a struct that holds an `Entity` a type of link, whose reverse lists the engine keeps.
#[proc_macro_derive(Relation, attributes(relation, component, data, field, dotwork))]
pub fn derive_relation(item: TokenStream) -> TokenStream {
    expand(item, relation::derive_relation)
}

/// Makes `Buffer<Self>` a component.
#[proc_macro_derive(BufferElement, attributes(buffer, data, dotwork))]
pub fn derive_buffer_element(item: TokenStream) -> TokenStream {
    expand(item, component::derive_buffer_element)
}

/// Makes a struct of components and other bundles into one bundle. Its type then also stands for
/// their types, as in `world.remove::<Knight>(entity)`.
///
/// The fields are moved apart when the bundle is used, so the struct cannot implement `Drop` or be
/// packed. The expansion has `unsafe` code that trusts the crate named by `#[dotwork(crate = ..)]`.
#[proc_macro_derive(Bundle, attributes(dotwork))]
pub fn derive_bundle(item: TokenStream) -> TokenStream {
    expand(item, bundle::derive)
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

/// Makes a struct of query terms into one term. A struct that borrows has one lifetime parameter.
///
/// It also declares the slice form: a struct with the same fields, whose name ends in `Slices`.
#[proc_macro_derive(QueryData, attributes(dotwork))]
pub fn derive_query_data(item: TokenStream) -> TokenStream {
    expand(item, members::derive_query_data)
}

/// Makes a struct of system parameters into one parameter. A struct that borrows has one lifetime
/// parameter, for the parameters themselves; the references in their queries are `'static`.
#[proc_macro_derive(SystemParam, attributes(dotwork))]
pub fn derive_system_param(item: TokenStream) -> TokenStream {
    expand(item, members::derive_system_param)
}

/// Lets `World::add_discovered_systems` find a function, a struct system that has a `Default`, or a
/// `const` group.
///
/// Its options are the methods of `IntoSystem`: `in_group = GROUP`, `before = other`, `after = other`,
/// `requires = Filter`, `named = ".."`, `first`, `last`, `disabled` and `ignore_saved_flag`. It also
/// takes `run_if = condition`, and `in_state`, `on_enter` or `on_leave` with the value of a state.
#[proc_macro_attribute]
pub fn system(options: TokenStream, item: TokenStream) -> TokenStream {
    system::expand(options.into(), item.into()).into()
}

/// Compiles a function twice, for the baseline and for AVX2, so that its plain loops get the vector
/// path too. Unity's counterpart is `[BurstCompile]`. Both forms give the same bits.
///
/// The form is the one that the world has chosen. The function learns it from a parameter that is a
/// `Query`, a `World` or a `Simd`, a reference to one, or a derived `SystemParam` that holds one. So a
/// system with none of those needs a `_: Simd`.
///
/// A marked helper with no such parameter is inlined, and takes the form of its caller. An unmarked
/// one takes that form only if the compiler chooses to inline it.
///
/// A crate that renames the dependency writes `#[simd(crate = new_name)]`.
#[proc_macro_attribute]
pub fn simd(options: TokenStream, item: TokenStream) -> TokenStream {
    simd::expand(options.into(), item.into()).into()
}

/// Lets `Behaviours::discover` find the type of an `impl Behaviour`, so that scenes and saves can
/// name it.
#[proc_macro_attribute]
pub fn behaviour(options: TokenStream, item: TokenStream) -> TokenStream {
    behaviour::expand_behaviour(options.into(), item.into()).into()
}

/// Lets `Behaviours::discover` find a start-up function, which takes `&mut World`. It runs after the
/// first scene's Awake and OnEnable or, with the option `before_scene`, before that scene loads.
#[proc_macro_attribute]
pub fn startup(options: TokenStream, item: TokenStream) -> TokenStream {
    behaviour::expand_startup(options.into(), item.into()).into()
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
