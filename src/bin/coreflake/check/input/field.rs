//! Finds the IDs in a document, whether it is JSON, BSON or what mongosh prints.

use super::content::{self, Content, is_wrapper};
use super::extended_json::{Typed, is_float, to_typed};
use super::findings::{Findings, Found, Id};
use super::nesting::{MAX_DEPTH, too_deep};
use super::options::{Options, Risk};
use super::rounding::ROUNDED;
use super::value::{Shape, Type, Value, to_json};
use crate::any_id::Bits;
use crate::echo::excerpt;
use crate::lines::{BadLine, is_garbled};

const MONGODB_ID: &str = "_id";
/// Names to suggest for `--field`. A string is never rounded, so it comes first.
const LIKELY_NAMES: [&str; 2] = ["id_str", "id"];

/// Reads the same field from each document.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    options: &'a Options,
    /// Names with dots between them.
    path: &'a str,
    /// The path came from `--column`, so its case may differ, and `_id` stands in for it.
    is_column: bool,
}

/// A document whose top level has been parsed.
pub(super) struct Parsed<'a, V> {
    document: V,
    /// The field with which the path starts, and the rest of the path.
    named: Option<(V, &'a str)>,
    mongodb_id: Option<V>,
}

/// A value that is on the way to an ID.
#[derive(Clone, Copy)]
struct Step<V> {
    value: V,
    /// The document, or the innermost item of an array, that the value belongs to.
    row: V,
    line: u64,
    depth: usize,
}

impl<'a> Field<'a> {
    pub(super) fn new(options: &'a Options) -> Self {
        let column = options.column.as_ref().and_then(|column| column.name());
        let path = options.field.as_deref().or(column).unwrap_or(MONGODB_ID);
        Self { options, path, is_column: options.field.is_none() && path != MONGODB_ID }
    }

