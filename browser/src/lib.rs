//! The browser stepper of the haibun test runner.
