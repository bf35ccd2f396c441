// The tables and functions that typed queries use. Do not edit: test/schema-types.test.ts writes it.
import type { ColumnType, Generated } from 'kysely';

/** It is read parsed, and written as text. */
type Json<Null = never> = ColumnType<unknown, string | Null, string | Null>;
/** A bigint that is too large for a number. */
type Digest = ColumnType<never, string, string>;
type Interval = ColumnType<object, string, string>;

export interface Tables {
  'argus.alerts': {
    data: Json;
    id: number;
    owner: string;
    profile: string;
    profile_id: number | null;
    raised_at: Date;
    resolved_at: Date | null;
    updated_at: Date;
    version: number | null;
  };
  'argus.definitions': {
    analysis: Json;
    id: number;
    kind: string;
    name: string;
    owner: string;
    statement: string;
  };
  'argus.profile_status': {
    error: string | null;
    key: string[] | null;
    name: string | null;
    progress: number | null;
    queued: number | null;
    reason: string | null;
    repair_cause: string | null;
    repaired_at: Date | null;
    repairs: number | null;
    state: string | null;
    strategy: string | null;
    suppressed: number | null;
  };
  'argus.profiles': {
    analysis: Json;
    backfill: Generated<boolean>;
    description: string | null;
    enabled: Generated<boolean>;
    every: Interval | null;
    id: number;
    key: string[] | null;
    name: string;
    owner: string;
    query: string;
    severity: string | null;
    version: Generated<number>;
  };
  'argus.settings': {
    max_alerts_per_step: Generated<number>;
    max_backlog: Generated<number>;
    max_build_time: Interval;
    max_matches: Generated<number>;
    max_state_rows: Generated<number>;
    max_step_time: Interval;
    max_stream_memory: Generated<number>;
    reconcile_interval: Interval;
    rerun_interval: Interval;
    retention: Interval | null;
    single: Generated<boolean>;
  };
  'argus.streams': {
    analysis: Json;
    backfill: Generated<boolean>;
    description: string | null;
    enabled: Generated<boolean>;
    id: number;
    name: string;
    owner: string;
    query: string;
    retention: Interval | null;
    shed_after: Interval | null;
    version: Generated<number>;
  };
  'argus_private.batches': {
    changes: number[];
    first_tid: string | null;
    gap: string | null;
    inserts: number[] | null;
    last_tid: string | null;
    rows: number;
    source: number;
    step: number;
  };
  'argus_private.builds': {
    checkpoint: Json;
    digest: string;
    feed: number | null;
    lane: number;
    profiles: number[];
    progress: Generated<number>;
  };
  'argus_private.changes': {
    at: Date;
    first_tid: string | null;
    id: number;
    kind: string;
    last_tid: string | null;
    rows: number;
    source: number;
    xid: string;
  };
  'argus_private.costs': {
    spent: number;
    spent_at: Date;
    worker: string;
  };
  'argus_private.dependencies': {
    mark: string | null;
    name: string;
    role: number;
  };
  'argus_private.engine': {
    compiler: string | null;
    last_gap: Date | null;
    piece_rows: Generated<number>;
    single: Generated<boolean>;
  };
  'argus_private.feed_alarms': {
    due: number;
    feed: number;
    part: string;
  };
  'argus_private.feed_members': {
    feed: number;
    plan: Json;
    profile: number;
  };
  'argus_private.feed_outputs': {
    copies: number;
    hash: number;
    profile: number;
    row: Json;
  };
  'argus_private.feeds': {
    arrivals: Generated<number>;
    clock: Date;
    context: Json;
    format: string;
    id: Generated<number>;
    input: Json;
    sources: number[];
    step: number;
  };
  'argus_private.installation': {
    definitions: Generated<string>;
    objects: Generated<string[]>;
    single: Generated<boolean>;
  };
  'argus_private.intact': {
    written: string;
  };
  'argus_private.lanes': {
    clock: Date;
    context: Json;
    id: Generated<number>;
    sources: Generated<number[]>;
    step: number;
  };
  'argus_private.matches': {
    alert: number | null;
    data: Json<null | undefined>;
    hash: number;
    key: Json;
    profile: number;
  };
  'argus_private.members': {
    args: string[];
    lane: number;
    part: Digest;
    profile: number;
  };
  'argus_private.model_learners': {
    instance: number;
    learner: Json;
  };
  'argus_private.parts': {
    body: Json;
    id: Digest;
    kind: string;
    lane: number;
  };
  'argus_private.queued': {
    batch: Generated<number>;
    changes: string[] | null;
    growth: number;
    name: string;
    owner: string;
    part: Generated<number>;
    profile: number;
    silent: boolean;
    size: number;
    unique_key: boolean;
    version: number;
    weight: number;
  };
  'argus_private.repairs': {
    cause: string;
    profiles: number;
  };
  'argus_private.runs': {
    apart: Generated<boolean>;
    backfill: boolean;
    error: string | null;
    every: Interval | null;
    fresh: Generated<boolean>;
    from_clock: Date | null;
    from_step: number | null;
    id: number;
    key: string[] | null;
    lagging: number | null;
    name: string;
    owner: string;
    reason: string | null;
    repair_cause: string | null;
    repaired_at: Date | null;
    repairs: Generated<number>;
    silent_until: number | null;
    stale: Generated<boolean>;
    start_tried: Generated<boolean>;
    state: Generated<string>;
    strategy: string | null;
    unique_key: boolean;
    version: number;
  };
  'argus_private.source_marks': {
    mark: string | null;
    source: number;
  };
  'argus_private.sources': {
    attnums: Json<null | undefined>;
    columns: Json;
    complete: Generated<boolean>;
    id: Generated<number>;
    numbered: Generated<boolean>;
    omitted: Generated<string[]>;
    pinned: Generated<boolean>;
    relation: string;
    retired: Json<null | undefined>;
    slots: Generated<number>;
  };
  'argus_private.stale_models': {
    hash: string;
    holder: number;
    key: string;
  };
  'argus_private.stream_backlog': {
    at: Date | null;
    cells: Json;
    change: number;
    n: number;
    step: number;
    stream: number;
    vetted: boolean;
  };
  'argus_private.stream_keys': {
    hash: string;
    seq: number;
    stream: number;
  };
  'argus_private.stream_models': {
    aggregate: string;
    call: number;
    content: Json<null | undefined>;
    correct: number;
    hash: string;
    holder: number;
    label: string;
    partition: Json;
    repeated: number;
    rows: number;
    tested: number;
  };
  'argus_private.stream_runs': {
    backlog_bytes: Generated<number>;
    backlog_rows: Generated<number>;
    change: Generated<number>;
    error: string | null;
    gaps: Generated<number>;
    id: number;
    last_seq: Generated<number>;
    late_rows: Generated<number>;
    leads: string | null;
    lost_rows: Generated<number>;
    mark: string | null;
    output: string | null;
    plan: Json<null | undefined>;
    rows_in: Generated<number>;
    sampling: number | null;
    shed_rows: Generated<number>;
    source: number | null;
    step: number | null;
    team: number;
    turns: Generated<number>;
    unfilled: Generated<boolean>;
    uses: string[] | null;
    version: number | null;
    waits: Generated<boolean>;
  };
  'argus_private.stream_states': {
    body: Buffer;
    entry: number;
    hash: string;
    holder: number;
  };
  'argus_private.superseded': {
    analysis: Json;
    key: string[] | null;
    profile_id: number;
    version: number;
  };
  'argus_private.translations': {
    pattern: Json;
    profile: number;
    query: string;
    surrogate: string;
  };
}

