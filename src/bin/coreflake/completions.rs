//! `coreflake completions`.

use std::io::{self, Write};

use clap_complete::Shell;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell to print a script for
    shell: Shell,
}

pub(crate) fn run(args: Args, mut command: clap::Command, out: &mut impl Write) -> io::Result<()> {
    // `clap_complete` panics if a write fails, as on a closed pipe, so let it write to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "coreflake", &mut script);
    out.write_all(&script)
}
