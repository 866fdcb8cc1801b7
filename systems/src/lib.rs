//! HTTP, file, process and trace steppers for the haibun test runner.
