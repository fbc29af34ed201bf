//! Telling the kinds and formats of IDs apart.
//!
//! Each fixed-width format has a different length, so the length usually decides. The only
//! ambiguous text is 11, 13 or 16 decimal digits, which could also be base62, base32 or hex.

use std::collections::HashSet;
use std::error::Error;
use std::io::{self, Write};

use coreflake::{Format, Layout, ObjectId, Prefix, Snowflake};

use crate::any_uuid::{AnyUuid, explain_damage};
use crate::style::Style;
use crate::wrapping::Bare;

const LONGEST_SNOWFLAKE: usize = 19;

pub(super) enum Found {
    Snowflake(Snowflake, Style),
    ObjectId(ObjectId),
    Uuid(AnyUuid),
}

pub(super) struct Recognizer {
    format: Option<Format>,
    /// The fixed-width formats of the IDs so far.
    seen: HashSet<Format>,
    has_warned: bool,
}

impl Recognizer {
    pub(super) fn new(format: Option<Format>) -> Self {
        Self { format, seen: HashSet::new(), has_warned: false }
    }

    pub(super) fn recognize(
        &mut self,
        bare: Bare<'_>,
        layout: &Layout,
    ) -> Result<Found, Box<dyn Error>> {
        if let Some(id) = AnyUuid::recognize(bare) {
            return Ok(Found::Uuid(id));
        }
        self.snowflake_or_object_id(bare, layout)
            .map_err(|cause| explain_damage(bare).map_or(cause, Into::into))
    }

    fn snowflake_or_object_id(
        &mut self,
        bare: Bare<'_>,
        layout: &Layout,
    ) -> Result<Found, Box<dyn Error>> {
        let text = bare.text;
        if bare.is_object_id || looks_like_object_id(text) {
            return Ok(Found::ObjectId(text.parse()?));
        }
        let format = match self.format {
            Some(format) => format,
            None => self.format_of(text, layout)?,
        };
        let (prefix, id) = if text.contains('_') {
            Prefix::split(text, format).map(|(prefix, id)| (Some(prefix), id))?
        } else {
            (None, Snowflake::parse(text, format)?)
        };
        if !layout.contains(id) {
            let last = layout.last_time();
            let greatest = *layout.bounds(last..=last)?.end();
            return Err(format!(
                "{id} is too wide for layout {layout}, whose greatest ID is {greatest}: check --layout"
            )
            .into());
        }
        Ok(Found::Snowflake(id, Style { prefix, format }))
    }

    /// The format of `text`. For invalid text, this is the format that gives the most helpful
    /// error.
    fn format_of(&mut self, text: &str, layout: &Layout) -> Result<Format, String> {
        let digits = text.rsplit_once('_').map_or(text, |(_, digits)| digits);
        let fixed = Format::ALL.iter().find(|format| format.width() == Some(digits.len()));
        let Some(&fixed) = fixed else { return Ok(Format::Decimal) };
        let fits = |format| Snowflake::parse(digits, format).is_ok_and(|id| layout.contains(id));

        if fits(Format::Decimal) && fits(fixed) {
            self.check_ambiguous(text, fixed)?;
            Ok(Format::Decimal)
        } else if fits(fixed) || is_word(digits) {
            self.seen.insert(fixed);
            Ok(fixed)
        } else {
            Ok(Format::Decimal)
        }
    }

    /// Handles text that is valid both as decimal and in the format `rival`. Decimal is far more
    /// likely, so this only warns, once. It fails if an earlier ID was in the `rival` format.
    fn check_ambiguous(&mut self, text: &str, rival: Format) -> Result<(), String> {
        if self.seen.contains(&rival) {
            return Err(format!("it could be decimal or {rival}: say which with --format"));
        }
        if !std::mem::replace(&mut self.has_warned, true) {
            // A closed standard error is no reason to stop.
            let _ = writeln!(
                io::stderr(),
                "warning: {text} could be {rival} too; it and any like it are read as decimal unless you give --format"
            );
        }
        Ok(())
    }
}

/// Also true for a damaged ObjectId, so that its error message is about ObjectIds.
fn looks_like_object_id(text: &str) -> bool {
    ObjectId::from_hex(text).is_some() || text.len() > LONGEST_SNOWFLAKE && is_word(text)
}

/// Whether `text` is alphanumeric and has at least one letter.
fn is_word(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && text.bytes().any(|byte| byte.is_ascii_alphabetic())
}
