//! Where a password comes from. It is fetched for each connection, so that it can be rotated.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use super::url::{Url, anchored};
use super::{Cause, Failure, chain, printable, unavailable, with_cause};
use crate::error::{Error, ErrorKind};

#[derive(Clone)]
pub(crate) enum Password {
    None,
    Fixed(String),
    File(PathBuf),
    Callback(Arc<dyn Fn() -> Result<String, Cause> + Send + Sync>),
}

impl Password {
    pub(crate) fn of(url: &Url) -> Result<Self, Error> {
        match (url.get("password"), url.get("password_file")) {
            (None, None) => Ok(Self::None),
            (Some(password), None) => Ok(Self::Fixed(password.into())),
            (None, Some(file)) => {
                let password = Self::File(anchored(file));
                match password.fetch() {
                    Ok(_) => Ok(password),
                    Err(error) => Err(error.recast(ErrorKind::InvalidSetting, url.invalid(&error))),
                }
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
                Err(cause) => Err(Error::caused_by(
                    ErrorKind::StoreUnavailable,
                    "cannot read the file with the password or token",
                    cause,
                )),
            },
            Self::Callback(callback) => callback().map(Some).map_err(|cause| {
                with_cause(
                    unavailable(format_args!("the callback gave no password: {cause}")),
                    cause,
                )
            }),
        }
    }
}

/// Takes the password out of an error, because a server or a proxy may quote a request. A source
/// cannot be edited, so an error that shows the password anywhere loses its source.
pub(crate) fn hide(password: Option<&str>, mut failure: Failure) -> Failure {
    let (Failure::NotSent(error) | Failure::Sent(error)) = &mut failure;
    let Some(password) = password.filter(|password| !password.is_empty()) else { return failure };
    let in_debug_text = format!("{password:?}");
    let forms = [password, &printable(password), &in_debug_text[1..in_debug_text.len() - 1]];
    let all_texts: String = chain(error).map(|it| format!("{it} {it:?} ")).collect();
    if forms.iter().any(|form| all_texts.contains(form)) {
        let message = forms.iter().fold(error.to_string(), |text, form| text.replace(form, "…"));
        *error = Error::new(error.kind(), message);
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
