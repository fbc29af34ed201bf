//! Guesses which field holds the IDs, for an error to suggest.

use super::value::{Shape, Value};

/// Names to suggest for `--field`. A string is never rounded, so it comes first.
const LIKELY_NAMES: [&str; 2] = ["id_str", "id"];

/// The path of a field that probably holds the ID, at the top of `document` or one level down.
pub(super) fn likely_path<V: Value>(document: V, may_descend: bool) -> Option<String> {
    let mut best: Option<(usize, String)> = None;
    let _ = document.each_child(&mut |name, child| {
        let is_plain = name.len() < 40 && name.chars().all(|it| it.is_alphanumeric() || it == '_');
        let below =
            |rank, document| Some((rank, format!("{name}.{}", likely_path(document, false)?)));
        let rank = LIKELY_NAMES.iter().position(|likely| likely.eq_ignore_ascii_case(name));
        // An array has many IDs, and so is a better guess than a document beside it.
        let candidate = match (rank, child.shape()) {
            (Some(rank), _) => Some((rank, name.into())),
            _ if !may_descend || !is_plain => None,
            (_, Shape::Array) => {
                first_child(child).and_then(|item| below(LIKELY_NAMES.len(), item))
            }
            (_, Shape::Document) => below(LIKELY_NAMES.len() + 1, child),
            (_, Shape::Scalar) => None,
        };
        best = best.take().into_iter().chain(candidate).min_by_key(|&(rank, _)| rank);
        Ok(())
    });
    best.map(|(_, path)| path)
}

fn first_child<V: Value>(array: V) -> Option<V> {
    let mut first = None;
    let _ = array.each_child(&mut |_, item| {
        first = first.or(Some(item));
        Ok(())
    });
    first.filter(|item| item.shape() == Shape::Document)
}
