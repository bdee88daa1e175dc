//! The `dotwork` command: the library's commands on the samples' types.

#![forbid(unsafe_code)]

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

fn main() -> ExitCode {
    let mut arguments: Vec<OsString> = env::args_os().collect();
    if arguments.len() == 1 {
        arguments.extend(["run", "cubes", "--count", "1000000"].map(OsString::from));
    }
    dotwork_cli::main_with(&dotwork_samples::game(), arguments)
}
