// Tests the module of src/lib.rs. The argument is the path of its bindings.

import assert from "node:assert/strict";
import { webcrypto } from "node:crypto";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const IDS_PER_TICK = 4096;
const require = createRequire(import.meta.url);
const bindings = resolve(process.argv[2]);
const real = { wall: Date.now, monotonic: performance.now.bind(performance) };

/** A new instance of the module, with its own memory. */
function instance() {
  delete require.cache[require.resolve(bindings)];
  return require(bindings);
}

function setCrypto(value) {
  Object.defineProperty(globalThis, "crypto", { value, configurable: true });
}

function setClocks({ wall, monotonic }) {
  Date.now = wall;
  Object.defineProperty(performance, "now", { value: monotonic, configurable: true });
}

function freezeClocks() {
  const [wall, monotonic] = [real.wall(), real.monotonic()];
  setClocks({ wall: () => wall, monotonic: () => monotonic });
}

/** The real milliseconds that `run` takes. */
function timed(run) {
  const started = real.monotonic();
  run();
  return real.monotonic() - started;
}

function assertIncreasing(ids) {
  for (let i = 1; i < ids.length; i++) {
    if (!(ids[i - 1] < ids[i])) assert.fail(`${ids[i]} follows ${ids[i - 1]}`);
  }
}

/** Returns the IDs from `make`, after checking that they differ and carry the time of the call. */
function distinctAndTimely(count, make, timeOf, unitMs = 1) {
  const first = Math.floor(Date.now() / unitMs);
  const ids = make(count);
  const last = Math.floor(Date.now() / unitMs);
  assert.equal(new Set(ids).size, count);
  for (const id of ids) {
    const time = timeOf(id);
    if (!(first <= time && time <= last)) assert.fail(`${id}: ${time} is not in ${first}..${last}`);
  }
  return ids;
}

function checkSnowflakes(generator, count, make) {
  const epoch = generator.epoch_ms();
  assertIncreasing(distinctAndTimely(count, make, (id) => Number((id >> 22n) + epoch)));
}

const repeat = (call) => (count) => Array.from({ length: count }, () => call());
const hexPrefix = (digits) => (id) => parseInt(id.slice(0, digits), 16);

const tests = {
  "Snowflakes increase and carry the time"({ Snowflakes }) {
    const ids = new Snowflakes(7);
    checkSnowflakes(ids, 5 * IDS_PER_TICK, (count) => ids.take(count));
  },

  "Snowflakes wait for the next tick"({ Snowflakes }) {
    const ids = new Snowflakes(7);
    checkSnowflakes(ids, 100 * IDS_PER_TICK, (count) => ids.take_in_bulk(count));
    assert.ok(ids.waits() > 0n, "no tick was used up");
  },

  "Snowflakes wait for a clock that moves in steps of 17 ms"({ Snowflakes }) {
    const coarse = (read) => () => Math.floor(read() / 17) * 17;
    setClocks({ wall: coarse(real.wall), monotonic: coarse(real.monotonic) });
    const ids = new Snowflakes(7);
    checkSnowflakes(ids, 10 * IDS_PER_TICK, (count) => ids.take(count));
    assert.ok(ids.waits() > 0n, "no tick was used up");
  },

  "a wait lasts until its deadline in real time"({ Snowflakes }) {
    const ids = Snowflakes.with_max_wait(7, 200);
    const wall = real.wall();
    setClocks({ ...real, wall: () => wall });
    ids.take(IDS_PER_TICK);
    const took = timed(() => assert.throws(() => ids.take(1), /TimedOut/));
    assert.ok(took >= 198 && took < 5000, `it took ${took} ms`);
  },

  "a wait ends on a frozen clock, and works again once the clock moves"({ Snowflakes }) {
    const ids = new Snowflakes(7);
    freezeClocks();
    ids.take(IDS_PER_TICK);
    const took = timed(() => assert.throws(() => ids.take(1), /TimedOut/));
    assert.ok(took < 10_000, `it took ${took} ms`);

    setClocks(real);
    checkSnowflakes(ids, 20 * IDS_PER_TICK, (count) => ids.take_in_bulk(count));
  },

  "a generator that is built on a frozen clock has IDs once the clock moves"({ Snowflakes }) {
    freezeClocks();
    const ids = new Snowflakes(7);
    assert.throws(() => ids.take(1), /TimedOut/);

    setClocks(real);
    checkSnowflakes(ids, 1, (count) => ids.take(count));
  },

  "the wait for a lease lasts in real time, and ends on a frozen clock"({ lease_twice }) {
    let took = timed(() => assert.throws(() => lease_twice(100), /NoFreeNode/));
    assert.ok(took >= 100, `it took ${took} ms`);
    freezeClocks();
    took = timed(() => assert.throws(() => lease_twice(60_000), /NoFreeNode/));
    assert.ok(took < 10_000, `it took ${took} ms`);
  },

  "ObjectIds differ and carry the time"({ object_id }) {
    distinctAndTimely(10_000, repeat(object_id), hexPrefix(8), 1000);
  },

  "UUIDs increase and carry the time"({ uuid }) {
    const ids = distinctAndTimely(10_000, repeat(uuid), hexPrefix(12));
    assertIncreasing(ids);
    for (const id of ids) assert.match(id, /^[0-9a-f]{12}7[0-9a-f]{3}[89ab][0-9a-f]{15}$/);
  },

  "two instances draw different random bits at the same time"(first) {
    freezeClocks();
    const second = instance();
    assert.notEqual(first.object_id().slice(8, 18), second.object_id().slice(8, 18));
    assert.notEqual(first.uuid().slice(24), second.uuid().slice(24));
  },

  "a host without random bytes gives errors"({ try_object_id, try_uuid }) {
    setCrypto(undefined);
    assert.throws(try_object_id, /Os: .*no random bytes/);
    assert.throws(try_uuid, /Os: .*no random bytes/);
  },

  "the cached clock gives an error"({ Snowflakes }) {
    assert.throws(() => Snowflakes.with_cached_clock(7), /Os: cannot start the cached clock/);
    assert.equal(new Snowflakes(7).take(1).length, 1);
  },

  "leases that need a thread or files give errors"({ lease_with_a_thread, local_directory }) {
    assert.throws(lease_with_a_thread, /Os: cannot start the renewal thread/);
    assert.throws(local_directory, /^Error: (InvalidSetting|Store)/);
  },
};

let [passed, failed] = [0, 0];
for (const [name, test] of Object.entries(tests)) {
  setClocks(real);
  // Node 18, which Debian 12 has, does not define this global by itself.
  setCrypto(webcrypto);
  try {
    const took = timed(() => test(instance()));
    console.log(`ok: ${name} (${Math.round(took)} ms)`);
    passed++;
  } catch (error) {
    console.log(`FAILED: ${name}\n${error.stack}`);
    failed++;
  }
}
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
