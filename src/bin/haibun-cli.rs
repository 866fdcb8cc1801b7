//! `haibun`, under the name that Haibun's scripts call.

#[path = "../main.rs"]
mod binary;

fn main() -> std::process::ExitCode {
    binary::main()
}
