// The modules of `coreflake check` that read input, for a target to `include!` at its root.

#[path = "../../../src/bin/coreflake/any_uuid/mod.rs"]
mod any_uuid;
#[path = "../../../src/bin/coreflake/echo.rs"]
mod echo;
#[path = "../../../src/bin/coreflake/check/input/mod.rs"]
mod input;
#[path = "../../../src/bin/coreflake/lines.rs"]
mod lines;
#[path = "reader.rs"]
mod reader;
#[path = "../../../src/bin/coreflake/wrapping.rs"]
mod wrapping;
