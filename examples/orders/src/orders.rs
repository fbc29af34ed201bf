//! Orders, and their table.

use serde::Serialize;
use sqlx::PgPool;

coreflake::typed_id!(pub OrderId: OrderTag = "ORDER");
coreflake::typed_id!(pub UserId: UserTag = "USER");

/// An order. Its IDs are written as `ORDER_…` and `USER_…` in JSON, and as `BIGINT` in the table.
#[derive(Serialize)]
pub struct Order {
    pub id: OrderId,
    pub user: UserId,
    pub item: String,
}

pub async fn create_table(db: &PgPool) -> sqlx::Result<()> {
    // Copies that start together take turns, since `IF NOT EXISTS` can fail in a race.
    let statements = "
        SELECT pg_advisory_xact_lock(hashtext('orders'));
        CREATE TABLE IF NOT EXISTS orders (
            id BIGINT PRIMARY KEY,
            user_id BIGINT NOT NULL,
            item TEXT NOT NULL
        )";
    sqlx::raw_sql(statements).execute(db).await?;
    Ok(())
}

pub async fn insert(db: &PgPool, order: &Order) -> sqlx::Result<()> {
    sqlx::query("INSERT INTO orders (id, user_id, item) VALUES ($1, $2, $3)")
        .bind(order.id)
        .bind(order.user)
        .bind(&order.item)
        .execute(db)
        .await?;
    Ok(())
}

pub async fn find(db: &PgPool, id: OrderId) -> sqlx::Result<Option<Order>> {
    let query = sqlx::query_as("SELECT user_id, item FROM orders WHERE id = $1").bind(id);
    Ok(query.fetch_optional(db).await?.map(|(user, item)| Order { id, user, item }))
}
