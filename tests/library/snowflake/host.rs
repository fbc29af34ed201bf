//! Processes of one Linux host on one fixed node. Only forked children build it: a node that this
//! process had built would be inherited, and would show nothing about its file.

use std::fs::{self, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use coreflake::{Builder, ErrorKind, Generator, Snowflake};

use crate::support::fork::{Child, fork};
use crate::support::host::OwnLayout;
use crate::support::snapshot::{set_wall_back, set_wall_forward};
use crate::support::*;

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);

fn own_layout() -> OwnLayout {
    OwnLayout::new("time=41,node=10,seq=12")
}

/// IDs from single calls, a handle and blocks.
fn take(ids: &Generator, count: usize) -> Vec<u128> {
    let (mut taken, mut local) = (Vec::new(), ids.handle());
    taken.extend((0..count / 3).map(|_| ids.next_id().unwrap()));
    taken.extend((0..count / 3).map(|_| local.next_id().unwrap()));
    let missing = count - taken.len();
    ids.append_ids(&mut taken, missing).unwrap();
    taken.into_iter().map(|id| id.to_u64().into()).collect()
}

/// Starts a process that runs `prepare`, builds a generator and takes `count` IDs.
fn process(builder: Builder, count: usize, prepare: impl FnOnce()) -> Child {
    fork(|| {
        prepare();
        take(&builder.max_wait(MINUTE).build().unwrap(), count)
    })
}

fn time_of(own: &OwnLayout, id: u128) -> u64 {
    own.0.decode(Snowflake::try_from(id as u64).unwrap()).unix_ms()
}

/// Whether a new process on node 1 gives its first ID the clock's time.
fn starts_on_time(own: &OwnLayout, prepare: impl FnOnce()) -> bool {
    let before = now();
    let first = process(own.node(1), 1, prepare).join()[0];
    (before..=now()).contains(&time_of(own, first))
}

/// Leaves node 1 half an hour ahead, so that a process which uses its file does not start on time.
fn file_that_is_ahead(own: &OwnLayout) -> PathBuf {
    process(own.node(1), 1, || set_wall_forward(HOUR / 2)).join();
    assert!(!starts_on_time(own, || {}));
    own.files().pop().unwrap()
}

/// Runs `meanwhile` while another process, which has run `start`, is alive.
fn beside<T>(start: impl FnOnce() -> Generator, meanwhile: impl FnOnce() -> T) -> T {
    let (mut own_end, mut other_end) = std::os::unix::net::UnixStream::pair().unwrap();
    own_end.set_read_timeout(Some(MINUTE)).unwrap();
    other_end.set_read_timeout(Some(MINUTE)).unwrap();
    let other = fork(|| {
        start().next_id().unwrap();
        other_end.write_all(&[0]).and_then(|()| other_end.read_exact(&mut [0])).unwrap();
        vec![]
    });
    own_end.read_exact(&mut [0]).unwrap();
    let result = meanwhile();
    own_end.write_all(&[0]).unwrap();
    other.join();
    result
}

/// Ticks last so long that processes with words of their own would surely meet in one.
#[test]
fn children_that_each_build_the_node_repeat_nothing() {
    let own = OwnLayout::new("time=35,node=4,seq=20,tick=500");
    let builders = [own.node(1), own.node(1).cached_clock(), own.node(1).max_lead(MS)];
    let children = [0, 1, 2, 0, 1, 2].map(|kind| process(builders[kind].clone(), 30_000, || {}));
    assert_distinct(children.map(Child::join).concat(), 180_000);

    let [file] = &own.files()[..] else { panic!("{:?}", own.files()) };
    assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o600);
}

#[test]
fn a_restart_on_an_earlier_clock_goes_on_above_the_last_id() {
    let own = own_layout();
    let steps = [Duration::ZERO, 1000 * MS, 59 * MINUTE, Duration::ZERO];
    let runs = steps.map(|step| process(own.node(1), 20_000, || set_wall_back(step)).join());
    assert_increasing(&runs.concat());
}

#[test]
fn a_restart_with_a_smaller_lead_goes_on_above_the_last_id() {
    let own = own_layout();
    let runs =
        [HOUR, Duration::ZERO].map(|lead| process(own.node(1).max_lead(lead), 3, || {}).join());
    assert_increasing(&runs.concat());
}

/// Each process moves on only when a tick is used up, and all of them together once in a tick.
#[test]
fn processes_whose_clock_is_behind_share_one_pace() {
    let own = OwnLayout::new("time=41,node=10,seq=2,tick=10");
    let ahead = process(own.node(1), 1, || set_wall_forward(MINUTE)).join()[0];
    let started = now();
    let children = [(); 4].map(|()| process(own.node(1), 60, || {}));
    let ids = children.map(Child::join).concat();
    let moved = time_of(&own, *ids.iter().max().unwrap()) - time_of(&own, ahead);
    assert!(moved <= now() - started + 20, "{moved} ms");
    assert_distinct(ids, 240);
}

#[test]
fn a_word_over_an_hour_ahead_lasts_only_while_the_node_is_in_use() {
    let own = own_layout();
    let on_a_wrong_clock = || {
        set_wall_forward(HOUR + 5 * MINUTE);
        own.node(1).build().unwrap()
    };
    assert!(!beside(on_a_wrong_clock, || starts_on_time(&own, || {})));
    assert!(starts_on_time(&own, || {}));
}

