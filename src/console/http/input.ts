import type { Context } from 'hono';
import { Refusal } from './problems.js';

const MAX_LIST = 1000;

function refuse(name: string, wanted: string): never {
  throw new Refusal(400, `"${name}" must be ${wanted}.`);
}

/** A request's parameters or body. A value that is empty counts as left out. */
export class Input {
  private constructor(readonly values: Readonly<Record<string, unknown>>) {}

  static ofQuery(c: Context): Input {
    return new Input(c.req.query());
  }

  static async ofBody(c: Context): Promise<Input> {
    const body = await c.req.json<unknown>().catch(() => undefined);
    if (typeof body !== 'object' || body === null) throw new Refusal(400, 'The body must be a JSON object.');
    return new Input(body as Record<string, unknown>);
  }

  text(name: string): string | undefined {
    const value = this.values[name] ?? '';
    return typeof value === 'string' && !value.includes('\0')
      ? value || undefined
      : refuse(name, 'text with no NUL character');
  }

  required(name: string): string {
    return this.text(name) ?? refuse(name, 'given');
  }

  /** Kept as text, since it may be a bigint. */
  digits(name: string): string | undefined {
    const value = this.text(name);
    return value === undefined || /^\d{1,18}$/.test(value) ? value : refuse(name, 'a whole number');
  }

  number(name: string, otherwise: number): number {
    return Number(this.digits(name) ?? otherwise);
  }

  choice<Choice extends string>(name: string, choices: readonly Choice[]): Choice | undefined {
    const value = this.text(name);
    return value === undefined
      ? undefined
      : (choices.find((each) => each === value) ?? refuse(name, `one of ${choices.join(', ')}`));
  }

  flag(name: string): boolean {
    const value = this.values[name] ?? false;
    return typeof value === 'boolean' ? value : refuse(name, 'true or false');
  }

  list(name: string): string[] {
    const value = this.values[name] ?? [];
    return Array.isArray(value) && value.length <= MAX_LIST && value.every((each) => typeof each === 'string')
      ? value
      : refuse(name, `a list of at most ${MAX_LIST} texts`);
  }

  /** The entry of `table` that the value names. */
  pick<T>(name: string, table: Readonly<Record<string, T>>): T {
    return table[this.choice(name, Object.keys(table)) ?? this.required(name)];
  }
}
