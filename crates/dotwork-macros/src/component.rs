//! `#[derive(Component)]`, `#[derive(BufferElement)]` and `#[derive(Event)]`.
//!
//! The store handles values without knowing their Rust types, so each type describes itself with a
//! `Descriptor`: its name, its flags and what can be done with its values. These derives write the
//! function that builds the descriptor from the item's options. Unless the item is `opaque`, they
//! also derive `Data`, which gives it a schema.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{DeriveInput, Expr, Ident, LitStr, Path, parse_quote};

use crate::crate_path::ecs_path;
use crate::{data, nominal_layout};

const COMPONENT_FLAGS: &[&str] =
    &["enableable", "tracked", "cleanup", "shared", "chunk", "opaque", "transient", "read_only"];
const BUFFER_FLAGS: &[&str] = &["enableable", "tracked", "cleanup", "opaque", "transient"];
const EVENT_FLAGS: &[&str] = &["opaque", "transient"];

/// Pairs of flags that cannot go together, and why.
const CONFLICTS: &[(&str, &str, &str)] = &[
    ("shared", "chunk", "a value is either shared or per chunk"),
    ("shared", "enableable", "only a per-entity component has an enable bit"),
    ("chunk", "enableable", "only a per-entity component has an enable bit"),
    ("shared", "tracked", "only a per-entity component has stamps for each entity"),
    ("chunk", "tracked", "only a per-entity component has stamps for each entity"),
    ("shared", "opaque", "shared values are compared by their fields"),
];

/// The contents of `#[component(..)]`, `#[buffer(..)]` or `#[event(..)]`.
#[derive(Default)]
struct DescriptorOptions {
    flags: Vec<Ident>,
    name: Option<LitStr>,
    former_names: Vec<LitStr>,
    migrate: Option<Path>,
    describe: Vec<Path>,
    /// How many elements a buffer keeps inside the chunk. It is `None` for a component or an event.
    inline: Option<Expr>,
}

impl DescriptorOptions {
    /// Reads each attribute called `attribute_name`. `flags` lists the options without a value that
    /// this kind of item accepts.
    fn parse(input: &DeriveInput, attribute_name: &str, flags: &[&str]) -> syn::Result<Self> {
        if let Some(lifetime) = input.generics.lifetimes().next() {
            let message = "a world owns its data, so this type cannot borrow; store an owned value";
            return Err(syn::Error::new_spanned(lifetime, message));
        }
        let is_buffer = attribute_name == "buffer";
        let mut options = Self { inline: is_buffer.then(|| parse_quote!(8)), ..Self::default() };
        for attribute in input.attrs.iter().filter(|a| a.path().is_ident(attribute_name)) {
            attribute.parse_nested_meta(|option| {
                let word = option.path.require_ident()?;
                match word.to_string().as_str() {
                    "name" => options.name = Some(option.value()?.parse()?),
                    "former_name" => options.former_names.push(option.value()?.parse()?),
                    "migrate" => options.migrate = Some(option.value()?.parse()?),
                    "describe" => options.describe.push(option.value()?.parse()?),
                    "inline" if is_buffer => options.inline = Some(option.value()?.parse()?),
                    // Only Dotwork's own transform types use this option, so the error below does
                    // not list it.
                    "hinted" if attribute_name == "component" => options.flags.push(word.clone()),
                    flag if flags.contains(&flag) => options.flags.push(word.clone()),
                    _ => {
                        let inline = if is_buffer { "`inline`, " } else { "" };
                        return Err(option.error(format!(
                            "unknown option; expected `{}`, {inline}`name`, `former_name` or `migrate`",
                            flags.join("`, `")
                        )));
                    }
                }
                Ok(())
            })?;
        }
        for (first, second, why) in CONFLICTS.iter().filter(|(first, ..)| options.has(first)) {
            if let Some(flag) = options.flags.iter().find(|flag| flag == second) {
                let message = format!("`{first}` and `{second}` cannot be combined: {why}");
                return Err(syn::Error::new_spanned(flag, message));
            }
        }
        Ok(options)
    }

    fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|known| known == flag)
    }

    /// The body of `fn descriptor` for the type `subject`. Without a `name` option the type is
    /// called `default_name`, or, if it is generic, by its Rust name with its arguments.
    fn descriptor(
        &self,
        input: &DeriveInput,
        ecs: &TokenStream,
        subject: TokenStream,
        default_name: String,
    ) -> TokenStream {
        let name = match &self.name {
            Some(name) => quote!(#name),
            None if input.generics.params.is_empty() => quote!(#default_name),
            None => quote!(#ecs::short_type_name::<#subject>()),
        };
        let former_names = &self.former_names;
        let (migrate, describe) = (self.migrate.iter(), &self.describe);
        let schema = if self.has("opaque") {
            let (layout, inline) = (nominal_layout::expression(input, ecs), self.inline.iter());
            quote!(.with_nominal_layout(#layout #(.in_buffer(#inline))*))
        } else {
            quote!(.with_schema())
        };
        let default = self.has("chunk").then(|| quote!(.with_default()));
        let passed_on = ["enableable", "cleanup", "transient"];
        let flags = self.flags.iter().filter(|flag| passed_on.iter().any(|name| flag == name));
        // A macro cannot see which traits a type implements. A `Probe`'s methods therefore resolve
        // to real ones if the type is `Clone` or `Copy`, and to those of `Unsupported` otherwise.
        let probe = quote!(#ecs::Probe::<#subject>(::core::marker::PhantomData));
        quote! {
            use #ecs::Unsupported as _;
            let descriptor = #ecs::Descriptor::<#subject>::new(#name).formerly(&[#(#former_names),*])
                #schema #default #(.#flags())* #(.migrated_by(#migrate))*;
            #(let descriptor = #describe(descriptor);)*
            let descriptor = #probe.offer_clone(descriptor);
            #probe.offer_copy(descriptor)
        }
    }

    /// Gives the item's `Data` impl, which is empty for an opaque item, and a function that turns a
    /// trait's path into `impl<..> Trait for Item<..> where ..`.
    fn data_impl_and_header(
        &self,
        input: &DeriveInput,
        ecs: &TokenStream,
    ) -> syn::Result<(TokenStream, impl Fn(TokenStream) -> TokenStream + use<>)> {
        let (data, mut generics) = match self.has("opaque") {
            true => (TokenStream::new(), input.generics.clone()),
            false => (data::derive(input)?, data::bounded_generics(input, ecs)),
        };
        for param in generics.type_params_mut() {
            param.bounds.push(parse_quote!(::core::marker::Send));
            param.bounds.push(parse_quote!(::core::marker::Sync));
            param.bounds.push(parse_quote!('static));
        }
        let name = input.ident.clone();
        let head = move |trait_path: TokenStream| {
            let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
            quote!(#[automatically_derived] impl #impl_generics #trait_path for #name #type_generics #where_clause)
        };
        Ok((data, head))
    }
}

pub(crate) fn derive_component(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (ecs, options) =
        (ecs_path(&input.attrs)?, DescriptorOptions::parse(input, "component", COMPONENT_FLAGS)?);
    if options.has("shared") && data::skips_fields(input)? {
        let message = "shared values are compared by their fields, so none can be skipped";
        return Err(syn::Error::new_spanned(&input.ident, message));
    }
    let (role, kind) = match (options.has("shared"), options.has("chunk")) {
        (true, _) => (quote!(Shared), quote!(SharedComponent)),
        (_, true) => (quote!(PerChunk), quote!(ChunkComponent)),
        _ => (quote!(PerEntity), quote!(Component)),
    };
    let (data, head) = options.data_impl_and_header(input, &ecs)?;
    let descriptor = options.descriptor(input, &ecs, quote!(Self), input.ident.unraw().to_string());
    let (component_type, kind) = (head(quote!(#ecs::ComponentType)), head(quote!(#ecs::#kind)));
    let enableable = options.has("enableable").then(|| head(quote!(#ecs::Enableable))).into_iter();
    let (read_only, tracked) = (options.has("read_only"), options.has("tracked"));
    let hinted = options.has("hinted").then(|| quote! { const HINTED: bool = true; });
    Ok(quote! {
        #data
        #component_type {
            type Role = #ecs::role::#role;
            const READ_ONLY: bool = #read_only;
            const TRACKED: bool = #tracked;
            #hinted

            fn descriptor() -> #ecs::Descriptor<Self> { #descriptor }
        }
        #kind {}
        #(#enableable {})*
    })
}

pub(crate) fn derive_buffer_element(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (ecs, options) =
        (ecs_path(&input.attrs)?, DescriptorOptions::parse(input, "buffer", BUFFER_FLAGS)?);
    let (data, head) = options.data_impl_and_header(input, &ecs)?;
    let name = format!("Buffer<{}>", input.ident.unraw());
    let descriptor = options.descriptor(input, &ecs, quote!(#ecs::Buffer<Self>), name);
    let inline = &options.inline;
    let tracked = options.has("tracked");
    let element = head(quote!(#ecs::BufferElement));
    let enableable =
        options.has("enableable").then(|| head(quote!(#ecs::EnableableElement))).into_iter();
    Ok(quote! {
        #data
        #element {
            type Inline = [Self; #inline];
            const TRACKED: bool = #tracked;

            fn descriptor() -> #ecs::Descriptor<#ecs::Buffer<Self>> { #descriptor }
        }
        #(#enableable {})*
    })
}

pub(crate) fn derive_event(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (ecs, options) =
        (ecs_path(&input.attrs)?, DescriptorOptions::parse(input, "event", EVENT_FLAGS)?);
    let (data, head) = options.data_impl_and_header(input, &ecs)?;
    let descriptor = options.descriptor(input, &ecs, quote!(Self), input.ident.unraw().to_string());
    let event = head(quote!(#ecs::Event));
    Ok(quote! {
        #data
        #event {
            fn descriptor() -> #ecs::Descriptor<Self> { #descriptor }
        }
    })
}
