//! Why a request is not served.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

pub(crate) enum Refusal {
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
