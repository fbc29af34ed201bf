//! Finds the IDs in a document, whether it is JSON, BSON or what mongosh prints.

use super::content;
use super::extended_json::{Typed, is_float, is_wrapper, to_typed};
use super::field_hint::{self, Lack};
use super::findings::{Findings, Found, Id};
use super::json::Json;
use super::nesting::{MAX_DEPTH, too_deep};
use super::options::{Options, Risk};
use super::rounding::{LEAST_ROUNDED, ROUNDED};
use super::scanner::Scanner;
use super::spelling::Spelling;
use super::value::{Shape, Type, Value, check_size, to_json};
use crate::any_id::Bits;
use crate::echo::excerpt;
use crate::lines::{BadLine, LineCounter, is_garbled};

const MONGODB_ID: &str = "_id";

/// Reads the same field from each document.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    options: &'a Options,
    /// Names with dots between them.
    path: &'a str,
    /// The path came from `--column`, so its case may differ, and `_id` stands in for it.
    is_column: bool,
    may_lack: bool,
}

/// A document whose top level has been parsed.
pub(super) struct Parsed<'a, V> {
    document: V,
    /// The field with which the path starts, and the rest of the path.
    named: Option<(V, &'a str)>,
    in_other_case: Option<V>,
    mongodb_id: Option<V>,
}

impl<'a> Field<'a> {
    pub(super) fn new(options: &'a Options) -> Self {
        let column = options.column.as_ref().and_then(|column| column.name());
        let path = options.field.as_deref().or(column).unwrap_or(MONGODB_ID);
        let is_column = options.field.is_none() && path != MONGODB_ID;
        Self { options, path, is_column, may_lack: options.allows(Risk::Missing) }
    }

    /// What `--field PATH --allow missing` would read.
    pub(super) fn on_trial(options: &'a Options, path: &'a str) -> Self {
        Self { options, path, is_column: false, may_lack: true }
    }

    /// Reports each ID in `document`, which starts on `line`.
    pub(super) fn read<'v, V: Value<'v>>(
        &self,
        document: V,
        line: u64,
        findings: &mut Findings<'_>,
    ) -> Result<(), BadLine> {
        let mut parsed = Parsed::new(document);
        (document.each_child(&mut |name, value| self.see(&mut parsed, name, value)))
            .map_err(|cause| BadLine::new(line, cause))?;
        self.report(parsed, line, findings)
    }

    /// Parses the scanner's next document, if all of it is there and is valid JSON.
    #[inline]
    pub(super) fn parse_next<'t>(&self, scanner: &mut Scanner<'t>) -> Option<Parsed<'a, Json<'t>>> {
        scanner.peek().filter(|&first| first == b'{')?;
        let mut parsed = Parsed::new(Json(""));
        let text =
            scanner.children(|name, value| self.see(&mut parsed, &name, Json(value)).ok())?;
        parsed.document = Json(text);
        Some(parsed)
    }

    /// Takes in one field of the top level. Fails if the document has had it already.
    #[inline]
    fn see<V>(&self, parsed: &mut Parsed<'a, V>, name: &str, value: V) -> Result<(), String> {
        let is_repeated = if name == MONGODB_ID && (self.is_column || self.path == MONGODB_ID) {
            parsed.mongodb_id.replace(value).is_some()
        } else if let Some(rest) = after(name, self.path) {
            parsed.named.replace((value, rest)).is_some()
        } else {
            if self.is_column && name.eq_ignore_ascii_case(self.path) {
                parsed.in_other_case = Some(value);
            }
            false
        };
        match is_repeated {
            true => Err(format!("the document has more than one {}", excerpt(name))),
            false => Ok(()),
        }
    }

    #[inline]
    pub(super) fn report<'v, V: Value<'v>>(
        &self,
        parsed: Parsed<'_, V>,
        line: u64,
        findings: &mut Findings<'_>,
    ) -> Result<(), BadLine> {
        if let Some(lack) = &mut findings.tally.lack {
            lack.see_next_document(findings.tally.rows)?;
        }
        let document = parsed.document;
        let lines = LineCounter::new(document.source(), line);
        let mut walk = Walk { field: self, document, lines, findings };
        walk.start(parsed).map_err(|cause| BadLine::new(walk.lines.line(), cause))
    }

    fn name(&self) -> String {
        match self.path {
            MONGODB_ID => MONGODB_ID.into(),
            path => format!("field {}", excerpt(path)),
        }
    }
}

impl<V> Parsed<'_, V> {
    fn new(document: V) -> Self {
        Self { document, named: None, in_other_case: None, mongodb_id: None }
    }
}

/// The way through one document to its IDs.
struct Walk<'a, 'f, 'v, V> {
    field: &'a Field<'a>,
    document: V,
    lines: LineCounter<'v>,
    findings: &'a mut Findings<'f>,
}

/// A value that is on the way to an ID.
#[derive(Clone, Copy)]
struct Step<V> {
    value: V,
    /// The document, or the innermost item of an array, that the value belongs to.
    row: V,
    /// The line on which that row starts.
    line: u64,
    depth: usize,
}

