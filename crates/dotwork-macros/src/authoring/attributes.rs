//! Parses `#[fields(..)]` on a type and `#[field(..)]` on its fields and variants.

use syn::meta::ParseNestedMeta;
use syn::{Attribute, Expr, ExprLit, ExprRange, Lit, LitStr, Meta, Token};

/// The options on a type.
#[derive(Default)]
pub(super) struct TypeOptions {
    pub(super) name: Option<LitStr>,
    pub(super) former_names: Vec<LitStr>,
    /// Whether a value starts from the type's `Default` instead of from each field's default.
    pub(super) uses_default: bool,
}

impl TypeOptions {
    pub(super) fn parse(attributes: &[Attribute]) -> syn::Result<Self> {
        if let Some(misplaced) = attributes.iter().find(|a| a.path().is_ident("field")) {
            let message = "`#[field]` goes on a field; options for the type go in `#[fields(..)]`";
            return Err(syn::Error::new_spanned(misplaced, message));
        }
        let mut options = Self::default();
        for_each_option(attributes, "fields", |name, option| {
            match name {
                "name" => set_once(&mut options.name, option)?,
                "former_name" => options.former_names.push(option.value()?.parse()?),
                "default" => options.uses_default = true,
                _ => return Err(unknown(option, "`name`, `former_name` or `default`")),
            }
            Ok(())
        })?;
        Ok(options)
    }
}

/// The options on a field.
#[derive(Default)]
pub(super) struct FieldOptions {
    pub(super) default: Option<Expr>,
    pub(super) range: Option<ExprRange>,
    pub(super) header: Option<LitStr>,
    pub(super) tooltip: Option<LitStr>,
    pub(super) former_names: Vec<LitStr>,
    pub(super) text_area: bool,
    pub(super) hidden: bool,
    pub(super) skip: bool,
}

impl FieldOptions {
    pub(super) fn parse(attributes: &[Attribute]) -> syn::Result<Self> {
        let mut options = Self::default();
        let mut range: Option<Expr> = None;
        for_each_option(attributes, "field", |name, option| {
            match name {
                "default" => set_once(&mut options.default, option)?,
                "range" => set_once(&mut range, option)?,
                "header" => set_once(&mut options.header, option)?,
                "tooltip" => set_once(&mut options.tooltip, option)?,
                "former_name" => options.former_names.push(option.value()?.parse()?),
                "text_area" => options.text_area = true,
                "hidden" => options.hidden = true,
                "skip" => options.skip = true,
                _ => {
                    let known = "`default`, `range`, `header`, `tooltip`, `text_area`, `hidden`, \
                                 `skip` or `former_name`";
                    return Err(unknown(option, known));
                }
            }
            Ok(())
        })?;
        options.range = match range {
            None => None,
            Some(Expr::Range(range)) => Some(range),
            Some(other) => {
                let message = "expected a range, such as `0.0..=1.0` or `1..`";
                return Err(syn::Error::new_spanned(other, message));
            }
        };
        options.tooltip = options.tooltip.or_else(|| doc_comment(attributes));
        Ok(options)
    }
}

/// The options on an enum variant.
#[derive(Default)]
pub(super) struct VariantOptions {
    pub(super) is_default: bool,
    pub(super) tooltip: Option<LitStr>,
    pub(super) former_names: Vec<LitStr>,
}

impl VariantOptions {
    pub(super) fn parse(attributes: &[Attribute]) -> syn::Result<Self> {
        let is_default = attributes.iter().any(|attribute| attribute.path().is_ident("default"));
        let mut options = Self { is_default, ..Self::default() };
        for_each_option(attributes, "field", |name, option| {
            match name {
                "default" => options.is_default = true,
                "tooltip" => set_once(&mut options.tooltip, option)?,
                "former_name" => options.former_names.push(option.value()?.parse()?),
                _ => return Err(unknown(option, "`default`, `tooltip` or `former_name`")),
            }
            Ok(())
        })?;
        options.tooltip = options.tooltip.or_else(|| doc_comment(attributes));
        Ok(options)
    }
}

/// Calls `visit` with the name of each option in each attribute called `attribute_name`.
fn for_each_option(
    attributes: &[Attribute],
    attribute_name: &str,
    mut visit: impl FnMut(&str, &ParseNestedMeta<'_>) -> syn::Result<()>,
) -> syn::Result<()> {
    let mut ours = attributes.iter().filter(|attribute| attribute.path().is_ident(attribute_name));
    ours.try_for_each(|attribute| {
        attribute.parse_nested_meta(|option| {
            let name = option.path.get_ident().map(ToString::to_string).unwrap_or_default();
            visit(&name, &option)
        })
    })
}

/// Parses the `= value` of an option that may be given only once.
fn set_once<T: syn::parse::Parse>(
    slot: &mut Option<T>,
    option: &ParseNestedMeta<'_>,
) -> syn::Result<()> {
    if slot.is_some() {
        return Err(option.error("this option is given twice"));
    }
    if !option.input.peek(Token![=]) {
        return Err(option.error("this option needs a value: add `= ...`"));
    }
    *slot = Some(option.value()?.parse()?);
    Ok(())
}

fn unknown(option: &ParseNestedMeta<'_>, known: &str) -> syn::Error {
    option.error(format!("unknown option; expected {known}"))
}

/// The first paragraph of the doc comment, on one line.
fn doc_comment(attributes: &[Attribute]) -> Option<LitStr> {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => match &doc.value {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
            _ => None,
        },
        _ => None,
    });
    let paragraph: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let span = proc_macro2::Span::call_site();
    (!paragraph.is_empty()).then(|| LitStr::new(&paragraph.join(" "), span))
}
