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

  `CREATE TABLE checkpoints (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    turn TEXT NOT NULL,
    prompt TEXT NOT NULL,
    head INTEGER,
    state TEXT NOT NULL DEFAULT 'done'
  );
  CREATE INDEX checkpoints_by_session ON checkpoints (session);

  CREATE TABLE reversals (
    session TEXT NOT NULL,
    owner TEXT NOT NULL,
    checkpoint INTEGER NOT NULL,
    state TEXT NOT NULL,
    head INTEGER
  );

  CREATE TABLE file_changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    owner TEXT NOT NULL,
    project TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    changes TEXT NOT NULL,
    gaps TEXT NOT NULL,
    harm INTEGER NOT NULL
  );
  CREATE INDEX file_changes_by_owner ON file_changes (owner);

  CREATE TABLE kept_rules (
    scope TEXT NOT NULL,
    holder TEXT NOT NULL,
    rule TEXT NOT NULL,
    approved INTEGER NOT NULL,
    PRIMARY KEY (scope, holder, rule)
  );

  CREATE TABLE quota_use (
    session TEXT PRIMARY KEY,
    body TEXT NOT NULL
  );`,

  `CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    content TEXT NOT NULL,
    category TEXT NOT NULL,
    importance REAL NOT NULL,
    project TEXT,
    created_at INTEGER NOT NULL,
    present INTEGER NOT NULL DEFAULT 1,
    saved_in TEXT,
    removed_in TEXT,
    model TEXT,
    vector BLOB
  );

  CREATE TABLE notices (
    notice TEXT PRIMARY KEY
  );`,

  `CREATE TABLE cooldowns (
    server TEXT NOT NULL,
    models TEXT NOT NULL,
    kind TEXT NOT NULL,
    until INTEGER NOT NULL,
    stated INTEGER NOT NULL,
    PRIMARY KEY (server, models)
  );

  CREATE TABLE session_facts (
    session TEXT NOT NULL,
    name TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (session, name)
  );

  CREATE TABLE catalogs (
    name TEXT PRIMARY KEY,
    saved_at INTEGER NOT NULL,
    body TEXT NOT NULL
  );`,

  `ALTER TABLE checkpoints ADD COLUMN planned INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE checkpoints ADD COLUMN piped INTEGER NOT NULL DEFAULT 0;`,

  `ALTER TABLE sessions ADD COLUMN parent TEXT;

  CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    session TEXT NOT NULL,
    request TEXT NOT NULL,
    status TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    finished_at INTEGER
  );
  CREATE INDEX runs_by_status ON runs (status);

  CREATE TABLE tasks (
    run TEXT NOT NULL,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    summary TEXT NOT NULL,
    model TEXT NOT NULL,
    status TEXT NOT NULL,
    session TEXT,
    note TEXT,
    cost_usd REAL NOT NULL DEFAULT 0,
    queued_at INTEGER NOT NULL,
    started_at INTEGER,
    finished_at INTEGER,
    PRIMARY KEY (run, id)
  );`,

  `CREATE TABLE devices (
    id TEXT PRIMARY KEY,
    token_hash TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    grant TEXT NOT NULL,
    session TEXT,
    paired_at INTEGER NOT NULL
  );`,

  // Assigns each memory that is not about the user to the project of the turn that saved it.
  `UPDATE memories SET project = origin.project
  FROM (
    SELECT turn, min(project) AS project FROM messages JOIN sessions ON sessions.id = messages.session
    WHERE turn IN (SELECT saved_in FROM memories) GROUP BY turn
  ) AS origin
  WHERE origin.turn = saved_in AND memories.project IS NULL AND category <> 'user';`,

  // A star in an approved rule also allowed options that write, and additional targets.
  `UPDATE OR REPLACE kept_rules SET rule = substr(rule, 1, length(rule) - 2) || '@args)'
   WHERE approved AND rule LIKE 'allow bash(% *)' AND rule NOT IN ('allow bash(mkdir *)', 'allow bash(ls *)');`,

  `ALTER TABLE file_changes ADD COLUMN concurrent TEXT NOT NULL DEFAULT '[]';
  ALTER TABLE file_changes ADD COLUMN tree TEXT;
  CREATE INDEX file_changes_open ON file_changes (tree) WHERE tree NOT NULL;`,

  `CREATE TABLE past_events (
    session TEXT NOT NULL,
    seq INTEGER NOT NULL,
    frame TEXT NOT NULL,
    PRIMARY KEY (session, seq)
  );`,
];
