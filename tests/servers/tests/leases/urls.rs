//! Parsing of store URLs, and peers that are not the server that the URL promises.

use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::thread;
use std::time::Duration;

use coreflake::ErrorKind::{InvalidSetting, StoreRefused, StoreUnavailable};
use coreflake::lease::{EtcdStore, PostgresStore};
use coreflake_server_tests::{free_port, store_at};

use crate::server::{assert_fails, list, source_of};

const SCHEMES: [&str; 3] = ["postgres", "etcd", "redis"];

#[test]
fn a_malformed_url_is_explained_without_its_password() {
    for (rest, words) in [
        (":app:sesame@127.0.0.1", "mistyped URL"),
        ("x://app:sesame@127.0.0.1", "unknown scheme"),
        ("://app:sesame", "a port must be"),
        ("://app:sesame@", "a host must be"),
        ("://app:sesame@127.0.0.1,", "a host must be"),
        ("://app:sesame@127.0.0.1:0", "a port must be"),
        ("://app:sesame@127.0.0.1:65536", "a port must be"),
        ("://app:sesame@[::1", "a host must be"),
        ("://app:sesame@::1", "a host must be"),
        ("://app:12/sesame@127.0.0.1", "%2F"),
        ("://app:12?sesame@127.0.0.1", "%3F"),
        ("://app%3Asesame@127.0.0.1", "not as %3A"),
        ("://app%3asesame:@127.0.0.1", "not as %3A"),
        ("://app@127.0.0.1/db%3Fpassword%3Dsesame", "must follow a '?'"),
        ("://127.0.0.1?user=app;password=sesame", "joined with '&'"),
        (":/app:sesame@127.0.0.1", "mistyped URL"),
        ("://app:sesame%00@127.0.0.1", "password must be UTF-8"),
        ("://app:sesame%ff@127.0.0.1", "password must be UTF-8"),
        ("://app@127.0.0.1 password=sesame", "a host must be"),
        ("://app@127.0.0.1/db&password=sesame", "must follow a '?'"),
        ("://app@127.0.0.1?password=open@sesame", "%40"),
        ("://app@127.0.0.1?password=open&sesame", "one of its parameters is unknown"),
        ("://app:open@127.0.0.1?password=sesame", "password twice"),
        ("://app:sesame@127.0.0.1?ssl_mode=require", "ssl_mode is unknown"),
        ("://app:open@127.0.0.1?sslmode=require?password=sesame", "sslmode must be"),
        ("://app:sesame@127.0.0.1?connect_timeout=-1", "0.001 to 3600 seconds"),
        ("://app:sesame@127.0.0.1?connect_timeout=NaN", "0.001 to 3600 seconds"),
        ("://app:open@127.0.0.1?sslrootcert=ca.pem;password=sesame", "file that sslrootcert names"),
        ("://app:sesame@127.0.0.1?sslrootcert=Cargo.toml", "it has no certificate"),
        ("://app:sesame@127.0.0.1?sslmode=require&sslkey=key.pem", "given together"),
    ] {
        for scheme in SCHEMES {
            assert_fails(store_at(&format!("{scheme}{rest}")).map(|_| rest), InvalidSetting, words);
        }
        // MySQL has its own names for TLS.
        let words = if rest.contains("ssl") { "the MySQL URL is not valid" } else { words };
        assert_fails(store_at(&format!("mysql{rest}")).map(|_| rest), InvalidSetting, words);
    }
    for (url, words) in [
        ("postgres://:sesame@127.0.0.1", "needs a user"),
        ("postgres://app:sesame@127.0.0.1?schema=", "schema must be"),
        ("postgres://app:sesame@127.0.0.1?sslcrl=revoked.pem", "sslcrl is unknown"),
        ("postgres://app:sesame@127.0.0.1?gssencmode=require", "gssencmode must be"),
        ("postgres://app:sesame@127.0.0.1?target_session_attrs=standby", "a lease writes"),
        ("postgres://app:sesame@127.0.0.1?sslnegotiation=direct", "with sslmode=require"),
        ("postgres://app@/db?host=/run;password=sesame", "a host must be"),
        ("postgres://app@127.0.0.1?password_file=/no/sesame", "cannot read the file"),
        ("redis://127.0.0.1/sesame", "database's number"),
        ("rediss://:sesame@127.0.0.1?sslmode=disable", "sslmode cannot"),
        ("kubernetes://127.0.0.1:6443", "one Kubernetes namespace"),
        ("kubernetes://shop?server=example.invalid&sslmode=disable", "only for a proxy"),
        ("kubernetes://?server=127.0.0.1&service_account=/none", "no service account"),
        ("mysql://app:sesame@127.0.0.1?ssl-mode=sesame", "ssl-mode must be"),
        ("mysql://app:sesame@127.0.0.1?connect_timeout=sesame", "0.001 to 3600"),
        ("mysql://app:sesame@127.0.0.1,localhost", "one host"),
        ("postgres://app:sesame@127.0.0.1?ssl=true&sslmode=prefer", "ssl can only be true"),
        ("postgres://app:sesame@127.0.0.1?sslsni=no", "sslsni must be"),
        ("postgres://app:sesame@127.0.0.1?port=1,2", "one for each host"),
        ("postgres://app:sesame@127.0.0.1?throwaway=yes", "throwaway must be true or false"),
        ("mysql://app:sesame@127.0.0.1?throwaway", "throwaway must be true or false"),
        ("redis://127.0.0.1?throwaway=1", "throwaway must be true or false"),
        ("redis://127.0.0.1/1?db=2", "different databases"),
        ("etcd://:sesame@127.0.0.1", "given together"),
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

#[test]
fn the_systems_error_is_kept_as_the_source() {
    let server = format!("127.0.0.1:{}", free_port());
    let schemes = SCHEMES.iter().chain(&["mysql", "sqlx+postgres"]);
    let urls = schemes.map(|scheme| format!("{scheme}://app:sesame@{server}"));
    for url in urls.chain([format!("kubernetes://shop?server={server}&sslmode=disable")]) {
        let error = list(&url).unwrap_err();
        let kind = source_of::<io::Error>(&error).map(io::Error::kind);
        assert_eq!(kind, Some(io::ErrorKind::ConnectionRefused), "{error}");
    }
    let error = PostgresStore::new("postgres://app@127.0.0.1?password_file=/none").unwrap_err();
    assert_eq!(source_of::<io::Error>(&error).map(io::Error::kind), Some(io::ErrorKind::NotFound));
}

fn impostor(scheme: &str, timeout: &str, reply: &'static [u8]) -> String {
    let port = impostor_at(reply);
    format!("{scheme}://app:sesame@127.0.0.1:{port}?sslmode=disable&connect_timeout={timeout}")
}

/// The port of a peer that answers one connection with `reply`, and then sends a byte at a time
/// until the client has gone.
pub fn impostor_at(reply: &'static [u8]) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || -> io::Result<()> {
        let (mut client, _) = listener.accept()?;
        client.read_exact(&mut [0])?;
        client.write_all(reply)?;
        loop {
            thread::sleep(Duration::from_millis(20));
            client.write_all(b"x")?;
        }
    });
    port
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

/// With `listen-client-http-urls`, etcd's client port has only gRPC, whose server speaks first.
#[test]
fn a_port_that_has_only_grpc_is_explained() {
    let settings_frame = b"\0\0\x06\x04\0\0\0\0\0\0\x05\0\0\x40\0";
    assert_fails(list(&impostor("etcd", "60", settings_frame)), StoreRefused, "client-http-urls");
}

#[test]
fn a_reply_that_trickles_for_ever_times_out() {
    let postgres = impostor("postgres", "0.2", b"R\x00\x0f\xff\xff");
    let etcd = impostor("etcd", "0.2", b"HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n");
    for url in [postgres, etcd] {
        assert_fails(list(&url), StoreUnavailable, "timed out");
    }
}

#[test]
fn what_a_server_says_is_escaped_and_shown_without_the_password() {
    let postgres = impostor(
        "postgres",
        "60",
        b"E\0\0\0\x27SFATAL\0C28000\0M\x1b[2J\n\xe2\x80\xae sesame...\0\0",
    );
    let etcd = impostor("etcd", "60", b"HTTP/1.1 302 Found\r\nLocation: /\r\nContent-Length: 15\r\n\r\n\x1b[2J\n\xe2\x80\xae sesame");
    for url in [postgres, etcd] {
        assert_fails(list(&url), StoreRefused, r"\u{1b}[2J\n\u{202e} …");
    }

    // A login takes two requests here, and each needs its answer.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let redis = format!("redis://app:sesame@{}?connect_timeout=60", listener.local_addr().unwrap());
    thread::spawn(move || -> io::Result<()> {
        let (mut client, _) = listener.accept()?;
        while client.read(&mut [0; 1024])? > 0 {
            client.write_all(b"-ERR \x1b[2J sesame\r\n")?;
        }
        Ok(())
    });
    assert_fails(list(&redis), StoreRefused, r"\u{1b}[2J …");
}
