//! A TCP connection, with or without TLS, on which every operation fails once a deadline passes.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::net::{IpAddr, SocketAddr};
use core::time::Duration;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream, ToSocketAddrs};
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection, Stream};

use super::url::Endpoint;
use super::{refused, unavailable};
use crate::error::Error;

pub(crate) struct Wire {
    socket: Socket,
    tls: Option<Box<ClientConnection>>,
}

impl Wire {
    pub(crate) fn connect(endpoint: &Endpoint, deadline: Instant) -> io::Result<Self> {
        let addresses = resolve(endpoint, deadline)?;
        let mut outcome = Err(io::Error::other("the name has no address"));
        for (tried, address) in addresses.iter().enumerate() {
            // Split the time among the addresses, so that one that hangs leaves time for the rest.
            let share = time_left(deadline)? / (addresses.len() - tried) as u32;
            outcome = TcpStream::connect_timeout(address, share);
            if outcome.is_ok() {
                break;
            }
        }
        let stream = outcome?;
        stream.set_nodelay(true)?;
        Ok(Self { socket: Socket { stream, deadline }, tls: None })
    }

    /// Switches the connection to TLS. The handshake happens during the next write.
    pub(crate) fn start_tls(
        &mut self,
        config: &Arc<ClientConfig>,
        endpoint: &Endpoint,
    ) -> io::Result<()> {
        let name = ServerName::try_from(endpoint.host.clone()).map_err(protocol_error)?;
        let session = ClientConnection::new(Arc::clone(config), name).map_err(protocol_error)?;
        self.tls = Some(Box::new(session));
        Ok(())
    }

    /// Prepares an idle connection for another request. Returns `false` if the server has closed
    /// it, or has sent something that no request asked for.
    pub(crate) fn prepare_for_reuse(&mut self, deadline: Instant) -> bool {
        self.socket.deadline = deadline;
        let stream = &self.socket.stream;
        stream.set_nonblocking(true).is_ok()
            && stream.peek(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
            && stream.set_nonblocking(false).is_ok()
    }

    pub(crate) fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.tls {
            Some(tls) => {
                let mut stream = Stream::new(&mut **tls, &mut self.socket);
                stream.write_all(bytes).and_then(|()| stream.flush())
            }
            None => self.socket.write_all(bytes),
        }
    }
}

impl Read for Wire {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut self.tls {
            Some(tls) => Stream::new(&mut **tls, &mut self.socket).read(buffer),
            None => self.socket.read(buffer),
        }
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        if let Some(tls) = &mut self.tls {
            tls.send_close_notify();
            let _ = self.socket.stream.set_nonblocking(true);
            let _ = tls.write_tls(&mut self.socket);
        }
        // Just closing the socket would leave the connection open while a forked child has a copy.
        let _ = self.socket.stream.shutdown(Shutdown::Both);
    }
}

struct Socket {
    stream: TcpStream,
    deadline: Instant,
}

impl Socket {
    /// Runs one read or write with the time that is left until the deadline. A fixed socket
    /// time-out would restart on each call, so a server that sent bytes slowly would never hit it.
    fn with_deadline(
        &self,
        set_timeout: fn(&TcpStream, Option<Duration>) -> io::Result<()>,
        mut transfer: impl FnMut(&TcpStream) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            set_timeout(&self.stream, Some(time_left(self.deadline)?))?;
            return match transfer(&self.stream) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) if error.kind() == ErrorKind::WouldBlock => Err(timed_out()),
                outcome => outcome,
            };
        }
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.with_deadline(TcpStream::set_read_timeout, |mut stream| stream.read(buffer))
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.with_deadline(TcpStream::set_write_timeout, |mut stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Looks up the host's addresses. The system's resolver has no time-out, so it runs on a separate
/// thread, which is abandoned if the deadline passes.
fn resolve(endpoint: &Endpoint, deadline: Instant) -> io::Result<Vec<SocketAddr>> {
    let Endpoint { host, port } = endpoint.clone();
    if let Ok(address) = host.parse::<IpAddr>() {
        return Ok([(address, port).into()].into());
    }
    let (sender, receiver) = mpsc::channel();
    let look_up = move || sender.send((host, port).to_socket_addrs().map(Vec::from_iter));
    thread::Builder::new().name("coreflake-dns".into()).spawn(look_up)?;
    receiver.recv_timeout(time_left(deadline)?).map_err(|_| timed_out())?
}

fn time_left(deadline: Instant) -> io::Result<Duration> {
    let left = deadline.saturating_duration_since(Instant::now());
    if left.is_zero() { Err(timed_out()) } else { Ok(left) }
}

fn timed_out() -> io::Error {
    ErrorKind::TimedOut.into()
}

/// The error for a server that does not speak the expected protocol.
pub(crate) fn protocol_error(
    cause: impl Into<Box<dyn core::error::Error + Send + Sync>>,
) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause)
}

/// Converts an I/O error into a store error. TLS and protocol errors are permanent, so they become
/// `StoreRefused`. Network errors may be temporary, so they become `StoreUnavailable`.
pub(crate) fn to_store_error(cause: io::Error) -> Error {
    match cause.kind() {
        ErrorKind::InvalidData | ErrorKind::InvalidInput => refused(cause),
        ErrorKind::UnexpectedEof => unavailable("the connection was closed"),
        _ => unavailable(cause),
    }
}
