import { TokenType } from '@streamparser/json';
import { Fault, type TokenWriter } from './tokens.js';

const EXPECTED = {
  document: 'a value',
  value: 'a value',
  firstItem: 'a value or "]"',
  firstKey: 'a name in double quotes or "}"',
  key: 'a name in double quotes',
  colon: '":"',
  afterItem: '"," or "]"',
  afterMember: '"," or "}"',
  lineEnd: 'the end of the line',
};

const SCALARS = new Set([TokenType.STRING, TokenType.NUMBER, TokenType.TRUE, TokenType.FALSE, TokenType.NULL]);
const UNSTORABLE = /[\0\p{Surrogate}]/u;

interface Container {
  readonly isArray: boolean;
  /** The array of a member or a document is not: its items stand in its place. */
  readonly isElement: boolean;
  /** Of the element that the next value becomes. */
  name: string;
}

export function malformed(problem: string): Fault {
  return new Fault(`This is not valid JSON: ${problem}. Correct it, and load it again.`);
}

/** JSON's grammar, which writes each value as an element as soon as it begins, and so keeps no value in memory. */
export class JsonStructure {
  private state: keyof typeof EXPECTED = 'document';
  private readonly containers: Container[] = [];
  private isEmpty = true;

  constructor(
    private readonly tokens: TokenWriter,
    private readonly root: string,
  ) {}

  read(type: TokenType, text: string): void {
    if (type === TokenType.STRING && UNSTORABLE.test(text))
      throw new Fault('PostgreSQL cannot store \\u0000 or half a surrogate pair. Remove it from this string.');
    if (!this.accept(type, text)) throw malformed(`expected ${EXPECTED[this.state]}`);
  }

  end(): void {
    if (this.containers.length > 0) throw malformed(`it ends where ${EXPECTED[this.state]} should follow`);
    if (this.isEmpty) throw malformed('it is empty');
  }

  private accept(type: TokenType, text: string): boolean {
    if (type === TokenType.SEPARATOR) return this.state !== 'lineEnd' || this.expect('document');
    switch (this.state) {
      case 'document':
      case 'value':
        return this.value(type, text);
      case 'firstItem':
        return type === TokenType.RIGHT_BRACKET ? this.leave() : this.value(type, text);
      case 'firstKey':
        return type === TokenType.RIGHT_BRACE ? this.leave() : this.key(type, text);
      case 'key':
        return this.key(type, text);
      case 'colon':
        return type === TokenType.COLON && this.expect('value');
      case 'afterItem':
        return type === TokenType.RIGHT_BRACKET ? this.leave() : type === TokenType.COMMA && this.expect('value');
      case 'afterMember':
        return type === TokenType.RIGHT_BRACE ? this.leave() : type === TokenType.COMMA && this.expect('key');
      case 'lineEnd':
        return false;
    }
  }

  private key(type: TokenType, text: string): boolean {
    if (type !== TokenType.STRING) return false;
    this.containers[this.containers.length - 1].name = text;
    return this.expect('colon');
  }

  private value(type: TokenType, text: string): boolean {
    const parent = this.containers.at(-1);
    const name = parent?.name ?? this.root;
    this.isEmpty = false;
    if (SCALARS.has(type)) {
      this.tokens.open(name);
      if (type !== TokenType.NULL) this.tokens.text(text);
      this.tokens.close();
      return this.endValue();
    }
    const isArray = type === TokenType.LEFT_BRACKET;
    if (!isArray && type !== TokenType.LEFT_BRACE) return false;
    const isElement = !isArray || parent?.isArray === true;
    if (isElement) this.tokens.open(name);
    this.containers.push({ isArray, isElement, name });
    return this.expect(isArray ? 'firstItem' : 'firstKey');
  }

  private leave(): true {
    if (this.containers.pop()?.isElement) this.tokens.close();
    return this.endValue();
  }

  private endValue(): true {
    const parent = this.containers.at(-1);
    return this.expect(parent === undefined ? 'lineEnd' : parent.isArray ? 'afterItem' : 'afterMember');
  }

  private expect(state: keyof typeof EXPECTED): true {
    this.state = state;
    return true;
  }
}
