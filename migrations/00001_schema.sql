-- +goose Up

-- Times are microseconds since 1970. search_name is the name in lower case.

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE datasets (
    id           TEXT PRIMARY KEY,
    name         TEXT NOT NULL,
    search_name  TEXT NOT NULL,
    origin       TEXT NOT NULL,
    row_count    BIGINT NOT NULL,
    column_count BIGINT NOT NULL,
    byte_count   BIGINT NOT NULL,
    created_at   BIGINT NOT NULL
);
CREATE INDEX datasets_by_age ON datasets (created_at, id);

-- A draft owns the chunks of a dataset that is not yet published, or no longer.
-- Once touched_at is 0 it can only be swept away.
CREATE TABLE drafts (
    id         TEXT PRIMARY KEY,
    touched_at BIGINT NOT NULL
);

CREATE TABLE chunks (
    owner   TEXT NOT NULL,
    stream  TEXT NOT NULL,
    ordinal BIGINT NOT NULL,
    is_last BOOLEAN NOT NULL,
    body    BYTEA NOT NULL,
    PRIMARY KEY (owner, stream, ordinal)
);

-- A job's row is rewritten often, so all that is large is in job_parts.
CREATE TABLE jobs (
    id            TEXT PRIMARY KEY,
    name          TEXT NOT NULL,
    search_name   TEXT NOT NULL,
    origin        TEXT NOT NULL,
    outline       TEXT NOT NULL,
    dataset_id    TEXT NOT NULL,
    model_id      TEXT NOT NULL,
    status        TEXT NOT NULL,
    ticket        BIGINT NOT NULL,
    attempt       BIGINT NOT NULL DEFAULT 0,
    crashes       BIGINT NOT NULL DEFAULT 0,
    cancel_wanted BOOLEAN NOT NULL DEFAULT FALSE,
    heartbeat_at  BIGINT NOT NULL DEFAULT 0,
    progress      TEXT NOT NULL DEFAULT '',
    summary       TEXT NOT NULL DEFAULT '',
    error         TEXT NOT NULL DEFAULT '',
    share_token   TEXT,
    created_at    BIGINT NOT NULL,
    finished_at   BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX jobs_by_age ON jobs (created_at, id);
CREATE INDEX jobs_by_status ON jobs (status);
CREATE UNIQUE INDEX jobs_by_share_token ON jobs (share_token) WHERE share_token IS NOT NULL;

CREATE TABLE job_datasets (
    job_id     TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    dataset_id TEXT NOT NULL REFERENCES datasets,
    PRIMARY KEY (job_id, dataset_id)
);
CREATE INDEX job_datasets_by_dataset ON job_datasets (dataset_id);

CREATE TABLE job_parts (
    job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    name   TEXT NOT NULL,
    body   BYTEA NOT NULL,
    PRIMARY KEY (job_id, name)
);
