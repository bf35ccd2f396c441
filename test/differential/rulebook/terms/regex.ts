import type { Draft } from '../draft.js';

const escape = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** A regular expression that some rows match without holding every literal that it seems to need. */
export function regularExpression(d: Draft): string {
  const { random } = d;
  const whole = () => random.several(1, 2, () => piece(d)).join(random.pick(['.*', '|', '|', '\\W*', '.{0,12}']));
  if (random.chance(0.75)) return whole();
  return d.choose('regex', {
    '***=': () => `***=${d.fragment()}`,
    '***:': () => `***:${whole()}`,
    '(?i) and its kin': () => `(?${random.pick(['i', 'i', 'c', 'n', 'in', 'w'])})${whole()}`,
    '(?q)': () => `(?${random.pick(['q', 'iq'])})${d.word()}`,
    '(?x)': () => `(?x) ${[...d.word()].map(escape).join(' ')} # ${d.word().replace('\n', '')}`,
    '(?b)': () => `(?b)${d.word().replace(/[\\.*]/g, '\\$&')}${random.pick(['', 'x\\{0,1\\}', '\\(zebra\\)*', '|x'])}`,
    'back reference': () => `(${escape(d.fragment()) || 'ka'})${random.pick(['\\1', '.{0,20}\\1', '\\1?'])}`,
  });
}

function piece(d: Draft): string {
  const { random } = d;
  const word = () => escape(d.word());
  const letters = [...d.word()];
  const place = random.between(0, letters.length - 1);
  const letter = letters[place];
  const around = (middle: string) =>
    escape(letters.slice(0, place).join('')) + middle + escape(letters.slice(place + 1).join(''));
  const optional = () => random.pick(['?', '*', '{0,2}', '{0}', '??', '*?', '{0,}']);
  const hex = (digits: number) => letter.codePointAt(0)!.toString(16).padStart(digits, '0');
  return d.choose('regex', {
    literal: () => escape(d.fragment()),
    anchor: () => random.pick([`^${word()}`, `${word()}$`, `\\A${word()}`, `${word()}\\Z`]),
    'word boundary': () => random.pick([`\\m${word()}\\M`, `\\y${word()}\\y`, `[[:<:]]${word()}`, `${word()}\\Y`]),
    alternation: () => `(${random.pick(['', '?:'])}${random.several(2, 4, word).join('|')})`,
    'empty alternative': () => `(${word()}|)${word()}`,
    'inner alternation': () => around(`(${escape(letter)}|zz|${word()})`),
    'optional letter': () => around(`${escape(letter)}q${optional()}`),
    'optional group': () => around(`${escape(letter)}(${word()})${optional()}`),
    repetition: () => around(escape(letter) + random.pick(['+', '{1,3}', '{1}', '+?', '{2}'])),
    class: () => around(random.pick(['.', '\\w', '\\S', '[[:alpha:]]', '[^]q|]', '[a-z(]', `[${escape(letter)}x]`])),
    digits: () => random.pick([`${word()}\\s\\d+`, `\\d{2} ${word()}`, `${word()}\\d?`, `${word()}\\D`]),
    'character code': () =>
      around(random.pick([`(?:\\x${hex(2)})`, `\\U${hex(8)}`, hex(4).length === 4 ? `\\u${hex(4)}` : '.'])),
    lookaround: () =>
      random.pick([`${word()}(?!${word()})`, `(?<!${word()})${word()}`, `(?=${word()})`, `(?<=${word()}).`]),
    comment: () => around(`${escape(letter)}(?#zebras)`),
    nested: () => `(?:${piece(d)}|${piece(d)})${random.pick(['', '+', '{1,2}'])}`,
  });
}
