-- The profile is '' where there is none. Times are microseconds since the Unix epoch.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    profile TEXT NOT NULL,
    start_us INTEGER NOT NULL,
    git_commit TEXT
);
CREATE INDEX runs_in_order ON runs (profile, start_us);

-- The ids of the processes and shards that a run was made from, so that none is taken in twice.
CREATE TABLE sources (
    id TEXT PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX sources_of_run ON sources (run);

CREATE TABLE tests (
    id INTEGER PRIMARY KEY,
    profile TEXT NOT NULL,
    name TEXT NOT NULL,
    last_us INTEGER NOT NULL,
    UNIQUE (profile, name)
);

-- Each test's latest failure, as JSON.
CREATE TABLE incidents (
    test INTEGER PRIMARY KEY REFERENCES tests ON DELETE CASCADE,
    start_us INTEGER NOT NULL,
    json TEXT NOT NULL
);

CREATE TABLE causes (
    id INTEGER PRIMARY KEY,
    profile TEXT NOT NULL,
    key TEXT NOT NULL,
    step TEXT NOT NULL,
    message TEXT NOT NULL,
    last_us INTEGER NOT NULL,
    UNIQUE (profile, key)
);

-- In the order of runs, so that recording one touches few pages. `status` counts from 0: passed, failed, flaky,
-- quarantined, skipped, undefined.
CREATE TABLE results (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    test INTEGER NOT NULL,
    status INTEGER NOT NULL,
    duration_us INTEGER NOT NULL,
    cause INTEGER,
    repeated INTEGER NOT NULL,
    PRIMARY KEY (run, test)
) WITHOUT ROWID;
