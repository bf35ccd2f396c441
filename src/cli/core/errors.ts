import { type Fault, QueryError } from '../../profiles/core/errors.js';
import { printable } from './output.js';

const CHECK_ADDRESS = 'Check the host and port, and that PostgreSQL is running.';

/** By Node's error code or PostgreSQL's SQLSTATE, for errors that come with no hint of their own. */
const REMEDIES: Partial<Record<string, string>> = {
  ECONNREFUSED: CHECK_ADDRESS,
  ENOTFOUND: CHECK_ADDRESS,
  EAI_AGAIN: CHECK_ADDRESS,
  ETIMEDOUT: CHECK_ADDRESS,
  EADDRINUSE: 'Choose another port.',
  ERR_INVALID_URL: 'Percent-encode any special characters in the user name and password.',
  '28P01': 'Check the user name and password.',
  '3D000': 'Create the database, or correct its name.',
};

const EXCERPT_REACH = 60;

function remedyFor(code: string, message: string): string | undefined {
  if (['42P01', '3F000'].includes(code) && /"argus["._]/.test(message))
    return 'Argus is not installed in this database, or is out of date. Run "argus install".';
  if (code === '42501' && / (schema argus|table (profiles|triage_events))$/.test(message))
    return "Ask the role that installed Argus to run SELECT argus.grant_analyst('YOUR_ROLE').";
  if (code === '42501' && message.endsWith(' schema argus_private')) return 'This needs the role that installed Argus.';
  return REMEDIES[code];
}

/** The line, cut down to the part around the fault, with a caret under that. */
function pointAt(excerpt: string, column: number): string {
  const characters = Array.from(excerpt.replaceAll('\t', ' '));
  const before = printable(characters.slice(Math.max(0, column - 1 - EXCERPT_REACH), column - 1).join(''));
  const after = characters.slice(column - 1, column + EXCERPT_REACH).join('');
  return `\n  ${before}${after}\n  ${' '.repeat(Array.from(before).length)}^`;
}

function locatedMessage({ message, file, profile, line, column, excerpt }: QueryError): string {
  const place =
    file === undefined
      ? [profile !== undefined && `profile "${profile}"`, line && `line ${line}, column ${column}`]
          .filter(Boolean)
          .join(', ')
      : [file, line, column].filter(Boolean).join(':');
  return `${place && `${place}: `}${message}${excerpt !== undefined && column ? pointAt(excerpt, column) : ''}`;
}

/** Hides the passwords of connection strings. It never matches across a double quote, so JSON stays valid. */
export function redact(text: string): string {
  return text.replace(/(:\/\/[^\s:/"]*:)[^\s"]*@/g, '$1***@').replace(/(password=)(?:'[^'"]*'|[^\s&"\\]+)/gi, '$1***');
}

/** An error as `--json` gives it. */
export interface Failure extends Omit<Fault, 'excerpt'> {
  readonly message: string;
}

export function failureOf(error: unknown): Failure {
  // A host with several addresses fails with one error for each, and no message of its own.
  if (error instanceof AggregateError && error.message === '') return failureOf(error.errors[0]);
  if (!(error instanceof Error)) return { message: redact(String(error)) };
  // An aborted request's code is a number.
  const code = 'code' in error && typeof error.code === 'string' ? error.code : undefined;
  const { hint = remedyFor(code ?? '', error.message) } = error as Fault;
  // On PostgreSQL's own errors, `file` and `line` are places in its source code.
  const { profile, file, line, column }: Fault = error instanceof QueryError ? error : {};
  return { message: redact(error.message), hint: hint && redact(hint), code, profile, file, line, column };
}

/** The cause and, where one is known, the remedy. */
export function describeError(error: unknown): string {
  const { message, hint } = failureOf(error);
  const cause = error instanceof QueryError ? redact(locatedMessage(error)) : message;
  return hint === undefined ? cause : `${cause}\n${hint}`;
}
