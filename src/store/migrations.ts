/**
 * Migration N is entry N, counted from one. A released entry never changes, and a new one only adds,
 * because an older kolk may still be running on the same file.
 */
export const MIGRATIONS: readonly string[] = [
  `CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    cwd TEXT NOT NULL,
    title TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    head INTEGER,
    choices TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'idle',
    pending TEXT,
    replayable INTEGER NOT NULL DEFAULT 1,
    input_tokens INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0,
    cost_usd REAL NOT NULL DEFAULT 0
  );
  CREATE INDEX sessions_by_cwd ON sessions (cwd);

  CREATE TABLE preambles (
    session TEXT NOT NULL,
    mode TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (session, mode)
  );

  CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    parent INTEGER,
    session TEXT NOT NULL,
    turn TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    role TEXT NOT NULL,
    body TEXT NOT NULL
  );
  CREATE INDEX messages_by_session ON messages (session);

  CREATE TABLE events (
    session TEXT NOT NULL,
    seq INTEGER NOT NULL,
    frame TEXT NOT NULL,
    PRIMARY KEY (session, seq)
  );

  CREATE TABLE inbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    command TEXT NOT NULL
  );

  CREATE TABLE model_windows (
    endpoint TEXT NOT NULL,
    model TEXT NOT NULL,
    num_ctx INTEGER NOT NULL,
    PRIMARY KEY (endpoint, model)
  );`,

  `CREATE TABLE model_profiles (
    endpoint TEXT NOT NULL,
    model TEXT NOT NULL,
    checked_at INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (endpoint, model)
  );`,

  `CREATE TABLE project_checks (
    project TEXT NOT NULL,
    command TEXT NOT NULL,
    kept INTEGER,
    failures TEXT NOT NULL DEFAULT '[]',
    PRIMARY KEY (project, command)
  );`,
];
