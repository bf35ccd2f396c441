import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect } from 'chai';
import pg from 'pg';
import { type Command, useCommand } from '../support/command.js';
import { examplesOf } from '../tools/examples.js';

/** As the shell reads them, so that a mistake in the quoting shows. */
async function wordsOf(line: string, env: NodeJS.ProcessEnv) {
  return (await promisify(execFile)('sh', ['-c', `printf '%s\\0' ${line}`], { env })).stdout.split('\0').slice(0, -1);
}

describe('the README', () => {
  const start = useCommand();
  let cwd: string;
  before(() => (cwd = mkdtempSync(join(tmpdir(), 'argus-test-'))));
  after(() => rmSync(cwd, { recursive: true }));

  async function sql(url: string, ...statements: string[]) {
    const client = new pg.Client(url);
    await client.connect();
    try {
      let rows: unknown[] = [];
      for (const statement of statements) ({ rows } = await client.query(statement));
      return rows;
    } finally {
      await client.end();
    }
  }

  it('goes from nothing to a signed webhook, and its SQL runs', async () => {
    const env: Record<string, string> = {};
    const examples = examplesOf('README.md').filter(({ section }) => section === 'From nothing to a webhook');
    let receiver: Command | undefined;
    let address = '';

    for (const line of examples.flatMap(({ language, text }) => (language === 'sh' ? text.trim().split('\n') : []))) {
      if (line.startsWith('export ARGUS_WEBHOOK_SECRET=whsec_')) {
        env.ARGUS_WEBHOOK_SECRET = `whsec_${randomBytes(32).toString('base64')}`;
        continue;
      }
      const [program, target, ...args] = await wordsOf(line.replace('http://127.0.0.1:8787', address), env);
      if (program === 'node') {
        receiver = start(['0'], {
          script: fileURLToPath(new URL(target.replace('node_modules/pg-argus', '../..'), import.meta.url)),
          env,
        });
        address = await receiver.printed('stdout', /http:\S+/);
      } else if (program === 'psql') {
        await sql(target, args[1]);
      } else {
        expect([program, target], line).to.eql(['npx', 'argus']);
        const command = start(args, { env, cwd });
        if (args[0] === 'run') env.DATABASE_URL = await command.printed('stdout', /postgres:\/\/\S+(?=\n)/);
        else expect(await command.finished, line).to.include({ status: 0, stderr: '' });
      }
    }
    await receiver!.printed('stdout', /verified \S+ .*2500000.*large_wire/);

    const statements = examples.flatMap(({ language, text }) =>
      language === 'sql' ? text.trim().split(/;(?: +--.*)?\n/) : [],
    );
    expect(await sql(env.DATABASE_URL, ...statements)).to.eql([
      { profile: 'large_wire', data: { id: 1, amount: 2500000 } },
    ]);
    expect(
      await sql(env.DATABASE_URL, 'SELECT state FROM argus.profile_status UNION SELECT state FROM argus.stream_status'),
    ).to.eql([{ state: 'active' }]);
  });
});
