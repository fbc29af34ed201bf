//! Notices a server that is not PostgreSQL.
//!
//! `tokio-postgres` would take the first bytes from a web server as the length of a huge message,
//! and wait for the rest. A wrong port would then look like an outage.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use crate::lease::stores::net::attempt::Stream;

/// The messages that can answer a login: authentication, an error, a notice, a protocol version.
const FIRST_MESSAGES: &[u8] = b"RENv";

/// A connection without TLS, on which the server's first byte is checked.
pub(super) struct GreetingCheck {
    stream: Box<dyn Stream>,
    is_checked: bool,
}

impl GreetingCheck {
    pub(super) fn new(stream: Box<dyn Stream>) -> Self {
        Self { stream, is_checked: false }
    }
}

impl AsyncRead for GreetingCheck {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let start = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(context, buffer))?;
        if let Some(first) = buffer.filled().get(start).filter(|_| !self.is_checked) {
            if !FIRST_MESSAGES.contains(first) {
                buffer.set_filled(start);
                let cause = "it does not answer as PostgreSQL does";
                return Poll::Ready(Err(io::Error::new(io::ErrorKind::InvalidData, cause)));
            }
            self.is_checked = true;
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for GreetingCheck {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
