import { DAY, HOUR, MINUTE, SECOND } from '../../tools/clock.js';
import type { Random } from '../../tools/random.js';
import { type Domain, TYPES } from './schema.js';
import { skewed } from './words.js';

/** Ages of rows, lengths of windows and steps of the clock are multiples of these, so rows land on boundaries. */
export const UNITS = [10 * SECOND, MINUTE, 10 * MINUTE, HOUR, 6 * HOUR];

const BIGINTS = ['9007199254740992', '9007199254740993', '9007199254740994', '-9007199254740993', '4294967296', '3'];
const ODD_NUMERICS = ['NaN', 'Infinity', '-Infinity', '9007199254740993', '0.1', '0.10000000000000000001', '1e30'];
const HUGE = ['1e400', '2e400', '-1e400', '1e-400', '-1e-400', '0', '1', '1.00000000000000000001', 'NaN', 'Infinity'];
const ODD_FLOATS = ['NaN', 'Infinity', '-Infinity', '-0'];

export const quote = (text: string) => `'${text.replaceAll("'", "''")}'`;

/** Draws values as text, from domains small enough that rules meet them often. */
export class Values {
  constructor(
    private readonly random: Random,
    private readonly word: () => string,
    private readonly now: () => number,
  ) {}

  /** A constant with its type, and without a collation or a length. */
  typed(domain: Domain) {
    const type = TYPES[domain].replace(/ COLLATE .*|\(\d+\)/, '').replace(/^char$/, 'bpchar');
    return `${quote(this.text(domain))}::${type}`;
  }

  text(domain: Domain): string {
    return String(this.#makers[domain]());
  }

  /** `score` is a whole number wherever it is present. `raw` is one only where `type` says so. */
  document() {
    const { random, word } = this;
    const isNumber = random.chance(0.5);
    const members = {
      score: () => random.pick([this.text('int'), `"${this.text('int')}"`, 'null']),
      type: () => (isNumber ? '"num"' : '"word"'),
      raw: () => (isNumber ? this.text('int') : JSON.stringify(`x${word()}`)),
      channel: () => JSON.stringify(random.pick(['web', 'app', 'pos', 'Web', ''])),
      price: () => this.#decimal(),
      labels: () => this.jsonArray(),
      mixed: () => this.jsonValue(),
      device: () => `{"id": "${this.text('device')}", "os": {"name": ${JSON.stringify(word())}}}`,
      items: () => `[${random.several(0, 2, () => `{"sku": ${this.text('int')}, "note": ${this.jsonScalar()}}`)}]`,
    };
    const present = Object.entries(members).filter(() => random.chance(0.8));
    const extra = random.chance(0.3) ? [`${JSON.stringify(word())}: true`] : [];
    return `{${[...extra, ...present.map(([key, make]) => `"${key}": ${make()}`)].join(', ')}}`;
  }

  jsonScalar() {
    const { random } = this;
    if (random.chance(0.6)) return JSON.stringify(this.word());
    return random.pick(['1', '1.0', '1.00', '"1"', '1e2', '100', 'true', '"true"', 'null', '9007199254740993']);
  }

  jsonArray() {
    const element = () => (this.random.chance(0.1) ? `[${this.jsonScalar()}]` : this.jsonScalar());
    return `[${this.random.several(0, 3, element)}]`;
  }

  jsonValue() {
    return this.random.pick([this.jsonScalar(), this.jsonScalar(), this.jsonArray(), '{}', '[]', '{"0": 1.0}']);
  }

  readonly #makers: Record<Domain, () => string | number | boolean> = {
    id: () => this.random.between(1, 600),
    account: () => skewed(this.random, 240),
    region: () => this.random.between(0, 19),
    session: () => this.random.between(0, 250),
    device: () => `d${this.random.chance(0.3) ? skewed(this.random, 20) : this.random.between(0, 99)}`,
    kind: () => this.random.pick(['num', 'num', 'login', 'login', 'refund', 'Refund', '']),
    val: () => this.random.pick([this.word(), '', '1.5', '99999999999', '7']),
    int: () => this.random.between(-3, 12),
    bigint: () => this.random.pick([...BIGINTS, '9223372036854775807', '-9223372036854775808']),
    numeric: () => (this.random.chance(0.04) ? this.random.pick(ODD_NUMERICS) : this.#decimal()),
    huge: () => this.random.pick(HUGE),
    // Small binary fractions: their sums are exact in any order.
    float: () => (this.random.chance(0.06) ? this.random.pick(ODD_FLOATS) : this.random.between(-8, 40) / 4),
    real: () => this.random.pick(['0.1', '0.5', '1', '3', '16777216', '0.3', 'NaN']),
    date: () => this.#orEndless(this.#instant(this.random.between(-12, 2) * DAY).slice(0, 10)),
    time: () => this.#instant(-this.random.between(-1, 12) * this.random.pick(UNITS)),
    timestamp: () => this.#orEndless(this.#instant(-this.random.between(0, 12) * 6 * HOUR).slice(0, -1)),
    enum: () => this.random.pick(['low', 'low', 'medium', 'high', 'critical']),
    bool: () => this.random.chance(0.6),
    varchar: () => this.#short(30) + this.random.pick(['', '', '', ' ']),
    char: () => this.#short(10) + this.random.pick(['', '', '  ']),
    text: () => this.#phrase(1, 2),
    prose: () => this.#phrase(2, 7),
    bytewise: () => this.#phrase(1, 3),
    turkish: () => this.#phrase(1, 2),
    loose: () => this.word(),
    citext: () => this.#phrase(1, 1),
    tsvector: () => this.random.several(0, 4, () => this.#lexeme()).join(' '),
    texts: () => this.#array(() => `"${this.word().replaceAll('\\', '\\\\')}"`),
    ints: () => this.#array(() => String(this.random.between(0, 40))),
    numerics: () => this.#array(() => this.text('numeric')),
    jsonb: () => (this.random.chance(0.1) ? this.jsonValue() : this.document()),
    inet: () => this.#address(),
    cidr: () => this.#network(),
    int4range: () => this.#range(1),
    numrange: () => this.#range(2),
  };

  #decimal() {
    return (this.random.between(-8, 40) / 2).toFixed(this.random.between(0, 2));
  }

  #instant(offset: number) {
    return new Date(this.now() + offset).toISOString();
  }

