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

/** Hides the passwords of connection strings. It never matches across a double quote, so JSON stays valid. */
export function redact(text: string): string {
  return text.replace(/(:\/\/[^\s:/"]*:)[^\s"]*@/g, '$1***@').replace(/(password=)(?:'[^'"]*'|[^\s&"\\]+)/gi, '$1***');
}

/** The cause and, where one is known, the remedy. */
export function describeError(error: unknown): string {
  // A host with several addresses fails with one error for each, and no message of its own.
  if (error instanceof AggregateError && error.message === '') return describeError(error.errors[0]);
  if (!(error instanceof Error)) return redact(String(error));
  const { code = '', hint = REMEDIES[code] } = error as { code?: string; hint?: string };
  return redact(hint === undefined ? error.message : `${error.message}\n${hint}`);
}
