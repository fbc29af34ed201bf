//! Each library on its usual layout and defaults, behind one interface, for checks of behaviour.

use std::thread;
use std::time::Duration;

use coreflake::{Generator, Layout, ObjectId};
use ferroid::generator::AtomicSnowflakeGenerator;
use ferroid::id::SnowflakeTwitterId;
use ferroid::time::MonotonicClock;

/// Gives the next ID, or `None` for an error.
pub type Next = Box<dyn FnMut() -> Option<u128>>;

pub struct Library {
    pub name: &'static str,
    pub build: fn() -> Next,
}

pub const ALL: [Library; 13] = [
    Library { name: "coreflake shared", build: shared },
    Library { name: "coreflake handle, cached clock", build: cached_handle },
    Library {
        name: "coreflake ObjectId",
        build: || Box::new(|| widen(ObjectId::new().to_bytes())),
    },
    Library {
        name: "coreflake UUID",
        build: || Box::new(|| Some(coreflake::uuid_v7::now().as_u128())),
    },
    Library { name: "ferroid", build: ferroid },
    Library { name: "snowid", build: snowid },
    Library { name: "snowflake_me", build: snowflake_me },
    Library { name: "snowflaked", build: snowflaked },
    Library { name: "bson", build: || Box::new(|| widen(bson::oid::ObjectId::new().bytes())) },
    Library { name: "uuid v7", build: || Box::new(|| Some(uuid::Uuid::now_v7().as_u128())) },
    Library { name: "uuid7", build: || Box::new(|| Some(uuid7::uuid7().into())) },
    Library { name: "fast-uuid-v7, sequential", build: fast_uuid },
    Library { name: "ulid", build: || Box::new(|| Some(ulid::Ulid::generate().into())) },
];

pub fn named(name: &str) -> &'static Library {
    ALL.iter().find(|library| library.name == name).expect("a library's name")
}

fn widen(bytes: [u8; 12]) -> Option<u128> {
    Some(bytes.into_iter().fold(0, |number, byte| number << 8 | u128::from(byte)))
}

fn shared() -> Next {
    let ids = Generator::new(1).expect("a generator");
    Box::new(move || Some(ids.next_id().ok()?.to_u64().into()))
}

fn cached_handle() -> Next {
    let ids = Generator::builder().node(1).cached_clock().build().expect("a generator");
    let mut local = ids.handle();
    Box::new(move || Some(local.next_id().ok()?.to_u64().into()))
}

fn ferroid() -> Next {
    let epoch = Duration::from_millis(Layout::TWITTER.epoch().unix_ms());
    let clock = MonotonicClock::<1>::with_epoch(epoch);
    let ids = AtomicSnowflakeGenerator::<SnowflakeTwitterId, _>::new(1, clock);
    Box::new(move || Some(ids.next_id(|_| thread::yield_now()).to_raw().into()))
}

fn snowid() -> Next {
    let ids = snowid::SnowID::new(1).expect("a generator");
    Box::new(move || Some(ids.generate().into()))
}

fn snowflake_me() -> Next {
    let builder =
        snowflake_me::Snowflake::builder().data_center_id(&|| Ok(0)).machine_id(&|| Ok(1));
    let ids = builder.finalize().expect("a generator");
    Box::new(move || Some(ids.next_id().ok()?.as_u64().into()))
}

fn snowflaked() -> Next {
    let ids = snowflaked::sync::Generator::new(1);
    Box::new(move || Some(ids.generate::<u64>().into()))
}

fn fast_uuid() -> Next {
    let mut ids = fast_uuid_v7::SequentialGenerator::new();
    Box::new(move || Some(ids.next_id()))
}
