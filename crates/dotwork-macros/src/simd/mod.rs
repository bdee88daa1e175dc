//! `#[simd]`: moves a function's body into a closure, which `Simd::run` compiles twice, for the
//! baseline instructions and for AVX2. The `loops` module rewrites the body's loops on the way.
//!
//! ```text
//! #[inline(always)]
//! fn advance(movers: Query<..>) {
//!     let simd = /* the world's setting, from the first argument that knows it */;
//!     simd.run(#[inline(always)] move || { let mut movers = movers; /* the body */ })
//! }
//! ```

mod loops;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::parse::Parser;
use syn::{FnArg, Ident, ItemFn, Pat, Path, ReturnType, parse_quote};

pub(crate) fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    // After an error the function is kept as written, so that its callers get no errors of their
    // own.
    rewrite_function(options, item.clone()).unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!(#item #error)
    })
}

fn rewrite_function(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let mut root: Path = parse_quote!(::dotwork);
    let parser = syn::meta::parser(|option| {
        if !option.path.is_ident("crate") {
            return Err(option.error("unknown option; the only one is `crate = path`"));
        }
        root = Path::parse_mod_style(option.value()?)?;
        Ok(())
    });
    parser.parse2(options)?;
    let mut function: ItemFn = syn::parse2(item.clone())
        .map_err(|_| syn::Error::new_spanned(item, "`#[simd]` goes on a function or a method"))?;
    let signature = &mut function.sig;
    if signature.asyncness.is_some() || signature.constness.is_some() {
        let message =
            "`#[simd]` cannot go on an `async` or `const` function; mark one that it calls";
        return Err(syn::Error::new_spanned(&signature.ident, message));
    }

    // Each argument is moved into the closure whole, so that it is dropped when it would have been
    // without the macro. It is also probed for the world's setting: `simd_choice` gives `Some` for
    // a type that knows it, such as a `Query`, and `None` for any other.
    let choice = Ident::new("__simd_choice", Span::mixed_site());
    let (mut probes, mut bindings) = (Vec::new(), Vec::new());
    for (index, input) in signature.inputs.iter_mut().enumerate() {
        let FnArg::Typed(input) = input else { continue };
        let mut hidden = match &*input.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => format_ident!("argument{index}"),
        };
        hidden.set_span(Span::mixed_site());
        let pattern = std::mem::replace(&mut *input.pat, parse_quote!(#hidden));
        let attributes = &input.attrs;
        let probe = quote!((&#root::__ecs::SimdProbe(&#hidden)).simd_choice());
        probes.push(quote!(#(#attributes)* let #choice = #choice.or(#probe);));
        bindings.push(quote! {
            #(#attributes)* #[allow(unused_mut)] let mut #hidden = #hidden;
            #(#attributes)* let #pattern = #hidden;
        });
    }
    // A closure's return type cannot be `impl Trait`; it is then inferred.
    let output = match &signature.output {
        ReturnType::Type(_, ty) if mentions_impl(ty.to_token_stream()) => TokenStream::new(),
        output => output.to_token_stream(),
    };
    let statements = &function.block.stmts;
    let statements = loops::rewritten(quote!(#(#statements)*), &root, 0)?;
    *function.block = parse_quote!({
        #[allow(unused_imports)]
        use #root::__ecs::{KnownSimd as _, QueryLoop as _, UnknownSimd as _};
        let #choice: ::core::option::Option<#root::__ecs::Simd> = ::core::option::Option::None;
        #(#probes)*
        #choice.unwrap_or(#root::__ecs::Simd::BASELINE).run(
            #[inline(always)]
            move || #output { #(#bindings)* #statements },
        )
    });
    if !function.attrs.iter().any(|attribute| attribute.path().is_ident("inline")) {
        function.attrs.push(parse_quote!(#[inline(always)]));
    }
    Ok(function.into_token_stream())
}

fn mentions_impl(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        proc_macro2::TokenTree::Ident(word) => word == "impl",
        proc_macro2::TokenTree::Group(group) => mentions_impl(group.stream()),
        _ => false,
    })
}
