//! `#[derive(Data)]`: a type's schema, encoding and entity references, field by field.
//!
//! Each generated method calls the same method of `Data` on every saved field, in the order of
//! declaration. A struct is handled as an enum with one variant, except that no variant number is
//! encoded. The derives in `component` and `relation` include this one.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Attribute, DeriveInput, Ident, LitStr, Member, Type, parse_quote};

use crate::crate_path::ecs_path;
use crate::nominal_layout;

/// The fields of a struct or of one variant.
struct StructOrVariant<'a> {
    /// `Self` or `Self::Variant`.
    path: TokenStream,
    name: String,
    former_names: Vec<LitStr>,
    saved: Vec<SavedField<'a>>,
    skipped: Vec<Member>,
}

/// A field that is part of the schema, which is any without `#[data(skip)]`.
struct SavedField<'a> {
    member: Member,
    /// The variable to which [`StructOrVariant::pattern`] binds the field.
    binding: Ident,
    name: String,
    former_names: Vec<LitStr>,
    ty: &'a Type,
}

/// The contents of `#[data(..)]` on a field or a variant.
#[derive(Default)]
struct DataOptions {
    skip: bool,
    former_names: Vec<LitStr>,
}

fn parse_options(attributes: &[Attribute]) -> syn::Result<DataOptions> {
    let mut options = DataOptions::default();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("data")) {
        attribute.parse_nested_meta(|option| {
            if option.path.is_ident("skip") {
                options.skip = true;
            } else if option.path.is_ident("former_name") {
                options.former_names.push(option.value()?.parse()?);
            } else {
                return Err(
                    option.error("unknown option; expected `skip` or `former_name = \"..\"`")
                );
            }
            Ok(())
        })?;
    }
    Ok(options)
}

