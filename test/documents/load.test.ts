import { createReadStream } from 'node:fs';
import { expect } from 'chai';
import { DocumentError, loadJson, loadXml } from '../../src/documents/index.js';
import { MAX_DEPTH, MAX_TOKEN_LENGTH } from '../../src/documents/tokens.js';
import { useCommand } from '../support/command.js';
import { Database } from '../support/database.js';
import { refusal } from '../support/refusal.js';

describe('loading documents', () => {
  const db = new Database();
  const argus = useCommand();
  let tables = 0;
  let table: string;
  before(() => db.open());
  beforeEach(() => void (table = `tokens_${++tables}`));
  after(() => db.close());

  const stored = async () =>
    (await db.sql(`SELECT type, token, value FROM ${table} ORDER BY idx`)).map((row) => Object.values(row));
  const values = async () => (await stored()).map(([, , value]) => value).join('');
  const byteByByte = (text: string) => [...Buffer.from(text)].map((byte) => Uint8Array.of(byte));
  function* endless(start: string, chunk: string) {
    for (yield start; ;) yield chunk;
  }

  it('XML becomes tokens, wherever its chunks end', async () => {
    const xml =
      '\uFEFF<?xml version="1.0"?>\r\n<!DOCTYPE a SYSTEM "a.dtd"><a k=" v&#9;" x:n=""> é😀\\N <![CDATA[<&]]><!-- ' +
      'c -->&amp;\r\n\\.\u00a0 <b/>\n</a>\n';
    const text = 'é😀\\N <&&\n\\.\u00a0';
    expect(await loadXml(db.url, byteByByte(xml), { table })).to.eql({
      tokens: 7,
      bytes: Buffer.byteLength(xml),
      firstIdx: '1',
    });
    expect(await stored()).to.eql([
      ['open', 'a', '<a>'],
      ['attr', 'k', ' v\t'],
      ['attr', 'x:n', ''],
      ['text', text, text],
      ['open', 'b', '<b>'],
      ['close', 'b', '</b>'],
      ['close', 'a', '</a>'],
    ]);
  });

  for (const [json, xml] of [
    [
      '{"id": 9007199254740993, "n": -1.10e+3, "ok": false}',
      '<json><id>9007199254740993</id><n>-1.10e+3</n><ok>false</ok></json>',
    ],
    ['{"t": ["a", {"u": null}], "none": [], "e": {}}', '<json><t>a</t><t><u></u></t><e></e></json>'],
    ['{"c": [[1, 2], []]}', '<json><c><c>1</c><c>2</c></c><c></c></json>'],
    ['[1,\n " é\\ud83d\\ude00\\t\\\\ "]', '<json>1</json><json>é😀\t\\</json>'],
    ['\uFEFF{"a\\tb": 1}\r\n\r\n{"a": 2}\n3', '<json><a\tb>1</a\tb></json><json><a>2</a></json><json>3</json>'],
  ]) {
    it(`JSON ${JSON.stringify(json)}`, async () => {
      await loadJson(db.url, byteByByte(json), { table });
      expect(await values()).to.equal(xml);
    });
  }

  for (const [load, text, message] of [
    [loadXml, '<a>\n  <b></c></a>', /^line 2, column 9: .*close tag/],
    [loadXml, '<a>\n<b>', /^line 2, column 3: .*unclosed tag/],
    [loadXml, '', /^line 1, column 1: .*root element/],
    [loadXml, '<!DOCTYPE a [<!ENTITY e SYSTEM "other.xml">]>\n<a>&e;</a>', /^line 2, column 6: .*never expanded/],
    [loadJson, '{"é\\u00e9\\n😀\\ud83d\\ude00": [true, null, 1.5],\n "é": 1,}', /^line 2, column 9: .*expected a name/],
    [loadJson, '{"a":\n  [1, é]}', /^line 2, column 7: .*unexpected "é"/],
    [loadJson, '{"a": [1}', /^line 1, column 9: .*expected "," or "]"/],
    [loadJson, '{"a": 1', /^line 1, column 8: .*it ends/],
    [loadJson, '"a', /^line 1, column 3: .*it ends/],
    [loadJson, '01', /^line 1, column \d: .*end of the line/],
    [loadJson, ' \n', /empty/],
    [loadJson, '["\\u0000"]', /^line 1, column 2: .*cannot store/],
    [loadJson, '["\\ud83d"]', /cannot store/],
  ] as const) {
    it(`refuses ${JSON.stringify(text)}, and leaves nothing`, async () => {
      expect(await refusal(load(db.url, [text], { table }), message)).to.be.instanceOf(DocumentError);
      expect(await db.sql('SELECT to_regclass($1) AS found', [table])).to.eql([{ found: null }]);
    });
  }

  it('reads another encoding only when told to', async () => {
    const latin1 = [Buffer.from('<a>é</a>', 'latin1')];
    await refusal(loadXml(db.url, latin1, { table }), /not valid utf-8.*--encoding/);
    await loadXml(db.url, latin1, { table, encoding: 'latin1' });
    expect(await values()).to.equal('<a>é</a>');
  });

  it('stops at its limits', async () => {
    const long = 'x'.repeat(MAX_TOKEN_LENGTH / 16);
    await loadXml(db.url, ['<a>'.repeat(MAX_DEPTH), '</a>'.repeat(MAX_DEPTH)], { table });
    await refusal(loadXml(db.url, endless('', '<a>'.repeat(999)), { table }), /nested deeper/);
    await refusal(loadJson(db.url, endless('', '['.repeat(999)), { table }), /nested deeper/);
    await refusal(loadXml(db.url, endless('<a><!--', long), { table }), /longer than the limit/);
    await refusal(loadXml(db.url, endless('<a>', `<![CDATA[${long}]]>`), { table }), /longer than the limit/);
    await refusal(loadJson(db.url, endless('"', long), { table }), /longer than the limit/);
    expect(await db.sql(`SELECT count(*)::int FROM ${table}`)).to.eql([{ count: 2 * MAX_DEPTH }]);
  });

  it('loads that start together follow one another, even into a new table', async () => {
    const documents = ['a', 'b', 'c', 'd'].map((name) => [
      '<r>',
      ...Array<string>(200).fill(`<${name}></${name}>`),
      '</r>',
    ]);
    const results = await Promise.all(
      documents.map((chunks, i) => loadXml(db.url, chunks, { table: i % 2 ? table : `public.${table.toUpperCase()}` })),
    );
    expect(results.map(({ firstIdx }) => firstIdx)).to.have.members(['1', '403', '805', '1207']);
    expect((await values()).split(/(?=<r>)/)).to.have.members(documents.map((chunks) => chunks.join('')));
  });

  it("reports a bad table, a failing source and the server's refusal", async () => {
    await db.sql(
      `CREATE TABLE ${table} (idx bigint PRIMARY KEY, type text CHECK (type <> 'text'), token text, value text);
       CREATE TABLE other (idx int)`,
    );
    await refusal(loadXml(db.url, ['<a/>'], { table: 'a; DROP TABLE other' }), /not a table name/);
    await refusal(loadXml(db.url, ['<a/>'], { table: 'other' }), /no column "type"/);
    await refusal(loadXml(db.url, createReadStream(new URL('missing.xml', import.meta.url)), { table }), /ENOENT/);
    await refusal(loadXml(db.url, endless('<r>', '<a>x</a>'.repeat(999)), { table }), /check constraint/);
    await refusal(loadXml(db.url, ['<a>x</a>'], { table }), /check constraint/);
    expect(await stored()).to.eql([]);
  });

  it('the commands read standard input, append, and say where a document is wrong', async () => {
    const run = (input: string, ...args: string[]) =>
      argus([...args, '-', '--table', table], { input, env: { DATABASE_URL: db.url } }).finished;
    await loadXml(db.url, ['<a/>'], { table });
    const [good, bad] = await Promise.all([
      run('{"b": 1}', '--json', 'load-json', '--root', 'r'),
      run('<a>\n</b>', 'load-xml'),
    ]);
    expect([good.status, JSON.parse(good.stdout)]).to.eql([0, { table, bytes: 8, tokens: 5, firstIdx: '3' }]);
    expect(bad.status).to.equal(2);
    expect(bad.stderr).to.match(/standard input, line 2, column 4: .*Nothing was loaded/);
    expect(await values()).to.equal('<a></a><r><b>1</b></r>');
  });
});
