//! The small part of HTTP/1.1 that etcd's gateway needs: sending a POST and reading its reply.

use alloc::format;
use alloc::vec::Vec;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use httparse::{EMPTY_HEADER, Response, Status, parse_chunk_size};

use crate::lease::stores::network::wire::{Wire, protocol_error};

const LONGEST_LINE: u64 = 16 * 1024;
const MOST_HEADERS: usize = 64;

pub(super) struct Reply {
    pub(super) status: u16,
    pub(super) body: Vec<u8>,
    /// Whether the server closes the connection after this reply.
    pub(super) is_last: bool,
}

/// Sends a POST and reads the reply. Each line of `headers` must end in CRLF.
pub(super) fn post(
    wire: &mut BufReader<Wire>,
    path: &str,
    headers: &str,
    body: &str,
) -> io::Result<Reply> {
    let length = body.len();
    let request =
        format!("POST {path} HTTP/1.1\r\n{headers}Content-Length: {length}\r\n\r\n{body}");
    wire.get_mut().send(request.as_bytes())?;
    read_reply(wire)
}

fn read_reply(wire: &mut impl BufRead) -> io::Result<Reply> {
    let head = read_section(wire)?;
    let mut headers = [EMPTY_HEADER; MOST_HEADERS];
    let mut response = Response::new(&mut headers);
    response.parse(&head).map_err(|_| not_http())?;
    let header = |name: &str| {
        let found =
            response.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?;
        str::from_utf8(found.value).ok()
    };

    let mut reply = Reply {
        status: response.code.ok_or_else(not_http)?,
        body: Vec::new(),
        is_last: header("Connection").is_some_and(|value| value.eq_ignore_ascii_case("close")),
    };
    if header("Transfer-Encoding").is_some() {
        read_chunks(wire, &mut reply.body)?;
    } else if let Some(length) = header("Content-Length") {
        read_exactly(wire, length.parse().map_err(|_| not_http())?, &mut reply.body)?;
    } else {
        wire.read_to_end(&mut reply.body)?;
        reply.is_last = true;
    }
    Ok(reply)
}

fn read_chunks(wire: &mut impl BufRead, body: &mut Vec<u8>) -> io::Result<()> {
    loop {
        match parse_chunk_size(&read_line(wire)?) {
            Ok(Status::Complete((_, 0))) => return read_section(wire).map(drop),
            Ok(Status::Complete((_, size))) => read_exactly(wire, size, body)?,
            _ => return Err(not_http()),
        }
        read_line(wire)?;
    }
}

/// Reads lines up to and including an empty one: a reply's status line and headers, or its
/// trailers.
fn read_section(wire: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut section = Vec::new();
    for _ in 0..MOST_HEADERS {
        let line = read_line(wire)?;
        section.extend(&line);
        if line.trim_ascii().is_empty() {
            return Ok(section);
        }
    }
    Err(not_http())
}

fn read_line(wire: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    match wire.take(LONGEST_LINE).read_until(b'\n', &mut line)? {
        _ if line.ends_with(b"\n") => Ok(line),
        length if length as u64 == LONGEST_LINE => Err(not_http()),
        _ => Err(ErrorKind::UnexpectedEof.into()),
    }
}

/// Appends `length` bytes to `body`. The buffer grows as data arrives, so that a false `length`
/// cannot cause a huge allocation.
fn read_exactly(wire: &mut impl Read, length: u64, body: &mut Vec<u8>) -> io::Result<()> {
    let read = wire.take(length).read_to_end(body)?;
    if read as u64 == length { Ok(()) } else { Err(ErrorKind::UnexpectedEof.into()) }
}

fn not_http() -> io::Error {
    protocol_error("it does not answer in HTTP")
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZED: &[u8] = b"HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\nhello";
    const CHUNKED: &[u8] = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n\
        2\r\nhe\r\n3\r\nllo\r\n0\r\nGrpc-Trailer-Content-Type: application/grpc\r\n\r\n";

    #[test]
    fn a_reply_is_read_to_its_end_and_no_further() {
        for reply in [SIZED, CHUNKED] {
            let stream = [reply, b"next"].concat();
            let mut rest = &stream[..];
            let Reply { status, body, is_last } = read_reply(&mut rest).unwrap();
            assert_eq!(
                (status, &body[..], is_last, rest),
                (200, &b"hello"[..], false, &b"next"[..])
            );
        }
    }

    #[test]
    fn a_reply_cut_short_anywhere_is_a_lost_connection() {
        for reply in [SIZED, CHUNKED] {
            for length in 0..reply.len() {
                let kind = read_reply(&mut &reply[..length]).err().map(|error| error.kind());
                assert_eq!(kind, Some(ErrorKind::UnexpectedEof), "after {length} bytes");
            }
        }
    }
}
