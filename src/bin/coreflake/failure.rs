//! How the command ends when it cannot do its job.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::error::ErrorKind as UsageKind;
use coreflake::ErrorKind;

pub(crate) enum Failure {
    /// Clap's verdict, which may also be a request for help.
    Usage(clap::Error),
    /// The arguments or the input are wrong. Exit code 2.
    BadInput(String),
    /// Something outside failed, such as a full disk. Exit code 1.
    Outside(String),
    /// The reader has all that it wants, as with `| head`.
    ClosedPipe,
}

impl Failure {
    /// Prints the cause on one line.
    pub(crate) fn report(self) -> ExitCode {
        let (cause, code) = match self {
            Self::ClosedPipe => return ExitCode::SUCCESS,
            Self::Usage(error) if is_help(&error) => error.exit(),
            Self::Usage(error) => (first_paragraph(&error), 2),
            Self::BadInput(cause) => (cause, 2),
            Self::Outside(cause) => (cause, 1),
        };
        // With standard error closed, the exit code is all that is left to say.
        let _ = writeln!(io::stderr(), "error: {cause}");
        ExitCode::from(code)
    }
}

fn is_help(error: &clap::Error) -> bool {
    !error.use_stderr() || error.kind() == UsageKind::DisplayHelpOnMissingArgumentOrSubcommand
}

/// Clap's cause as one line, without the usage that follows it.
fn first_paragraph(error: &clap::Error) -> String {
    let text = error.to_string();
    let lines = text.trim_start_matches("error: ").lines().map(str::trim);
    without_url(&lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" "))
}

/// Clap quotes an argument that it cannot place, and a misplaced store's URL may hold a password.
fn without_url(cause: &str) -> String {
    match cause.split_once("://") {
        Some((before, after)) => {
            format!("{before}://…{}", after.rfind('\'').map_or("", |end| &after[end..]))
        }
        None => cause.into(),
    }
}

impl From<clap::Error> for Failure {
    fn from(error: clap::Error) -> Self {
        Self::Usage(error)
    }
}

impl From<coreflake::Error> for Failure {
    fn from(error: coreflake::Error) -> Self {
        match error.kind() {
            ErrorKind::InvalidSetting | ErrorKind::InvalidId | ErrorKind::TimeOutOfRange => {
                Self::BadInput(error.to_string())
            }
            _ => Self::Outside(error.to_string()),
        }
    }
}

/// For errors in writing the output.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Outside(format!("cannot write the output: {error}")),
        }
    }
}
