import { type Kysely, sql } from 'kysely';

/** The tables that only the engine writes. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    -- A step is a set of whole transactions. Every part of the network takes the same steps in the same order.
    CREATE SEQUENCE argus_private.step_id MINVALUE 0;
    SELECT setval('argus_private.step_id', 0);
    CREATE TABLE argus_private.steps (
      step     bigint PRIMARY KEY,
      first_at timestamptz NOT NULL,
      clock    timestamptz NOT NULL,
      cut      boolean NOT NULL
    );

    -- One source's changes in one step. A gap is 'g' if changes were not logged, and 'd' if only the table's definition drifted.
    CREATE TABLE argus_private.batches (
      source    integer,
      step      bigint,
      changes   bigint[] NOT NULL,
      rows      bigint NOT NULL,
      first_tid tid,
      last_tid  tid,
      gap       text,
      PRIMARY KEY (source, step)
    );
    CREATE INDEX ON argus_private.batches (step);
    CREATE TYPE argus_private.span AS (changes bigint[], rows bigint, first_tid tid, last_tid tid, alone boolean);

    -- An edit of a profile, and the step after which it takes effect.
    CREATE TABLE argus_private.revisions (
      id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      profile_id bigint NOT NULL,
      step       bigint NOT NULL,
      clock      timestamptz,
      version    integer
    );

    -- The engine's side of a profile. What it matches at or before step silent_until raises no alert.
    -- "lagging" is the version that its result belongs to, if that was edited before it had caught up.
    CREATE TABLE argus_private.runs (
      id           bigint PRIMARY KEY,
      name         text NOT NULL,
      owner        regrole NOT NULL,
      version      integer NOT NULL,
      backfill     boolean NOT NULL,
      every        interval,
      unique_key   boolean NOT NULL,
      state        text NOT NULL DEFAULT 'pending',
      strategy     text,
      reason       text,
      error        text,
      key          text[],
      fresh        boolean NOT NULL DEFAULT true,
      stale        boolean NOT NULL DEFAULT false,
      from_step    bigint,
      from_clock   timestamptz,
      silent_until bigint,
      lagging      integer
    );

    -- Keys that the lagging version of a profile matched and had yet to report.
    CREATE TABLE argus_private.unseen (profile bigint NOT NULL, key jsonb NOT NULL);
    CREATE INDEX ON argus_private.unseen (profile);
    ALTER TABLE argus_private.unseen REPLICA IDENTITY FULL;

    -- Each profile's whole current result, a row for each copy. A silent match has no alert and keeps no data.
    CREATE TABLE argus_private.matches (
      profile bigint NOT NULL,
      hash    bigint NOT NULL,
      key     jsonb NOT NULL,
      alert   bigint,
      data    jsonb
    );
    CREATE INDEX ON argus_private.matches (profile, hash, alert);
    ALTER TABLE argus_private.matches REPLICA IDENTITY FULL;
    CREATE TYPE argus_private.match AS (profile bigint, key jsonb, data jsonb, w integer);

    -- Changes to the results of timer profiles, until they are due.
    CREATE TABLE argus_private.deferred (
      profile bigint,
      id      bigint GENERATED ALWAYS AS IDENTITY,
      key     jsonb NOT NULL,
      data    jsonb,
      w       integer NOT NULL,
      PRIMARY KEY (profile, id)
    );

    -- Locked from the numbering of events until their commit, so that numbers become visible in order.
    CREATE TABLE argus_private.event_order ();
    CREATE INDEX ON argus.alerts (resolved_at) WHERE resolved_at IS NOT NULL;

    -- A lane is a part of the network that steps in a transaction of its own.
    CREATE TABLE argus_private.lanes (
      id      integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      context jsonb NOT NULL,
      sources integer[] NOT NULL DEFAULT '{}',
      step    bigint NOT NULL,
      clock   timestamptz NOT NULL
    ) WITH (fillfactor = 20);

    -- A lane's nodes, its groups of profiles, and the names of its tables.
    CREATE TABLE argus_private.parts (
      lane integer REFERENCES argus_private.lanes ON DELETE CASCADE,
      kind text,
      id   bigint,
      body json NOT NULL,
      PRIMARY KEY (lane, kind, id)
    );

    -- The constants table: each profile's templates and their arguments.
    CREATE TABLE argus_private.members (
      profile    bigint,
      arm        integer,
      lane       integer NOT NULL,
      part       bigint NOT NULL,
      scan       bigint,
      key        bigint NOT NULL,
      data       bigint NOT NULL,
      conditions bigint[] NOT NULL,
      args       text[] NOT NULL,
      PRIMARY KEY (profile, arm)
    );
    CREATE INDEX ON argus_private.members (scan) WHERE scan IS NOT NULL;

    -- The predicate index. "paths" repeats the path as a range, since GiST has no integer support without an extension.
    CREATE TABLE argus_private.filed (
      path    bigint NOT NULL,
      profile bigint NOT NULL,
      arm     integer NOT NULL,
      k       bigint,
      paths   int8range,
      span    numrange
    );
    CREATE INDEX ON argus_private.filed (path, k) INCLUDE (profile, arm) WHERE k IS NOT NULL;
    CREATE INDEX ON argus_private.filed USING gist (span, paths) WHERE span IS NOT NULL;
    CREATE INDEX ON argus_private.filed (profile);
    ALTER TABLE argus_private.filed REPLICA IDENTITY FULL;

    -- Intermediate tables are unlogged. This row is lost when they are, and its xmin changes when they are restored.
    CREATE UNLOGGED TABLE argus_private.intact (written xid NOT NULL);
    CREATE TABLE argus_private.engine (
      single   boolean PRIMARY KEY DEFAULT true CHECK (single),
      compiler text,
      last_gap timestamptz
    );
    INSERT INTO argus_private.engine DEFAULT VALUES;

    -- What the catalog said when the engine last looked: of a source's capture, and of an object as a role may use it.
    CREATE TABLE argus_private.source_marks (source integer PRIMARY KEY, mark text);
    CREATE TABLE argus_private.dependencies (role oid, name text, mark text, PRIMARY KEY (role, name));
  `.execute(db);
}
