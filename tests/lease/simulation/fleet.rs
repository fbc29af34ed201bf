//! One run: processes that issue, renew, pause, crash and restart. In most runs their clocks
//! disagree. In the others the store loses records, which only clocks that agree can make safe.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use coreflake::lease::{Lease, Store, Survey};
use coreflake::{Builder, ErrorKind, Generator, Handle, Layout, ManualClock, Snowflake, Timestamp};
use fastrand::Rng;

use super::network::{Connection, Flaw, Network};

/// A lease lasts only a few ticks and a tick holds few IDs, so a bug soon causes a repeated ID.
const TICK_MS: u64 = 10;
const LEASE_MS: u64 = 180;
const WORST_SKEW_MS: i64 = 500;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Tally {
    pub(crate) ids: u64,
    /// A checksum of all issued IDs, to show that a replay issued the same ones.
    checksum: u64,
    pub(crate) expired: u64,
    pub(crate) node_changes: u64,
    pub(crate) crashes: u64,
    pub(crate) late: u64,
    pub(crate) losses: u64,
    pub(crate) backups: u64,
}

impl Tally {
    pub(crate) fn add(&mut self, other: &Self) {
        self.ids += other.ids;
        self.checksum ^= other.checksum;
        self.expired += other.expired;
        self.node_changes += other.node_changes;
        self.crashes += other.crashes;
        self.late += other.late;
        self.losses += other.losses;
        self.backups += other.backups;
    }
}

struct Machine {
    clock: ManualClock,
    skew_ms: i64,
    paused_until: u64,
    builder: Builder,
    process: Option<Process>,
}

struct Process {
    handle: Handle,
    /// The last ID of the generator, and of the handle.
    last: [Option<Snowflake>; 2],
}

struct Fleet {
    rng: Rng,
    now_ms: u64,
    loses_records: bool,
    layout: Layout,
    network: Arc<Network>,
    store: Connection,
    store_has_clock: bool,
    machines: Vec<Machine>,
    seen: HashSet<Snowflake>,
    tally: Tally,
}

/// Runs one simulation. Returns its statistics, or a description of the guarantee that was broken.
pub(crate) fn run(seed: u64, flaw: Option<Flaw>) -> Result<Tally, String> {
    let mut fleet = Fleet::new(seed, flaw);
    let machines = fleet.machines.len();
    for _ in 0..(40_000 / machines).clamp(30, 1000) {
        fleet.advance_time_and_network();
        (0..machines).try_for_each(|index| fleet.turn(index))?;
    }
    fleet.recover()?;
    let late = fleet.network.wire().late;
    Ok(Tally { late, ..fleet.tally })
}

impl Fleet {
    fn new(seed: u64, flaw: Option<Flaw>) -> Self {
        let mut rng = Rng::with_seed(seed);
        // One seed in 100 uses all of 1,024 nodes. The others have few nodes, so nodes get reused.
        let node_bits = if seed % 100 == 99 { 10 } else { rng.u32(1..=4) };
        let (node, sequence) = (format!("node={node_bits}"), format!("seq={}", rng.u32(1..=6)));
        let fields = if rng.bool() { [node, sequence] } else { [sequence, node] }.join(",");
        let layout: Layout = format!("time=40,{fields},epoch=0,tick={TICK_MS}").parse().unwrap();
        let count = if node_bits == 10 { 1024 } else { rng.usize(2..=1 << node_bits) };

        let network = Network::new(rng.fork());
        let store = Connection(Arc::clone(&network), flaw);
        let lease = Lease::new(store.clone()).time(Duration::from_millis(LEASE_MS));
        let lease = lease.holder("").renew_manually();
        let loses_records = seed % 3 == 2 && node_bits < 10;
        let lease = if loses_records { lease.existing() } else { lease };
        let common_lead = loses_records.then(|| rng.u64(..3));
        let machine = |_| {
            let clock = ManualClock::new(Timestamp::UNIX_EPOCH);
            let builder =
                Generator::builder().layout(layout).clock(clock.clone()).lease(lease.clone());
            let lead = common_lead.unwrap_or(rng.u64(..3));
            let builder = builder.max_lead(Duration::from_millis(TICK_MS * lead));
            let builder =
                if rng.u8(..5) == 0 { builder.max_rollback(Duration::ZERO) } else { builder };
            Machine { clock, skew_ms: 0, paused_until: 0, builder, process: None }
        };
        let machines = (0..count).map(machine).collect();
        Self {
            rng,
            now_ms: 1_000_000,
            loses_records,
            layout,
            network,
            store,
            store_has_clock: seed % 2 == 1,
            machines,
            seen: HashSet::new(),
            tally: Tally::default(),
        }
    }

    /// Advances time, sometimes changes the network's fault rate, and delivers delayed requests.
    fn advance_time_and_network(&mut self) {
        let step = self.rng.u64(..2 * TICK_MS);
        self.advance(step);
        if self.rng.u8(..20) == 0 {
            self.network.wire().fault_percent = self.rng.choice([0, 0, 3, 20, 100]).unwrap();
        }
        while self.rng.u8(..4) == 0 && self.network.wire().deliver_one() {}
        match self.rng.u8(..100) {
            _ if !self.loses_records => {}
            // Nobody tells the holders, so they must notice this and restore the store themselves.
            0 => {
                self.network.wire().lose_records();
                self.tally.losses += 1;
            }
            1 => {
                self.restore_backup();
                self.tally.backups += 1;
            }
            2..=9 => self.create_namespace_if_lost(),
            10..=19 => self.network.wire().make_backup(),
            _ => {}
        }
    }

