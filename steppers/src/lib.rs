//! The core steppers of the haibun test runner: variables, logic and activities.
