//! Properties of the public types that a program can come to rely on without naming them.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::str::FromStr;

use coreflake::*;

typed_id!(UserId: UserTag = "USER");

macro_rules! all_are {
    ($bounds:tt for $($type:ty),+) => { $(all_are!(@ $bounds $type);)+ };
    (@ [$($bounds:tt)+] $type:ty) => {{
        fn is<T: Send + Sync + Unpin + Debug + 'static + $($bounds)+>() {}
        is::<$type>();
    }};
}

/// The compiler makes these checks.
const _: fn() = || {
    all_are!([Copy + Ord + Hash + Display + FromStr<Err = Error>] for Snowflake, ObjectId, UserId);
    all_are!([Copy + Eq + Hash + Display + FromStr<Err = Error>] for Layout, Format, Prefix);
    all_are!([Copy + Eq + UnwindSafe + RefUnwindSafe] for Snowflake, ObjectId, UserId, Layout, Parts, Stats);
    all_are!([Copy + Eq + UnwindSafe + RefUnwindSafe] for Text, Timestamp, ErrorKind, lease::Token);
    all_are!([Clone + Eq + std::error::Error + UnwindSafe + RefUnwindSafe] for Error);
    all_are!([Clone + UnwindSafe + RefUnwindSafe] for Generator, PerCore, object_id::Generator, ManualClock);
    all_are!([UnwindSafe + RefUnwindSafe] for Handle, RoamingHandle, object_id::Handle, Backfill);
    all_are!([Clone + Default] for Builder, object_id::Builder, lease::MemoryStore);
    all_are!([Clone] for lease::Lease, lease::Status, lease::Claim, lease::Hold, lease::Record);
    all_are!([ExactSizeIterator + std::iter::FusedIterator] for Block, object_id::Block);
    all_are!([lease::Store] for lease::DirectoryStore);
};

#[cfg(feature = "uuid")]
const _: fn() = || {
    typed_uuid!(OrderId: OrderTag = "order");
    all_are!([Copy + Ord + Hash + Display + FromStr<Err = Error>] for OrderId, uuid_v7::Ulid, uuid_v7::Prefix);
    all_are!([Clone + UnwindSafe + RefUnwindSafe] for uuid_v7::Generator);
    all_are!([UnwindSafe + RefUnwindSafe] for uuid_v7::Handle);
    all_are!([Clone + Default] for uuid_v7::Builder);
    all_are!([ExactSizeIterator + std::iter::FusedIterator] for uuid_v7::Block);
};

/// Some additions to the API break a program: a required method of a trait, and a variant or field
/// of an exhaustive enum.
#[allow(dead_code)]
mod released_programs_still_compile {
    use std::time::Duration;

    use coreflake::lease::{Claim, Claimed, Hold, Lapse, Name, Namespace, Record, Store, Survey};
    use coreflake::{Clock, Error, Prefix, Tag, Timestamp};

    /// No value of this type exists, so its methods need no bodies.
    enum Own {}

    impl Store for Own {
        fn open(&self, _: &Name, _: &Namespace) -> Result<Namespace, Error> {
            match *self {}
        }
        fn claim(&self, _: &Claim) -> Result<Claimed, Error> {
            match *self {}
        }
        fn extend(&self, _: &Hold, _: Timestamp) -> Result<bool, Error> {
            match *self {}
        }
        fn release(&self, _: &Hold, _: Timestamp) -> Result<(), Error> {
            match *self {}
        }
        fn list(&self, _: &Name) -> Result<Vec<Record>, Error> {
            match *self {}
        }
        fn survey(&self, _: &Name) -> Result<Option<Survey>, Error> {
            match *self {}
        }
        fn fence(&self, _: &Name, _: Timestamp) -> Result<(), Error> {
            match *self {}
        }
        fn has_lost(&self, _: &Lapse) -> Result<bool, Error> {
            match *self {}
        }
    }

    impl Clock for Own {
        fn wall(&self) -> Duration {
            match *self {}
        }
        fn monotonic(&self) -> Duration {
            match *self {}
        }
    }

    impl Tag for Own {
        const PREFIX: Prefix = Prefix::new("OWN").unwrap();
    }

    fn every_answer(answer: Claimed) -> (Option<u32>, Timestamp) {
        match answer {
            Claimed::Granted { node, previous_mark } => (Some(node), previous_mark),
            Claimed::Busy { earliest_mark } => (None, earliest_mark),
        }
    }
}

#[test]
fn ids_are_as_small_as_their_bits() {
    assert_eq!([size_of::<Snowflake>(), size_of::<UserId>(), size_of::<ObjectId>()], [8, 8, 12]);
    assert_eq!(align_of::<ObjectId>(), 1);
}

#[cfg(target_pointer_width = "64")]
#[test]
fn errors_and_handles_are_small() {
    assert_eq!([size_of::<Error>(), size_of::<Result<Snowflake, Error>>()], [32, 32]);
    assert_eq!([size_of::<Generator>(), size_of::<PerCore>()], [8, 8]);
    assert_eq!([size_of::<Handle>(), size_of::<object_id::Handle>()], [128, 128]);
    assert_eq!(size_of::<RoamingHandle>(), 128);
}