    fn advance(&mut self, step_ms: u64) {
        self.now_ms += step_ms;
        self.network.wire().now =
            self.store_has_clock.then(|| Timestamp::from_unix_ms(self.now_ms));
    }

    /// The operator fences the restored store before any holder can reach it.
    fn restore_backup(&self) {
        let fault_percent = std::mem::take(&mut self.network.wire().fault_percent);
        self.network.wire().restore_backup();
        Lease::new(self.store.clone()).fence_until(self.safe_fence()).unwrap();
        self.network.wire().fault_percent = fault_percent;
    }

    /// Later than every mark so far: a holder's IDs are at most five ticks ahead of its clock.
    fn safe_fence(&self) -> Timestamp {
        Timestamp::from_unix_ms(self.now_ms + LEASE_MS + 6 * TICK_MS)
    }

    /// Does what the docs tell an operator to do. The network may fail either step.
    fn create_namespace_if_lost(&self) {
        let (lease, name) = (Lease::new(self.store.clone()), "default".parse().unwrap());
        if matches!(self.network.survey(&name), Ok(Some(Survey { namespace: None, .. }))) {
            let fenced = lease.fence_until(self.safe_fence());
            let _ = fenced.and_then(|()| lease.create_namespace(self.layout));
        }
    }

    fn turn(&mut self, index: usize) -> Result<(), String> {
        let machine = &mut self.machines[index];
        if machine.paused_until > self.now_ms {
            return Ok(());
        }
        match self.rng.u8(..100) {
            0 => machine.paused_until = self.now_ms + self.rng.u64(..4 * LEASE_MS),
            1..=6 if self.loses_records => {}
            1 | 2 => machine.skew_ms = self.rng.i64(-WORST_SKEW_MS..=WORST_SKEW_MS),
            3..=6 => machine.skew_ms = self.rng.i64(-30..=30),
            7 => machine.process = None,
            8 => {
                // Simulate a crash by dropping the generator while the network is down.
                self.network.wire().is_down = true;
                self.tally.crashes += u64::from(machine.process.take().is_some());
                self.network.wire().is_down = false;
            }
            9..=54 => self.start_or_renew(index),
            _ => drop(self.issue(index)?),
        }
        Ok(())
    }

    fn machine_now(&mut self, index: usize) -> &mut Machine {
        let machine = &mut self.machines[index];
        machine
            .clock
            .set_wall(Timestamp::from_unix_ms(self.now_ms.saturating_add_signed(machine.skew_ms)));
        machine.clock.set_monotonic(Duration::from_millis(self.now_ms));
        machine
    }

    fn start_or_renew(&mut self, index: usize) {
        let machine = self.machine_now(index);
        if let Some(Process { handle, .. }) = &machine.process {
            let (ids, node) = (handle.generator(), handle.generator().node());
            self.tally.node_changes += u64::from(ids.renew().is_ok() && ids.node() != node);
        } else if let Ok(ids) = machine.builder.clone().build() {
            machine.process = Some(Process { handle: ids.handle(), last: [None; 2] });
        }
    }

    /// Takes some IDs on one machine and checks them. Returns whether it got any.
    fn issue(&mut self, index: usize) -> Result<bool, String> {
        let (way, count) = (self.rng.usize(..2), self.rng.usize(1..50));
        self.machine_now(index);
        let Some(Process { handle, last }) = &mut self.machines[index].process else {
            return Ok(false);
        };
        let mut taken = Vec::new();
        let result = match way {
            0 => handle.generator().try_reserve(count).map(|block| taken.extend(block)),
            _ => (0..count).try_for_each(|_| handle.try_next_id().map(|id| taken.push(id))),
        };
        match result.as_ref().map_err(coreflake::Error::kind) {
            Err(ErrorKind::LeaseExpired) => self.tally.expired += 1,
            Ok(()) | Err(ErrorKind::Exhausted | ErrorKind::ClockWentBack) => {}
            Err(_) => return Err(format!("machine {index} got {result:?}")),
        }
        for &id in &taken {
            if !self.seen.insert(id) {
                return Err(format!("{id} was issued twice"));
            } else if last[way].replace(id) >= Some(id) {
                return Err(format!("{id} is out of order on machine {index}"));
            }
            self.tally.ids += 1;
            self.tally.checksum = self.tally.checksum.rotate_left(7) ^ id.to_u64();
        }
        Ok(!taken.is_empty())
    }

    /// Ends all faults, waits until the marks left by lost holders have passed, and checks that
    /// every machine can issue IDs again.
    fn recover(&mut self) -> Result<(), String> {
        self.network.wire().fault_percent = 0;
        while self.network.wire().deliver_one() {}
        self.create_namespace_if_lost();
        self.machines.iter_mut().for_each(|machine| machine.skew_ms = 0);
        let (machines, step) = (self.machines.len(), LEASE_MS / 2);
        // A store with a clock keeps a holder live for a whole number of seconds.
        for _ in 0..(WORST_SKEW_MS as u64 + 3 * LEASE_MS + 1000) / step {
            self.advance(step);
            (0..machines).for_each(|index| self.start_or_renew(index));
        }
        // A change of node in the last round has ended that tick.
        self.advance(2 * TICK_MS);
        for index in 0..machines {
            if !self.issue(index)? {
                return Err(format!("machine {index} did not recover"));
            }
        }
        Ok(())
    }
}
