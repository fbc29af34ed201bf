//! The sample rows that the tests write to every database.

use std::ops::RangeInclusive;

use coreflake::{Layout, ObjectId, Snowflake, Timestamp};
use serde::{Deserialize, Serialize};

coreflake::typed_id!(pub UserId: UserTag = "USER");
coreflake::typed_object_id!(pub PostId: PostTag = "post");
coreflake::typed_uuid!(pub AccountId: AccountTag = "account");

/// The last second that fits in an `i32`. Later ObjectIds sort wrongly if their time is signed.
const SECOND: u64 = i32::MAX as u64;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub id: Snowflake,
    pub owner: UserId,
    #[serde(rename = "_id")]
    pub oid: ObjectId,
}

impl From<(Snowflake, UserId, ObjectId)> for Row {
    fn from((id, owner, oid): (Snowflake, UserId, ObjectId)) -> Self {
        Self { id, owner, oid }
    }
}

/// The two seconds around the moment in January 2038 when an `i32` of seconds overflows.
fn window() -> RangeInclusive<Timestamp> {
    Timestamp::from_unix_ms(SECOND * 1000)..=Timestamp::from_unix_ms(SECOND * 1000 + 1999)
}

pub fn id_bounds() -> (Snowflake, Snowflake) {
    Layout::TWITTER.bounds(window()).unwrap().into_inner()
}

pub fn oid_bounds() -> (ObjectId, ObjectId) {
    ObjectId::bounds(window()).unwrap().into_inner()
}

/// The smallest and largest IDs, and those just inside and outside [`window`]. The rows are in
/// ascending order by every column.
pub fn sorted() -> Vec<Row> {
    let row = |id: Snowflake, oid| Row { id, owner: id.into(), oid };
    let at = |unix_ms: u64, is_last_of_tick: bool| {
        let (node, sequence, tail) = if is_last_of_tick { (1023, 4095, 0xff) } else { (0, 0, 0) };
        let id = Layout::TWITTER.compose(Timestamp::from_unix_ms(unix_ms), node, sequence);
        let mut oid = [tail; 12];
        oid[..4].copy_from_slice(&u32::try_from(unix_ms / 1000).unwrap().to_be_bytes());
        row(id.unwrap(), oid.into())
    };
    let start = SECOND * 1000;
    vec![
        row(Snowflake::MIN, ObjectId::MIN),
        at(start - 1, true),
        at(start, false),
        at(start + 1000, false),
        at(start + 1999, true),
        at(start + 2000, false),
        row(Snowflake::MAX, ObjectId::MAX),
    ]
}

pub fn shuffled() -> [Row; 7] {
    [4, 0, 6, 2, 5, 1, 3].map(|index| sorted()[index])
}

pub fn in_window() -> Vec<Row> {
    sorted()[2..5].to_vec()
}

/// Selects the table as three PostgreSQL arrays.
pub const ARRAYS: &str = "SELECT array_agg(id ORDER BY id), array_agg(owner ORDER BY id), \
                          array_agg(oid ORDER BY id) FROM ids";

pub fn columns(rows: &[Row]) -> (Vec<Snowflake>, Vec<UserId>, Vec<ObjectId>) {
    rows.iter().map(|row| (row.id, row.owner, row.oid)).collect()
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T, impl std::error::Error>, cause: &str) {
    let error = result.unwrap_err();
    let source = error.source().map(ToString::to_string).unwrap_or_default();
    assert!(format!("{error}: {source}").contains(cause), "{error}: {source}");
}
