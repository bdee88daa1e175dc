//! The path under which generated code finds Dotwork.

use syn::{Attribute, Path, Token, parse_quote};

/// The path given by `#[dotwork(crate = path)]` among `attributes`, or `::dotwork`.
pub(crate) fn crate_path(attributes: &[Attribute]) -> syn::Result<Path> {
    let mut path = parse_quote!(::dotwork);
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("dotwork")) {
        attribute.parse_nested_meta(|option| {
            if !option.path.is_ident("crate") {
                return Err(option.error("unknown option; write `#[dotwork(crate = path)]`"));
            }
            option.input.parse::<Token![=]>()?;
            path = Path::parse_mod_style(option.input)?;
            Ok(())
        })?;
    }
    Ok(path)
}

/// The path of `__ecs`, the hidden module that re-exports all that the ECS derives' expansions
/// name.
pub(crate) fn ecs_path(attributes: &[Attribute]) -> syn::Result<proc_macro2::TokenStream> {
    crate_path(attributes).map(|root| quote::quote!(#root::__ecs))
}
