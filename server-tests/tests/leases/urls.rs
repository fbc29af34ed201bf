//! Parsing of store URLs, and peers that are not the server that the URL promises.

use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::thread;
use std::time::Duration;

use coreflake::ErrorKind::{InvalidSetting, StoreRefused, StoreUnavailable};
use coreflake::lease::{EtcdStore, PostgresStore};
use coreflake_server_tests::{free_port, store_at};

use crate::server::{assert_fails, list};

const SCHEMES: [&str; 2] = ["postgres", "etcd"];

#[test]
fn a_malformed_url_is_explained_without_its_password() {
    for (rest, words) in [
        (":app:sesame@127.0.0.1", "must start with"),
        ("x://app:sesame@127.0.0.1", "must start with"),
        ("://app:sesame", "a port must be"),
        ("://app:sesame@", "a host must be"),
        ("://app:sesame@127.0.0.1,", "a host must be"),
        ("://app:sesame@127.0.0.1:0", "a port must be"),
        ("://app:sesame@127.0.0.1:65536", "a port must be"),
        ("://app:sesame@[::1", "a host must be"),
        ("://app:sesame@::1", "a host must be"),
        ("://app:12/sesame@127.0.0.1", "%2F"),
        ("://app:12?sesame@127.0.0.1", "%3F"),
        ("://app:sesame%00@127.0.0.1", "password must be UTF-8"),
        ("://app:sesame%ff@127.0.0.1", "password must be UTF-8"),
        ("://app@127.0.0.1 password=sesame", "a host must be"),
        ("://app@127.0.0.1/db&password=sesame", "must follow a '?'"),
        ("://app@127.0.0.1?password=open@sesame", "%40"),
        ("://app@127.0.0.1?password=open&sesame", "one of its parameters is unknown"),
        ("://app:open@127.0.0.1?password=sesame", "password twice"),
        ("://app:sesame@127.0.0.1?ssl_mode=require", "ssl_mode is unknown"),
        ("://app:open@127.0.0.1?sslmode=require?password=sesame", "sslmode must be"),
        ("://app:sesame@127.0.0.1?connect_timeout=0", "0.001 to 3600 seconds"),
        ("://app:sesame@127.0.0.1?connect_timeout=NaN", "0.001 to 3600 seconds"),
        ("://app:open@127.0.0.1?sslrootcert=ca.pem;password=sesame", "file that sslrootcert names"),
        ("://app:sesame@127.0.0.1?sslrootcert=Cargo.toml", "it has no certificate"),
        ("://app:sesame@127.0.0.1?sslmode=require&sslkey=key.pem", "given together"),
    ] {
        for scheme in SCHEMES {
            assert_fails(store_at(&format!("{scheme}{rest}")).map(|_| rest), InvalidSetting, words);
        }
    }
    for (url, words) in [
        ("postgres://:sesame@127.0.0.1", "needs a user"),
        ("postgres://app:sesame@127.0.0.1?schema=", "schema must be"),
        ("etcd://app@127.0.0.1", "given together"),
        ("etcd://127.0.0.1/sesame", "no path"),
        ("etcd://127.0.0.1?sslmode=prefer", "sslmode cannot"),
    ] {
        assert_fails(store_at(url).map(|_| url), InvalidSetting, words);
    }
}

#[test]
fn debug_shows_the_endpoints_and_no_password() {
    let postgres = PostgresStore::new("postgresql://app:a@sesame@[::1],localhost:6432/db").unwrap();
    let etcd = EtcdStore::new("etcd://app@[::1]:1,localhost/?password=sesame").unwrap();
    let text = format!("{postgres:?} {etcd:?}");
    assert!(text.contains("[[::1]:5432, localhost:6432]"), "{text}");
    assert!(text.contains("[[::1]:1, localhost:2379]"), "{text}");
    assert!(!text.contains("sesame"), "{text}");
}

#[test]
fn a_constructor_does_not_connect() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    for scheme in SCHEMES {
        store_at(&format!("{scheme}://app:sesame@{}", listener.local_addr().unwrap())).unwrap();
    }
    assert_eq!(listener.accept().unwrap_err().kind(), io::ErrorKind::WouldBlock);
}

#[test]
fn an_error_names_every_endpoint_that_was_tried() {
    let [first, second] = [(); 2].map(|()| format!("127.0.0.1:{}", free_port()));
    for scheme in SCHEMES {
        let outcome = list(&format!("{scheme}://app:sesame@{first},{second}"));
        assert_fails(outcome.clone(), StoreUnavailable, &format!(" at {first}: "));
        assert_fails(outcome, StoreUnavailable, &format!(" at {second}: "));
    }
}

/// The URL of a peer that answers one connection with `reply`, and then sends a byte at a time
/// until the client has gone.
fn impostor(scheme: &str, timeout: &str, reply: &'static [u8]) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || -> io::Result<()> {
        let (mut client, _) = listener.accept()?;
        client.read_exact(&mut [0])?;
        client.write_all(reply)?;
        loop {
            thread::sleep(Duration::from_millis(20));
            client.write_all(b"x")?;
        }
    });
    format!("{scheme}://app:sesame@{address}?sslmode=disable&connect_timeout={timeout}")
}

#[test]
fn another_kind_of_server_is_refused() {
    let web_page = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}";
    for scheme in SCHEMES {
        for reply in [&web_page[..], b"SSH-2.0-OpenSSH\r\n\r\n"] {
            assert_fails(list(&impostor(scheme, "60", reply)), StoreRefused, "does not answer");
        }
    }
}

#[test]
fn a_reply_that_trickles_for_ever_times_out() {
    let postgres = impostor("postgres", "0.2", b"R\x00\x0f\xff\xff");
    let etcd = impostor("etcd", "0.2", b"HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n");
    for url in [postgres, etcd] {
        assert_fails(list(&url), StoreUnavailable, "timed out");
    }
}
