//! Each kind of ID as a primary key, a foreign key and a nullable column in Diesel.

use coreflake::{ObjectId, Snowflake};
use coreflake_server_tests::{MySql, Postgres};
use diesel::connection::SimpleConnection;
use diesel::prelude::*;

use crate::samples::{AccountId, PostId, UserId, assert_refused, sorted};

/// Checks one ID type in columns of one type. `$ids` gives two of them, in ascending order.
macro_rules! check {
    ($db:ident, $id:ty, $sql:ty, $column:literal, $ids:expr) => {{
        diesel::table! { parents { id -> $sql } }
        diesel::table! { children { id -> Integer, parent_id -> $sql, other -> Nullable<$sql> } }
        diesel::joinable!(children -> parents (parent_id));
        diesel::allow_tables_to_appear_in_same_query!(parents, children);

        #[derive(Debug, PartialEq, Queryable, Identifiable, Insertable)]
        struct Parent {
            id: $id,
        }

        #[derive(Debug, PartialEq, Queryable, Identifiable, Insertable, AsChangeset, Associations)]
        #[diesel(table_name = children, belongs_to(Parent))]
        struct Child {
            id: i32,
            parent_id: $id,
            other: Option<$id>,
        }

        let (db, [low, high]): (_, [$id; 2]) = (&mut $db, $ids);
        db.batch_execute(concat!(
            "DROP TABLE IF EXISTS children; DROP TABLE IF EXISTS parents;",
            "CREATE TABLE parents (id ", $column, " PRIMARY KEY);",
            "CREATE TABLE children (id INTEGER PRIMARY KEY, parent_id ", $column, " NOT NULL, other ", $column,
            ", FOREIGN KEY (parent_id) REFERENCES parents (id))"
        ))
        .unwrap();
        let child = |id, parent_id, other| Child { id, parent_id, other };
        let rows = [child(1, high, None), child(2, high, Some(low))];
        for id in [high, low] {
            Parent { id }.insert_into(parents::table).execute(db).unwrap();
        }
        rows.iter().for_each(|row| assert_eq!(row.insert_into(children::table).execute(db), Ok(1)));

        assert_eq!(parents::table.select(parents::id).order(parents::id).load(db), Ok(vec![low, high]));
        let parent: Parent = parents::table.find(high).first(db).unwrap();
        assert_eq!(Child::belonging_to(&parent).order(children::id).load::<Child>(db).unwrap(), rows);
        assert_eq!(diesel::update(&rows[0]).set(child(1, low, Some(high))).execute(db), Ok(1));
        let joined = children::table.inner_join(parents::table).filter(children::other.eq_any([high]));
        assert_eq!(joined.select(parents::id).load(db), Ok(vec![low]));
    }};
}

macro_rules! check_all {
    ($db:ident, bytes: $bytes:literal, uuid: $uuid:ty, $uuid_column:literal) => {
        let [low, high] = [sorted()[1], sorted()[6]];
        check!($db, Snowflake, BigInt, "BIGINT", [low.id, high.id]);
        check!($db, UserId, BigInt, "BIGINT", [low.owner, high.owner]);
        check!($db, ObjectId, Binary, $bytes, [low.oid, high.oid]);
        check!($db, PostId, Binary, $bytes, [low.oid.into(), high.oid.into()]);
        check!($db, AccountId, $uuid, $uuid_column, [AccountId::now(), AccountId::now()]);

        let negative = diesel::select((-1_i64).into_sql::<diesel::sql_types::BigInt>());
        assert_refused(negative.get_result::<UserId>(&mut $db), "out of range");
    };
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn postgres() {
    let server = Postgres::start();
    let mut db = PgConnection::establish(&server.url()).unwrap();
    check_all!(db, bytes: "BYTEA", uuid: Uuid, "UUID");
}

#[test]
#[ignore = "needs a server: run .ci/servers"]
fn mysql() {
    let server = MySql::start();
    let mut db =
        MysqlConnection::establish(&format!("mysql://root@127.0.0.1:{}/test", server.port()))
            .unwrap();
    check_all!(db, bytes: "BINARY(12)", uuid: Binary, "BINARY(16)");
    check!(db, UserId, Unsigned<BigInt>, "BIGINT UNSIGNED", [sorted()[0].owner, sorted()[6].owner]);
}

#[test]
fn sqlite() {
    let mut db = SqliteConnection::establish(":memory:").unwrap();
    check_all!(db, bytes: "BLOB", uuid: Binary, "BLOB");
}
