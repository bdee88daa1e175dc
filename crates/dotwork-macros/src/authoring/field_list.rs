//! The code that the authoring derives generate for the fields of one struct or variant.
//!
//! Each method of [`FieldList`] returns a fragment for one method of the `AuthoringField` trait.
//! The variables in them that start with `__` are that method's parameters, which the parent module
//! declares. *Packing* writes fields in a quick binary form, which snapshots and checksums use.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Ident, Lit, Member, RangeLimits, Type};

use super::attributes::FieldOptions;

/// The fields of a struct or variant.
pub(super) struct FieldList<'a> {
    /// The path of the `__authoring` module.
    api: &'a TokenStream,
    fields: Vec<ParsedField<'a>>,
    /// Whether this is a tuple of one field, such as `Metres(f32)`, which files write as that field
    /// alone.
    pub(super) is_wrapper: bool,
}

struct ParsedField<'a> {
    member: Member,
    /// The name in files; empty in a wrapper.
    name: String,
    /// What patterns bind the field to.
    binding: Ident,
    ty: &'a Type,
    options: FieldOptions,
}

impl<'a> FieldList<'a> {
    pub(super) fn parse(fields: &'a syn::Fields, api: &'a TokenStream) -> syn::Result<Self> {
        let is_wrapper = matches!(fields, syn::Fields::Unnamed(_));
        let mut list = Self { api, fields: Vec::new(), is_wrapper };
        for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
            let name = field.ident.as_ref().map(|ident| ident.unraw().to_string());
            let field = ParsedField {
                member,
                name: name.unwrap_or_default(),
                binding: format_ident!("__field_{index}"),
                ty: &field.ty,
                options: FieldOptions::parse(&field.attrs)?,
            };
            if !is_wrapper
                && !field.options.skip
                && let Some(other) = list.find(&field.name)
            {
                let other = other.to_token_stream();
                let message = format!(
                    "files cannot tell this field from `{other}`, since case and underscores do \
                     not count; rename one"
                );
                return Err(syn::Error::new_spanned(field.member, message));
            }
            list.fields.push(field);
        }
        if is_wrapper && (fields.len() != 1 || list.serialized().count() != 1) {
            let message = "files know fields by name; name these, or keep exactly one";
            return Err(syn::Error::new_spanned(fields, message));
        }
        Ok(list)
    }

    /// The fields without `#[field(skip)]`.
    fn serialized(&self) -> impl Iterator<Item = &ParsedField<'a>> {
        self.fields.iter().filter(|field| !field.options.skip)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.serialized().next().is_none()
    }

    /// The serialized field that `name` would mean in a file.
    pub(super) fn find(&self, name: &str) -> Option<&Member> {
        let field =
            self.serialized().find(|field| folded_name(&field.name) == folded_name(name))?;
        Some(&field.member)
    }

    /// The first `#[field(default = ..)]` among the fields, for an error to point at.
    pub(super) fn first_default(&self) -> Option<&Expr> {
        self.fields.iter().find_map(|field| field.options.default.as_ref())
    }

    /// `{ a: default, .. }`, to follow the name of the struct or variant.
    pub(super) fn initial(&self) -> TokenStream {
        let members = self.fields.iter().map(|field| &field.member);
        let values = self.fields.iter().map(|field| self.initial_of(field));
        quote!({ #(#members: #values),* })
    }

    fn initial_of(&self, ParsedField { ty, options, .. }: &ParsedField<'_>) -> TokenStream {
        match &options.default {
            Some(default) => default_value(default, ty),
            None if options.skip => {
                quote_spanned!(ty.span()=> <#ty as ::core::default::Default>::default())
            }
            None => self.call(ty, quote!(initial())),
        }
    }

    /// Statements that pack the fields into `__output`.
    pub(super) fn write_packed(&self) -> TokenStream {
        let writes = self.serialized().map(|ParsedField { ty, binding, .. }| {
            self.call(ty, quote!(write_packed(#binding, __output)))
        });
        quote!({ #(#writes;)* })
    }

    /// As [`initial`](Self::initial), with the serialized fields read from `__input`.
    pub(super) fn read_packed(&self) -> TokenStream {
        let members = self.fields.iter().map(|field| &field.member);
        let values = self.fields.iter().map(|field| match field.options.skip {
            true => self.initial_of(field),
            false => self.call(field.ty, quote!(read_packed(__input)?)),
        });
        quote!({ #(#members: #values),* })
    }

    /// An expression for a struct whose skipped fields come from its `Default`, and whose other
    /// fields are unpacked from `__input`.
    pub(super) fn read_packed_over_default(&self) -> TokenStream {
        let members = self.serialized().map(|field| &field.member);
        let values = self.serialized().map(|it| self.call(it.ty, quote!(read_packed(__input)?)));
        quote!({
            #[allow(unused_mut)]
            let mut __made = <Self as ::core::default::Default>::default();
            #(__made.#members = #values;)*
            __made
        })
    }

    /// `{ a: binding, .. }`, which [`read`](Self::read) and [`write`](Self::write) need in scope.
    pub(super) fn pattern(&self) -> TokenStream {
        let members = self.serialized().map(|field| &field.member);
        let bindings = self.serialized().map(|field| &field.binding);
        quote!({ #(#members: #bindings,)* .. })
    }

    /// A constant slice of `FieldInfo`.
    pub(super) fn infos(&self) -> TokenStream {
        let api = self.api;
        let infos = self.serialized().map(|ParsedField { name, ty, options, .. }| {
            let FieldOptions { former_names, text_area, hidden, .. } = options;
            let (header, tooltip) =
                (option_tokens(&options.header), option_tokens(&options.tooltip));
            let range = option_tokens(&options.range.as_ref().map(|range| {
                let end = |end: &Option<Box<Expr>>| option_tokens(&end.as_ref().map(|e| to_f64(e)));
                let (min, max) = (end(&range.start), end(&range.end));
                let includes_max = matches!(range.limits, RangeLimits::Closed(_));
                quote!(#api::NumberRange::new::<#ty>(#min, #max, #includes_max))
            }));
            quote!({
                let mut __info = #api::FieldInfo::new::<#ty>(#name);
                __info.former_names = &[#(#former_names),*];
                __info.header = #header;
                __info.tooltip = #tooltip;
                __info.range = #range;
                __info.text_area = #text_area;
                __info.hidden = #hidden;
                __info
            })
        });
        quote!(&[#(#infos),*])
    }

    /// The `FieldKind` of a struct whose `FieldInfo`s are `infos`.
    pub(super) fn kind(&self, infos: &TokenStream) -> TokenStream {
        let api = self.api;
        if self.is_wrapper {
            self.call(self.fields[0].ty, quote!(kind()))
        } else {
            quote!(#api::FieldKind::Struct(#infos))
        }
    }

    /// An expression that overwrites the fields that `__value` mentions, through `__reader`.
    pub(super) fn read(&self, infos: &TokenStream) -> TokenStream {
        let reads = self.serialized().map(|ParsedField { ty, binding, .. }| {
            self.call(ty, quote!(read(#binding, __value, __reader)))
        });
        if self.is_wrapper {
            return quote!(__reader.field(&(#infos)[0], |__reader| #(#reads)*));
        }
        let indices = 0..self.serialized().count();
        quote!(__reader.fields(__value, #infos, &mut |__index, __value, __reader| match __index {
            #(#indices => #reads,)*
            _ => ::core::result::Result::Ok(()),
        }))
    }

    /// An expression for the fields as a `SourceValue`, the untyped form of scene text.
    pub(super) fn write(&self) -> TokenStream {
        let api = self.api;
        let values = (self.serialized())
            .map(|ParsedField { ty, binding, .. }| self.call(ty, quote!(to_value(#binding))));
        if self.is_wrapper {
            return quote!(#(#values)*);
        }
        let names = self.serialized().map(|field| &field.name);
        quote!(#api::table([#((#names, #values)),*]))
    }

    /// An expression for the name of a skipped field, if there is one here or nested in a field.
    pub(super) fn skipped(&self) -> TokenStream {
        if let Some(ParsedField { name, .. }) = self.fields.iter().find(|field| field.options.skip)
        {
            return quote!(::core::option::Option::Some(#name));
        }
        let inner = (self.serialized())
            .map(|ParsedField { ty, binding, .. }| self.call(ty, quote!(skipped_field(#binding))));
        quote!(::core::option::Option::None #(.or(#inner))*)
    }

    /// A call of an `AuthoringField` method, written so that a missing impl is reported at the type.
    fn call(&self, ty: &Type, call: TokenStream) -> TokenStream {
        let api = self.api;
        quote!(<#ty as #api::AuthoringField>::#call)
    }
}

/// `name` as files compare it, which is without case or underscores.
pub(super) fn folded_name(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

/// The expression `Some(value)` or `None`.
pub(super) fn option_tokens(value: &Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}

/// The sign and the digits of `expression`, if it is an integer literal such as `3` or `-3`.
fn whole_number(expression: &Expr) -> Option<(TokenStream, &syn::LitInt)> {
    match expression {
        Expr::Lit(ExprLit { lit: Lit::Int(number), .. }) => Some((quote!(), number)),
        Expr::Unary(unary) if matches!(unary.op, syn::UnOp::Neg(_)) => {
            whole_number(&unary.expr).map(|(sign, number)| (quote!(-#sign), number))
        }
        _ => None,
    }
}

/// `expression`, with a whole-number literal respelled as a float.
fn as_float(expression: &Expr) -> TokenStream {
    let Some((sign, number)) = whole_number(expression) else { return quote!(#expression) };
    let float = syn::LitFloat::new(&format!("{}.0", number.base10_digits()), Span::call_site());
    quote!(#sign #float)
}

fn to_f64(expression: &Expr) -> TokenStream {
    let float = as_float(expression);
    quote!({ let __end = #float; __end as f64 })
}

/// Lets defaults be written as scene text has them: `3` for a float, `"cube"` for a `String` and
/// `[1, 1, 1]` for a vector.
fn default_value(default: &Expr, ty: &Type) -> TokenStream {
    let last_segment = if let Type::Path(ty) = ty { ty.path.segments.last() } else { None };
    let is_one_of =
        |names: &[&str]| last_segment.is_some_and(|s| names.iter().any(|n| s.ident == n));
    match default {
        Expr::Array(array) if is_one_of(&["Vec2", "Vec3", "Vec4", "Color"]) => {
            let parts = array.elems.iter().map(as_float);
            quote_spanned!(default.span()=> ::core::convert::From::from([#(#parts),*]))
        }
        Expr::Array(_) | Expr::Lit(ExprLit { lit: Lit::Str(_), .. }) if last_segment.is_some() => {
            quote_spanned!(default.span()=> ::core::convert::From::from(#default))
        }
        _ if is_one_of(&["f32", "f64"]) => as_float(default),
        _ => quote!(#default),
    }
}
