import { expect } from 'chai';
import {
  applyProfiles,
  diffProfiles,
  pauseProfiles,
  readProfiles,
  removeProfiles,
  saveProfile,
  showProfile,
} from '../../src/profiles/index.js';
import { failure, rows, useFolders, useTeam } from './support.js';

const QUERY = 'SELECT id, v\nFROM t WHERE v > 10';
const FILE = `-- Watches t.\n-- Severity: high\n\n-- key: ID\n-- every: 5 min\n/* TODO: tune */\n${QUERY}\n`;

describe('writing profiles', () => {
  const team = useTeam('CREATE TABLE t (id int PRIMARY KEY, v int)');
  const folderOf = useFolders();
  const apply = (files: Record<string, string | Buffer>, options = {}) =>
    applyProfiles(team.ann, readProfiles(folderOf(files)), options);
  const actions = async (...args: Parameters<typeof apply>) =>
    (await apply(...args)).map(({ action, name, version }) => `${action} ${name} ${version}`);
  const names = async () => (await team.db.sql('SELECT name FROM argus.profiles ORDER BY 1')).map(({ name }) => name);
  afterEach(() => team.db.sql('DELETE FROM argus.profiles'));

  it('makes no new version for the same text, however it is saved', async () => {
    expect(await actions({ 'a.sql': FILE, 'README.md': 'x', '.git/b.sql': 'x' })).to.eql(['created a 1']);
    expect(await showProfile(team.ann, 'a')).to.deep.include({
      query: QUERY,
      severity: 'high',
      key: ['id'],
      every: '00:05:00',
    });
    for (const text of [
      FILE,
      `\uFEFF${FILE.replaceAll('\n', '\r\n')}\r\n`,
      `\n\n${FILE.trimEnd()}`,
      FILE.replace('5 min', '300 seconds'),
    ]) {
      expect(await actions({ 'below/a.SQL': text })).to.eql(['unchanged a 1']);
    }
    expect(await actions({ 'a.sql': FILE.replace('-- Severity: high', '') })).to.eql(['updated a 1']);
    expect((await showProfile(team.ann, 'a')).severity).to.equal(null);
    expect(await actions({ 'a.sql': FILE.replace('10', '11') })).to.eql(['updated a 2']);
  });

  it('minds spaces at the end of a line only inside quotes', async () => {
    const lines = ["SELECT id, -- the key's", "'a", "b' AS s, $$c", 'd$$ AS "e', "f\", E'\\'", "' AS g", 'FROM t'];
    const spaced = (...at: number[]) => ({
      'a.sql': lines.map((line, i) => (at.includes(i) ? `${line} \t` : line)).join('\n'),
    });
    await apply(spaced());
    expect(await actions(spaced(0, 5, 6))).to.eql(['unchanged a 1']);
    for (const at of [1, 2, 3, 4]) expect(await actions(spaced(at), { dryRun: true })).to.eql(['updated a 2']);
  });

  it('changes nothing in a dry run, or if any file is wrong', async () => {
    await apply({ 'a.sql': FILE });
    const edits = await apply({ 'a.sql': FILE.replace('10', '11'), 'b.sql': QUERY }, { dryRun: true });
    expect(diffProfiles('a', edits[0].before, edits[0].after)).to.include('-FROM t WHERE v > 10\n+FROM t WHERE v > 11');
    await failure(apply({ 'b.sql': QUERY, 'c.sql': 'SELECT nothing' }, { prune: true }));
    expect(await names()).to.eql(['a']);
    expect((await showProfile(team.ann, 'a')).version).to.equal(1);
  });

  it("prunes only when asked, and only the role's own", async () => {
    await saveProfile(team.bob, { name: 'bobs', query: QUERY });
    await apply({ 'a.sql': QUERY });
    expect(await actions({ 'b.sql': QUERY })).to.eql(['created b 1']);
    expect(await actions({ 'b.sql': QUERY }, { prune: true })).to.eql(['unchanged b 1', 'removed a 1']);
    await applyProfiles(team.installer, [], { prune: true });
    expect(await names()).to.eql(['b', 'bobs']);
    expect((await failure(apply({ 'bobs.sql': QUERY }))).message).to.include('already exists');
  });

  const FAULTS: [string, string | Buffer, RegExp, number?, number?][] = [
    [
      'an unknown column after wide characters',
      "-- severity: low\r\n\r\nSELECT id,\r\n  '😀é' AS x, nothing FROM t",
      /"nothing" does not exist/,
      4,
      14,
    ],
    ['a syntax error after a comment', '/* a\n b */ SELECT id FROM FROM t', /syntax error/, 2, 22],
    ['a query that stops short', 'SELECT id FROM t WHERE\n\n', /end of input/, 1, 23],
    ['an unknown setting', `\n-- severty: high\n${QUERY}`, /"severty" is not a setting/, 2, 4],
    ['a setting given twice', `-- key: id\n-- KEY: v\n${QUERY}`, /set twice/, 2, 4],
    ['a setting in a block comment', `/*\n * severity: high\n */\n${QUERY}`, /inside/, 2, 1],
    ['a flag that is neither true nor false', `-- backfill: maybe\n${QUERY}`, /true or false/, 1, 4],
    ['a bad interval', `-- severity: low\n-- every: often\n${QUERY}`, /not an interval/, 2, 4],
    ['a key that is no column', `-- severity: low\n-- key: k\n${QUERY}`, /not an output column/, 2, 4],
    ['a second statement', 'SELECT 1 AS a; COMMIT; DELETE FROM t', /single SELECT/],
    ['no query', '-- severity: high\n', /empty/],
    ['Latin-1', Buffer.from("SELECT 'é' AS e", 'latin1'), /not UTF-8/],
    ['UTF-16', Buffer.from(QUERY, 'utf16le'), /not UTF-8/],
  ];
  for (const [what, text, message, line, column] of FAULTS) {
    it(`points at ${what}`, async () => {
      const error = await failure(() => apply({ 'a.sql': QUERY, 'b.sql': text }));
      expect(error.message).to.match(message);
      expect([error.name, error.line, error.column]).to.eql(['QueryError', line, column]);
      expect(error.file).to.match(/b\.sql$/);
    });
  }

  it('refuses two files with one name, and a folder with none', async () => {
    expect((await failure(apply({ 'a.sql': QUERY, 'b.sql': `-- name: a\n${QUERY}` }))).message).to.match(
      /also that of .*a\.sql/,
    );
    expect((await failure(() => apply({}, { prune: true }))).name).to.equal('NotFoundError');
  });

  it('keeps the settings that a save leaves out, and switches all or none', async () => {
    await saveProfile(team.ann, { name: 'a', query: QUERY, severity: 'high' });
    expect((await saveProfile(team.ann, { name: 'a', query: `${QUERY}0` })).after).to.include({ severity: 'high' });
    expect((await failure(saveProfile(team.ann, { name: 'a', query: QUERY }, { replace: false }))).message).to.include(
      'already exists',
    );
    expect((await failure(pauseProfiles(team.ann, ['a', 'typo']))).message).to.include('"typo"');
    expect((await failure(removeProfiles(team.bob, ['a']))).name).to.equal('NotFoundError');
    expect(await showProfile(team.ann, 'a')).to.include({ enabled: true, version: 2 });
  });

  it('records who made each edit, for those who may see the profile', async () => {
    const [ann, installer] = [`${team.db.name}_ann`, team.db.name];
    await team.ann.query(
      `SET argus.actor = 'someone else'; INSERT INTO argus.profiles (name, query) VALUES ('kept', 'SELECT 1 AS a')`,
    );
    await team.ann.query(`UPDATE argus.profiles SET query = 'SELECT 2 AS a' WHERE name = 'kept'`);
    await pauseProfiles(team.installer, ['kept']);
    await removeProfiles(team.ann, ['kept']);
    const versions = `SELECT version, query, actor FROM argus.profile_versions WHERE profile = 'kept' ORDER BY 1`;
    const changes = `SELECT after, actor FROM argus.profile_changes WHERE profile = 'kept' ORDER BY seq`;
    expect(await rows(team.reader, versions)).to.eql([
      { version: 1, query: 'SELECT 1 AS a', actor: ann },
      { version: 2, query: 'SELECT 2 AS a', actor: ann },
    ]);
    expect(await rows(team.ann, changes)).to.eql([
      { after: { enabled: false }, actor: installer },
      { after: null, actor: ann },
    ]);
    expect([...(await rows(team.bob, versions)), ...(await rows(team.bob, changes))]).to.eql([]);
    expect((await failure(team.ann.query('DELETE FROM argus.profile_versions'))).code).to.equal('42501');
  });
});
