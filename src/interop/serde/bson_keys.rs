//! A map whose keys are IDs, for BSON, where a key must be a string.
//!
//! An ID cannot tell that it is a key, so without this module `bson` refuses the map. Other
//! formats need no help, and are not changed by it.
//!
//! ```
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Poll {
//!     #[serde(with = "coreflake::serde::bson_keys")]
//!     votes: std::collections::HashMap<coreflake::ObjectId, u32>,
//! }
//! ```

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::field::{AsString, Field, In};
use super::format::Family;

/// Writes the map, in BSON with its keys as text.
pub fn serialize<'a, Map, K, V, S>(map: &'a Map, serializer: S) -> Result<S::Ok, S::Error>
where
    Map: Serialize,
    &'a Map: IntoIterator<Item = (&'a K, &'a V)>,
    K: Field<AsString> + 'a,
    V: Serialize + 'a,
    S: Serializer,
{
    match Family::writing(&serializer) {
        Family::Bson => {
            serializer.collect_map(map.into_iter().map(|(key, value)| (In::new(key), value)))
        }
        Family::Text | Family::Binary => map.serialize(serializer),
    }
}

/// Reads what [`serialize`] wrote.
pub fn deserialize<'de, Map: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Map, D::Error> {
    Map::deserialize(deserializer)
}
