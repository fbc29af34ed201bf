//! Orders, and their table.

use sqlx::PgPool;

coreflake::typed_id!(pub OrderId: OrderTag = "ORDER");
coreflake::typed_id!(pub UserId: UserTag = "USER");

/// An order as the table has it, with both IDs as `BIGINT`.
pub struct Order {
    pub id: OrderId,
    pub user: UserId,
    pub item: String,
}

pub async fn create_table(db: &PgPool) -> sqlx::Result<()> {
    sqlx::raw_sql(include_str!("../schema.sql")).execute(db).await.map(drop)
}

pub async fn insert(db: &PgPool, order: &Order) -> sqlx::Result<()> {
    sqlx::query!(
        "INSERT INTO orders (id, user_id, item) VALUES ($1, $2, $3)",
        order.id as OrderId,
        order.user as UserId,
        order.item,
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn find(db: &PgPool, id: OrderId) -> sqlx::Result<Option<Order>> {
    sqlx::query_as!(
        Order,
        r#"SELECT id AS "id: OrderId", user_id AS "user: UserId", item FROM orders WHERE id = $1"#,
        id as OrderId,
    )
    .fetch_optional(db)
    .await
}
