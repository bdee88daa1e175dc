//! `#[derive(QueryData)]` and `#[derive(SystemParam)]`.
//!
//! Tuples already implement both traits. So each derive has the engine fetch the tuple of the
//! struct's fields, and expands to safe code that moves the tuple's parts into the struct.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Data, DeriveInput, Fields, GenericArgument, GenericParam, Generics, Ident, Lifetime,
    PathArguments, Type, parse_quote,
};

use crate::crate_path::ecs_path;

/// Gives `(a, (b, ()))` for the parts `a` and `b`. The traits are implemented for flat tuples only
/// up to some length, but nested pairs can hold any number of fields.
pub(crate) fn nested_tuple(parts: impl DoubleEndedIterator<Item = impl ToTokens>) -> TokenStream {
    parts.rfold(quote!(()), |rest, part| quote!((#part, #rest)))
}

/// A struct that stands for the tuple of its fields.
struct CompositeStruct<'a> {
    input: &'a DeriveInput,
    fields: &'a Fields,
    /// The lifetime parameter that the generated items and methods use for borrowed data.
    borrow: Lifetime,
}

impl<'a> CompositeStruct<'a> {
    fn parse(input: &'a DeriveInput, derive: &str) -> syn::Result<Self> {
        let Data::Struct(data) = &input.data else {
            let message = format!("only a struct can derive `{derive}`");
            return Err(syn::Error::new_spanned(&input.ident, message));
        };
        if let Some(second) = input.generics.lifetimes().nth(1) {
            let message = format!("a `{derive}` struct has one lifetime; use the first here too");
            return Err(syn::Error::new_spanned(second, message));
        }
        Ok(Self {
            input,
            fields: &data.fields,
            borrow: Lifetime::new("'__borrow", Span::call_site()),
        })
    }

    /// The nested tuple of `<Field as trait_path>::name` for each field. If a field's type lacks
    /// the trait, the compiler's error points at that field.
    fn associated(&self, trait_path: &TokenStream, name: &str) -> TokenStream {
        nested_tuple(self.fields.iter().map(|field| {
            let (ty, name) = (&field.ty, Ident::new(name, field.ty.span()));
            quote_spanned!(ty.span()=> <#ty as #trait_path>::#name)
        }))
    }

    /// An expression that builds `target` from the nested tuple `raw`, passing each part through its
    /// field type's `method`.
    fn assembled(&self, target: &Ident, trait_path: &TokenStream, method: &str) -> TokenStream {
        let parts: Vec<Ident> =
            (0..self.fields.len()).map(|at| format_ident!("part{at}")).collect();
        let pattern = nested_tuple(parts.iter());
        let (members, types) = (self.fields.members(), self.fields.iter().map(|field| &field.ty));
        let method = Ident::new(method, Span::call_site());
        quote! {
            let #pattern = raw;
            #target { #(#members: <#types as #trait_path>::#method(#parts)),* }
        }
    }

    /// The struct's type and const parameters, as arguments.
    fn arguments(&self) -> Vec<&Ident> {
        let name = |param: &'a GenericParam| match param {
            GenericParam::Type(param) => Some(&param.ident),
            GenericParam::Const(param) => Some(&param.ident),
            _ => None,
        };
        self.input.generics.params.iter().filter_map(name).collect()
    }

    /// The struct's type, with `lifetime` in place of its own lifetime parameter if it has one.
    fn with_lifetime(&self, lifetime: &Lifetime) -> TokenStream {
        let (name, arguments) = (&self.input.ident, self.arguments());
        let lifetime = self.input.generics.lifetimes().map(|_| lifetime);
        quote!(#name<#(#lifetime,)* #(#arguments),*>)
    }

    /// The struct's generics, with every type parameter `'static`.
    fn generics(&self) -> Generics {
        let mut generics = self.input.generics.clone();
        generics.type_params_mut().for_each(|param| param.bounds.push(parse_quote!('static)));
        generics
    }

    /// Refuses a field such as `Query<'a, &'a Health>`, which must be `Query<'a, &'static Health>`.
    /// The compiler would refuse it too, but with an obscure error about the generated code.
    fn refuse_borrowed_terms(&self) -> syn::Result<()> {
        let Some(own) = self.input.generics.lifetimes().next() else { return Ok(()) };
        let own = own.lifetime.to_string();
        for field in self.fields {
            let Type::Path(path) = &field.ty else { continue };
            let query =
                path.path.segments.last().filter(|it| it.ident == "Query" || it.ident == "Lookup");
            let Some(PathArguments::AngleBracketed(arguments)) = query.map(|it| &it.arguments)
            else {
                continue;
            };
            let borrows = |terms: &&GenericArgument| {
                let text = quote!(#terms).to_string();
                text.split(|c: char| !(c.is_alphanumeric() || "_'".contains(c)))
                    .any(|word| word == own)
            };
            if let Some(terms) = arguments.args.iter().skip(1).find(borrows) {
                let message =
                    format!("write `'static` for `{own}` in a query's terms; they only name types");
                return Err(syn::Error::new_spanned(terms, message));
            }
        }
        Ok(())
    }

    /// Declares the struct that a loop over slices gets: it has the same fields, and each holds a
    /// slice of rows where the original holds one row.
    fn slices_struct(&self, name: &Ident, query_data: &TokenStream) -> TokenStream {
        let mut generics = self.generics();
        let own = generics.lifetimes().next().map(|param| param.lifetime.clone());
        let lifetime = own.unwrap_or_else(|| {
            let borrow = &self.borrow;
            generics.params.insert(0, parse_quote!(#borrow));
            borrow.clone()
        });
        let fields = self.fields.iter().map(|field| {
            let (visibility, name, ty) = (&field.vis, field.ident.iter(), &field.ty);
            let docs = field.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
            quote_spanned! {ty.span()=>
                #(#docs)* #visibility #(#name:)* <#ty as #query_data>::Slices<#lifetime>
            }
        });
        let where_clause = &generics.where_clause;
        let body = match self.fields {
            Fields::Named(_) => quote!(#where_clause { #(#fields),* }),
            _ => quote!((#(#fields),*) #where_clause;),
        };
        let visibility = &self.input.vis;
        let doc = format!("The slice form of `{}`.", self.input.ident);
        quote!(#[doc = #doc] #[allow(dead_code)] #visibility struct #name #generics #body)
    }
}

pub(crate) fn derive_query_data(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (ecs, composite) = (ecs_path(&input.attrs)?, CompositeStruct::parse(input, "QueryData")?);
    if composite.fields.is_empty() {
        let message = "a query struct needs a field; to fetch nothing, use `()`";
        return Err(syn::Error::new_spanned(&input.ident, message));
    }
    let (name, query_data) = (&input.ident, quote!(#ecs::QueryData));
    let slices_name = format_ident!("{name}Slices");
    let slices_struct = composite.slices_struct(&slices_name, &query_data);
    let (fetch, item_type) =
        (composite.associated(&query_data, "Fetch"), composite.with_lifetime(&composite.borrow));
    let static_type = composite.with_lifetime(&parse_quote!('static));
    let item = composite.assembled(name, &query_data, "item");
    let slices = composite.assembled(&slices_name, &query_data, "slices");
    let (generics, arguments, borrow) =
        (composite.generics(), composite.arguments(), &composite.borrow);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Ok(quote! {
        #slices_struct

        #[automatically_derived]
        impl #impl_generics #query_data for #name #type_generics #where_clause {
            type Fetch = #fetch;
            type Static = #static_type;
            type Item<#borrow> = #item_type;
            type Slices<#borrow> = #slices_name<#borrow, #(#arguments),*>;

            #[inline(always)]
            fn item<#borrow>(raw: #ecs::RawItem<#borrow, Self>) -> Self::Item<#borrow> { #item }

            #[inline(always)]
            fn slices<#borrow>(raw: #ecs::RawSlices<#borrow, Self>) -> Self::Slices<#borrow> { #slices }
        }
    })
}

pub(crate) fn derive_system_param(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (ecs, composite) = (ecs_path(&input.attrs)?, CompositeStruct::parse(input, "SystemParam")?);
    composite.refuse_borrowed_terms()?;
    let (name, system_param) = (&input.ident, quote!(#ecs::SystemParam));
    let (state, item_type) = (
        composite.associated(&system_param, "ParamState"),
        composite.with_lifetime(&composite.borrow),
    );
    let assemble = composite.assembled(name, &system_param, "assemble");
    let fields = composite.fields.members();
    let (generics, borrow) = (composite.generics(), &composite.borrow);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #impl_generics #system_param for #name #type_generics #where_clause {
            type ParamState = #state;
            type Item<#borrow> = #item_type;

            #[inline(always)]
            fn assemble<#borrow>(raw: #ecs::RawParam<#borrow, Self>) -> Self::Item<#borrow> { #assemble }
        }

        #[automatically_derived]
        impl #impl_generics #ecs::SimdSource for #name #type_generics #where_clause {
            #[inline(always)]
            fn simd_source(&self) -> ::core::option::Option<#ecs::Simd> {
                #[allow(unused_imports)]
                use #ecs::{KnownSimd as _, UnknownSimd as _};
                ::core::option::Option::None #(.or((&#ecs::SimdProbe(&self.#fields)).simd_choice()))*
            }
        }
    })
}
