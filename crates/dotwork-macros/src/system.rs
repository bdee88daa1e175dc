//! `#[system]`: leaves the item as it is, and registers it for `World::add_discovered_systems`.
//!
//! The `inventory` crate collects the registrations of the whole program when it is linked. Each
//! holds a function that configures the system, in which every option has become a method call:
//! `#[system(after = steer)]` gives `.after(steer)`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::Parser;
use syn::{Expr, Ident, Item, Path, Type, parse_quote};

pub(crate) fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let submission =
        submission(options, item.clone()).unwrap_or_else(syn::Error::into_compile_error);
    quote!(#item #submission)
}

/// The code that registers the item.
fn submission(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let (mut root, mut calls): (Path, Vec<TokenStream>) = (parse_quote!(::dotwork), Vec::new());
    // These options are methods of extension traits. They are called by their full paths, since the
    // user's own traits may have methods of the same names.
    let mut extensions: Vec<(Ident, Expr)> = Vec::new();
    let parser = syn::meta::parser(|option| {
        let word = option.path.require_ident()?;
        match word.to_string().as_str() {
            "crate" => root = Path::parse_mod_style(option.value()?)?,
            "first" | "last" | "disabled" | "ignore_saved_flag" => calls.push(quote!(.#word())),
            "in_group" | "before" | "after" | "named" => {
                let argument: Expr = option.value()?.parse()?;
                calls.push(quote!(.#word(#argument)));
            }
            "run_if" | "in_state" | "on_enter" | "on_leave" => {
                extensions.push((word.clone(), option.value()?.parse()?));
            }
            "requires" => {
                let filter: Type = option.value()?.parse()?;
                calls.push(quote!(.#word::<#filter>()));
            }
            _ => {
                return Err(option.error(
                    "unknown option; expected `in_group`, `before`, `after`, `requires`, `run_if`, \
                     `in_state`, `on_enter`, `on_leave`, `named`, `first`, `last`, `disabled` or \
                     `ignore_saved_flag`",
                ));
            }
        }
        Ok(())
    });
    parser.parse2(options)?;
    let item: Item = syn::parse2(item)?;
    let (name, value) = match &item {
        Item::Fn(syn::ItemFn { sig: syn::Signature { ident, .. }, .. })
        | Item::Const(syn::ItemConst { ident, .. }) => (ident, quote!(#ident)),
        Item::Struct(syn::ItemStruct { ident, .. }) => {
            (ident, quote!(<#ident as ::core::default::Default>::default()))
        }
        other => {
            let message = "`#[system]` goes on a function, a struct or a `const` group";
            return Err(syn::Error::new_spanned(other, message));
        }
    };
    let config = quote!(#root::__ecs::IntoSystem::into_config(#value) #(#calls)*);
    let config =
        extensions.iter().fold(config, |config, (method, argument)| match method == "run_if" {
            true => quote!(#root::__ecs::RunIf::#method(#config, #argument)),
            false => quote!(#root::state::StateSystem::#method(#config, #argument)),
        });
    Ok(submitted(quote! {
        #root::__ecs::inventory::submit! {
            #root::__ecs::DiscoveredSystem {
                name: ::core::stringify!(#name),
                module: ::core::module_path!(),
                config: || {
                    use #root::__ecs::IntoSystem as _;
                    #config
                },
            }
        }
    }))
}

/// Wraps a call of `inventory::submit` to silence a warning. Some versions of that macro test for a
/// target that older compilers do not know.
pub(crate) fn submitted(call: TokenStream) -> TokenStream {
    quote!(#[allow(unexpected_cfgs)] const _: () = { #call };)
}
