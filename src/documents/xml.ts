import { SaxesParser } from 'saxes';
import { type DocumentParser, Fault, type Position, type TokenWriter } from './tokens.js';

const ENTITY_REMEDY =
  'Entities that a DTD declares are never expanded: write the character itself, or its number, as in &#233;.';

/** Saxes reads no DTD and opens nothing, so no entity can reach a file or swell. */
export class XmlParser implements DocumentParser {
  private readonly parser = new SaxesParser();
  private written = 0;
  private finished = 0;

  constructor(tokens: TokenWriter) {
    const { parser } = this;
    const finish = (): void => void (this.finished = this.written);
    const text = (piece: string): void => {
      tokens.text(piece);
      finish();
    };
    parser.on('opentag', ({ name, attributes }) => {
      tokens.open(name);
      for (const key in attributes) tokens.attribute(key, attributes[key]);
      finish();
    });
    parser.on('closetag', () => {
      tokens.close();
      finish();
    });
    parser.on('text', text);
    parser.on('cdata', text);
    parser.on('comment', finish);
    parser.on('processinginstruction', finish);
    parser.on('error', ({ message }) => {
      const problem = message.replace(/^\d+:\d+: |\.$/g, '');
      throw new Fault(
        `This is not well-formed XML: ${problem}. ` +
          `${problem === 'undefined entity' ? ENTITY_REMEDY : 'Correct it, and load it again.'}`,
      );
    });
  }

  get position(): Position {
    return { line: this.parser.line, column: Math.max(1, this.parser.column) };
  }

  get heldBack(): number {
    return this.written - this.finished;
  }

  write(text: string): void {
    this.written += text.length;
    this.parser.write(text);
  }

  end(): void {
    this.parser.close();
  }
}
