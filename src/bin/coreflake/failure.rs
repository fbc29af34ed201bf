//! How the command ends when it cannot do its job.

use std::borrow::Cow;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind as UsageKind};
use coreflake::ErrorKind;

use crate::echo::{escaped, without_secret_arguments, without_secrets};

pub(crate) enum Failure {
    /// An error from clap. Clap also reports `--help` and `--version` this way.
    Usage(clap::Error),
    /// The arguments or the input are wrong. Exit code 2.
    BadInput(String),
    /// The environment failed, for example the store or a full disk. Exit code 1.
    Environment(String),
    /// The program that reads our output has closed the pipe, as `head` does. Exit code 0.
    ClosedPipe,
}

impl Failure {
    /// Prints the cause on one line.
    pub(crate) fn report(self) -> ExitCode {
        let (cause, code) = match self {
            Self::ClosedPipe => return ExitCode::SUCCESS,
            Self::Usage(error) if is_help(&error) => error.exit(),
            Self::Usage(error) => (first_paragraph(error), 2),
            Self::BadInput(cause) => (cause, 2),
            Self::Environment(cause) => (cause, 1),
        };
        // If standard error is closed, only the exit code can report the failure.
        let _ = writeln!(io::stderr(), "error: {}", escaped(&without_secret_arguments(cause)));
        ExitCode::from(code)
    }
}

fn is_help(error: &clap::Error) -> bool {
    !error.use_stderr() || error.kind() == UsageKind::DisplayHelpOnMissingArgumentOrSubcommand
}

/// Clap's error message as one line, without the usage text that follows it.
fn first_paragraph(mut error: clap::Error) -> String {
    // Clap quotes what it could not use, and the cause that follows may quote any part of that.
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidSubcommand, ContextKind::InvalidValue]
    {
        if let Some(ContextValue::String(text)) = error.get(kind)
            && let Cow::Owned(hidden) = without_secrets(text)
        {
            if let (ContextKind::InvalidValue, Some(flag)) =
                (kind, error.get(ContextKind::InvalidArg))
            {
                return format!(
                    "invalid value '{hidden}' for '{flag}': it looks like a key or a password"
                );
            }
            error.insert(kind, ContextValue::String(hidden));
        }
    }
    let text = error.to_string();
    let lines = text.trim_start_matches("error: ").lines().map(str::trim);
    lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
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
            _ => Self::Environment(error.to_string()),
        }
    }
}

/// For errors in writing the output.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Environment(format!("cannot write the output: {error}")),
        }
    }
}
