//! Where a password comes from. It is fetched for each connection, so that it can be rotated.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use super::url::{Url, anchored};
use super::{Failure, unavailable};
use crate::error::Error;

pub(crate) type CallbackError = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone)]
pub(crate) enum Password {
    None,
    Fixed(String),
    File(PathBuf),
    Callback(Arc<dyn Fn() -> Result<String, CallbackError> + Send + Sync>),
}

impl Password {
    pub(crate) fn of(url: &Url) -> Result<Self, Error> {
        match (url.get("password"), url.get("password_file")) {
            (None, None) => Ok(Self::None),
            (Some(password), None) => Ok(Self::Fixed(password.into())),
            (None, Some(file)) => {
                let password = Self::File(anchored(file));
                password.fetch().map(|_| password).map_err(|error| url.invalid(error))
            }
            (Some(_), Some(_)) => Err(url.invalid("it gives both a password and password_file")),
        }
    }

    pub(crate) fn fetch(&self) -> Result<Option<String>, Error> {
        match self {
            Self::None => Ok(None),
            Self::Fixed(password) => Ok(Some(password.clone())),
            Self::File(file) => match fs::read_to_string(file) {
                Ok(text) => Ok(Some(text.trim_end_matches(['\r', '\n']).into())),
                // The path stays out of the message: it may be a password in the wrong place.
                Err(cause) => Err(unavailable(format_args!(
                    "cannot read the file with the password or token: {cause}"
                ))),
            },
            Self::Callback(callback) => callback().map(Some).map_err(|cause| {
                unavailable(format_args!("the callback gave no password: {cause}"))
            }),
        }
    }
}

/// Takes the password out of an error, because a server or a proxy may quote a request.
pub(crate) fn hide(password: Option<&str>, mut failure: Failure) -> Failure {
    let (Failure::NotSent(error) | Failure::Sent(error)) = &mut failure;
    if let Some(password) = password.filter(|password| !password.is_empty()) {
        *error = Error::new(error.kind(), error.to_string().replace(password, "…"));
    }
    failure
}

/// Adds the method `password_from` to a store. `$servers` is the path to its `Servers`.
#[allow(unused_macros, reason = "the Kubernetes store has no password")]
macro_rules! password_from {
    ($($servers:ident).+) => {
        /// Gets the password from `callback` for each connection, in place of any in the URL. This
        /// suits a password that is rotated, such as a cloud's short-lived token.
        ///
        /// The callback runs on a thread of the store's, outside any async runtime, so it may
        /// block. Its time counts towards `connect_timeout`. If it fails, the request is retried.
        #[must_use]
        pub fn password_from(
            mut self,
            callback: impl Fn() -> Result<
                String,
                Box<dyn std::error::Error + Send + Sync>,
            > + Send + Sync + 'static,
        ) -> Self {
            use $crate::lease::stores::net::password::Password;
            self.$($servers).+.password = Password::Callback(std::sync::Arc::new(callback));
            self
        }
    };
}

#[allow(unused_imports, reason = "the Kubernetes store has no password")]
pub(crate) use password_from;
