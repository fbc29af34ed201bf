//! Checks that a store which wraps another passes on each answer that tells a holder to act.
//!
//! A store that applies the rules by itself gives no such answers, and passes these checks.

use super::fixture::{Fixture, NEVER_USED, Outcome, expect, expect_busy, expect_grant, fresh_name};
use crate::engine::Slot;
use crate::error::Error;
use crate::lease::contract::namespace::Namespace;
use crate::lease::contract::requests::{Claim, Extension, Hold};
use crate::os;
use crate::snowflake::Layout;
use crate::snowflake::host::{self, Reservation};

/// Renews with a new token, as a lease does.
fn renew(fixture: &Fixture<'_>, hold: &mut Hold) -> Result<Extension, Error> {
    hold.own_tokens.draw()?;
    Extension::from_result(fixture.store.extend(hold, fixture.at(70_000)))
}

/// Renews, and says whether the store has recorded the new token. Only this crate's rules do that.
fn follows_the_rules(fixture: &Fixture<'_>, hold: &mut Hold) -> Result<bool, Error> {
    expect("extend", renew(fixture, hold)?, Extension::Recorded)?;
    fixture.store.extend(&hold.with_token(hold.own_tokens.newest()), fixture.at(70_000))
}

pub(super) fn copy(fixture: &Fixture<'_>) -> Outcome {
    let mut original = fixture.hold(0, 60_000)?;
    let mut copy = original.clone();
    if !follows_the_rules(fixture, &mut original)? {
        return Ok(());
    }
    expect("a copy's extend", renew(fixture, &mut copy)?, Extension::CopyRenewedFirst)
}

pub(super) fn clash(fixture: &Fixture<'_>) -> Outcome {
    let mut hold = fixture.hold(0, 60_000)?;
    if !follows_the_rules(fixture, &mut hold)? {
        return Ok(());
    }
    // A holder whose record was lost asks for its node again, and finds it taken.
    let forgotten = Claim { is_exempt_from_fence: true, ..fixture.claim(0..=0, 0, 90_000)? };
    expect_busy(&*fixture.store, &forgotten, fixture.at(70_000))?;
    expect("extend after a clash", renew(fixture, &mut hold)?, Extension::ClashReported)
}

pub(super) fn fixed_node(fixture: &Fixture<'_>) -> Outcome {
    // With a random epoch, no other process of this host has the layout's nodes.
    let epoch = Layout::TWITTER.epoch().unix_ms() - os::random()? % 1_000_000_000_000;
    let layout: Layout = format!("time=53,node=3,seq=7,epoch={epoch}").parse()?;
    let outcome = start_a_fixed_node_beside_a_holder(fixture, layout);
    host::remove(&layout.bits, 0);
    outcome
}

fn start_a_fixed_node_beside_a_holder(fixture: &Fixture<'_>, layout: Layout) -> Outcome {
    let namespace = fresh_name("")?;
    let settings = Some(fixture.store.open(&namespace, &Namespace::new(layout, 0..=0))?);
    let claim = fixture.claim(0..=0, 0, 60_000)?;
    let claim = Claim { namespace, settings, is_on_system_clock: true, ..claim };
    let mut hold = expect_grant(&*fixture.store, &claim, 0, NEVER_USED)?;
    // Only a directory on Linux reserves its nodes on the host.
    if !Reservation::new(layout, 0).is_some_and(|second| second.is_shared()) {
        return Ok(());
    }
    let _fixed_node = host::join(&layout.bits, 0, Slot(0));
    expect("extend beside a fixed node", renew(fixture, &mut hold)?, Extension::FixedNodeStarted)
}
