import { readFileSync } from 'node:fs';

const HEADING_OR_BLOCK = /^#+ (.*)|(?:^`(\S+)`:\n\n)?^```(\w*)\n([^]*?)^```/gm;

/**
 * The fenced blocks of a page, such as "docs/sql.md", each with the heading above it and the name of its file, if it is
 * given one.
 */
export function examplesOf(page: string, only?: string) {
  let section = '';
  return [...readFileSync(new URL(`../../${page}`, import.meta.url), 'utf8').matchAll(HEADING_OR_BLOCK)].flatMap(
    ([, heading, file, language, text]) => {
      section = heading ?? section;
      return heading === undefined && language === (only ?? language) ? [{ section, file, language, text }] : [];
    },
  );
}
