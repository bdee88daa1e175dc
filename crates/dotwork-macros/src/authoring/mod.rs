//! `#[derive(Fields)]` and `#[derive(Authoring)]`: serialized fields, as Unity's `[Serializable]`
//! and `[SerializeField]` give them.
//!
//! These describe a type to people: how it is written in scene text and shown in an inspector.
//! `#[derive(Data)]` is separate, and describes a type's binary encoding in a world.
//!
//! `attributes` parses the options, and `field_list` generates the code for one set of fields. This
//! module puts that code together for a struct, or for all the variants of an enum.

mod attributes;
mod field_list;

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DataEnum, DeriveInput, parse_quote};

use self::attributes::{TypeOptions, VariantOptions};
use self::field_list::{FieldList, folded_name, option_tokens};
use crate::crate_path::crate_path;

/// The bodies of the methods of `AuthoringField`.
struct FieldMethods {
    kind: TokenStream,
    initial: TokenStream,
    read: TokenStream,
    write: TokenStream,
    skipped: TokenStream,
    write_packed: TokenStream,
    read_packed: TokenStream,
}

/// The path of `__authoring`, the hidden module that re-exports all that the expansions name.
fn api_path(input: &DeriveInput) -> syn::Result<TokenStream> {
    let dotwork = crate_path(&input.attrs)?;
    Ok(quote!(#dotwork::__authoring))
}

/// Implements `Authoring`, and with it `AuthoringField` and `Fields`.
pub(crate) fn derive_authoring(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (api, ident) = (api_path(input)?, &input.ident);
    let fields = match &input.data {
        Data::Struct(data) if !matches!(data.fields, syn::Fields::Unnamed(_)) => &data.fields,
        _ => {
            let message = "an authoring component is a struct with named fields; for the type of \
                           one of its fields, use `#[derive(Fields)]`";
            return Err(syn::Error::new_spanned(ident, message));
        }
    };
    if !input.generics.params.is_empty() {
        let message = "an authoring component cannot be generic, since files know it by name alone";
        return Err(syn::Error::new_spanned(&input.generics, message));
    }
    if let Some(field) = FieldList::parse(fields, &api)?.find("enabled") {
        let message = "every component already has an `enabled` switch; rename this field";
        return Err(syn::Error::new_spanned(field, message));
    }
    let fields = derive_fields(input)?;
    Ok(quote! {
        #fields
        #[automatically_derived]
        impl #api::Authoring for #ident {}
        #api::discover!(#ident);
    })
}

/// Implements `AuthoringField` and, for a struct with named fields, `Fields`.
pub(crate) fn derive_fields(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (api, ident) = (api_path(input)?, &input.ident);
    let options = TypeOptions::parse(&input.attrs)?;
    let mut generics = input.generics.clone();
    generics
        .type_params_mut()
        .for_each(|param| param.bounds.push(parse_quote!(#api::AuthoringField)));
    let (parameters, arguments, bounds) = generics.split_for_impl();

    let mut fields_impl = None;
    let mut methods = match &input.data {
        Data::Struct(data) => {
            let list = FieldList::parse(&data.fields, &api)?;
            if let Some(default) = list.first_default().filter(|_| options.uses_default) {
                let message = "the type has `#[fields(default)]`, so give this in its `Default`";
                return Err(syn::Error::new_spanned(default, message));
            }
            let infos = list.infos();
            if list.is_wrapper {
                struct_methods(&list, &quote!(const { #infos }), &options)
            } else {
                let name = options.name.as_ref().map_or(ident.unraw().to_string(), |n| n.value());
                let former_names = &options.former_names;
                fields_impl = Some(quote! {
                    #[automatically_derived]
                    impl #parameters #api::Fields for #ident #arguments #bounds {
                        const NAME: &'static str = #name;
                        const FORMER_NAMES: &'static [&'static str] = &[#(#former_names),*];
                        const FIELDS: &'static [#api::FieldInfo] = #infos;
                    }
                });
                struct_methods(&list, &quote!(<Self as #api::Fields>::FIELDS), &options)
            }
        }
        Data::Enum(data) if !data.variants.is_empty() => enum_methods(data, &api)?,
        _ => {
            let message = "only a struct, or an enum with a variant, can have serialized fields";
            return Err(syn::Error::new_spanned(ident, message));
        }
    };
    if options.uses_default {
        methods.initial = quote!(<Self as ::core::default::Default>::default());
    }
    let FieldMethods { kind, initial, read, write, skipped, write_packed, read_packed } = methods;
    Ok(quote! {
        #fields_impl
        #[automatically_derived]
        #[allow(irrefutable_let_patterns)]
        impl #parameters #api::AuthoringField for #ident #arguments #bounds {
            fn kind() -> #api::FieldKind { #kind }
            fn initial() -> Self { #initial }
            fn read(
                &mut self,
                __value: &#api::SourceValue,
                __reader: &mut #api::Reader<'_>,
            ) -> ::core::result::Result<(), #api::SourceError> { #read }
            fn to_value(&self) -> #api::SourceValue { #write }
            fn skipped_field(&self) -> ::core::option::Option<&'static str> { #skipped }
            #[inline]
            fn write_packed(&self, __output: &mut #api::Packer) { #write_packed }
            #[inline]
            fn read_packed(
                __input: &mut #api::Decoder<'_>,
            ) -> ::core::result::Result<Self, #api::DataError> {
                ::core::result::Result::Ok(#read_packed)
            }
        }
    })
}

/// `infos` is an expression for the struct's slice of `FieldInfo`.
fn struct_methods(
    list: &FieldList<'_>,
    infos: &TokenStream,
    options: &TypeOptions,
) -> FieldMethods {
    let (initial, pattern) = (list.initial(), list.pattern());
    let (read, write, skipped) = (list.read(infos), list.write(), list.skipped());
    let (write_packed, read_packed) = (list.write_packed(), list.read_packed());
    FieldMethods {
        write_packed: quote!(let Self #pattern = self; #write_packed),
        read_packed: match options.uses_default {
            true => list.read_packed_over_default(),
            false => quote!(Self #read_packed),
        },
        kind: list.kind(infos),
        initial: quote!(Self #initial),
        read: quote!(let Self #pattern = self; #read),
        write: quote!(let Self #pattern = self; #write),
        skipped: quote!(let Self #pattern = self; #skipped),
    }
}

/// Each method matches on the variant, and then treats its fields as a struct's.
fn enum_methods(data: &DataEnum, api: &TokenStream) -> syn::Result<FieldMethods> {
    let (mut infos, mut reads, mut writes) = (Vec::new(), Vec::new(), Vec::new());
    let (mut names, mut skips): (Vec<String>, Vec<TokenStream>) = (Vec::new(), Vec::new());
    let (mut packs, mut unpacks): (Vec<TokenStream>, Vec<TokenStream>) = (Vec::new(), Vec::new());
    let mut default = TokenStream::new();
    // Discriminants count up from the last one given, as the compiler's do.
    let (mut base, mut base_index) = (quote!(0), 0);
    for (index, variant) in data.variants.iter().enumerate() {
        let (ident, name) = (&variant.ident, variant.ident.unraw().to_string());
        if names.contains(&folded_name(&name)) {
            let message = "files cannot tell this variant from an earlier one, since case and \
                           underscores do not count; rename one";
            return Err(syn::Error::new_spanned(ident, message));
        }
        names.push(folded_name(&name));
        let VariantOptions { is_default, tooltip, former_names } =
            VariantOptions::parse(&variant.attrs)?;
        let list = FieldList::parse(&variant.fields, api)?;
        let (initial, pattern, fields) = (list.initial(), list.pattern(), list.infos());
        if index == 0 || is_default {
            default = quote!(Self::#ident #initial);
        }
        if let Some((_, discriminant)) = &variant.discriminant {
            (base, base_index) = (quote!((#discriminant) as i128), index);
        }
        let (offset, tooltip) = ((index - base_index) as i128, option_tokens(&tooltip));
        infos.push(quote!({
            let mut __variant = #api::VariantInfo::new(#name, #base + #offset);
            __variant.former_names = &[#(#former_names),*];
            __variant.tooltip = #tooltip;
            __variant.fields = const { #fields };
            __variant
        }));
        let read = list.read(&quote!(__variants[#index].fields));
        reads.push(quote!(#index => {
            if !::core::matches!(self, Self::#ident { .. }) {
                *self = Self::#ident #initial;
            }
            if let (Self::#ident #pattern, ::core::option::Option::Some(__value)) = (self, __data) {
                return #read;
            }
        }));
        let (write, skipped) = (list.write(), list.skipped());
        skips.push(quote!(Self::#ident #pattern => #skipped));
        let (tag, pack, unpack) = (index as u32, list.write_packed(), list.read_packed());
        packs.push(quote!(Self::#ident #pattern => { __output.write(&#tag); #pack }));
        unpacks.push(quote!(#tag => Self::#ident #unpack));
        writes.push(if list.is_empty() {
            quote!(Self::#ident { .. } => ::core::convert::From::from(#name))
        } else {
            quote!(Self::#ident #pattern => #api::table([(#name, #write)]))
        });
    }
    Ok(FieldMethods {
        kind: quote!(#api::FieldKind::Enum(const { &[#(#infos),*] })),
        initial: default,
        read: quote! {
            let #api::FieldKind::Enum(__variants) = <Self as #api::AuthoringField>::kind() else {
                ::core::unreachable!()
            };
            let (__index, __data) = __reader.variant(__value, __variants)?;
            match __index { #(#reads)* _ => {} }
            ::core::result::Result::Ok(())
        },
        write: quote!(match self { #(#writes),* }),
        skipped: quote!(match self { #(#skips),* }),
        write_packed: quote!(match self { #(#packs),* }),
        read_packed: quote!(match __input.read::<::core::primitive::u32>()? {
            #(#unpacks,)*
            _ => return ::core::result::Result::Err(#api::DataError::new("there is no such variant")),
        }),
    })
}
