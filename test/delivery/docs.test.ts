import { rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { format } from 'node:util';
import { expect } from 'chai';
import { awaitDeliveries } from '../../src/delivery/index.js';
import { useCommand } from '../support/command.js';
import { useDatabase } from '../support/database.js';
import { refusal } from '../support/refusal.js';
import { useCleanup } from '../tools/cleanup.js';
import { examplesOf } from '../tools/examples.js';
import { Receiver } from './receiver.js';

const RECEIVER = fileURLToPath(new URL('../../examples/receiver.mjs', import.meta.url));

function wordsOf(line: string) {
  return line
    .match(/'[^']*'|\S+/g)!
    .map((word) => word.replace(/^'|'$/g, ''))
    .slice(1);
}

/** In this process, since starting one for each example would take most of the time. */
async function runHere(args: string[]) {
  // Loaded as the commands load their own code: mocha's loader would make second copies of the modules.
  const { createProgram } = await import('../../src/cli/program.js');
  const [log, lines] = [console.log, [] as string[]];
  console.log = (...values) => lines.push(format(...values));
  await createProgram()
    .parseAsync(args, { from: 'user' })
    .finally(() => (console.log = log));
  return lines.join('\n');
}

describe('the delivery commands', () => {
  const db = useDatabase();
  const [argus, cleanup] = [useCommand(), useCleanup()];

  it('do what the examples in the docs say', async () => {
    const hook = await new Receiver().start();
    const script = join(tmpdir(), `${db.name}.mts`);
    cleanup(() => hook.stop());
    cleanup(() => rmSync(script, { force: true }));
    const env = { DATABASE_URL: db.url };
    await db.start();
    let rows = 0;
    const wire = () => db.sql('INSERT INTO transfers VALUES ($1, 7, 2500000)', [++rows]).then(() => db.sync());
    const printed: string[] = [];

    for (const { language, text } of examplesOf('docs/delivery.md')) {
      const code = text.replace(/https?:\/\/\w+\.example\.com(:\d+)?/g, hook.url);
      if (language === 'sql') await db.sql(code);
      if (language === 'ts') {
        writeFileSync(script, code.replace('pg-argus', new URL('../../src/delivery/index.ts', import.meta.url).href));
        expect(await argus([], { script, env }).finished).to.include({
          status: 0,
          stdout: 'raised large_wire 2500000\n',
        });
      }
      if (language === 'json') {
        await wire();
        await awaitDeliveries(db.url);
        const [sent, shown] = [hook.payloads.find(({ type }) => type === 'alert.raised'), JSON.parse(code)];
        const { timestamp } = sent;
        expect(sent).to.eql({
          ...shown,
          timestamp,
          data: { ...shown.data, id: rows, raised_at: timestamp, data: { ...shown.data.data, id: rows } },
        });
      }
      for (const words of language === 'sh' ? code.trim().split('\n').map(wordsOf) : []) {
        if (words[0] === 'withheld') await wire().then(() => awaitDeliveries(db.url));
        if (words[0] !== 'tail') {
          printed.push(await runHere([...words, '--database-url', db.url]));
          continue;
        }
        const tail = argus(words, { env });
        if (!words.includes('--no-follow')) await tail.printed('stderr', /Waiting/).then(wire);
        const { status, stdout } = await tail.finished;
        expect(status).to.equal(0);
        printed.push(stdout);
      }
    }
    const expected = [
      /raised +large_wire \[critical\] +#1 +\{"id": 1,/,
      /archive +argus_test/,
      /secret whsec_/,
      /accepted the test with HTTP 204/,
      /pager +webhook +ok +critical/,
      /\{"account":42\}.*payroll run/,
      /ended silence 1/,
      /pager +large_wire +3 +raised +hold/,
    ];
    for (const pattern of expected) expect(printed.join('\n')).to.match(pattern);
    expect(hook.requests.map(({ path }) => path)).to.include.members(['/argus', '/T0/B0/token', '/api/v2/alerts']);
  });

  it('answer and fail as the other commands do', async () => {
    await db.install();
    const command = (line: string) => runHere([...line.split(' '), '--database-url', db.url]);
    await command('destination add d http://127.0.0.1 --header Authorization:a --header X-Old:b');
    await command('destination set d --disable --header x-old: --header X-New:c');
    expect(await db.sql('SELECT headers, enabled FROM argus.destinations')).to.eql([
      { headers: { authorization: 'a', 'x-new': 'c' }, enabled: false },
    ]);
    expect(await command('silence add * --for 1h --from 2030-01-01T00:00Z')).to.include(
      '2030-01-01T00:00:00Z  2030-01-01T01:00:00Z',
    );

    await refusal(command('noise set * --hold 2y'), /rule "hold is from 0 to 1 year"/);
    const failure = (line: string) => command(line).catch((error) => error.name);
    for (const line of [
      'destination retry x',
      'destination remove x',
      'attempts --destination x',
      'consumer remove x',
      'silence add x --for 1h',
      'silence remove 9',
      'noise remove x',
    ]) {
      expect(await failure(line), line).to.equal('NotFoundError');
    }
    for (const line of [
      'destination add d http://127.0.0.1',
      'destination add e ftp://x',
      'destination set d',
      'silence add * --for soon',
      'silence add * --for 9000y',
    ]) {
      expect(await failure(line), line).to.equal('QueryError');
    }
  });

  it('wait with run --once for a receiver that is slower than a stopping engine would wait for', async () => {
    const hook = await new Receiver().start();
    cleanup(() => hook.stop());
    let answer = () => {};
    hook.respond = (response) => (answer = () => void response.writeHead(204).end());
    await db.install();
    await db.add('p', 'SELECT 1 AS n');
    await runHere(['--database-url', db.url, 'destination', 'add', 'slow', hook.url, '--timeout', '1m']);
    const once = argus(['run', '--once', '--database-url', db.url]);
    await hook.received(1);
    await refusal(awaitDeliveries(db.url, { timeoutMs: 3500 }), /still due after 3.5 s/);
    answer();
    expect((await once.finished).status).to.equal(0);
    expect(await db.sql('SELECT state FROM argus.deliveries')).to.eql([{ state: 'delivered' }]);
  });

  it('give an alert the same id in JSON as triage does', async () => {
    await db.start();
    await db.add('p', 'SELECT 1 AS n');
    await db.sync();
    const json = async (...args: string[]) => JSON.parse(await runHere([...args, '--json', '--database-url', db.url]));
    const { alertId } = JSON.parse(
      (await argus(['tail', '--no-follow', '--json', '--database-url', db.url]).finished).stdout,
    );
    expect([
      alertId,
      (await json('alerts'))[0].id,
      (await json('alerts', '1')).id,
      (await json('ack', '1'))[0].id,
    ]).to.eql([1, 1, 1, 1]);
  });

  it('take an alert to the example receiver, which refuses a wrong signature', async () => {
    const env = { DATABASE_URL: db.url, ARGUS_WEBHOOK_SECRET: `whsec_${Buffer.alloc(32, 'a').toString('base64')}` };
    const receiver = argus(['0'], { script: RECEIVER, env });
    await db.install();
    await db.add('p', `SELECT 9007199254740993 AS n, E'\\u009b2J' AS text`);
    const url = await receiver.printed('stdout', /http:\S+/);
    await runHere(['--database-url', db.url, 'destination', 'add', 'local', url, '--secret', env.ARGUS_WEBHOOK_SECRET]);
    expect((await argus(['run', '--once'], { env }).finished).status).to.equal(0);
    expect(await db.sql('SELECT state FROM argus.deliveries')).to.eql([{ state: 'delivered' }]);
    await receiver.printed('stdout', /verified \S+ .*9007199254740993/);

    await db.sql('UPDATE argus.destinations SET secret = NULL');
    const [test, tail] = await Promise.all(
      [
        ['destination', 'test', 'local', '--json'],
        ['tail', '--no-follow'],
      ].map((args) => argus(args, { env }).finished),
    );
    expect([test.status, JSON.parse(test.stdout).status]).to.eql([1, 401]);
    expect(tail.stdout).to.include('{"n": 9007199254740993, "text": "\\u009b2J"}');
  });
});
