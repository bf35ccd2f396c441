// The output rows of a match.
import type { Value } from '../../values/value.js';
import type { CompiledRule } from './compiled-rule.js';
import type { Found } from './findings.js';
import type { Frame, Registers } from './frame.js';
import type { Row } from './sequence.js';
import type { Tails } from './tails.js';
import type { Tracer } from './tracer.js';

export interface Output {
  readonly values: Value[];
  /** The rows that identify it: the match's first, and with ALL ROWS its own, or with ALL MATCHES the match's last. */
  readonly first: Row;
  readonly own?: Row;
}

/** What it returns counts only if nothing was missing meanwhile. */
export type Reporter = (member: CompiledRule, found: Found, frame: Frame, tracer: Tracer, tails?: Tails) => Output[];

export const report: Reporter = (
  { rule, outputs, measures, readsLabels },
  { kind, start, end, number },
  frame,
  tracer,
  tails,
) => {
  const output = (at: number, first: number, registers: Registers): Output => {
    frame.seek(at);
    frame.registers = registers;
    const own = rule.allRows ? frame.row : rule.skip.to === 'all' && !rule.startless ? frame.rowAt(end - 1) : undefined;
    return { values: outputs.map((value) => value(frame)), first: frame.rowAt(first) ?? [], own };
  };
  const isUnfinished = kind === 'timeout';
  [frame.number, frame.start, frame.labels, frame.finals] = [
    kind === 'unmatched' ? null : number,
    start,
    [],
    measures.empty,
  ];
  if (kind === 'unmatched') {
    frame.require(start, end);
    return Array.from({ length: end - start }, (_, i) => output(start + i, start + i, measures.empty));
  }
  if (rule.startless) return [output(end - 1, end - 1, measures.empty)];
  if (start === end || (!rule.allRows && measures.empty.length === 0)) return [output(start, start, measures.empty)];
  if (tails) {
    const registers = tails.registers(frame, start, end);
    return registers ? [output(start, start, (frame.finals = registers))] : [];
  }

  const sites = rule.allRows || readsLabels ? tracer.sites(frame, end, isUnfinished) : [];
  frame.labels = sites?.map(({ name }) => name) ?? [];
  const running: Registers[] = [];
  if (
    !sites ||
    !tracer.replay(frame, end, isUnfinished, rule.allRows ? (registers) => running.push(registers) : undefined)
  )
    return [];
  frame.finals = frame.registers;
  return rule.allRows
    ? running.flatMap((registers, i) => (sites[i].isExcluded ? [] : [output(start + i, start, registers)]))
    : [output(start, start, frame.finals)];
};
