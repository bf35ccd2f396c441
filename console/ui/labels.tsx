import type { JSX } from 'preact';
import type { Field } from '../../src/console/core/api.js';
import { ago, moment } from './format.js';

/** A severity is any text. The usual words get a colour. */
const TONES = [
  [/^(critical|fatal|high|error|urgent|page)$/i, 'bad'],
  [/^(warn(ing)?|medium)$/i, 'warn'],
  [/^(info|low|notice)$/i, 'info'],
] as const;

export function Severity({ severity }: { severity: string | null }): JSX.Element | null {
  return severity ? (
    <span class={`badge ${TONES.find(([words]) => words.test(severity))?.[1] ?? ''}`}>{severity}</span>
  ) : null;
}

export function State({ state }: { state: string }): JSX.Element {
  return <span class={`state ${state}`}>{state}</span>;
}

export function Ago({ time }: { time: string }): JSX.Element {
  return (
    <time class="muted" dateTime={time} title={moment(time)}>
      {ago(time)}
    </time>
  );
}

export function Value({ value }: { value: Field[1] }): JSX.Element {
  return value === null ? <i class="muted">NULL</i> : <bdi>{value}</bdi>;
}