  #orEndless(time: string) {
    return this.random.chance(0.03) ? this.random.pick(['infinity', '-infinity']) : time;
  }

  #short(length: number) {
    return [...this.word()].slice(0, length).join('');
  }

  #phrase(least: number, most: number) {
    const { random } = this;
    if (random.chance(0.03)) return '';
    const separator = () => random.pick([' ', ' ', ' ', ' ', '/', '-', '', ' 42 ', '\n']);
    return random.several(least, most, this.word).reduce((text, word) => text + separator() + word);
  }

  #lexeme() {
    const place = this.random.pick(['', ':1', ':2', ':3', ':1A', ':2B,4']);
    return quote(this.word().toLowerCase().replaceAll('\\', '\\\\')) + place;
  }

  #array(element: () => string) {
    const elements = this.random.several(0, 3, () => (this.random.chance(0.07) ? 'NULL' : element()));
    return elements.length === 2 && this.random.chance(0.1) ? `{{${elements[0]}},{${elements[1]}}}` : `{${elements}}`;
  }

  #address() {
    const { random } = this;
    const [block, host] = [random.between(0, 7), random.pick([0, 1, 127, 128, 255])];
    if (random.chance(0.25))
      return random.pick([`2001:db8:${block}::${host}`, `2001:db8:${block}::/48`, `::ffff:10.0.${block}.${host}`]);
    const mask = random.chance(0.15) ? random.pick(['/24', '/16', '/25']) : '';
    return `10.${random.between(0, 1)}.${block}.${host}${mask}`;
  }

  #network() {
    const { random } = this;
    const [site, block] = [random.between(0, 1), random.between(0, 7)];
    if (random.chance(0.1)) return random.pick(['0.0.0.0/0', '::/0', '10.0.0.0/8', '2001:db8::/32', '::ffff:0:0/96']);
    if (random.chance(0.25)) return random.pick([`2001:db8:${block}::/48`, `2001:db8:${block}::/121`]);
    if (random.chance(0.2)) return random.pick([`10.${site}.0.0/16`, `10.${site}.${block & 6}.0/23`]);
    return `10.${site}.${block}.${random.pick(['0/24', '0/24', '0/25', '128/25', '1/32', '254/31'])}`;
  }

  #range(parts: number) {
    const { random } = this;
    if (random.chance(0.06)) return 'empty';
    const low = random.between(-3 * parts, 20 * parts);
    const bound = (value: number) => (random.chance(0.08) ? '' : value / parts);
    return `${random.pick(['[', '('])}${bound(low)},${bound(low + random.between(0, 4))}${random.pick([']', ')'])}`;
  }
}
