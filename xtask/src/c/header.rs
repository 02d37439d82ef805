//! C declarations from the Rust source of a C library.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Expr, Fields, FnArg, Ident, Item, Lit, LitInt, LitStr, Meta, Pat, ReturnType, Token,
    Type,
};

/// The body of `c_enum!`.
struct Enum {
    attributes: Vec<Attribute>,
    name: Ident,
    prefix: LitStr,
    variants: Punctuated<(Ident, LitInt), Token![,]>,
}

impl Parse for Enum {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (attributes, name, prefix) =
            (input.call(Attribute::parse_outer)?, input.parse()?, input.parse()?);
        let body;
        syn::braced!(body in input);
        let variant = |input: ParseStream<'_>| {
            Ok((input.parse()?, input.parse::<Token![=]>().and_then(|_| input.parse())?))
        };
        Ok(Self {
            attributes,
            name,
            prefix,
            variants: Punctuated::parse_terminated_with(&body, variant)?,
        })
    }
}

/// An item's doc comment as a C comment, and its line `C: ...`.
fn documentation(attributes: &[Attribute]) -> (String, Option<String>) {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(syn::MetaNameValue {
            value: Expr::Lit(syn::ExprLit { lit: Lit::Str(line), .. }),
            ..
        }) => Some(line.value()),
        _ => None,
    });
    let (given, prose): (Vec<String>, Vec<String>) =
        lines.partition(|line| line.starts_with(" C: "));
    (format!("/*{} */\n", prose.join("\n  ")), given.first().map(|line| line[4..].to_owned()))
}

/// The C name of each Rust type so far.
pub(super) struct Translator(HashMap<String, String>);

impl Translator {
    pub(super) fn new() -> Self {
        let sized = [8, 16, 32, 64].into_iter().flat_map(|bits| {
            [
                (format!("u{bits}"), format!("uint{bits}_t")),
                (format!("i{bits}"), format!("int{bits}_t")),
            ]
        });
        let others =
            [("c_char", "char"), ("c_void", "void"), ("c_int", "int"), ("usize", "size_t")];
        Self(sized.chain(others.map(|(rust, c)| (rust.to_owned(), c.to_owned()))).collect())
    }

    fn name(&self, of: &Type) -> Result<String> {
        Ok(match of {
            Type::Ptr(pointer) if pointer.const_token.is_some() => {
                format!("const {}*", self.name(&pointer.elem)?)
            }
            Type::Ptr(pointer) => format!("{}*", self.name(&pointer.elem)?),
            Type::Path(path) => {
                let name = path.path.require_ident()?.to_string();
                self.0.get(&name).with_context(|| format!("{name} has no C name"))?.clone()
            }
            _ => bail!("a type needs a line `C: ...`"),
        })
    }

    fn function(
        &self,
        name: &str,
        parameters: &[(&Ident, &Type)],
        result: &ReturnType,
    ) -> Result<String> {
        let ReturnType::Type(_, result) = result else { bail!("{name} returns nothing") };
        let declare = |(name, of): &(&Ident, &Type)| Ok(format!("\n    {} {name}", self.name(of)?));
        let parameters = parameters.iter().map(declare).collect::<Result<Vec<String>>>()?.join(",");
        Ok(format!(
            "{} {name}({});\n",
            self.name(result)?,
            if parameters.is_empty() { "void" } else { &parameters }
        ))
    }

    /// Learns a type's C name. Returns its comment and that name.
    fn learn(&mut self, rust: &Ident, attributes: &[Attribute]) -> Result<(String, String)> {
        let (comment, name) = documentation(attributes);
        let name = name.with_context(|| format!("{rust} lacks a line `C: ...`"))?;
        self.0.insert(rust.to_string(), name.clone());
        Ok((comment, name))
    }

    fn fields(&self, fields: &Fields) -> Result<String> {
        let declare = |field: &syn::Field| match (documentation(&field.attrs).1, &field.ident) {
            (Some(given), _) => Ok(format!("    {given};\n")),
            (None, name) => Ok(format!(
                "    {} {};\n",
                self.name(&field.ty)?,
                name.as_ref().context("no name")?
            )),
        };
        fields.iter().map(declare).collect()
    }

    /// The enums, structs, callback types and exported functions of `source`.
    pub(super) fn translate(&mut self, source: &str) -> Result<String> {
        // A callback is a documented `Option` of the function pointer that follows it.
        let (mut declarations, mut callback) = (Vec::new(), None);
        for item in syn::parse_file(source)?.items {
            declarations.push(match item {
                Item::Macro(item) if item.mac.path.is_ident("c_enum") => {
                    let Enum { attributes, name, prefix, variants } = item.mac.parse_body()?;
                    let (comment, name) = self.learn(&name, &attributes)?;
                    let lines = variants.iter().map(|(variant, value)| {
                        format!("    {}{variant} = {value}", prefix.value())
                    });
                    format!(
                        "{comment}typedef enum {name} {{\n{}\n}} {name};\n",
                        Vec::from_iter(lines).join(",\n")
                    )
                }
                Item::Struct(item) if item.attrs.iter().any(|own| own.path().is_ident("repr")) => {
                    let (comment, name) = self.learn(&item.ident, &item.attrs)?;
                    format!(
                        "{comment}typedef struct {name} {{\n{}}} {name};\n",
                        self.fields(&item.fields)?
                    )
                }
                Item::Type(item) => {
                    let (Type::BareFn(pointer), Some((comment, name))) =
                        (&*item.ty, callback.take())
                    else {
                        callback = Some(self.learn(&item.ident, &item.attrs)?);
                        continue;
                    };
                    let named = pointer
                        .inputs
                        .iter()
                        .filter_map(|input| Some((&input.name.as_ref()?.0, &input.ty)));
                    format!(
                        "{comment}typedef {}",
                        self.function(
                            &format!("(*{name})"),
                            &Vec::from_iter(named),
                            &pointer.output
                        )?
                    )
                }
                Item::Fn(item) if item.sig.abi.is_some() => {
                    let named = item.sig.inputs.iter().filter_map(|input| match input {
                        FnArg::Typed(syn::PatType { pat, ty, .. }) => match &**pat {
                            Pat::Ident(name) => Some((&name.ident, &**ty)),
                            _ => None,
                        },
                        FnArg::Receiver(_) => None,
                    });
                    documentation(&item.attrs).0
                        + &self.function(
                            &item.sig.ident.to_string(),
                            &Vec::from_iter(named),
                            &item.sig.output,
                        )?
                }
                _ => continue,
            });
        }
        Ok(declarations.join("\n"))
    }
}
