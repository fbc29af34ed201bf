//! Finds the IDs in a document, whether it is JSON, BSON or what mongosh prints.

use std::str::FromStr;

use coreflake::Format;

use super::id::Id;
use super::likely_field::likely_path;
use super::nesting::{MAX_DEPTH, too_deep};
use super::value::{Shape, Value, to_json};
use super::{Column, Found, Options, ROUNDED, extended_json};
use crate::echo::excerpt;
use crate::lines::BadLine;

const MONGODB_ID: &str = "_id";
/// The keys with which Extended JSON writes an ID that stands alone.
const WRAPPERS: [&str; 5] = ["$oid", "$numberLong", "$numberInt", "$uuid", "$binary"];

/// The value of `--field`: names with dots between them.
#[derive(Clone, Debug)]
pub(crate) struct Path(String);

impl FromStr for Path {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split('.').any(str::is_empty) {
            true => Err("give a field's name, or several with dots between, as in tweet.id_str"),
            false => Ok(Self(text.into())),
        }
    }
}

/// Reads the same field from each document of one file.
pub(super) struct Field<'a> {
    path: &'a str,
    format: Format,
    /// A name from `--column`, which the user may believe to apply to documents too.
    column_name: Option<&'a str>,
    /// A `--column` that cannot mean `_id`, where there is no `--field` for the documents.
    wrong_column: Option<&'a Column>,
    has_found: bool,
    /// The first document that lacks the field, and what to say if they all do.
    first_lack: Option<BadLine>,
}

impl<'a> Field<'a> {
    pub(super) fn new(options: &'a Options) -> Self {
        let name = options.column.as_ref().and_then(|column| column.name());
        Self {
            path: options.field.as_ref().map_or(MONGODB_ID, |path| &path.0),
            format: options.format,
            column_name: name.filter(|&name| name != MONGODB_ID && options.field.is_none()),
            wrong_column: options
                .column
                .as_ref()
                .filter(|it| !it.may_be_id() && options.field.is_none()),
            has_found: false,
            first_lack: None,
        }
    }

    /// Whether this is MongoDB's `_id`, which every document has once, and whose type matters.
    pub(super) fn is_mongodb_id(&self) -> bool {
        self.path == MONGODB_ID
    }

    /// If this fails for an `_id`, it has reported nothing.
    pub(super) fn read<V: Value>(
        &mut self,
        document: V,
        number: u64,
        report: &mut impl FnMut(u64, Found<'_>),
    ) -> Result<(), String> {
        let report = &mut |found: Found<'_>| report(number, found);
        if let Some(column) = self.wrong_column {
            return Err(format!(
                "JSON is read by its _id, never by --column {column}: give --field {column}"
            ));
        } else if self.is_mongodb_id() {
            return self.read_mongodb_id(document, report);
        }
        if self.follow(document, self.path, 0, report)? {
            self.has_found = true;
        } else {
            if self.first_lack.is_none() {
                self.first_lack = Some(BadLine::new(number, self.lack(document)));
            }
            report(Found::Note("skipped a document that lacks the field"));
        }
        Ok(())
    }

    /// Fails if there were documents and none had the field.
    pub(super) fn finish(&mut self) -> Result<(), BadLine> {
        self.first_lack.take().filter(|_| !self.has_found).map_or(Ok(()), Err)
    }

    fn read_mongodb_id<V: Value>(
        &self,
        document: V,
        report: &mut dyn FnMut(Found<'_>),
    ) -> Result<(), String> {
        let (mut id, mut is_wrapper, mut has_column) = (None, false, false);
        document.each_child(&mut |name, value| {
            is_wrapper |= WRAPPERS.contains(&name);
            has_column |= self.column_name.is_some_and(|column| column.eq_ignore_ascii_case(name));
            match name == MONGODB_ID && id.replace(value).is_some() {
                true => Err("the document has more than one _id".into()),
                false => Ok(()),
            }
        })?;
        let id = id.or(is_wrapper.then_some(document)).ok_or_else(|| self.lack(document))?;
        self.report_id(id, report)?;
        if has_column {
            report(Found::Warning(
                "this document was read by its _id, since --column is only for tables: to read its id, give --field id",
            ));
        }
        Ok(())
    }

    /// Reports each ID at `path` below `value`, and says whether the path led anywhere.
    fn follow<V: Value>(
        &self,
        value: V,
        path: &str,
        depth: usize,
        report: &mut dyn FnMut(Found<'_>),
    ) -> Result<bool, String> {
        let shape = value.shape();
        if depth > MAX_DEPTH {
            return Err(too_deep());
        } else if path.is_empty() && shape != Shape::Array {
            return self.report_id(value, report);
        } else if shape == Shape::Scalar {
            return Ok(false);
        }
        let mut has_found = path.is_empty();
        value.each_child(&mut |name, child| {
            // A name may have a dot of its own, as when a tool has flattened the document.
            let rest = match path.strip_prefix(name) {
                _ if shape == Shape::Array => Some(path),
                Some("") => Some(""),
                rest => rest.and_then(|rest| rest.strip_prefix('.')),
            };
            if let Some(rest) = rest {
                has_found |= self.follow(child, rest, depth + 1, report)?;
            }
            Ok(())
        })?;
        Ok(has_found)
    }

    /// Says whether `value` was an ID. Outside `_id`, a null is none.
    fn report_id<V: Value>(
        &self,
        value: V,
        report: &mut dyn FnMut(Found<'_>),
    ) -> Result<bool, String> {
        let json = to_json(&value)?;
        if !self.is_mongodb_id() && json == "null" {
            return Ok(false);
        }
        let mut id = extended_json::to_id(&json)?
            .ok_or_else(|| format!("the {} {} is damaged", self.name(), excerpt(&json)))?;
        if extended_json::is_rounded(&json, &id) {
            report(Found::Warning(ROUNDED));
        }
        // Only `_id` has MongoDB's index behind it. Elsewhere a string is how JSON protects digits.
        if let Id::Json(text) = &id
            && !self.is_mongodb_id()
        {
            if text.starts_with('{') {
                report(Found::Warning(
                    "the field holds a whole document, which counts as one ID: if pandas wrote it, use orient=\"records\"",
                ));
            }
            id = Id::in_string(text, self.format).unwrap_or(id);
        }
        report(Found::Id(id));
        Ok(true)
    }

    fn name(&self) -> String {
        if self.is_mongodb_id() {
            MONGODB_ID.into()
        } else {
            format!("field {}", excerpt(self.path))
        }
    }

    fn lack<V: Value>(&self, document: V) -> String {
        let advice = match likely_path(document, true) {
            Some(path) => format!("give --field {path}"),
            None => "name the field that holds the ID with --field".into(),
        };
        match self.is_mongodb_id() {
            true => format!("the document has no _id at its top level: {advice}"),
            false => format!("no document has the {}: {advice}", self.name()),
        }
    }
}
