//! Snowflakes through the public API. Tests on the system clock each have a node of their own.

mod clock_steps;
mod debug;
mod exhaustion;
#[cfg(unix)]
mod forks;
mod handles;
mod layouts;
mod sets;
mod settings;
mod system_clock;
mod threads;
