import type { Column, Draft } from '../draft.js';
import type { Domain } from '../schema.js';
import { quote } from '../values.js';

export const SEARCHABLE: Domain[] = ['prose', 'text', 'tsvector'];

export function fullTextTerm(d: Draft, { sql, domain }: Column) {
  const { random } = d;
  const configuration = d.choose('full text configuration', {
    english: () => `'english', `,
    simple: () => `'simple', `,
    default: () => '',
  });
  const words = (separators: string[]) =>
    random.several(1, 2, () => d.word()).reduce((text, word) => text + random.pick(separators) + word);
  const call = (name: string, text: string) => `${name}(${configuration}${quote(text)})`;
  const query = d.choose('full text', {
    to_tsquery: () => call('to_tsquery', tree(d, 2)),
    plainto_tsquery: () => call(random.pick(['plainto_tsquery', 'phraseto_tsquery']), words([' '])),
    websearch_to_tsquery: () =>
      call('websearch_to_tsquery', random.pick([words([' or ', ' -', ' ']), `"${words([' '])}"`, `-${d.word()}`])),
    'tsquery constant': () => `${quote(tree(d, 2).replace(/'[^]*?'/g, (word) => word.toLowerCase()))}::tsquery`,
    'combined queries': () =>
      `(${call('plainto_tsquery', d.word())} ${random.pick(['||', '&&', '&& !!'])} ${call('to_tsquery', tree(d, 1))})`,
    'empty query or stop words': () => call('plainto_tsquery', random.pick(['', 'the', `the ${d.word()}`])),
  });
  if (domain === 'tsvector') d.constructs.add('full text: stored vector');
  else if (!configuration && random.chance(0.3)) return `${sql} @@ ${query}`;
  const vector = domain === 'tsvector' ? sql : `to_tsvector(${configuration}${sql})`;
  return random.chance(0.85) ? `${vector} @@ ${query}` : `${query} @@ ${vector}`;
}

function tree(d: Draft, depth: number): string {
  const { random } = d;
  if (depth === 0 || random.chance(0.4)) {
    const lexeme = (text: string) => quote(text.replaceAll('\\', '\\\\'));
    if (random.chance(0.2)) return `${lexeme([...d.word()].slice(0, random.between(1, 5)).join(''))}:*`;
    return lexeme(d.word()) + (random.chance(0.08) ? random.pick([':A', ':BD']) : '');
  }
  const operator = random.pick(['|', '|', '|', '&', '& !', '| !', '<->', '<2>', '<-> !']);
  return `${random.chance(0.08) ? '!' : ''}(${tree(d, depth - 1)} ${operator} ${tree(d, depth - 1)})`;
}
