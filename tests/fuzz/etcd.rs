//! The etcd store's readers, behind a mock of etcd's JSON gateway on loopback.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};
use coreflake::lease::{EtcdStore, Namespace, Store};
use coreflake::{Error, ErrorKind, Layout};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::fuzz::{Choices, Result, damaged, damaged_bytes, number, text};

const NODE_KEY: &str = "coreflake/orders/nodes/0000000007";
const WORDS: &[&str] = &["\"", ",", ":", "{", "}", "[", "]", "\\", "null", "true", ".5", "e3"];

/// A damaged key or value is refused, or is read exactly as it is stored.
pub(crate) fn etcd_records(choices: &mut Choices<'_>) -> Result<()> {
    let (time, holder) = (number(choices)? >> 1, text(choices, &[])?.replace(char::is_control, ""));
    let token = choices.arbitrary::<Option<u128>>()?.map(|token| format!("{token:032x}"));
    let layout = Layout::TSID.to_string();
    let node = json!({ "format": 1, "holder": holder, "mark_ms": time, "token": token });
    let namespace = json!({ "first_node": 0, "format": 1, "last_node": 7, "layout": layout });
    let fence = json!({ "format": 1, "until_ms": time });
    let samples = [
        (NODE_KEY.into(), &node),
        // It begins so that it stays within the range of the nodes' keys.
        (format!("coreflake/orders/nodes/01{}", damaged(choices, "00000007", &[])?), &node),
        ("coreflake/orders/namespace".into(), &namespace),
        ("coreflake/orders/fence".into(), &fence),
    ];
    let (key, sound) = choices.choose(&samples)?;
    let value = damaged_bytes(choices, sound.to_string().as_bytes(), WORDS)?;
    let stored: Value = serde_json::from_slice(&value).unwrap_or_default();

    let store =
        GATEWAY.with(|it| it.serve(Script { key: key.clone(), value, ..Script::default() }, ""));
    let orders = "orders".parse().unwrap();
    let survey = || store.survey(&orders).map(Option::unwrap);
    let outcome = match key.strip_prefix("coreflake/orders/").unwrap() {
        "namespace" => survey().map(|survey| {
            let node = |name| u32::try_from(stored[name].as_u64().unwrap()).unwrap();
            let layout = stored["layout"].as_str().unwrap().parse().unwrap();
            let nodes = node("first_node")..=node("last_node");
            assert!(!nodes.is_empty());
            assert_eq!(survey.namespace, Some(Namespace::new(layout, nodes)));
        }),
        "fence" => survey().map(|survey| assert_eq!(stored["until_ms"], survey.fence.unix_ms())),
        _ => store.list(&orders).map(|records| {
            let [record] = &records[..] else { panic!("{key:?} gave {records:?}") };
            assert_eq!(*key, format!("coreflake/orders/nodes/{:010}", record.node));
            assert_eq!(stored["mark_ms"], record.mark.unix_ms());
            assert_eq!(stored["holder"], record.holder);
        }),
    };
    match outcome {
        Ok(()) => assert_eq!(stored["format"], 1),
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::StoreRefused, "{error}");
            assert!(stored != **sound || key.contains("nodes") && key != NODE_KEY, "{error}");
        }
    }
    Ok(())
}

/// The login in a URL arrives as it was before it was percent-encoded. A damaged reply is an error
/// of the store, and never a panic.
pub(crate) fn etcd_replies(choices: &mut Choices<'_>) -> Result<()> {
    let login = [text(choices, WORDS)?, text(choices, WORDS)?].map(|it| it.replace('\0', "") + "x");
    let [user, password] = login.each_ref().map(|it| utf8_percent_encode(it, NON_ALPHANUMERIC));
    let value = br#"{"format":1,"holder":"web","mark_ms":5,"token":null}"#.to_vec();
    let damage = choices.bytes(choices.len().min(64))?.to_vec();
    let script = Script { key: NODE_KEY.into(), value, damage, login: Value::Null };

    let store = GATEWAY.with(|it| it.serve(script, &format!("{user}:{password}@")));
    let kind = store.list(&"orders".parse().unwrap()).err().as_ref().map(Error::kind);
    assert!(matches!(kind, None | Some(ErrorKind::StoreRefused | ErrorKind::StoreUnavailable)));
    let received = GATEWAY.with(|it| it.script.lock().unwrap().login.take());
    assert_eq!(received, json!({ "name": login[0], "password": login[1] }));
    Ok(())
}

thread_local! {
    static GATEWAY: Gateway = Gateway::start();
}

/// Holds one key, and answers logins and transactions that only read.
struct Gateway {
    port: u16,
    script: Arc<Mutex<Script>>,
}

#[derive(Default)]
struct Script {
    key: String,
    value: Vec<u8>,
    /// The choices with which to damage the reply to a transaction. With none, it stays sound.
    damage: Vec<u8>,
    /// The last login that arrived.
    login: Value,
}

impl Gateway {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let gateway = Self { port: listener.local_addr().unwrap().port(), script: Arc::default() };
        let script = Arc::clone(&gateway.script);
        thread::spawn(move || {
            for stream in listener.incoming() {
                let (mut stream, script) = (BufReader::new(stream.unwrap()), Arc::clone(&script));
                thread::spawn(move || while answer(&mut stream, &script).is_ok() {});
            }
        });
        gateway
    }

    fn serve(&self, script: Script, login: &str) -> EtcdStore {
        *self.script.lock().unwrap() = script;
        let url =
            format!("etcd://{login}127.0.0.1:{}?sslmode=disable&connect_timeout=60", self.port);
        EtcdStore::new(&url).unwrap()
    }
}

/// Answers one HTTP request.
fn answer(stream: &mut BufReader<TcpStream>, script: &Mutex<Script>) -> io::Result<()> {
    let head: Vec<_> =
        stream.lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.ok_or(io::ErrorKind::UnexpectedEof)?.parse().unwrap()];
    stream.read_exact(&mut body)?;

    let (request, mut script) = (serde_json::from_slice(&body)?, script.lock().unwrap());
    let reply = if head[0].contains("auth/authenticate") {
        script.login = request;
        json!({ "header": {}, "token": "t" }).to_string().into()
    } else {
        script.transact(&request)
    };
    let head = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n", reply.len());
    stream.get_mut().write_all(&[head.as_bytes(), &reply].concat())
}

impl Script {
    fn transact(&self, request: &Value) -> Vec<u8> {
        let [key, value] = [self.key.as_bytes(), &self.value].map(|it| BASE64_STANDARD.encode(it));
        let pair = json!({ "key": key, "value": value, "mod_revision": "3" });
        let read = |request: &Value| {
            let bound =
                |name| BASE64_STANDARD.decode(request["request_range"][name].as_str()?).ok();
            let (start, key) = (bound("key").unwrap(), self.key.clone().into_bytes());
            let is_in_range = bound("range_end").is_some_and(|end| start <= key && key < end);
            let pairs = Vec::from_iter((key == start || is_in_range).then_some(&pair));
            json!({ "response_range": { "kvs": pairs } })
        };
        let responses = Vec::from_iter(request["success"].as_array().unwrap().iter().map(read));
        let reply = json!({ "header": {}, "succeeded": true, "responses": responses }).to_string();
        damaged_bytes(&mut Choices::new(&self.damage), reply.as_bytes(), WORDS).unwrap()
    }
}