    /// Fails only if the document's syntax is wrong, or it has a field twice.
    #[inline]
    pub(super) fn find<V: Value>(&self, document: V) -> Result<Parsed<'a, V>, String> {
        let (mut named, mut in_other_case, mut mongodb_id) = (None, None, None);
        document.each_child(&mut |name, value| {
            let is_repeated = if name == MONGODB_ID && (self.is_column || self.path == name) {
                mongodb_id.replace(value).is_some()
            } else if let Some(rest) = after(name, self.path) {
                named.replace((value, rest)).is_some()
            } else {
                if self.is_column && name.eq_ignore_ascii_case(self.path) {
                    in_other_case = Some((value, ""));
                }
                false
            };
            match is_repeated {
                true => Err(format!("the document has more than one {}", excerpt(name))),
                false => Ok(()),
            }
        })?;
        Ok(Parsed { document, named: named.or(in_other_case), mongodb_id })
    }

    #[inline]
    pub(super) fn report<V: Value>(
        &self,
        Parsed { document, named, mongodb_id }: Parsed<'_, V>,
        line: u64,
        findings: &mut Findings<'_>,
    ) -> Result<(), String> {
        let step = |value| Step { value, row: document, line, depth: 0 };
        if let Some((value, rest)) = named {
            findings.tally.has_named_field = true;
            return self.follow(step(value), rest, findings);
        }
        // Extended JSON can write an ID that stands alone.
        let Some(id) = mongodb_id.or_else(|| is_wrapper(document).then_some(document)) else {
            return self.lack(step(document), findings);
        };
        if self.is_column && findings.tally.read_by_id.is_none() {
            let name = excerpt(self.path);
            let cause = format!(
                "this document lacks the field {name}, which others have: give --field _id, or --allow missing to read its _id"
            );
            findings.tally.read_by_id = Some(BadLine::new(line, cause));
            let note = format!("read _id, as there is no field {name},");
            findings.tally.notes.add(note, || line);
        }
        self.report_id(step(id), true, findings)
    }

    /// Reports each ID at `path` below the step's value.
    fn follow<V: Value>(
        &self,
        step: Step<V>,
        path: &str,
        findings: &mut Findings<'_>,
    ) -> Result<(), String> {
        let (shape, depth) = (step.value.shape(), step.depth + 1);
        let mut has_found = shape == Shape::Array;
        if step.depth > MAX_DEPTH {
            return Err(too_deep());
        } else if path.is_empty() && shape != Shape::Array {
            return self.report_id(step, false, findings);
        } else if shape != Shape::Scalar {
            step.value.each_child(&mut |name, value| match after(name, path) {
                _ if shape == Shape::Array => {
                    self.follow(Step { value, row: value, depth, ..step }, path, findings)
                }
                Some(rest) => {
                    has_found = true;
                    self.follow(Step { value, depth, ..step }, rest, findings)
                }
                None => Ok(()),
            })?;
        }
        if has_found { Ok(()) } else { self.lack(step, findings) }
    }

    /// An `_id` may be any value, even a null or a document.
    #[inline]
    fn report_id<V: Value>(
        &self,
        step @ Step { value, row, line, .. }: Step<V>,
        is_mongodb_id: bool,
        findings: &mut Findings<'_>,
    ) -> Result<(), String> {
        let content: &dyn Fn() -> Content = &|| content::of_document(row, value);
        if let Some(id) = value.object_id() {
            let id = Id::Known(Bits::ObjectId(id).into());
            findings.row(Found { line, id, stored: Type::ObjectId, content });
            return Ok(());
        }
        if value.shape() == Shape::Document && is_whole_column(value, is_mongodb_id) {
            return Err(format!(
                "the {} holds a whole column or document: if pandas wrote it, use orient=\"records\", or else name a part of it with --field",
                self.name()
            ));
        }
        let json = to_json(&value)?;
        if !is_mongodb_id && matches!(&*json, "null" | r#"{"$numberDouble":"NaN"}"#) {
            return self.lack(Step { value: row, ..step }, findings);
        }
        let typed = to_typed(&json)?
            .ok_or_else(|| format!("the {} {} is damaged", self.name(), excerpt(&json)))?;
        let known = match &typed {
            Typed::Id(Bits::Integer(value), _)
                if value.abs() > 1 << f64::MANTISSA_DIGITS
                    && is_float(&json)
                    && !self.options.allows(Risk::Rounded) =>
            {
                return Err(ROUNDED.into());
            }
            Typed::Id(bits, stored) => Some(((*bits).into(), *stored)),
            Typed::String(text) => self.options.id_in(text).map(|id| (id, Type::String)),
            Typed::Other(_) => None,
        };
        if let Some((id, stored)) = known {
            findings.row(Found { line, id: Id::Known(id), stored, content });
            return Ok(());
        }
        let text = typed.into_text();
        if is_garbled(&text) {
            return Err(format!("the {} {} is not UTF-8", self.name(), excerpt(&text)));
        }
        if !is_mongodb_id && findings.tally.other_in_field.is_none() {
            let cause = format!(
                "the {} holds no ID, only values such as {}",
                self.name(),
                excerpt(text.trim_matches('"'))
            );
            findings.tally.other_in_field = Some(BadLine::new(line, cause));
        }
        findings.row(Found { line, id: Id::Other(&text), stored: Type::Unknown, content });
        Ok(())
    }

    fn name(&self) -> String {
        match self.path {
            MONGODB_ID => MONGODB_ID.into(),
            path => format!("field {}", excerpt(path)),
        }
    }

    #[cold]
    fn lack<V: Value>(&self, step: Step<V>, findings: &mut Findings<'_>) -> Result<(), String> {
        if self.options.allows(Risk::Missing) {
            findings
                .tally
                .notes
                .add("skipped a document that lacks the field".into(), || step.line);
            return Ok(());
        }
        let likely = (step.depth == 0).then(|| likely_path(step.row, true)).flatten();
        let advice = match likely.filter(|likely| likely != self.path) {
            Some(path) => format!("give --field {path}"),
            None => "name the field that holds the ID with --field".into(),
        };
        let name = self.name();
        Err(format!("the document has no {name}: {advice}, or give --allow missing to skip it"))
    }
}

/// What is left of `path` below the field `name`. A name may have a dot of its own, as when a tool
/// has flattened the document.
#[inline]
fn after<'a>(name: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(name)
        .and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') })
}

/// An `_id` is often a document, so it counts as a column only if its keys are rows' numbers.
fn is_whole_column<V: Value>(document: V, is_mongodb_id: bool) -> bool {
    match is_mongodb_id {
        true => document.first_child().is_some_and(|(name, _)| name.parse::<u64>().is_ok()),
        false => !is_wrapper(document),
    }
}

/// The path of a field that probably holds the ID, at the top of `document` or one level down.
fn likely_path<V: Value>(document: V, may_descend: bool) -> Option<String> {
    let mut best: Option<(usize, String)> = None;
    let _ = Some(document).filter(|it| it.shape() == Shape::Document)?.each_child(
        &mut |name, child| {
            let is_plain =
                name.len() < 30 && name.chars().all(|it| it.is_alphanumeric() || it == '_');
            let below =
                |rank, child| Some((rank, format!("{name}.{}", likely_path(child, false)?)));
            let rank = LIKELY_NAMES.iter().position(|likely| likely.eq_ignore_ascii_case(name));
            // An array has many IDs, and so is a better guess than a document beside it.
            let candidate = match (rank, child.shape()) {
                (Some(rank), _) => Some((rank, name.into())),
                _ if !may_descend || !is_plain => None,
                (_, Shape::Array) => {
                    child.first_child().and_then(|(_, item)| below(LIKELY_NAMES.len(), item))
                }
                _ => below(LIKELY_NAMES.len() + 1, child),
            };
            best = best.take().into_iter().chain(candidate).min_by_key(|&(rank, _)| rank);
            Ok(())
        },
    );
    best.map(|(_, path)| path)
}
