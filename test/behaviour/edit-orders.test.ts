import { expect } from 'chai';
import { story } from '../tools/expectations.js';
import { LARGE, letPass, RECURSIVE, useEngine } from '../tools/fixtures.js';
import { Random } from '../tools/random.js';

const JOINED = 'SELECT t.id, t.v FROM t JOIN u ON u.id = t.k WHERE t.v > 10';
const PROFILES = 6;
const MOVES = 200;

describe('any order of edits, pauses, migrations and restarts', () => {
  const db = useEngine();

  for (const seed of [1, 2, 8]) {
    it(`raises each new row once and no old one, if every text matches them all (seed ${seed})`, async () => {
      db.expects('schema');
      const random = new Random(seed);
      const text = () => random.pick([LARGE, JOINED, RECURSIVE]).replace('> 10', `> ${random.between(0, 50)}`);
      const update = (change: string) =>
        db.sql(`UPDATE argus.profiles SET ${change} WHERE name = 'p${random.between(0, PROFILES - 1)}'`);
      const expected: string[] = [];

      const write = () => db.sql(`INSERT INTO t VALUES (${expected.push(`raised ${expected.length + 1}`)}, 1, 100)`);
      const edit = () => update(`query = '${text()}'`);
      const toggle = () => update('enabled = NOT enabled');
      const rarely = (move: () => Promise<unknown>) => () => random.chance(0.3) && move();
      const moves = [
        write,
        write,
        write,
        edit,
        edit,
        toggle,
        toggle,
        () => update(`description = '${random.seed()}'`),
        () => letPass(db, `${random.between(0, 80)} ms`),
        () => db.engine && db.sync(),
        rarely(() => (db.engine ? db.stop() : db.start())),
        rarely(() => db.sql(`ALTER TABLE t ADD c${random.seed()} int`)),
      ];

      await db.sql('INSERT INTO u VALUES (1, 1, 1); INSERT INTO t VALUES (0, 1, 100)');
      for (let i = 0; i < PROFILES; i++) await db.add(`p${i}`, text(), { key: ['id'], every: i < 2 ? '1 hour' : null });
      for (let i = 0; i < MOVES; i++) await random.pick(moves)();
      if (!db.engine) await db.start();
      await db.sql('UPDATE argus.profiles SET enabled = true');
      for (let i = 0; i < PROFILES; i++)
        expect((await story(db, `p${i}`, 'id')).sort(), `p${i}`).to.eql(expected.toSorted());
    });
  }
});
