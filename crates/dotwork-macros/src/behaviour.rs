//! `#[behaviour]` and `#[startup]`. Each leaves its item as it is, and registers it for
//! `Behaviours::discover` in the way that the `system` module describes.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::Parser;
use syn::{Item, Path, parse_quote};

pub(crate) fn expand_behaviour(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, &[], |item, _, _| match item {
        Item::Impl(block) if block.trait_.is_some() && block.generics.params.is_empty() => {
            let ty = &block.self_ty;
            Ok((quote!(#ty), quote!(add::<#ty>())))
        }
        _ => Err("`#[behaviour]` goes on the `impl Behaviour` of a type that is not generic"),
    })
}

pub(crate) fn expand_startup(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, &["before_scene"], |item, api, is_early| match item {
        Item::Fn(function) => {
            let name = &function.sig.ident;
            let moment = if is_early { quote!(BeforeScene) } else { quote!(AfterScene) };
            Ok((quote!(#name), quote!(add_startup(#api::Startup::#moment, #name))))
        }
        _ => Err("`#[startup]` goes on a function that takes `&mut World`"),
    })
}

/// The part that the two macros share. `describe` gets the item, the path of the `behaviour` module
/// and whether one of `flags` was given. It returns the item's name, and the call of a `Behaviours`
/// method that adds the item.
fn expand(
    options: TokenStream,
    item: TokenStream,
    flags: &[&str],
    describe: fn(&Item, &TokenStream, bool) -> Result<(TokenStream, TokenStream), &'static str>,
) -> TokenStream {
    let submission = || {
        let (mut root, mut is_flagged): (Path, bool) = (parse_quote!(::dotwork), false);
        let parser = syn::meta::parser(|option| {
            match option.path.require_ident()?.to_string().as_str() {
                "crate" => root = Path::parse_mod_style(option.value()?)?,
                flag if flags.contains(&flag) => is_flagged = true,
                _ => {
                    let known = [flags, &["crate"]].concat().join("` or `");
                    return Err(option.error(format!("unknown option; expected `{known}`")));
                }
            }
            Ok(())
        });
        parser.parse2(options)?;
        let (item, api): (Item, TokenStream) =
            (syn::parse2(item.clone())?, quote!(#root::behaviour));
        let (name, call) =
            describe(&item, &api, is_flagged).map_err(|why| syn::Error::new_spanned(&item, why))?;
        Ok(crate::system::submitted(quote! {
            #api::__discover::inventory::submit! {
                #api::__discover::Discovered {
                    name: ::core::stringify!(#name),
                    module: ::core::module_path!(),
                    add: |behaviours| { behaviours.#call; },
                }
            }
        }))
    };
    let submission = submission().unwrap_or_else(syn::Error::into_compile_error);
    quote!(#item #submission)
}
