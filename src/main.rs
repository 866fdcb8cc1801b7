//! The runner with its built-in steppers alone.

#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: haibun::Allocator = haibun::Allocator;

pub(crate) fn main() -> std::process::ExitCode {
    haibun::Runner::new().main()
}
