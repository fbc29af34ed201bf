//! Finds the ID in what people paste: Extended JSON, a link, a mention, the end of a sentence.

use coreflake::{Format, Layout};

use crate::any_id::AnyId;
use crate::wrapping::{Bare, unwrap};

const DISCORD_HOSTS: [&str; 2] = ["discord.com", "discordapp.com"];

pub(super) struct Pasted<'a> {
    pub(super) id: Bare<'a>,
    pub(super) is_link: bool,
    /// The layout of the service that the link or the mention is from.
    pub(super) layout: Option<&'static Layout>,
}

#[inline]
pub(super) fn find_id(text: &str) -> Pasted<'_> {
    let plain = |id| Pasted { id, is_link: false, layout: None };
    // Fast path: nearly every line of a list is only an ID.
    if text.bytes().fold(true, |all, byte| all & (byte.is_ascii_alphanumeric() | (byte == b'_'))) {
        return plain(Bare { text, is_object_id: false });
    }
    let mut id = unwrap(text);
    if let Some(before) =
        id.text.strip_suffix('.').filter(|it| !it.is_empty() && !it.ends_with('.'))
    {
        id = unwrap(before);
    }
    let angled = id.text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    if let Some(pasted) = link(angled.unwrap_or(id.text)) {
        pasted
    } else if let Some(digits) = angled.and_then(mention) {
        Pasted { id: unwrap(digits), is_link: false, layout: Some(&Layout::DISCORD) }
    } else {
        plain(extended_json(id.text).unwrap_or(id))
    }
}

/// The end of a web link's path.
fn link(text: &str) -> Option<Pasted<'_>> {
    let rest = text.strip_prefix("https://").or_else(|| text.strip_prefix("http://"));
    let (host, path) = rest.unwrap_or(text).split(['?', '#']).next()?.split_once('/')?;
    let is_host =
        host.contains('.') && host.chars().all(|it| it.is_alphanumeric() || "-.".contains(it));
    if rest.is_none() && !is_host {
        return None;
    }
    let is_under =
        |known| host.strip_suffix(known).is_some_and(|it| it.is_empty() || it.ends_with('.'));
    let mut segments = Vec::from_iter(path.trim_end_matches('/').split('/'));
    // A page about a post, such as its `activity` or its `likes`, follows the post's ID.
    let is_word = |it: &&str| it.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    if let Some(last) = segments.iter().rposition(|it| !is_word(it))
        && AnyId::recognize(unwrap(segments[last]), Format::Decimal)
            .is_some_and(|id| id.bits.has_full_length())
    {
        segments.truncate(last + 1);
    }
    let (id, layout) = match segments[..] {
        // A link to a tweet's picture ends in the picture's number.
        [.., id, "photo" | "video", number] if number.len() == 1 => (id, None),
        [.., id] if DISCORD_HOSTS.into_iter().any(is_under) => (id, Some(&Layout::DISCORD)),
        // Mastodon runs on any host, so only its paths tell it.
        [.., user, id] if user.starts_with('@') => (id, Some(&Layout::MASTODON)),
        [.., "users", _, "statuses", id]
        | ["web", "statuses" | "accounts", id]
        | ["api", "v1", "statuses" | "accounts", id]
        | ["ap", "users", id] => (id, Some(&Layout::MASTODON)),
        [.., id] => (id, None),
        [] => return None,
    };
    Some(Pasted { id: unwrap(id), is_link: true, layout })
}

/// The digits of a user, a role, a channel, an emoji or a command, as Discord writes it in `<…>`.
fn mention(inside: &str) -> Option<&str> {
    let (sigil, digits) =
        inside.split_at(inside.trim_end_matches(|it: char| it.is_ascii_digit()).len());
    let is_named =
        sigil.ends_with(':') && (sigil.starts_with([':', '/']) || sigil.starts_with("a:"));
    (matches!(sigil, "@" | "@!" | "@&" | "#") || is_named).then_some(digits)
}

fn extended_json(text: &str) -> Option<Bare<'_>> {
    let (key, value) = text.strip_prefix('{')?.strip_suffix('}')?.split_once(':')?;
    match unwrap(key).text {
        "$oid" => Some(Bare { is_object_id: true, ..unwrap(value) }),
        "$numberLong" | "$numberInt" | "$uuid" => Some(unwrap(value)),
        _ => None,
    }
}
