import { type Kysely, sql } from 'kysely';

/** The tables that users see, and those that their statements write through triggers. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    CREATE TABLE argus.profiles (
      name        text NOT NULL UNIQUE,
      query       text NOT NULL,
      backfill    boolean NOT NULL DEFAULT false,
      enabled     boolean NOT NULL DEFAULT true,
      key         text[],
      every       interval,
      severity    text,
      description text,
      id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      owner       regrole NOT NULL,
      version     integer NOT NULL DEFAULT 1,
      analysis    jsonb NOT NULL
    );

    CREATE TABLE argus.alerts (
      id          bigint PRIMARY KEY,
      profile     text NOT NULL,
      data        jsonb NOT NULL,
      raised_at   timestamptz NOT NULL,
      updated_at  timestamptz NOT NULL,
      resolved_at timestamptz,
      owner       regrole NOT NULL
    );
    CREATE SEQUENCE argus_private.alert_id;
    CREATE INDEX ON argus.alerts (profile, id);

    CREATE TABLE argus.alert_events (
      seq      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      alert_id bigint NOT NULL,
      profile  text NOT NULL,
      kind     text NOT NULL CHECK (kind IN ('raised', 'updated', 'resolved')),
      data     jsonb NOT NULL,
      at       timestamptz NOT NULL,
      owner    regrole NOT NULL
    );

    CREATE TABLE argus.settings (
      single              boolean PRIMARY KEY DEFAULT true CHECK (single),
      max_backlog         bigint NOT NULL DEFAULT 10737418240 CHECK (max_backlog > 0),
      max_step_time       interval NOT NULL DEFAULT '1 minute' CHECK (max_step_time > '0'),
      max_build_time      interval NOT NULL DEFAULT '30 minutes' CHECK (max_build_time > '0'),
      max_state_rows      bigint NOT NULL DEFAULT 50000000 CHECK (max_state_rows > 0),
      max_matches         bigint NOT NULL DEFAULT 5000000 CHECK (max_matches > 0),
      max_alerts_per_step integer NOT NULL DEFAULT 250000 CHECK (max_alerts_per_step > 0),
      rerun_interval      interval NOT NULL DEFAULT '5 seconds' CHECK (rerun_interval > '0'),
      reconcile_interval  interval NOT NULL DEFAULT '5 minutes' CHECK (reconcile_interval > '0'),
      retention           interval CHECK (retention >= '0')
    );
    INSERT INTO argus.settings DEFAULT VALUES;

    -- One row for each committed INSERT, UPDATE or DELETE of a profile, until the engine takes it.
    CREATE TABLE argus_private.edits (
      id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      profile_id  bigint NOT NULL,
      xid         xid8 NOT NULL,
      snapshot    pg_snapshot NOT NULL,
      last_change bigint NOT NULL,
      at          timestamptz NOT NULL
    );

    -- What a profile returned when it was registered, where the engine could not work that out later.
    CREATE TABLE argus_private.baselines (profile_id bigint NOT NULL, data jsonb NOT NULL);
    CREATE INDEX ON argus_private.baselines (profile_id);

    -- A watched table. Its changed rows go to argus_private.log_<id>.
    CREATE TABLE argus_private.sources (
      id       integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      relation regclass NOT NULL,
      columns  jsonb NOT NULL,
      omitted  text[] NOT NULL DEFAULT '{}',
      pinned   boolean NOT NULL DEFAULT false,
      complete boolean NOT NULL DEFAULT true
    );

    -- One row for each captured statement, until the engine gives it a step.
    CREATE SEQUENCE argus_private.change_id;
    CREATE TABLE argus_private.changes (
      id        bigint NOT NULL,
      xid       xid8 NOT NULL,
      at        timestamptz NOT NULL,
      source    integer NOT NULL,
      rows      bigint NOT NULL,
      first_tid tid,
      last_tid  tid,
      kind      "char" NOT NULL
    ) WITH (vacuum_truncate = false);
    CREATE INDEX ON argus_private.changes (xid);

    CREATE SEQUENCE argus_private.asleep MINVALUE 0;
    CREATE SEQUENCE argus_private.sync_asked;
    CREATE SEQUENCE argus_private.sync_done MINVALUE 0;
  `.execute(db);
}
