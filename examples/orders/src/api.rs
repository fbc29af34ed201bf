//! The routes for clients, and their OpenAPI document.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use coreflake::public_id::{Keys, Public};
use serde::{Deserialize, Serialize};
use utoipa::{OpenApi, ToSchema};

use crate::App;
use crate::orders::{self, Order, OrderId, UserId};
use crate::refusal::Refusal;

type PublicOrderId = Public<OrderId>;
type PublicUserId = Public<UserId>;

#[derive(OpenApi)]
#[openapi(paths(create_order, show_order))]
struct Api;

pub fn router(app: App) -> Router {
    Router::new()
        .route("/orders", post(create_order))
        .route("/orders/{id}", get(show_order))
        .route("/openapi.json", get(Json(Api::openapi())))
        .with_state(app)
}

#[derive(Deserialize, ToSchema)]
struct NewOrder {
    user: PublicUserId,
    item: String,
}

#[derive(Serialize, ToSchema)]
struct ShownOrder {
    id: PublicOrderId,
    user: PublicUserId,
    item: String,
}

fn show(keys: &Keys, order: Order) -> Json<ShownOrder> {
    Json(ShownOrder { id: keys.hide(order.id), user: keys.hide(order.user), item: order.item })
}

/// Takes an order.
#[utoipa::path(post, path = "/orders", request_body = NewOrder, responses(
    (status = 201, body = ShownOrder, description = "The new order"),
    (status = 422, description = "The user's ID or the item is not valid"),
))]
async fn create_order(
    State(app): State<App>,
    Json(NewOrder { user, item }): Json<NewOrder>,
) -> Result<(StatusCode, Json<ShownOrder>), Refusal> {
    if item.is_empty() || item.contains(char::is_control) {
        return Err(Refusal::Invalid("item must be text without control characters"));
    }
    let user = app.keys.reveal(user).map_err(|_| Refusal::Invalid("no such user"))?;
    let order = Order { id: app.ids.next_id_async().await?.into(), user, item };
    orders::insert(&app.db, &order).await?;
    Ok((StatusCode::CREATED, show(&app.keys, order)))
}

/// Shows an order.
#[utoipa::path(get, path = "/orders/{id}", params(("id" = PublicOrderId, Path)), responses(
    (status = 200, body = ShownOrder, description = "The order"),
    (status = 404, description = "There is no such order"),
))]
async fn show_order(
    State(app): State<App>,
    Path(id): Path<PublicOrderId>,
) -> Result<Json<ShownOrder>, Refusal> {
    // A forged ID gets the same answer as a missing order, and never reaches the database.
    let id = app.keys.reveal(id).map_err(|_| Refusal::NotFound)?;
    let order = orders::find(&app.db, id).await?.ok_or(Refusal::NotFound)?;
    Ok(show(&app.keys, order))
}
