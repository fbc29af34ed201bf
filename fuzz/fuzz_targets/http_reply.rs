//! Fuzzes the etcd store's HTTP parser. It must return a reply's whole body or an error.

#![no_main]

extern crate alloc;

#[path = "../../src/lease/stores/etcd/http.rs"]
mod http;

/// Stands in for the library's socket module, and reads from memory instead.
mod lease {
    pub(crate) mod stores {
        pub(crate) mod network {
            pub(crate) mod wire {
                use std::io::{self, Cursor, Read};

                pub(crate) struct Wire(pub(crate) Cursor<Vec<u8>>);

                impl Wire {
                    pub(crate) fn send(&mut self, _: &[u8]) -> io::Result<()> {
                        Ok(())
                    }
                }

                impl Read for Wire {
                    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
                        self.0.read(buffer)
                    }
                }

                pub(crate) fn protocol_error(cause: &str) -> io::Error {
                    io::Error::new(io::ErrorKind::InvalidData, cause)
                }
            }
        }
    }
}

use std::io::{self, BufReader, Cursor, Read};

use self::lease::stores::network::wire::Wire;

libfuzzer_sys::fuzz_target!(|input: (Vec<Vec<u8>>, bool, u16, &[u8])| {
    let (chunks, is_chunked, cut, noise) = input;
    let body = chunks.concat();
    let mut stream = b"HTTP/1.1 200 OK\r\n".to_vec();
    if is_chunked {
        stream.extend(b"Transfer-Encoding: chunked\r\n\r\n");
        for chunk in chunks.iter().filter(|chunk| !chunk.is_empty()) {
            stream.extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
        }
        stream.extend(b"0\r\n\r\n");
    } else {
        stream
            .extend(format!("content-length: {}\r\n\r\n", body.len()).bytes().chain(body.clone()));
    }

    let (reply, rest) = read([&stream, noise].concat()).unwrap();
    assert_eq!((reply.status, reply.body, reply.is_last, &*rest), (200, body, false, noise));

    stream.truncate(usize::from(cut) % stream.len());
    assert!(read(stream.clone()).is_err());
    stream.extend(noise);
    if let Ok((reply, rest)) = read(stream.clone()) {
        assert!(stream.ends_with(&rest) && reply.body.len() + rest.len() < stream.len());
    }
});

/// The reply, and what was left unread.
fn read(stream: Vec<u8>) -> io::Result<(http::Reply, Vec<u8>)> {
    let (mut wire, mut rest) = (BufReader::with_capacity(7, Wire(Cursor::new(stream))), Vec::new());
    let reply = http::post(&mut wire, "/", "", "")?;
    wire.read_to_end(&mut rest)?;
    Ok((reply, rest))
}
