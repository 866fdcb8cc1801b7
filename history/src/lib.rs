//! Run history, quarantine, baselines and tickets for the haibun test runner.