#[test]
fn a_newcomer_leaves_the_statistics_and_the_lead_of_a_running_process_alone() {
    let own = own_layout();
    let exhaust = || {
        let ids = own.node(1).build().unwrap();
        while ids.try_reserve(4096).is_ok() {}
        assert!(ids.stats().exhaustions > 0);
        ids
    };
    let newcomer = || {
        let ids = own.node(1).max_lead(MINUTE).build().unwrap();
        assert_eq!(ids.stats(), Default::default());
        take(&ids, 1)
    };
    let first = beside(exhaust, || fork(newcomer).join()[0]);
    assert!(time_of(&own, first) <= now() + 1);
}

#[test]
fn after_cannot_put_a_node_that_is_in_use_over_an_hour_ahead() {
    let own = own_layout();
    let after = |lead: Duration| {
        let id = own.0.compose(at(now()).saturating_add(lead), 1, 0).unwrap();
        own.node(1).after(id)
    };
    let refused = || {
        for builder in [own.node(1).after(Snowflake::MAX), after(HOUR + MINUTE)] {
            assert_fails(builder.build(), ErrorKind::InvalidSetting, &["more than an hour ahead"]);
        }
        vec![]
    };
    let running = || own.node(1).build().unwrap();
    beside(running, || {
        fork(refused).join();
        assert!(starts_on_time(&own, || {}));
        assert!(time_of(&own, process(after(HOUR / 2), 1, || {}).join()[0]) > now());
    });

    // Alone it may, and a second process with the same setting then changes nothing.
    let far_ahead = after(2 * HOUR);
    let second = || process(far_ahead.clone(), 1, || {}).join()[0];
    let id = beside(|| far_ahead.clone().build().unwrap(), second);
    assert!(time_of(&own, id) > now() + 3_600_000);
}

#[test]
fn a_file_that_has_its_memory_is_used_by_a_process_that_could_not_give_it_any() {
    let own = own_layout();
    file_that_is_ahead(&own);
    let none = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is valid, and the limit applies only to the child.
    let confine = || assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &none) }, 0);
    assert!(!starts_on_time(&own, confine));
}

#[test]
fn a_generator_with_its_own_clock_has_no_file() {
    let own = own_layout();
    own.node(1).clock(manual().0).build().unwrap().next_id().unwrap();
    assert!(own.files().is_empty());
}

#[test]
fn a_file_that_others_could_steer_is_neither_used_nor_changed() {
    let plants: [fn(&Path, &Path); 4] = [
        |file, _| fs::set_permissions(file, Permissions::from_mode(0o620)).unwrap(),
        |file, _| fs::set_permissions(file, Permissions::from_mode(0o604)).unwrap(),
        |file, other| fs::hard_link(file, other).unwrap(),
        |file, other| fs::rename(file, other).and_then(|()| symlink(other, file)).unwrap(),
    ];
    for plant in plants {
        let own = own_layout();
        let file = file_that_is_ahead(&own);
        plant(&file, &file.with_extension("other"));
        let before = fs::read(&file).unwrap();
        assert!(starts_on_time(&own, || {}));
        assert_eq!(fs::read(&file).unwrap(), before);
    }
}

#[test]
fn nothing_in_the_files_place_stops_ids() {
    let plants: [fn(&Path); 6] = [
        |file| fs::create_dir(file).unwrap(),
        |file| symlink(file.with_extension("missing"), file).unwrap(),
        |file| {
            let path = std::ffi::CString::new(file.to_str().unwrap()).unwrap();
            // SAFETY: the path is a valid C string.
            assert_eq!(unsafe { libc::mkfifo(path.as_ptr(), 0o600) }, 0);
        },
        |file| write_private(file, &[]),
        |file| write_private(file, &[0; 3]),
        |file| write_private(file, &[0xff; 4096]),
    ];
    for plant in plants {
        let own = own_layout();
        let file = file_that_is_ahead(&own);
        fs::remove_file(&file).unwrap();
        plant(&file);
        assert!(starts_on_time(&own, || {}));
        assert_eq!(own.files(), [file]);
    }
}

fn write_private(file: &Path, bytes: &[u8]) {
    fs::write(file, bytes).unwrap();
    fs::set_permissions(file, Permissions::from_mode(0o600)).unwrap();
}

#[test]
fn a_process_that_may_not_open_or_write_files_still_makes_ids() {
    for resource in [libc::RLIMIT_NOFILE, libc::RLIMIT_FSIZE] {
        let none = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointer is valid, and the limit applies only to the child.
        let confine = || assert_eq!(unsafe { libc::setrlimit(resource, &none) }, 0);
        assert!(starts_on_time(&own_layout(), confine));
    }
}

#[test]
fn removing_the_file_does_not_disturb_a_process_that_uses_it() {
    let own = own_layout();
    let child = fork(|| {
        let ids = own.node(1).build().unwrap();
        let before = take(&ids, 3);
        fs::remove_file(&own.files()[0]).unwrap();
        [before, take(&ids, 3)].concat()
    });
    assert_increasing(&child.join());
}
