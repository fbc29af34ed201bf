//! MongoDB's official driver.

use coreflake::ObjectId;
use coreflake::uuid_v7::{self, Ulid, Uuid};
use coreflake_server_tests::MongoDb;
use mongodb::bson::{self, Document, doc, to_bson, to_document};
use mongodb::{Client, Collection};
use serde::{Deserialize, Serialize};

use crate::samples::*;

async fn find(rows: &Collection<Row>, filter: Document, order: &str) -> Vec<Row> {
    let mut cursor = rows.find(filter).sort(doc! { order: 1 }).await.unwrap();
    let mut found = Vec::new();
    while cursor.advance().await.unwrap() {
        found.push(cursor.deserialize_current().unwrap());
    }
    found
}

#[tokio::test]
#[ignore = "needs MongoDB"]
async fn filters_find_what_was_inserted() {
    let server = MongoDb::start();
    let client = Client::with_uri_str(server.url()).await.unwrap();
    let rows: Collection<Row> = client.database("test").collection("ids");
    rows.insert_many(shuffled()).await.unwrap();

    let long = doc! { "$type": "long" };
    let native = doc! { "_id": { "$type": "objectId" }, "id": &long, "owner": &long };
    for field in ["id", "owner", "_id"] {
        assert_eq!(find(&rows, native.clone(), field).await, sorted());
    }

    let row = sorted()[3];
    for filter in [
        doc! { "_id": row.oid },
        doc! { "id": row.id },
        doc! { "owner": { "$in": vec![row.owner] } },
        doc! { "_id": to_bson(&row.oid).unwrap(), "owner": to_bson(&row.owner).unwrap() },
        to_document(&row).unwrap(),
    ] {
        assert_eq!(find(&rows, filter.clone(), "id").await, [row], "{filter}");
    }

    let (from, to) = id_bounds();
    assert_eq!(find(&rows, doc! { "id": { "$gte": from, "$lte": to } }, "id").await, in_window());
    let (from, to) = oid_bounds();
    assert_eq!(find(&rows, doc! { "_id": { "$gte": from, "$lte": to } }, "id").await, in_window());

    // The server reads the same time out of a new ID as we do.
    let oid = ObjectId::new();
    let inserted = rows.insert_one(Row { oid, ..row }).await.unwrap();
    assert_eq!(inserted.inserted_id, oid.into());
    let unix_ms = i64::try_from(oid.time().unix_ms()).unwrap();
    let same_time = doc! { "$expr": { "$eq": [{ "$toLong": { "$toDate": "$_id" } }, unix_ms] } };
    assert_eq!(find(&rows, same_time, "id").await, [Row { oid, ..row }]);

    rows.update_one(doc! { "_id": oid }, doc! { "$set": { "id": -1_i64 } }).await.unwrap();
    assert_refused(rows.find_one(doc! { "_id": oid }).await, "ID -1 is out of range");
}

#[tokio::test]
#[ignore = "needs MongoDB"]
async fn a_uuid_filter_finds_a_field_that_is_marked_as_a_uuid() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Marked {
        #[serde(with = "coreflake::serde::bson_uuid")]
        _id: Uuid,
        #[serde(with = "coreflake::serde::bson_uuid")]
        account: AccountId,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Unmarked<I> {
        _id: I,
        account: AccountId,
    }
    // This is what `doc!` makes of a plain `Uuid`.
    let native = |id: Uuid| bson::Uuid::from_bytes(id.into_bytes());

    let server = MongoDb::start();
    let client = Client::with_uri_str(server.url()).await.unwrap();
    let marked: Collection<Marked> = client.database("test").collection("events");
    let event = Marked { _id: uuid_v7::now(), account: AccountId::now() };
    marked.insert_one(&event).await.unwrap();
    let filter = doc! { "_id": native(event._id), "account": native(event.account.into()) };
    assert_eq!(marked.find_one(filter.clone()).await.unwrap().as_ref(), Some(&event));

    let typed = marked.clone_with_type::<Unmarked<Ulid>>().find_one(filter).await.unwrap();
    assert_eq!(typed, Some(Unmarked { _id: event._id.into(), account: event.account }));

    // A document from before the fields were marked is read, and is found once it is written again.
    let old = Unmarked { _id: uuid_v7::now(), account: AccountId::now() };
    marked.clone_with_type::<Unmarked<Uuid>>().insert_one(&old).await.unwrap();
    let (by_uuid, by_text) = (doc! { "_id": native(old._id) }, doc! { "account": old.account });
    assert_eq!(marked.find_one(by_uuid.clone()).await.unwrap(), None);
    let read = marked.find_one(by_text.clone()).await.unwrap().unwrap();
    assert_eq!(read, Marked { _id: old._id, account: old.account });
    marked.insert_one(&read).await.unwrap();
    assert_eq!(marked.delete_many(by_text).await.unwrap().deleted_count, 1);
    assert_eq!(marked.find_one(by_uuid).await.unwrap(), Some(read));
}
