// Brings one partition's matches up to date. Nothing is stored of the matches themselves: around each change the rules
// are run over the old rows and the new, from the checkpoint before it until both are in one state again, and the
// difference is the result.
import { groupBy } from '../../common/collections.js';
import type { CompiledRule } from '../automaton/compiled-rule.js';
import type { Found } from '../automaton/findings.js';
import { Frame } from '../automaton/frame.js';
import type { Task } from '../automaton/inquiry.js';
import type { Output, Reporter } from '../automaton/report.js';
import { Sequence } from '../automaton/sequence.js';
import { Tails } from '../automaton/tails.js';
import { Tracer } from '../automaton/tracer.js';
import { type FeedRules, PartitionRun } from './partition-run.js';
import type { Partition } from './partition.js';
import { type Changes, load, type Ordering, splice } from './splice.js';

export interface Order {
  readonly feedRules: FeedRules;
  readonly ordering: Ordering;
  readonly reporter: Reporter;
  /**
   * In microseconds: when the input was last taken to end, and when it is now.
   * Undefined where more rows were, or are, about to follow.
   */
  readonly ended: number | undefined;
  readonly ends: number | undefined;
  readonly emit: (member: CompiledRule, output: Output, weight: number) => void;
}

const LONG_MATCH = 256;

function* reportAll(
  { feedRules: { inquiry }, reporter, emit }: Order,
  { found, sequence }: PartitionRun,
  weight: number,
  kept?: Partition['tracers'],
): Task {
  const frame = new Frame(sequence, inquiry);
  for (const [member, all] of found) {
    const growing = kept?.get(member.id);
    let tracer = growing;
    const tails = member.sharesTails && all.length > 1 ? new Tails(member) : undefined;
    for (
      let waiting = member.rule.skip.to === 'all' ? all.sort((a, b) => a.start - b.start) : all;
      waiting.length > 0;
    ) {
      const unanswered: Found[] = [];
      for (const each of waiting) {
        if (inquiry.isTired) yield;
        inquiry.workFor(member.id);
        if (tracer?.start !== each.start)
          tracer = growing?.start === each.start ? growing : new Tracer(member, each.start);
        const before = inquiry.begin();
        const outputs = reporter(member, each, frame, tracer, tails);
        inquiry.work += 10 * outputs.length + 10;
        if (inquiry.missing !== before) unanswered.push(each);
        else for (const output of outputs) emit(member, output, weight);
        if (tracer.length > LONG_MATCH && !member.looksPastMatch) kept?.set(member.id, tracer);
      }
      waiting = unanswered;
      if (waiting.length > 0) yield;
    }
  }
}

/** After rows are only appended, a match with the same span is the same match. */
function cancel(old: PartitionRun, fresh: PartitionRun, shift: number): void {
  const spelling = ({ kind, start, end, number }: Found, by = 0): string =>
    `${kind} ${start + by} ${end + by} ${number}`;
  for (const [member, found] of old.found) {
    if (found.length === 0 || member.looksPastMatch) continue;
    const going = groupBy(found, (each) => spelling(each, shift));
    fresh.found.set(member, fresh.found.get(member)?.filter((each) => !going.delete(spelling(each))) ?? []);
    old.found.set(member, [...going.values()].flat());
  }
}

export function* rematch(order: Order, partition: Partition, changes: Changes): Task {
  const { feedRules, ordering, ended, ends } = order;
  const { chunks } = partition;
  const { replaced, appended } = yield* splice(feedRules.inquiry, chunks, changes, ordering);
  // What stands for each old chunk, and lastly for the appended rows.
  const pieces = [
    ...chunks.map((chunk, i) => (replaced.has(i) ? partition.cut(replaced.get(i) ?? [], ordering) : [chunk])),
    partition.cut(appended, ordering),
  ];
  const [before, after] = [new Sequence(chunks), new Sequence(pieces.flat())];
  if (replaced.size > 0) partition.tracers.clear();

  for (let [next, shift] = [0, 0]; next <= chunks.length;) {
    const changed = [...replaced.keys()].find((i) => i >= next) ?? chunks.length;
    let i = changed;
    while (i > next && chunks[i - 1].weight === 0) i--;
    yield* load(feedRules.inquiry, chunks.slice(Math.max(0, i - 1), i));
    const checkpoint = i > 0 ? (chunks[i - 1].checkpoint ?? undefined) : undefined;
    const [old, fresh] = [
      new PartitionRun(feedRules, before, before.starts[i], checkpoint),
      new PartitionRun(feedRules, after, before.starts[i] + shift, checkpoint),
    ];
    const isAppend = i === chunks.length;

    for (let lastChange = Infinity; i <= chunks.length; i++) {
      if (i < chunks.length) {
        if (!chunks[i].rows) yield* load(feedRules.inquiry, chunks.slice(i, i + 4));
        yield* old.advance(before.starts[i + 1]);
      }
      for (const chunk of pieces[i]) {
        yield* fresh.advance(fresh.at + chunk.size);
        partition.mark(chunk, fresh.checkpoint);
      }
      if (replaced.has(i)) lastChange = fresh.at;
      else if (
        i < chunks.length &&
        fresh.earliest >= lastChange &&
        fresh.checkpoint !== null &&
        fresh.checkpoint === old.checkpoint
      )
        break;
    }
    if (i > chunks.length) {
      if (ended !== undefined) yield* old.finish(ended);
      if (ends !== undefined) yield* fresh.finish(ends);
      partition.due = fresh.nextDue;
    }
    if (isAppend) cancel(old, fresh, shift);
    const tracers = replaced.size === 0 ? partition.tracers : undefined;
    yield* reportAll(order, old, -1, tracers);
    yield* reportAll(order, fresh, 1, tracers);
    [next, shift] = [i + 1, fresh.at - old.at];
  }
  partition.adopt(
    [...after.chunks],
    after.chunks.length - pieces[chunks.length].length,
    [...replaced.keys()].map((i) => chunks[i]),
    ordering,
  );
}