impl<'a> StructOrVariant<'a> {
    fn new(path: TokenStream, name: &Ident, fields: &'a syn::Fields) -> syn::Result<Self> {
        let name = name.unraw().to_string();
        let mut case =
            Self { path, name, former_names: Vec::new(), saved: Vec::new(), skipped: Vec::new() };
        for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
            let DataOptions { skip, former_names } = parse_options(&field.attrs)?;
            if skip {
                case.skipped.push(member);
                continue;
            }
            let name =
                field.ident.as_ref().map_or(index.to_string(), |name| name.unraw().to_string());
            let binding = format_ident!("__field{index}");
            case.saved.push(SavedField { member, binding, name, former_names, ty: &field.ty });
        }
        Ok(case)
    }

    /// A pattern that binds every saved field to a variable.
    fn pattern(&self) -> TokenStream {
        let path = &self.path;
        let bindings =
            self.saved.iter().map(|SavedField { member, binding, .. }| quote!(#member: #binding));
        quote!(#path { #(#bindings,)* .. })
    }

    /// An expression that lists the saved fields for the schema. Each has a default, for old files
    /// that lack the field: its value in the struct's `Default`, or else its own type's default.
    fn shape(&self, ecs: &TokenStream, in_struct: bool) -> TokenStream {
        let fields = self.saved.iter().map(|SavedField { member, name, former_names, ty, .. }| {
            let probe = |ty: TokenStream| quote!(#ecs::Probe::<#ty>(::core::marker::PhantomData).default_value());
            let (of_whole, of_field) = (probe(quote!(Self)), probe(quote!(#ty)));
            let encode = |value: TokenStream| quote!(#ecs::Encoded::of::<#ty>(&#value));
            let (from_whole, from_field) = (encode(quote!(whole.#member)), encode(quote!(field)));
            let mut default = quote!(#of_field.map(|field| #from_field));
            if in_struct {
                default = quote!(#of_whole.map(|whole| #from_whole).or_else(|| #default));
            }
            quote!(#ecs::Field::of::<#ty>(#name).formerly(&[#(#former_names),*]).with_default(|| #default))
        });
        quote!(::std::vec![#(#fields),*])
    }

    /// An expression that decodes the saved fields from `__input`, and defaults the skipped ones.
    fn construct(&self) -> TokenStream {
        let Self { path, skipped, .. } = self;
        let saved = self.saved.iter().map(|SavedField { member, name, ty, .. }| {
            quote!(#member: __input.read_field::<#ty>(#name)?)
        });
        quote!(#path { #(#saved,)* #(#skipped: ::core::default::Default::default(),)* })
    }

    /// Statements that call a method of `Data` on each field that [`pattern`](Self::pattern) bound.
    fn for_each(
        &self,
        ecs: &TokenStream,
        method: TokenStream,
        argument: TokenStream,
    ) -> TokenStream {
        let calls = self.saved.iter().map(|SavedField { binding, ty, .. }| {
            quote!(<#ty as #ecs::Data>::#method(#binding, #argument);)
        });
        quote!(#(#calls)*)
    }

    /// A constant expression that is true if the struct's memory equals its encoding: every field
    /// is plain, and they follow each other in declared order with no padding. Whole columns of
    /// such a type are copied to and from files at once.
    fn is_plain(&self, ecs: &TokenStream) -> TokenStream {
        let mut end = quote!(0);
        let mut checks = Vec::new();
        for SavedField { member, ty, .. } in &self.saved {
            checks.push(quote!(<#ty as #ecs::Data>::PLAIN.is_some()));
            checks.push(quote!(::core::mem::offset_of!(Self, #member) == #end));
            end = quote!(#end + ::core::mem::size_of::<#ty>());
        }
        quote!(#(#checks &&)* ::core::mem::size_of::<Self>() == #end)
    }
}

/// The struct itself, or each variant of the enum.
fn cases(input: &DeriveInput) -> syn::Result<Vec<StructOrVariant<'_>>> {
    match &input.data {
        syn::Data::Struct(data) => {
            Ok(vec![StructOrVariant::new(quote!(Self), &input.ident, &data.fields)?])
        }
        syn::Data::Enum(data) if (1..=usize::from(u16::MAX)).contains(&data.variants.len()) => {
            let mut cases = Vec::new();
            for variant @ syn::Variant { ident, fields, attrs, .. } in &data.variants {
                let DataOptions { skip, former_names } = parse_options(attrs)?;
                if skip {
                    return Err(syn::Error::new_spanned(variant, "only a field can be skipped"));
                }
                cases.push(StructOrVariant {
                    former_names,
                    ..StructOrVariant::new(quote!(Self::#ident), ident, fields)?
                });
            }
            Ok(cases)
        }
        _ => Err(syn::Error::new_spanned(
            &input.ident,
            "only a struct, or an enum with 1 to 65,535 variants, can have a schema; a component \
             can go without one by `#[component(opaque)]`",
        )),
    }
}

/// Whether any field has `#[data(skip)]`.
pub(crate) fn skips_fields(input: &DeriveInput) -> syn::Result<bool> {
    Ok(cases(input)?.iter().any(|case| !case.skipped.is_empty()))
}

/// The item's generics, with `Data` required of each type parameter.
pub(crate) fn bounded_generics(input: &DeriveInput, ecs: &TokenStream) -> syn::Generics {
    let mut generics = input.generics.clone();
    generics.type_params_mut().for_each(|param| param.bounds.push(parse_quote!(#ecs::Data)));
    generics
}

pub(crate) fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (ecs, name, cases) = (ecs_path(&input.attrs)?, &input.ident, cases(input)?);
    let patterns: Vec<TokenStream> = cases.iter().map(StructOrVariant::pattern).collect();
    let encode = cases.iter().map(|case| case.for_each(&ecs, quote!(encode), quote!(__output)));
    let map = cases.iter().map(|case| case.for_each(&ecs, quote!(map_entities), quote!(__map)));
    let types: Vec<&Type> =
        cases.iter().flat_map(|case| &case.saved).map(|field| field.ty).collect();
    let skips = skips_fields(input)?;
    let layout = nominal_layout::expression(input, &ecs);

    let (shape, prefixes, decode, plain) = if let syn::Data::Struct(_) = input.data {
        let case = &cases[0];
        let (fields, construct) = (case.shape(&ecs, true), case.construct());
        // A struct with no saved fields is encoded like `()`, as one byte.
        let is_empty = case.saved.is_empty();
        let prefix = is_empty.then(|| quote!(__output.write(&());));
        let read_prefix = is_empty.then(|| quote!(__input.read_unit()?;));
        let plain = if case.skipped.is_empty() { case.is_plain(&ecs) } else { quote!(false) };
        (quote!(Struct(#fields)), vec![quote!(#prefix)], quote!(#read_prefix #construct), plain)
    } else {
        let variants = cases.iter().map(|case @ StructOrVariant { name, former_names, .. }| {
            let fields = case.shape(&ecs, false);
            quote!(#ecs::Variant::new(#name, #fields).formerly(&[#(#former_names),*]))
        });
        let prefixes = (0..cases.len() as u16).map(|index| quote!(__output.write(&#index);));
        let (count, indices, constructs) =
            (cases.len(), 0..cases.len(), cases.iter().map(StructOrVariant::construct));
        let decode = quote! {
            match __input.read_variant(#count)? {
                #(#indices => #constructs,)*
                _ => ::core::unreachable!("`read_variant` checks the index"),
            }
        };
        (quote!(Enum(::std::vec![#(#variants),*])), prefixes.collect(), decode, quote!(false))
    };

    let generics = bounded_generics(input, &ecs);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #impl_generics #ecs::Data for #name #type_generics #where_clause {
            const HAS_ENTITIES: bool = false #(| <#types as #ecs::Data>::HAS_ENTITIES)*;
            const SKIPS_FIELDS: bool = #skips #(| <#types as #ecs::Data>::SKIPS_FIELDS)*;
            const PLAIN: ::core::option::Option<#ecs::Plain<Self>> = {
                let holds = #plain;
                // SAFETY: `holds` says that plain fields fill the struct in their encoded order.
                unsafe { #ecs::Plain::when(holds) }
            };

            fn shape() -> #ecs::Shape {
                use #ecs::Unsupported as _;
                #ecs::Shape::#shape
            }

            fn nominal_layout() -> #ecs::NominalLayout {
                use #ecs::Unsupported as _;
                #layout
            }

            #[inline]
            fn encode(&self, __output: &mut #ecs::Encoder) {
                match self { #(#patterns => { #prefixes #encode })* }
            }

            #[inline]
            fn decode(__input: &mut #ecs::Decoder<'_>) -> ::core::result::Result<Self, #ecs::DataError> {
                ::core::result::Result::Ok({ #decode })
            }

            fn map_entities(&mut self, __map: &mut dyn ::core::ops::FnMut(#ecs::Entity) -> #ecs::Entity) {
                match self { #(#patterns => { #map })* }
            }
        }
    })
}
