//! The layouts that have names.

use super::layout::Layout;
use crate::layout;

impl Layout {
    /// Twitter's, and the default: 1,024 nodes of 4,096 IDs a millisecond, until 2080.
    pub const TWITTER: Self = layout!("time=41,datacenter=5,worker=5,seq=12,epoch=1288834974657");
    /// Discord's. What it calls worker and process are datacenter and worker here.
    pub const DISCORD: Self = layout!("time=41,datacenter=5,worker=5,seq=12,epoch=1420070400000");
    /// Instagram's, whose node is a shard.
    pub const INSTAGRAM: Self = layout!("time=40,node=13,seq=10,epoch=1314220021721");
    /// Mastodon's. It has no node bits, so only one process can generate.
    pub const MASTODON: Self = layout!("time=47,seq=16,epoch=0");
    /// Sonyflake 1: 65,536 nodes of 256 IDs in 10 ms, with the node in the low bits.
    pub const SONYFLAKE: Self = layout!("time=39,seq=8,node=16,epoch=1409529600000,tick=10");
    /// Sonyflake 2, which moved the epoch to 2025.
    pub const SONYFLAKE_V2: Self = layout!("time=39,seq=8,node=16,epoch=1735689600000,tick=10");
    /// TSID's, at its default of 10 node bits.
    pub const TSID: Self = layout!("time=41,node=10,seq=12,epoch=1577836800000");
    /// The default of Baidu's UidGenerator. It ran out on 2024-11-20, and only decodes.
    pub const BAIDU: Self = layout!("time=28,node=22,seq=13,epoch=1463673600000,tick=1000");
    /// 53 bits, which a JavaScript number holds exactly: 32 nodes of 128 IDs a millisecond.
    pub const JS53: Self = layout!("time=41,node=5,seq=7,epoch=1577836800000");

    /// Every preset, with the name that parses to it.
    pub const PRESETS: &'static [(&'static str, Self)] = &[
        ("twitter", Self::TWITTER),
        ("discord", Self::DISCORD),
        ("instagram", Self::INSTAGRAM),
        ("mastodon", Self::MASTODON),
        ("sonyflake", Self::SONYFLAKE),
        ("sonyflake-v2", Self::SONYFLAKE_V2),
        ("tsid", Self::TSID),
        ("baidu", Self::BAIDU),
        ("js53", Self::JS53),
    ];
}

impl Default for Layout {
    fn default() -> Self {
        Self::TWITTER
    }
}
