//! The sizes past which input is refused. `docs/limits.md` lists them for users.

/// Bytes in one feature or configuration file.
pub const FILE_BYTES: u64 = 16 << 20;
/// Lines in one such file.
pub const FILE_LINES: usize = 2_000_000;
/// Bytes in the text of one step.
pub const STEP_BYTES: usize = 64 << 10;
/// Steps in one file, once outlines, backgrounds and includes are expanded.
pub const FILE_STEPS: usize = 1_000_000;
/// Scenarios in one file.
pub const FILE_SCENARIOS: usize = 500_000;
/// Rows of examples in one file.
pub const OUTLINE_ROWS: usize = 200_000;
/// Levels of steps inside steps.
pub const DEPTH: u32 = 100;
/// Rounds of one `whenever`.
pub const ROUNDS: u32 = 1_001;
/// Finalizers that the finalizers of one test may add.
pub const ADDED_FINALIZERS: usize = 10_000;
/// Bytes in one attachment or variable.
pub const VALUE_BYTES: usize = 32 << 20;
/// Bytes in all the variables of one test.
pub const VARIABLES_BYTES: usize = 128 << 20;