impl<'v, V: Value<'v>> Walk<'_, '_, 'v, V> {
    #[inline]
    fn start(&mut self, parsed: Parsed<'_, V>) -> Result<(), String> {
        let Parsed { document, named, in_other_case, mongodb_id } = parsed;
        let line = self.lines.line();
        let step = |value| Step { value, row: document, line, depth: 0 };
        let tally = &mut self.findings.tally;
        if let Some((value, rest)) = named.or(in_other_case.map(|value| (value, ""))) {
            let is_first = !std::mem::replace(&mut tally.has_named_field, true);
            self.follow(step(value), rest)?;
            if is_first && self.findings.is_only_file && self.findings.tally.rows == 1 {
                let Field { path, options, .. } = self.field;
                self.findings.tally.if_alone =
                    field_hint::for_wrapper(document, line, path, options);
            }
            return Ok(());
        }
        // Extended JSON can write an ID that stands alone.
        let Some(id) = mongodb_id.or_else(|| is_wrapper(document).then_some(document)) else {
            return self.lack(line);
        };
        if self.field.is_column && tally.read_by_id.is_none() {
            let name = excerpt(self.field.path);
            let cause = format!(
                "this document lacks the field {name}, which others have: give --field _id, or --allow missing to read its _id"
            );
            tally.read_by_id = Some(BadLine::new(line, cause));
            tally.notes.add(format!("read _id, as there is no field {name},"), || line);
        }
        self.report(step(id), true)
    }

    /// Reports each ID at `path` below the step's value.
    fn follow(&mut self, step: Step<V>, path: &str) -> Result<(), String> {
        let shape = step.value.shape();
        let depth = step.depth + 1;
        let mut has_found = shape == Shape::Array;
        if step.depth > MAX_DEPTH {
            return Err(too_deep());
        } else if path.is_empty() && shape != Shape::Array {
            return self.report(step, false);
        } else if shape != Shape::Scalar {
            step.value.each_child(&mut |name, value| match after(name, path) {
                _ if shape == Shape::Array => {
                    let line = self.lines.go_to(value.source());
                    self.follow(Step { value, row: value, line, depth }, path)
                }
                Some(rest) => {
                    has_found = true;
                    self.follow(Step { value, depth, ..step }, rest)
                }
                None => Ok(()),
            })?;
        }
        if has_found { Ok(()) } else { self.lack(step.line) }
    }

    /// An `_id` may be any value, even a null or a document.
    #[inline]
    fn report(&mut self, step: Step<V>, is_mongodb_id: bool) -> Result<(), String> {
        let value = step.value;
        if let Some(typed) = value.common() {
            return self.report_typed(step, typed, is_mongodb_id);
        }
        if value.shape() == Shape::Document {
            self.refuse_container(value, is_mongodb_id)?;
        }
        let json = to_json(value)?;
        if !is_mongodb_id && matches!(&*json, "null" | r#"{"$numberDouble":"NaN"}"#) {
            return self.lack(step.line);
        }
        let typed = to_typed(&json)?
            .ok_or_else(|| format!("the {} {} is damaged", self.field.name(), excerpt(&json)))?;
        if let Typed::Id(Bits::Integer(integer), _) = typed
            && integer.abs() >= LEAST_ROUNDED.into()
            && is_float(&json)
            && !self.field.options.allows(Risk::Rounded)
        {
            return Err(ROUNDED.into());
        }
        self.report_typed(step, typed, is_mongodb_id)
    }

    #[inline]
    fn report_typed(
        &mut self,
        Step { value, row, line, .. }: Step<V>,
        typed: Typed<'_>,
        is_mongodb_id: bool,
    ) -> Result<(), String> {
        let content = &|| content::of_document(row, value);
        let (known, stored, spelling) = match &typed {
            Typed::Id(bits, stored) => {
                (Some((*bits).into()), *stored, Spelling::Value(value.source()))
            }
            Typed::String(text) => {
                (self.field.options.id_in(text), Type::String, Spelling::Exact(text))
            }
            _ => (None, Type::Unknown, Spelling::Value(value.source())),
        };
        if let Some(id) = known {
            self.findings.row(Found { line, id: Id::Known(id), stored, spelling, content });
            return Ok(());
        }
        let text = typed.to_text();
        check_size(&text)?;
        if is_garbled(&text) {
            return Err(format!("the {} {} is not UTF-8", self.field.name(), excerpt(&text)));
        }
        if !is_mongodb_id {
            let bare = text.trim_matches('"');
            self.findings.tally.others.see_in_field(bare, self.field.options, || {
                let name = self.field.name();
                let cause =
                    format!("the {name} holds no ID, only values such as {}", excerpt(bare));
                BadLine::new(line, cause)
            });
        }
        self.findings.row(Found { line, id: Id::Other(&text), stored, spelling, content });
        Ok(())
    }

    /// Fails if `document` holds IDs, and is not one itself. An `_id` is often a document, so it is
    /// refused only if its keys are the numbers of rows.
    fn refuse_container(&self, document: V, is_mongodb_id: bool) -> Result<(), String> {
        let is_column = document.first_name().is_some_and(|name| name.parse::<u64>().is_ok());
        if !is_column && (is_mongodb_id || is_wrapper(document)) {
            return Ok(());
        }
        let name = self.field.name();
        Err(match field_hint::sole_scalar(document) {
            Some(part) => {
                format!("the {name} is a document: give --field {}.{part}", self.field.path)
            }
            None => format!(
                "the {name} holds a whole column or document: if pandas wrote it, use orient=\"records\", or else name a part of it with --field"
            ),
        })
    }

    /// The row on `line` does not have the field.
    #[cold]
    fn lack(&mut self, line: u64) -> Result<(), String> {
        let tally = &mut self.findings.tally;
        if self.field.may_lack {
            tally.notes.add("skipped a document that lacks the field".into(), || line);
        } else if tally.lack.is_none() {
            let mut lack = Lack::new(line, &self.field.name());
            if tally.rows > 0 {
                return Err(lack.among_rows().cause);
            }
            lack.look_for_ids(self.document, self.field.options);
            tally.lack = Some(lack);
        }
        Ok(())
    }
}

/// What is left of `path` below the field `name`. A name may have a dot of its own, as when a tool
/// has flattened the document.
#[inline]
fn after<'a>(name: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(name)
        .and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') })
}
