//! Conversions of typed IDs and of times.

use std::time::{Duration, SystemTime};

use coreflake::{ErrorKind, Generator, Layout, ManualClock, Timestamp};
use proptest::prelude::*;

coreflake::typed_id!(UserId: UserTag = "USER");
coreflake::typed_object_id!(LongId: LongTag = "a_prefix_of_the_greatest_length2");

const T: Timestamp = Timestamp::from_unix_ms(1_704_067_200_000);

#[test]
fn a_typed_id_converts_and_decodes_directly() {
    let id = UserId::try_from(1741610183685074945_i64).unwrap();
    assert_eq!((id.to_i64() as u64, UserId::try_from(id.to_u64())), (id.to_u64(), Ok(id)));
    assert_eq!((id.decode(Layout::TWITTER).time(), id.decode(Layout::TWITTER).node()), (T, 7));
    assert!(UserId::try_from(-1_i64).is_err() && UserId::try_from(u64::MAX).is_err());
}

#[test]
fn a_typed_object_id_prints_whole_behind_the_longest_prefix() {
    let id = LongId::new();
    assert_eq!(id.to_string(), format!("a_prefix_of_the_greatest_length2_{}", id.to_object_id()));
    assert_eq!(id.to_string().parse(), Ok(id));
    assert!(id.to_object_id().to_string().parse::<LongId>().is_err());
}

proptest! {
    #[test]
    fn a_time_reads_back_from_its_text_and_from_a_system_time(ms in prop_oneof![any::<u64>(), 0..1_u64 << 43]) {
        let time = Timestamp::from_unix_ms(ms);
        prop_assert_eq!(time.to_string().parse(), Ok(time));
        prop_assert_eq!(Timestamp::from(SystemTime::from(time)), time);
    }

    #[test]
    fn no_text_makes_the_time_parser_panic(place in 0..24_usize, other: char) {
        let mut text = T.to_string();
        text.replace_range(place..=place, other.encode_utf8(&mut [0; 4]));
        prop_assert!(text.parse::<Timestamp>().is_err() || other.is_ascii());
    }
}

#[test]
fn times_follow_rfc_3339() {
    for text in
        ["2024-01-01t00:00:00z", "2023-12-31 18:30:00.0009-05:30", "2024-01-01T01:00:00+01:00"]
    {
        assert_eq!(text.parse(), Ok(T), "{text}");
    }
    assert_eq!("1969-12-31T23:00:00.5-01:00".parse(), Ok(Timestamp::from_unix_ms(500)));
    // As PostgreSQL prints them, and as `%z` does.
    for text in [
        "2024-01-01 00:00:00.000456+00",
        "2023-12-31 19:00:00-05",
        "2024-01-01 05:45:00+05:45",
        "2023-12-31 23:15:30-00:44:30",
        "2024-01-01T05:30:00+0530",
    ] {
        assert_eq!(text.parse(), Ok(T), "{text}");
    }
    for offset in
        ["+", "+0", "+000", "+00:", "+00:0", "+24", "+00:60", "+0000:00", "+00:00:", "++0"]
    {
        assert!(format!("2024-01-01 00:00:00{offset}").parse::<Timestamp>().is_err(), "{offset}");
    }
    for text in [
        "2024-01-01",
        "2024-01-01T00:00:00",
        "2023-02-29T00:00:00Z",
        "2024-00-01T00:00:00Z",
        "2024-01-01T24:00:00Z",
        "2024-01-01T00:00:00.Z",
        "1969-12-31T23:59:59Z",
    ] {
        assert!(text.parse::<Timestamp>().is_err(), "{text}");
    }
    let (before, now) = (Timestamp::from(SystemTime::now()), Timestamp::now());
    assert!(before <= now && now <= SystemTime::now().into());
}

#[test]
fn an_error_gives_the_gap_of_a_step_back() {
    let clock = ManualClock::new(T);
    let ids = Generator::builder()
        .node(1)
        .clock(clock.clone())
        .max_rollback(Duration::ZERO)
        .build()
        .unwrap();
    ids.next_id().unwrap();
    clock.set_wall(Timestamp::from_unix_ms(T.unix_ms() - 250));
    let error = ids.next_id().unwrap_err();
    assert_eq!(
        (error.kind(), error.clock_gap()),
        (ErrorKind::ClockWentBack, Some(Duration::from_millis(250)))
    );
    assert_eq!(Generator::new(1024).unwrap_err().clock_gap(), None);
}
