//! `#[derive(Relation)]`, which generates up to three things:
//!
//! - The `Relation` impl, whose constants are the rules of the link type.
//! - The way in which a source stores its links. With one target the link is itself a component.
//!   With several it only needs a schema, because the component is a `Links<Self>` list.
//! - On request, an authoring type and its baker, so that scene files can have such links.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Field, Fields, Ident, LitStr, Member, Path, Type, parse_quote};

use crate::crate_path::{crate_path, ecs_path};
use crate::{component, data};

/// The options of a component that would break a link, and why.
const FORBIDDEN_COMPONENT_OPTIONS: &[(&str, &str)] = &[
    ("shared", "each source has a link of its own"),
    ("chunk", "each source has a link of its own"),
    ("cleanup", "a link ends with its source"),
    ("opaque", "its target must be found when entities are copied or moved"),
    ("transient", "its reverse lists are saved"),
];

/// The contents of `#[relation(..)]`, and the names from `#[component(..)]`.
#[derive(Default)]
struct RelationOptions {
    cardinality: Option<Ident>,
    policy: Option<TokenStream>,
    is_acyclic: bool,
    authoring: Option<Ident>,
    name: Option<LitStr>,
    former_names: Vec<LitStr>,
}

impl RelationOptions {
    fn parse(input: &DeriveInput) -> syn::Result<Self> {
        let mut options = Self::default();
        let named =
            |name: &'static str| input.attrs.iter().filter(move |a| a.path().is_ident(name));
        for attribute in named("relation") {
            attribute.parse_nested_meta(|option| options.parse_relation_option(&option))?;
        }
        for attribute in named("component") {
            attribute.parse_nested_meta(|option| options.parse_component_option(&option))?;
        }
        Ok(options)
    }

    fn parse_relation_option(
        &mut self,
        option: &syn::meta::ParseNestedMeta<'_>,
    ) -> syn::Result<()> {
        let word = option.path.require_ident()?;
        match word.to_string().as_str() {
            "many_to_one" | "one_to_one" | "many_to_many" | "one_to_many" => {
                if let Some(other) = self.cardinality.replace(word.clone()) {
                    return Err(option.error(format!("the relation is already `{other}`")));
                }
            }
            "acyclic" => self.is_acyclic = true,
            "authoring" => self.authoring = Some(option.value()?.parse()?),
            "on_target_destroyed" => {
                let policy: Ident = option.value()?.parse()?;
                self.policy = Some(match policy.to_string().as_str() {
                    "unlink" => quote!(Unlink),
                    "destroy" => quote!(Destroy),
                    "refuse" => quote!(Refuse),
                    _ => {
                        let message = "expected `unlink`, `destroy` or `refuse`";
                        return Err(syn::Error::new_spanned(policy, message));
                    }
                });
            }
            _ => {
                return Err(option.error(
                    "unknown option; expected `many_to_one`, `one_to_one`, `many_to_many`, \
                     `one_to_many`, `on_target_destroyed`, `acyclic` or `authoring`",
                ));
            }
        }
        Ok(())
    }

    fn parse_component_option(
        &mut self,
        option: &syn::meta::ParseNestedMeta<'_>,
    ) -> syn::Result<()> {
        let word = option.path.require_ident()?.to_string();
        if let Some((_, why)) = FORBIDDEN_COMPONENT_OPTIONS.iter().find(|(flag, _)| *flag == word) {
            return Err(option.error(format!("a relation cannot be `{word}`: {why}")));
        }
        match word.as_str() {
            "name" => self.name = Some(option.value()?.parse()?),
            "former_name" => self.former_names.push(option.value()?.parse()?),
            _ if self.has_several_targets() => {
                return Err(option.error(
                    "with several targets the component is `Links<Self>`, which takes only `name` \
                     and `former_name`",
                ));
            }
            // The other options are skipped here, and `derive_component` reads them.
            _ if option.input.peek(syn::Token![=]) => _ = option.value()?.parse::<syn::Expr>()?,
            _ => {}
        }
        Ok(())
    }

    fn has_several_targets(&self) -> bool {
        self.cardinality.as_ref().is_some_and(|word| word.to_string().ends_with("_to_many"))
    }

    fn has_one_source(&self) -> bool {
        self.cardinality.as_ref().is_some_and(|word| word.to_string().starts_with("one_to_"))
    }
}

fn is_entity(field: &Field) -> bool {
    let Type::Path(ty) = &field.ty else { return false };
    ty.path.segments.last().is_some_and(|last| last.ident == "Entity")
}

/// The field that is marked `#[relation(target)]`, or else the only one of type `Entity`.
fn target_of(name: &Ident, fields: &Fields) -> syn::Result<Member> {
    let (mut marked, mut entities) = (Vec::new(), Vec::new());
    for (field, member) in fields.iter().zip(fields.members()) {
        for attribute in field.attrs.iter().filter(|a| a.path().is_ident("relation")) {
            if attribute.parse_args::<Ident>().ok().is_none_or(|word| word != "target") {
                let message = "on a field, the only option is `#[relation(target)]`";
                return Err(syn::Error::new_spanned(attribute, message));
            }
            marked.push((field, member.clone()));
        }
        entities.extend(is_entity(field).then_some((field, member)));
    }
    let candidates = if marked.is_empty() { entities } else { marked };
    let [(field, target)] = &candidates[..] else {
        let message = "a relation needs exactly one target: a single field of type `Entity`, or \
                       one that is marked `#[relation(target)]`";
        return Err(syn::Error::new_spanned(name, message));
    };
    let is_skip = |a: &&syn::Attribute| {
        a.path().is_ident("data") && a.parse_args::<Ident>().is_ok_and(|word| word == "skip")
    };
    match field.attrs.iter().find(is_skip) {
        Some(skip) => Err(syn::Error::new_spanned(skip, "the target cannot be skipped")),
        None => Ok(target.clone()),
    }
}

