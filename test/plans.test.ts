// Each file in plans/ holds some queries, then the first one's plan, then perhaps its plan without one rule.
// ARGUS_REWRITE_PLANS=1 writes the present plans into the files.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect } from 'chai';
import { type RuleName, RULES } from '../rete/core/rules.js';
import { explain } from '../src/inspection/explain.js';
import { createDatabase } from './support/database.js';

const FOLDER = new URL('plans/', import.meta.url);
const read = (name: string) => readFileSync(new URL(name, FOLDER), 'utf8');

/** The plans under several headings come from one database, since making it takes most of the time. */
async function plansOf(queries: string[], headings: string[]) {
  const db = await createDatabase();
  try {
    await db.sql(read('../../bench/fedwire/schema.sql') + read('schema.sql'));
    await db.install();
    const plans: string[] = [];
    for (const heading of headings) {
      if (db.engine) {
        // The order of nodes depends on the ids of their sources, which must therefore stay.
        await db.sql('SELECT argus.watch(relation) FROM argus_private.sources; DELETE FROM argus.profiles');
        await db.sync();
        await db.stop();
      }
      for (const [i, query] of queries.entries()) await db.add(`profile_${i + 1}`, query);
      await db.start({ disabledRules: RULES.filter((rule) => heading === `without ${rule}`) });
      await db.sync();
      plans.push(await explain(db.url, 'profile_1', { sql: false }));
    }
    return plans;
  } finally {
    await db.close();
  }
}

describe('plans', () => {
  const files = readdirSync(FOLDER).filter((name) => name.endsWith('.txt'));

  for (const file of files) {
    it(file, async () => {
      const expected = read(file);
      const [source, ...sections] = expected.split(/^== /m);
      const queries = source.split(';\n').filter((query) => query.trim());
      const headings = sections.map((section) => section.split('\n')[0]);
      const plans = await plansOf(queries, headings);
      expect(plans.slice(1), 'a rule changed nothing').not.to.include(plans[0]);

      const actual = source + headings.map((heading, i) => `== ${heading}\n${plans[i]}\n`).join('\n');
      if (process.env.ARGUS_REWRITE_PLANS) writeFileSync(new URL(file, FOLDER), actual);
      else expect(actual).to.equal(expected);
    });
  }

  it('show every rule switched off', () => {
    for (const rule of RULES) expect(files.map(read).join()).to.include(`== without ${rule}\n`);
  });

  it('show a note from every rule', () => {
    const plans = files.map(read).join();
    const marks: Partial<Record<RuleName, string>> = {
      transitivity: 'inferred predicates:',
      'share-subplans': ', shared with ',
    };
    for (const rule of RULES) expect(plans).to.include(marks[rule] ?? `  ${rule}: `);
  });
});
