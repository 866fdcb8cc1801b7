//! Console, JUnit, JSON, Cucumber and HTML reports for the haibun test runner.