pub(crate) fn derive_relation(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (root, ecs, ident) = (crate_path(&input.attrs)?, ecs_path(&input.attrs)?, &input.ident);
    let Data::Struct(syn::DataStruct { fields, .. }) = &input.data else {
        return Err(syn::Error::new_spanned(
            ident,
            "a relation is a struct that holds an `Entity`",
        ));
    };
    if !input.generics.params.is_empty() {
        let message = "a relation cannot be generic, since files know it by name alone";
        return Err(syn::Error::new_spanned(&input.generics, message));
    }
    let (options, target) = (RelationOptions::parse(input)?, target_of(ident, fields)?);
    let api = quote!(#root::relation);
    let (storage, holder) = match options.has_several_targets() {
        true => (data::derive(input)?, quote!(#api::Links<Self>)),
        false => {
            let mut input = input.clone();
            input
                .attrs
                .push(parse_quote!(#[component(read_only, describe = #api::describe_holder)]));
            let mut storage = component::derive_component(&input)?;
            storage.extend(quote! {
                #[automatically_derived]
                impl #root::ecs::observer::Route for #ident {
                    fn next(&self) -> impl ::core::iter::Iterator<Item = #ecs::Entity> {
                        ::core::iter::once(self.#target)
                    }
                }
            });
            (storage, quote!(Self))
        }
    };
    let name = options.name.as_ref().map_or(ident.unraw().to_string(), LitStr::value);
    let former_names = &options.former_names;
    let former_lists = former_names.iter().map(|name| format!("dotwork:Sources<{}>", name.value()));
    let policy = options.policy.clone().unwrap_or(quote!(Unlink));
    let (is_exclusive, is_acyclic) = (options.has_one_source(), options.is_acyclic);
    let authoring = authoring_type(input, fields, &target, &options, &root, &name)?;
    Ok(quote! {
        #storage
        #[automatically_derived]
        impl #api::Relation for #ident {
            type Holder = #holder;
            const NAME: &'static str = #name;
            const FORMER_NAMES: &'static [&'static str] = &[#(#former_names),*];
            const FORMER_SOURCES_NAMES: &'static [&'static str] = &[#(#former_lists),*];
            const ON_TARGET_DESTROYED: #api::OnTargetDestroyed = #api::OnTargetDestroyed::#policy;
            const EXCLUSIVE: bool = #is_exclusive;
            const ACYCLIC: bool = #is_acyclic;

            #[inline]
            fn target(&self) -> #ecs::Entity { self.#target }
        }
        #authoring
    })
}

/// If the options ask for one, declares an authoring type and its baker. The type has the link's
/// fields, with a reference to a scene object in place of each `Entity`.
fn authoring_type(
    input: &DeriveInput,
    fields: &Fields,
    target: &Member,
    options: &RelationOptions,
    root: &Path,
    name: &str,
) -> syn::Result<Option<TokenStream>> {
    let Some(authoring) = &options.authoring else { return Ok(None) };
    let (link, visibility) = (&input.ident, &input.vis);
    let (mut declarations, mut values) = (Vec::new(), Vec::new());
    for (field, member) in fields.iter().zip(fields.members()) {
        let label = match &member {
            Member::Named(label) => label.clone(),
            _ if member == *target => format_ident!("target"),
            _ => {
                let message =
                    "scene text needs a name for this field; give the struct named fields";
                return Err(syn::Error::new_spanned(field, message));
            }
        };
        let (ty, value) = match member == *target || is_entity(field) {
            true => (
                quote!(#root::authoring::ObjectRef),
                quote!(baker.entity_of(this.#label, #root::bake::TransformUsage::NONE)),
            ),
            false => {
                (field.ty.to_token_stream(), quote!(::core::clone::Clone::clone(&this.#label)))
            }
        };
        let kept = |a: &&syn::Attribute| a.path().is_ident("field") || a.path().is_ident("doc");
        let (attributes, visibility) = (field.attrs.iter().filter(kept), &field.vis);
        declarations.push(quote!(#(#attributes)* #visibility #label: #ty));
        values.push(quote!(#member: #value));
    }
    let make = quote!(#link { #(#values),* });
    let bake = match options.has_several_targets() {
        // An object has one authoring component for each target, but its entity gets a single
        // `Links` list. So the first of those components bakes them all.
        true => quote! {
            let object = baker.object();
            let all = || object.components::<Self>();
            if !all().next().is_some_and(|first| ::core::ptr::eq(first, self)) {
                return ::core::result::Result::Ok(());
            }
            let links: #root::relation::Links<#link> = all().map(|this| #make).collect();
            if links.is_empty() { ::core::result::Result::Ok(()) } else { baker.add(source, links) }
        },
        false => quote! {
            let this = self;
            let link = #make;
            if link.#target.is_null() { ::core::result::Result::Ok(()) } else { baker.add(source, link) }
        },
    };
    let (former_names, about) = (&options.former_names, format!("`{link}` in a scene."));
    Ok(Some(quote! {
        #[doc = #about]
        #[derive(#root::authoring::Authoring)]
        #[dotwork(crate = #root)]
        #[fields(name = #name #(, former_name = #former_names)*)]
        #[allow(missing_docs)]
        #visibility struct #authoring { #(#declarations),* }

        #[automatically_derived]
        impl #root::bake::Bake for #authoring {
            fn bake(
                &self,
                baker: &mut #root::bake::Baker<'_>,
            ) -> ::core::result::Result<(), #root::bake::BakeError> {
                let source = baker.entity(#root::bake::TransformUsage::NONE);
                #bake
            }
        }
    }))
}
