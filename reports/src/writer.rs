//! What every format implements.

use std::io::{self, BufWriter, Write};

use crate::record::{Ending, ErrorRecord, HookRecord, RunInfo, TestRecord};

/// Where a report's bytes go. Opening, flushing and putting the file in its place are done for the writer.
pub(crate) type Out = BufWriter<Box<dyn Write>>;

/// Writes one format as a run goes on, or as a saved run is replayed. After an error it is not called again.
pub(crate) trait Writer {
    /// Called first, even if errors keep any test from running.
    fn start(&mut self, _out: &mut Out, _run: &RunInfo) -> io::Result<()> {
        Ok(())
    }

    /// Called as each hook of the run or of a feature ends.
    fn hook(&mut self, _out: &mut Out, _run: &RunInfo, _hook: &HookRecord) -> io::Result<()> {
        Ok(())
    }

    /// Called as each test is concluded, with all its attempts. Tests of different files interleave, and one that had
    /// a diagnostic rerun may come after the hooks that end its feature.
    fn test(&mut self, out: &mut Out, run: &RunInfo, test: &TestRecord) -> io::Result<()>;

    /// Called at least every 100 ms of a live run.
    fn idle(&mut self, _out: &mut Out, _run: &RunInfo) -> io::Result<()> {
        Ok(())
    }

    /// Whether it has told of `error` on a standard stream, so that standard error need not.
    fn has_shown(&self, _error: &ErrorRecord) -> bool {
        false
    }

    /// Called last. By now the sources in `run` also hide the secrets that were learned during the run.
    fn finish(&mut self, out: &mut Out, run: &RunInfo, ending: &Ending) -> io::Result<()>;
}
