//! The HTTP routes.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use coreflake::Generator;
use serde::{Deserialize, Serialize};
use sqlx::PgPool;

use crate::orders::{self, Order, OrderId, UserId};

#[derive(Clone)]
struct App {
    ids: Generator,
    db: PgPool,
}

pub fn router(ids: Generator, db: PgPool) -> Router {
    Router::new()
        .route("/orders", post(create_order))
        .route("/orders/{id}", get(show_order))
        .route("/health", get(health))
        .with_state(App { ids, db })
}

#[derive(Deserialize)]
struct NewOrder {
    user: UserId,
    item: String,
}

async fn create_order(
    State(app): State<App>,
    Json(NewOrder { user, item }): Json<NewOrder>,
) -> Result<(StatusCode, Json<Order>), Refusal> {
    if item.is_empty() || item.contains(char::is_control) {
        return Err(Refusal::Invalid("item must be text without control characters"));
    }
    let order = Order { id: app.ids.next_id_async().await?.into(), user, item };
    orders::insert(&app.db, &order).await?;
    Ok((StatusCode::CREATED, Json(order)))
}

async fn show_order(
    State(app): State<App>,
    Path(id): Path<OrderId>,
) -> Result<Json<Order>, Refusal> {
    orders::find(&app.db, id).await?.map(Json).ok_or(Refusal::NotFound)
}

#[derive(Serialize)]
struct Health {
    node: u32,
    lease_seconds_left: u64,
}

/// Reports success if an order could be taken now: the lease has time left and the database
/// answers.
async fn health(State(app): State<App>) -> Result<Json<Health>, Refusal> {
    let Some(lease) = app.ids.lease_status().filter(|lease| !lease.time_left.is_zero()) else {
        return Err(Refusal::Unavailable("the lease has run out".into()));
    };
    sqlx::query("SELECT 1").execute(&app.db).await?;
    Ok(Json(Health { node: lease.node, lease_seconds_left: lease.time_left.as_secs() }))
}

enum Refusal {
    Invalid(&'static str),
    NotFound,
    /// The cause is for the log, not for the client.
    Unavailable(String),
}

impl From<coreflake::Error> for Refusal {
    fn from(error: coreflake::Error) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl From<sqlx::Error> for Refusal {
    fn from(error: sqlx::Error) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let answer = match self {
            Self::Invalid(rule) => (StatusCode::UNPROCESSABLE_ENTITY, rule),
            Self::NotFound => (StatusCode::NOT_FOUND, "no such order"),
            Self::Unavailable(cause) => {
                eprintln!("orders: {cause}");
                (StatusCode::SERVICE_UNAVAILABLE, "try again later")
            }
        };
        answer.into_response()
    }
}
