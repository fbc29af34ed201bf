//! Finds the ID in what people paste: Extended JSON, a link, a mention, the end of a sentence.
//!
//! The fuzz targets compile this module too, so it must use no other module except `wrapping`.

use crate::wrapping::{Bare, unwrap};

const DISCORD_HOSTS: [&str; 2] = ["discord.com", "discordapp.com"];

pub(crate) struct Pasted<'a> {
    pub(crate) id: Bare<'a>,
    pub(crate) is_link: bool,
    /// It is a Discord mention or link, which tells the layout.
    pub(crate) is_from_discord: bool,
}

#[inline]
pub(crate) fn find_id(text: &str) -> Pasted<'_> {
    let plain = |id| Pasted { id, is_link: false, is_from_discord: false };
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
    if let Some((host, last)) = link(angled.unwrap_or(id.text)) {
        let is_from_discord = DISCORD_HOSTS.iter().any(|known| host.ends_with(known));
        Pasted { id: unwrap(last), is_link: true, is_from_discord }
    } else if let Some(digits) = angled.and_then(mention) {
        Pasted { id: unwrap(digits), is_link: false, is_from_discord: true }
    } else {
        plain(extended_json(id.text).unwrap_or(id))
    }
}

/// The host of a web link, and the last part of its path.
fn link(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix("https://").or_else(|| text.strip_prefix("http://"));
    let (host, path) = rest.unwrap_or(text).split(['?', '#']).next()?.split_once('/')?;
    let is_host =
        host.contains('.') && host.chars().all(|it| it.is_alphanumeric() || "-.".contains(it));
    // A password with a slash in it would end up in the path.
    let has_login = rest.is_some() && host.contains(':') && path.contains('@');
    let mut parts = path.trim_end_matches('/').rsplit('/');
    let (last, before) = (parts.next()?, parts.next());
    // A link to a tweet's picture ends in the picture's number.
    let is_attachment = last.len() == 1 && matches!(before, Some("photo" | "video"));
    let last = if is_attachment { parts.next()? } else { last };
    ((rest.is_some() || is_host) && !has_login).then_some((host, last))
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
