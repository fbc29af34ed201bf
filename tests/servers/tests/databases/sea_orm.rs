//! Each kind of ID as a primary key, a foreign key and a nullable column in SeaORM, in the tables that
//! it creates from the entities.

use coreflake_server_tests::{MySql, Postgres};
use sea_orm::entity::prelude::*;
use sea_orm::{Database, IntoActiveModel, Schema};

use crate::samples::{AccountId, assert_refused, columns, sorted};

/// Declares an entity whose rows refer to each other, and its check.
macro_rules! entity {
    ($module:ident, $table:literal, $id:ty) => {
        mod $module {
            use sea_orm::entity::prelude::*;
            use sea_orm::{DbBackend, IntoActiveModel, QueryOrder, Schema, Set};

            type Key = $id;

            #[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
            #[sea_orm(table_name = $table)]
            pub struct Model {
                #[sea_orm(primary_key, auto_increment = false)]
                pub id: Key,
                pub parent_id: Option<Key>,
            }

            #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
            pub enum Relation {
                #[sea_orm(belongs_to = "Entity", from = "Column::ParentId", to = "Column::Id")]
                Parent,
            }

            impl ActiveModelBehavior for ActiveModel {}

            /// The IDs are in ascending order.
            pub async fn check(db: &DatabaseConnection, [low, high]: [Key; 2]) {
                let table = Schema::new(db.get_database_backend()).create_table_from_entity(Entity);
                db.execute(&table).await.unwrap();
                let insert = |id, parent_id| {
                    ActiveModel { id: Set(id), parent_id: Set(parent_id) }.insert(db)
                };
                assert!(insert(low, Some(high)).await.is_err(), "the foreign key holds");
                let (parent, child) =
                    (insert(high, None).await.unwrap(), insert(low, Some(high)).await.unwrap());
                assert_eq!(
                    (parent.id, parent.parent_id, child.parent_id),
                    (high, None, Some(high))
                );

                let all = Entity::find().order_by_asc(Column::Id).all(db).await.unwrap();
                assert_eq!(all, [child.clone(), parent]);
                let children = Entity::find().filter(Column::ParentId.is_in([high]));
                assert_eq!(children.one(db).await.unwrap().as_ref(), Some(&child));

                if db.get_database_backend() == DbBackend::Postgres {
                    let any = Entity::find().filter(Column::Id.eq_any([low]));
                    assert_eq!(any.all(db).await.unwrap(), std::slice::from_ref(&child));
                }

                let orphan = ActiveModel { parent_id: Set(None), ..child.into_active_model() };
                orphan.update(db).await.unwrap();
                assert_eq!(Entity::find_by_id(low).one(db).await.unwrap().unwrap().parent_id, None);
            }
        }
    };
}

entity!(snowflakes, "snowflakes", coreflake::Snowflake);
entity!(users, "users", crate::samples::UserId);
entity!(object_ids, "object_ids", coreflake::ObjectId);
entity!(posts, "posts", crate::samples::PostId);
entity!(accounts, "accounts", crate::samples::AccountId);

mod lists {
    use sea_orm::entity::prelude::*;

    use crate::samples::{AccountId, UserId};

    #[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
    #[sea_orm(table_name = "lists")]
    pub struct Model {
        #[sea_orm(primary_key)]
        pub id: i32,
        pub ids: Vec<coreflake::Snowflake>,
        pub users: Option<Vec<UserId>>,
        pub oids: Vec<coreflake::ObjectId>,
        pub accounts: Vec<AccountId>,
    }

    #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
    pub enum Relation {}

    impl ActiveModelBehavior for ActiveModel {}
}

async fn check_all(url: &str) {
    let (db, [low, high]) = (Database::connect(url).await.unwrap(), [sorted()[1], sorted()[6]]);
    snowflakes::check(&db, [low.id, high.id]).await;
    users::check(&db, [low.owner, high.owner]).await;
    object_ids::check(&db, [low.oid, high.oid]).await;
    posts::check(&db, [low.oid.into(), high.oid.into()]).await;
    accounts::check(&db, [AccountId::now(), AccountId::now()]).await;
}

#[tokio::test]
#[ignore = "needs a server: run .ci/servers"]
async fn postgres() {
    let server = Postgres::start();
    check_all(&server.url()).await;
}

#[tokio::test]
#[ignore = "needs a server: run .ci/servers"]
async fn mysql() {
    let server = MySql::start();
    check_all(&server.url()).await;
}

#[tokio::test]
async fn sqlite() {
    check_all("sqlite::memory:").await;
}

#[tokio::test]
#[ignore = "needs a server: run .ci/servers"]
async fn a_vec_is_an_array_in_postgres() {
    let server = Postgres::start();
    let db = &Database::connect(server.url()).await.unwrap();
    let table = Schema::new(db.get_database_backend()).create_table_from_entity(lists::Entity);
    db.execute(&table).await.unwrap();
    let (ids, users, oids) = columns(&sorted());
    let full =
        lists::Model { id: 1, ids, users: Some(users), oids, accounts: vec![AccountId::now()] };
    let empty = lists::Model { id: 2, ids: vec![], users: None, oids: vec![], accounts: vec![] };
    for row in [full, empty] {
        assert_eq!(row.clone().into_active_model().insert(db).await.unwrap(), row);
    }
    let types = "SELECT DISTINCT pg_typeof(users), pg_typeof(oids), pg_typeof(accounts) FROM lists";
    assert_eq!(server.sql(types), "bigint[]|bytea[]|uuid[]");

    server.sql("UPDATE lists SET ids = '{1,-1}'");
    assert_refused(lists::Entity::find().all(db).await, "ID -1 is out of range");
}

#[tokio::test]
#[ignore = "needs a server: run .ci/servers"]
async fn an_unsigned_column_is_read_in_mysql() {
    let server = MySql::start();
    let db = &Database::connect(server.url()).await.unwrap();
    server.sql("CREATE TABLE users (id BIGINT UNSIGNED PRIMARY KEY, parent_id BIGINT UNSIGNED)");
    for parent_id in [None, Some(sorted()[6].owner)] {
        let row = users::Model { id: sorted()[1].owner, parent_id };
        assert_eq!(row.clone().into_active_model().insert(db).await.unwrap(), row);
        assert_eq!(row.delete(db).await.unwrap().rows_affected, 1);
    }

    server.sql("INSERT INTO users VALUES (1, 9223372036854775808)");
    assert_refused(users::Entity::find().all(db).await, "9223372036854775808 is out of range");
    server.sql("ALTER TABLE users MODIFY parent_id DOUBLE");
    assert_refused(users::Entity::find().all(db).await, "DOUBLE");
}
