use std::hint::black_box;
use std::io::Write;

use coreflake::{Format, Prefix, Snowflake, typed_id};

typed_id!(UserId: UserTag = "USER");

fn allocations(work: impl FnOnce()) -> u64 {
    allocation_counter::measure(work).count_total
}

#[test]
fn writing_and_reading_allocate_nothing() {
    let id = black_box(Snowflake::MAX);
    assert_ne!(allocations(|| drop(black_box(id.to_string()))), 0, "the counter is not counting");

    let mut buffer = Vec::with_capacity(1024);
    let count = allocations(|| {
        let prefix: Prefix = black_box("LINE_ITEM").parse().unwrap();
        for &format in Format::ALL {
            assert_eq!(Snowflake::parse(&id.encode(format), format), Ok(id));

            write!(buffer, "{}", prefix.display(id, format)).unwrap();
            assert_eq!(Prefix::split(str::from_utf8(&buffer).unwrap(), format), Ok((prefix, id)));
            buffer.clear();
        }
        write!(buffer, "{}", UserId::from(id)).unwrap();
        assert_eq!(UserId::from(id).to_text().as_bytes(), buffer);
        assert_eq!(str::from_utf8(&buffer).unwrap().parse(), Ok(UserId::from(id)));
    });
    assert_eq!(count, 0);
}
