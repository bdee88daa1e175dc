//! The `dotwork-viewer` command: the library's viewer on the samples' types.

#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    dotwork_viewer::main(&dotwork_samples::game())
}
