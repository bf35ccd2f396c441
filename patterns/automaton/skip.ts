// AFTER MATCH SKIP.
import { PatternError } from '../core/errors.js';
import type { CompiledRule } from './compiled-rule.js';
import type { Frame } from './frame.js';
import { Tracer } from './tracer.js';

/** Where the search resumes after a match that has rows. Undefined if something is missing. */
export function resumption(member: CompiledRule, frame: Frame, start: number, end: number): number | undefined {
  const {
    id,
    rule: { skip },
  } = member;
  if (!('names' in skip)) return skip.to === 'past' ? end : start + 1;
  const names = new Tracer(member, start).sites(frame, end)?.map(({ name }) => skip.names.includes(name));
  const index = skip.to === 'first' ? names?.indexOf(true) : names?.lastIndexOf(true);
  if (index === undefined || index > 0) return index && start + index;
  const cause =
    index < 0 ? 'a variable that took no row of a match' : 'the first row of a match, which would match again for ever';
  throw new PatternError(`AFTER MATCH SKIP leads to ${cause}; skip to another variable, or TO NEXT ROW`, id);
}
