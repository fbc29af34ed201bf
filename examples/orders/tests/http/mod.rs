//! A small HTTP client, and what the tests send with it.

use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpStream};

use serde_json::Value;

pub const KEYS: &str = "1:000102030405060708090a0b0c0d0e0f";
/// An order of `USER_42`.
pub const ORDER: &str = r#"{"user": "USER_102dayrshzy9en3mxb5qbgg54ks", "item": "tea"}"#;

pub struct Client {
    pub port: u16,
}

impl Client {
    pub fn connect(&self) -> io::Result<TcpStream> {
        TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))
    }

    /// Sends all of a request but its body.
    pub fn begin(&self, request: &str, body_length: usize, more_headers: &str) -> TcpStream {
        let mut stream = self.connect().unwrap();
        let head = format!(
            "{request} HTTP/1.1\r\nHost: orders\r\nConnection: close\r\n{more_headers}\
             Content-Type: application/json\r\nContent-Length: {body_length}\r\n\r\n"
        );
        stream.write_all(head.as_bytes()).unwrap();
        stream
    }

    pub fn ask(&self, request: &str, body: &str) -> (u16, Value) {
        finish(self.begin(request, body.len(), ""), body)
    }
}

/// Sends the body, and gives the answer's status and its JSON or text.
pub fn finish(mut stream: TcpStream, body: &str) -> (u16, Value) {
    stream.write_all(body.as_bytes()).unwrap();
    let answer = io::read_to_string(stream).unwrap();
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    let status = head.split(' ').nth(1).unwrap().parse().unwrap();
    (status, serde_json::from_str(body).unwrap_or_else(|_| body.into()))
}
