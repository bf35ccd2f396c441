let asJson = false;

export function useJson(wanted: boolean): void {
  asJson = wanted;
}

export function isJson(): boolean {
  return asJson;
}

/**
 * Names and data come from other people.
 * Their control characters are spelt out, so that they cannot drive the terminal.
 */
export function printable(text: string): string {
  return text
    .replace(/\r\n/g, '\n')
    .replace(
      /(?![\n\t])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
}

/** Text for people, which --json leaves out. */
export function say(text: string): void {
  if (!asJson) console.log(printable(text));
}

/** A command's result. */
export function report(result: unknown, describe: () => string): void {
  console.log(printable(asJson ? JSON.stringify(result, null, 2) : describe()));
}