export interface Functions {
  activate(ids: readonly number[] | null, key: readonly string[] | null, reason: string | null): number[];
  adopt_baseline(
    profile_id: number | null,
    query: string | null,
    shown_key: readonly string[] | null,
    moment: number | null,
  ): void;
  advance(
    seen: string | null,
    fixed_clock: Date | null,
    known_step: number | null,
    known_revision: number | null,
  ): unknown;
  apply_revisions(revision_ids: readonly number[] | null): void;
  capture_in_order(target: string | null): number;
  drain(ids: readonly number[] | null): boolean;
  drift(): unknown;
  drop_feeds(ids: readonly number[] | null): void;
  drop_source(source_id: number | null): void;
  expire_history(): boolean;
  expire_outputs(): boolean;
  fail(ids: readonly number[] | null, message: string | null): void;
  fill_backlog(stream_id: number | null): void;
  fold_steps(pins: readonly number[] | null, sources: readonly number[] | null, upto: number | null): unknown;
  follow_objects(after: number | null): void;
  follow_source(source_id: number | null): void;
  forget_state(holder_id: number | null): void;
  has_drifted(ids: readonly number[] | null): boolean;
  lead_stream(stream_id: number | null, new_source: number | null): void;
  leave_feed(ids: readonly number[] | null): void;
  leaving(ids: readonly number[] | null, step: number | null): number[];
  move_start(ids: readonly number[] | null, step: number | null, clock: Date | null, is_silent: boolean | null): void;
  note_unseen(profile_id: number | null, query: string | null): void;
  pass_start(ids: readonly number[] | null): void;
  recheck(ids: readonly number[] | null, why: string | null): void;
  reconcile(): void;
  rerun(profile_id: number | null, query: string | null, moment: number | null, as_engine: boolean | null): void;
  send_back(
    ids: readonly number[] | null,
    cause: string | null,
    reached: number | null,
    step: number | null,
    clock: Date | null,
  ): void;
  set_aside(stream_id: number | null, upto: number | null): void;
  settle_deferred(ids: readonly number[] | null): void;
  steps_after(known_step: number | null, known_revision: number | null): unknown;
  store_outputs(changes: unknown): void;
  trim_log(source_id: number | null, upto: number | null): number;
}
