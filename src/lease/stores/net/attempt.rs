//! One attempt to reach one server: its socket, its TLS, and the errors of those.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::net::ToSocketAddrs;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::ServerName;
use rustls::{CertificateError, ClientConfig};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use super::password::Password;
use super::tls::{Mode, Tls};
use super::url::Endpoint;
use super::{Failure, refused, unavailable, with_cause};
use crate::error::Error;

pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

/// Everything that a connection needs, read afresh.
pub(crate) struct Attempt {
    pub(crate) endpoint: Endpoint,
    pub(crate) password: Option<String>,
    pub(crate) tls_mode: Mode,
    pub(crate) tls_config: ClientConfig,
    pub(crate) timeout: Duration,
    addresses: Vec<SocketAddr>,
}

impl Attempt {
    /// This blocks on files, on the name lookup and on the user's callback.
    pub(super) fn prepare(
        endpoint: Endpoint,
        tls: &Tls,
        password: &Password,
        timeout: Duration,
    ) -> Result<Self, Error> {
        let addresses = match endpoint.is_socket() {
            true => Vec::new(),
            false => {
                (&*endpoint.host, endpoint.port).to_socket_addrs().map_err(io_error)?.collect()
            }
        };
        Ok(Self {
            endpoint,
            password: password.fetch()?,
            tls_mode: tls.mode,
            tls_config: tls.config(),
            addresses,
            timeout,
        })
    }

    /// Connects, with TLS from the first byte unless that is turned off.
    pub(crate) async fn connect(&self) -> Result<Box<dyn Stream>, Failure> {
        let stream = self.connect_without_tls().await?;
        if self.tls_mode == Mode::Disable {
            return Ok(stream);
        }
        let name = ServerName::try_from(self.endpoint.host.clone())
            .map_err(|cause| Failure::NotSent(with_cause(refused(&cause), cause)))?;
        let handshake = TlsConnector::from(Arc::new(self.tls_config.clone())).connect(name, stream);
        Ok(Box::new(handshake.await.map_err(not_sent)?))
    }

    pub(crate) async fn connect_without_tls(&self) -> Result<Box<dyn Stream>, Failure> {
        #[cfg(unix)]
        if self.endpoint.is_socket() {
            // Only PostgreSQL's URLs can name a socket's directory.
            let path = format!("{}/.s.PGSQL.{}", self.endpoint.host, self.endpoint.port);
            return Ok(Box::new(tokio::net::UnixStream::connect(path).await.map_err(not_sent)?));
        }
        let mut outcome = Err(io::Error::other("the host has no address"));
        for address in &self.addresses {
            // Split the time among the addresses, so that one that hangs leaves time for the rest.
            let share = self.timeout / self.addresses.len() as u32;
            outcome = (tokio::time::timeout(share, TcpStream::connect(address)).await)
                .unwrap_or_else(|_| Err(ErrorKind::TimedOut.into()));
            if outcome.is_ok() {
                break;
            }
        }
        let stream = outcome.and_then(|stream| stream.set_nodelay(true).map(|()| stream));
        Ok(Box::new(stream.map_err(not_sent)?))
    }
}

fn not_sent(cause: io::Error) -> Failure {
    Failure::NotSent(io_error(cause))
}

fn io_error(cause: io::Error) -> Error {
    with_cause(from_io(&cause), cause)
}

/// TLS and protocol errors are permanent. Network errors may pass.
pub(crate) fn from_io(cause: &io::Error) -> Error {
    match cause.kind() {
        _ if tls_error(cause).is_some_and(is_about_version_1) => refused(
            "its certificate is of X.509 version 1, which cannot be verified: issue it again as version 3, with the host as a subjectAltName",
        ),
        ErrorKind::InvalidData | ErrorKind::InvalidInput => refused(cause),
        ErrorKind::UnexpectedEof => closed(),
        _ => unavailable(cause),
    }
}

/// The error of rustls that `cause` carries, if it has one.
pub(crate) fn tls_error(cause: &io::Error) -> Option<&rustls::Error> {
    cause.get_ref()?.downcast_ref()
}

fn is_about_version_1(error: &rustls::Error) -> bool {
    matches!(error, rustls::Error::InvalidCertificate(CertificateError::Other(other))
        if matches!(other.0.downcast_ref(), Some(webpki::Error::UnsupportedCertVersion)))
}

pub(crate) fn closed() -> Error {
    unavailable("the connection was closed")
}
