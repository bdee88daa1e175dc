//! Rewrites the loops of a function that is marked `#[simd]`, so that they can be vectorized.
//!
//! A `for` loop over a query is really two loops, one over runs of rows and one over each run. The
//! optimizer vectorizes only the inner one, and seldom finds it. So each loop is written out:
//!
//! ```text
//! 'runs: while steps.next_run(&mut items) {
//!     loop {
//!         match steps.next_item(&mut items) {
//!             Some(pattern) => { /* the body, unchanged */ }
//!             None => continue 'runs,
//!         }
//!     }
//!     break; // Only the body's own `break` comes here.
//! }
//! ```
//!
//! Any other iterator has one run, and compiles to the loop that it was. A closure that is given to
//! one of a query's own loops is marked to be inlined, however long it is.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{ExprForLoop, Ident, Lifetime, Path, Token};

/// A method whose name starts with one of these calls a closure for each row or run of a query.
const LOOP_METHODS: [&str; 3] = ["for_each", "par_for_each", "schedule"];

/// `code` with its loops rewritten. Macro calls are left alone, since their input need not be Rust.
/// `depth` counts the loops around it, so that each gets a label of its own.
pub(crate) fn rewritten(code: TokenStream, root: &Path, depth: usize) -> syn::Result<TokenStream> {
    let rewrite = |input: ParseStream<'_>| {
        let mut output: Vec<TokenTree> = Vec::new();
        while !input.is_empty() {
            let has_label = input.peek(Lifetime) && input.peek3(Token![for]);
            // `for` also occurs in `impl A for B` and in `for<'a>`, so a trial parse decides.
            if (has_label || input.peek(Token![for])) && input.fork().parse::<ExprForLoop>().is_ok()
            {
                output.extend(nested_loops(input.parse()?, root, depth)?);
                continue;
            }
            let token = match input.parse()? {
                TokenTree::Group(group) if !is_macro_input(&output) => {
                    rewritten_group(&group, &output, root, depth)?.into()
                }
                token => token,
            };
            output.push(token);
        }
        Ok(output.into_iter().collect())
    };
    rewrite.parse2(code)
}

fn rewritten_group(
    group: &Group,
    before: &[TokenTree],
    root: &Path,
    depth: usize,
) -> syn::Result<Group> {
    let mut inside = rewritten(group.stream(), root, depth)?;
    if is_loop_closure(group, before) {
        inside = quote!(#[inline(always)] #inside);
    }
    let mut rewritten = Group::new(group.delimiter(), inside);
    rewritten.set_span(group.span());
    Ok(rewritten)
}

/// Whether the group that follows the tokens `before` is the input of a macro call or definition.
fn is_macro_input(before: &[TokenTree]) -> bool {
    match before {
        [.., TokenTree::Ident(_), TokenTree::Punct(mark)] => mark.as_char() == '!',
        [.., TokenTree::Ident(word), TokenTree::Punct(_), TokenTree::Ident(_)] => {
            word == "macro_rules"
        }
        _ => false,
    }
}

/// Whether `arguments` is a closure that follows `.for_each` or the like.
fn is_loop_closure(arguments: &Group, before: &[TokenTree]) -> bool {
    let [.., TokenTree::Punct(dot), TokenTree::Ident(method)] = before else { return false };
    let method = method.to_string();
    dot.as_char() == '.'
        && arguments.delimiter() == Delimiter::Parenthesis
        && LOOP_METHODS.iter().any(|start| method.starts_with(start))
        && syn::parse2::<syn::ExprClosure>(arguments.stream()).is_ok_and(|it| it.attrs.is_empty())
}

/// Writes one `for` loop out as the two nested loops that the module's documentation shows.
fn nested_loops(original: ExprForLoop, root: &Path, depth: usize) -> syn::Result<TokenStream> {
    let (label, pattern) = (&original.label, &original.pat);
    let source = rewritten(original.expr.to_token_stream(), root, depth + 1)?;
    let body = rewritten(original.body.to_token_stream(), root, depth + 1)?;
    let [items, steps] = ["items", "steps"].map(|name| Ident::new(name, Span::mixed_site()));
    let runs = Lifetime::new(&format!("'__runs{depth}"), Span::mixed_site());
    Ok(quote! {
        match ::core::iter::IntoIterator::into_iter(#source) {
            mut #items => {
                let mut #steps = (&#root::__ecs::SimdProbe(&#items)).loop_steps();
                #runs: while #steps.next_run(&mut #items) {
                    #label loop {
                        match #steps.next_item(&mut #items) {
                            ::core::option::Option::Some(#pattern) => #body,
                            ::core::option::Option::None => continue #runs,
                        }
                    }
                    #[allow(unreachable_code)]
                    { break; }
                }
            }
        }
    })
}
