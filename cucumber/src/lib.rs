//! Runs cucumber-rs suites on the haibun test runner.
