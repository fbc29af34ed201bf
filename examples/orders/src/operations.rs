//! The routes for probes and metrics.

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use coreflake::lease::Status;
use metrics_exporter_prometheus::PrometheusHandle;

use crate::App;
use crate::refusal::Refusal;

pub fn router(app: App, metrics: PrometheusHandle) -> Router {
    Router::new()
        // The service recovers from an outage by itself, so no failure calls for a restart.
        .route("/livez", get("alive"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(async move || metrics.render()))
        .with_state(app)
}

/// Reports success if an order could be taken now: the lease has time left and the database answers.
async fn readiness(State(app): State<App>) -> Result<Json<Option<Status>>, Refusal> {
    if !app.ids.is_ready() {
        return Err(Refusal::Unavailable("the lease has run out".into()));
    }
    sqlx::query("SELECT 1").execute(&app.db).await?;
    Ok(Json(app.ids.lease_status()))
}
