//! A TCP proxy on loopback that fails on demand.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use crate::process::wait_until;

/// What the proxy does to a trapped request. The client gets no more replies on that connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mishap {
    /// The request reaches the server, but the reply is dropped.
    LoseReply,
    /// The request is held back until [`Proxy::deliver`] is called.
    Delay,
}

pub struct Proxy {
    port: u16,
    state: Shared,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    is_closed: bool,
    hangs: bool,
    connections: usize,
    closed_by_clients: usize,
    requests: String,
    trap: Option<(&'static str, Mishap)>,
    /// The number of the connection whose request was trapped.
    trapped: Option<usize>,
    delayed: Option<(TcpStream, Vec<u8>)>,
    has_lost_reply: bool,
}

impl Proxy {
    pub fn to(server_port: u16) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let proxy = Self { port: listener.local_addr().unwrap().port(), state: Shared::default() };
        let state = proxy.state.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !state.lock().is_closed) {
                // If the server is down, the client sees its connection closed.
                let _ = state.connect(client, server_port);
            }
        });
        proxy
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// How many connections the proxy has accepted.
    pub fn connections(&self) -> usize {
        self.state.lock().connections
    }

    /// How many of them their clients have not closed.
    pub fn open_connections(&self) -> usize {
        let state = self.state.lock();
        state.connections - state.closed_by_clients
    }

    /// How often clients have sent `text`.
    pub fn count(&self, text: &str) -> usize {
        self.state.lock().requests.matches(text).count()
    }

    /// A connection that sends anything while this is on stays open and silent for ever.
    pub fn set_hanging(&self, hangs: bool) {
        self.state.lock().hangs = hangs;
    }

    /// Sets a trap for the next request that contains `text`.
    pub fn trap(&self, text: &'static str, mishap: Mishap) {
        let mut state = self.state.lock();
        (state.trap, state.trapped) = (Some((text, mishap)), None);
        state.has_lost_reply = false;
    }

    /// Waits until the server has answered the trapped request.
    pub fn wait_for_lost_reply(&self) {
        wait_until("a reply is lost", || self.state.lock().has_lost_reply);
    }

    /// Waits until the client has given up on the trapped request.
    pub fn wait_for_delayed_request(&self) {
        wait_until("a request is delayed", || self.state.lock().delayed.is_some());
    }

    /// Sends the delayed request to the server, and waits until the server has answered it.
    pub fn deliver(&self) {
        self.wait_for_delayed_request();
        let (mut server, request) = self.state.lock().delayed.take().unwrap();
        server.write_all(&request).unwrap();
        self.wait_for_lost_reply();
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.state.lock().is_closed = true;
        // This wakes the listening thread, so that it sees the flag and ends.
        let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port));
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    fn connect(&self, client: TcpStream, server_port: u16) -> io::Result<()> {
        let server = TcpStream::connect((Ipv4Addr::LOCALHOST, server_port))?;
        client.set_nodelay(true).and(server.set_nodelay(true))?;
        self.lock().connections += 1;
        let (id, up, down) = (self.lock().connections, self.clone(), self.clone());
        let (from_client, to_server) = (client.try_clone()?, server.try_clone()?);
        thread::spawn(move || up.carry_requests(id, from_client, to_server));
        thread::spawn(move || down.carry_replies(id, server, client));
        Ok(())
    }

    fn carry_requests(&self, id: usize, mut client: TcpStream, mut server: TcpStream) {
        while let Some(mut bytes) = read_some(&mut client) {
            let mut state = self.lock();
            let text = String::from_utf8_lossy(&bytes);
            state.requests += &text;
            let mishap = state.trap.take_if(|(bait, _)| text.contains(*bait)).map(|trap| trap.1);
            state.trapped = mishap.map(|_| id).or(state.trapped);
            let hangs = state.hangs;
            drop(state);

            if hangs || mishap == Some(Mishap::Delay) {
                let _ = client.read_to_end(&mut bytes);
                if !hangs {
                    self.lock().delayed = Some((server, bytes));
                    return;
                }
            } else if server.write_all(&bytes).is_err() {
                break;
            }
        }
        self.lock().closed_by_clients += 1;
        // A server may abandon a request when its connection closes, so a trapped one stays open.
        if self.lock().trapped != Some(id) {
            let _ = server.shutdown(Shutdown::Both);
        }
    }

    fn carry_replies(&self, id: usize, mut server: TcpStream, mut client: TcpStream) {
        while let Some(bytes) = read_some(&mut server) {
            if self.lock().trapped == Some(id) {
                // The server may answer a request in several parts, and has run it only by the last.
                let _ = server.set_read_timeout(Some(Duration::from_millis(300)));
                while read_some(&mut server).is_some() {}
                self.lock().has_lost_reply = true;
                return;
            }
            let _ = client.write_all(&bytes);
        }
        let _ = client.shutdown(Shutdown::Both);
    }
}

fn read_some(stream: &mut TcpStream) -> Option<Vec<u8>> {
    let mut bytes = vec![0; 1 << 16];
    let length = stream.read(&mut bytes).ok().filter(|length| *length > 0)?;
    bytes.truncate(length);
    Some(bytes)
}
