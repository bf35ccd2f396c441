// How PostgreSQL's values are held while matching.
// Integers, floats, timestamps and short intervals are numbers where that is exact.
// Everything else is the text that PostgreSQL printed, and that it will read back.

export type Value = null | boolean | number | string;
export type Text = string | null;

export interface SqlType {
  /** As `format_type` prints it. */
  readonly name: string;
  /** Set when it is not the database's default. */
  readonly collation?: string;
  readonly isEnum?: boolean;
}

export type Family =
  | 'integer'
  | 'float'
  | 'numeric'
  | 'timestamp'
  | 'timestamptz'
  | 'date'
  | 'interval'
  | 'boolean'
  | 'uuid'
  | 'text'
  | 'other';

const FAMILIES: Readonly<Partial<Record<string, Family>>> = {
  smallint: 'integer',
  integer: 'integer',
  bigint: 'integer',
  real: 'float',
  'double precision': 'float',
  numeric: 'numeric',
  'timestamp without time zone': 'timestamp',
  'timestamp with time zone': 'timestamptz',
  date: 'date',
  interval: 'interval',
  boolean: 'boolean',
  uuid: 'uuid',
  text: 'text',
  'character varying': 'text',
};

export const DAY = 86_400_000_000;
export const TEXT: SqlType = { name: 'text' };

/** In the family `text`, equal values are spelt alike; their order is not known. */
export function familyOf({ name, collation, isEnum }: SqlType): Family {
  return collation ? 'other' : isEnum ? 'text' : (FAMILIES[name] ?? 'other');
}

/** How to select a value. JSON spells times alike under every DateStyle. */
export function transport(sql: string, type: SqlType): string {
  return ['timestamp', 'timestamptz', 'date'].includes(familyOf(type))
    ? `(pg_catalog.to_json(${sql}) OPERATOR(pg_catalog.#>>) '{}')`
    : sql;
}

/** How to read back what `encode` gave. */
export function received(sql: string, { name, collation }: SqlType): string {
  return `CAST(${sql} AS ${name})${collation ? ` COLLATE ${collation}` : ''}`;
}

function decodeInstant(text: string): Value {
  const parts = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?([+-]\d\d:\d\d)?$/.exec(text);
  const microseconds = parts
    ? Date.parse(parts[1] + (parts.at(3) ?? 'Z')) * 1000 + Number((parts.at(2) ?? '').padEnd(6, '0'))
    : NaN;
  return Number.isSafeInteger(microseconds) ? microseconds : text;
}

/** An interval's parts in microseconds, unless it has months. */
export function intervalParts(value: number | string): { days: number; time: number } | undefined {
  if (typeof value === 'number') return { days: value - (value % DAY), time: value % DAY };
  const parts = /^(?:([+-]?\d{1,5}) days?)? ?(?:([+-]?)(\d{1,6}):(\d\d):(\d\d(?:\.\d+)?))?$/.exec(value);
  if (!parts) return undefined;
  const [days, , hours, minutes, seconds] = parts.slice(1).map((part?: string) => Number(part ?? 0));
  const time = (hours * 3600 + minutes * 60) * 1e6 + Math.round(seconds * 1e6);
  return { days: days * DAY, time: parts[2] === '-' ? 0 - time : time };
}

/** A number stands for the interval that subtracting two timestamps gives: whole days, and less than a day more. */
function decodeInterval(text: string): Value {
  const parts = intervalParts(text);
  return parts && Math.abs(parts.time) < DAY && parts.days * parts.time >= 0 ? parts.days + parts.time : text;
}

export function decoder(type: SqlType): (text: string) => Value {
  switch (familyOf(type)) {
    case 'integer':
      return (text) => (text.length < 16 || Number.isSafeInteger(Number(text)) ? Number(text) : text);
    case 'float':
      return (text) =>
        !Number.isFinite(Number(text)) || text === '-0'
          ? text
          : type.name === 'real'
            ? Math.fround(Number(text))
            : Number(text);
    case 'timestamp':
    case 'timestamptz':
      return decodeInstant;
    case 'interval':
      return decodeInterval;
    case 'boolean':
      return (text) => text === 't';
    default:
      return (text) => text;
  }
}

export function encode(value: Value, type: SqlType): Text {
  if (typeof value !== 'number') return value === null ? null : String(value);
  const family = familyOf(type);
  if (family === 'interval')
    return (
      `${value < 0 ? '-' : '+'}${Math.abs(value - (value % DAY)) / DAY} ` +
      `days ${value < 0 ? '-' : '+'}${(Math.abs(value % DAY) / 1e6).toFixed(6)} seconds`
    );
  if (family !== 'timestamp' && family !== 'timestamptz') return String(value);
  const fraction = ((value % 1e6) + 1e6) % 1e6;
  const seconds = new Date((value - fraction) / 1000).toISOString().slice(0, 19);
  return `${seconds}.${String(fraction).padStart(6, '0')}${family === 'timestamptz' ? 'Z' : ''}`;
}
