//! Snowflakes through the public API. Tests on the system clock each have a node of their own.

mod block_sizes;
mod clock_steps;
mod debug;
mod exhaustion;
#[cfg(unix)]
mod forks;
mod handles;
#[cfg(target_os = "linux")]
mod host;
#[cfg(target_os = "linux")]
mod jumps;
mod layouts;
mod sets;
mod settings;
#[cfg(target_os = "linux")]
mod signals;
mod system_clock;
mod threads;
