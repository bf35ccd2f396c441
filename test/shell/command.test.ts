import { fileURLToPath } from 'node:url';
import { expect } from 'chai';
import type { Command } from 'commander';
import { createProgram } from '../../src/cli/program.js';
import { useCommand } from '../support/command.js';
import { useDatabase } from '../support/database.js';

describe('the argus command', () => {
  const start = useCommand();

  describe('with no database', () => {
    it('has an example in its help', async () => {
      const { status, stdout } = await start(['--help']).finished;
      expect(status).to.equal(0);
      expect(stdout).to.include('INSERT INTO argus.profiles');
    });

    it('has an example in the help of every command, and lists each under a heading', () => {
      const descendants = (parent: Command): Command[] =>
        parent.commands.flatMap((command) => [command, ...descendants(command)]);
      const helpOf = (command: Command) => {
        let text = '';
        command.configureOutput({ writeOut: (part) => (text += part) }).outputHelp();
        return text;
      };
      const program = createProgram();
      for (const command of descendants(program))
        expect(helpOf(command)).to.match(new RegExp(`Example:\\n[^]*argus (\\w+ )?${command.name()}\\b`));
      expect(helpOf(program))
        .to.match(/^Triage alerts:\n {2}alerts /m)
        .and.not.match(/^Commands:/m);
    });

    it('reports errors as a line of JSON, a wrong command line included', async () => {
      const [unnamed, wrong] = await Promise.all(
        [
          ['tail', '--json'],
          ['alerts', 'x', '--json'],
        ].map((args) => start(args).finished),
      );
      expect([unnamed.status, wrong.status]).to.eql([1, 1]);
      expect(JSON.parse(unnamed.stdout).error.message).to.include('No database is named');
      expect(wrong.stdout).to.match(/^\{"error":\{"message":".*Give the number of an alert.*\}\n$/);
    });

    it('fails, and suggests --embedded', async () => {
      const { status, stderr } = await start(['run']).finished;
      expect(status).to.equal(1);
      expect(stderr).to.match(/No database is named[^]*--embedded/);
    });

    it('lists the rules when given an unknown one', async () => {
      expect((await start(['run', '--disable-rule', 'magic']).finished).stderr).to.include('transitivity');
    });

    it('does not echo the password in a misspelt option', async () => {
      const { stderr } = await start(['run', '--databse-url=postgres://app:hunter2@db/shop']).finished;
      expect(stderr).to.include('unknown option').and.not.include('hunter2');
    });

    it('finds the two laundering chains of its demo', async () => {
      const { status, stdout, stderr } = await start(['demo']).finished;
      expect(status, stderr).to.equal(0);
      expect(stdout)
        .to.match(/day {2}7 +raised +laundering_chain/)
        .and.include('laundering_chain (incremental) raised 2');
    });

    it('replays the flights for npm start', async () => {
      const { status, stdout, stderr } = await start([], {
        script: fileURLToPath(new URL('../../examples/flights.ts', import.meta.url)),
      }).finished;
      expect(status, stderr).to.equal(0);
      expect(stdout)
        .to.include('After 20,000 rows')
        .and.not.match(/raised 0$/m);
    });
  });

  describe('on a database', () => {
    const db = useDatabase();
    const argus = (...args: string[]) => start([...args, '--database-url', db.url]).finished;
    const isInstalled = async (): Promise<boolean> =>
      (await db.sql(`SELECT FROM pg_namespace WHERE nspname = 'argus'`)).length > 0;

    async function addMatchingRow(): Promise<void> {
      await db.install();
      await db.sql('CREATE TABLE transfers (id int PRIMARY KEY, amount int)');
      await db.add('large', 'SELECT id FROM transfers WHERE amount > 10');
      await db.sql('INSERT INTO transfers VALUES (1, 5), (2, 50)');
    }

    it('installs through the PG* variables', async () => {
      const { hostname, port, username, password } = new URL(db.url);
      const env = { PGHOST: hostname, PGPORT: port, PGUSER: username, PGPASSWORD: password, PGDATABASE: db.name };
      expect((await start(['install'], { env }).finished).status).to.equal(0);
      expect(await isInstalled()).to.equal(true);
    });

    it('names the cause of a failed connection, and not the password', async () => {
      const { status, stderr } = await start(['run', '--log-level', 'trace'], {
        env: { DATABASE_URL: `${db.url}_missing` },
      }).finished;
      expect(status).to.equal(1);
      expect(stderr).to.include('does not exist').and.not.include(new URL(db.url).password);
    });

    it('uninstalls only when confirmed', async () => {
      await db.install();
      expect((await argus('uninstall')).stderr).to.include('Nothing was removed');
      expect(await isInstalled()).to.equal(true);
      expect((await start(['uninstall', '--database-url', db.url], { input: 'yes\n' }).finished).status).to.equal(0);
      expect(await isInstalled()).to.equal(false);
    });

    it('catches up and exits with --once, after which it can explain', async () => {
      await addMatchingRow();
      expect((await argus('run', '--once', '--disable-rule', 'join-order', '--connections', '2')).status).to.equal(0);
      expect((await db.alerts('large')).map(({ data }) => data)).to.eql([{ id: 2 }]);
      expect((await argus('explain', 'large')).stdout).to.include('transfers');
      expect((await argus('explain', 'missing')).status).to.equal(3);
    });

    it('fails verification until a difference is repaired', async () => {
      db.expects('verify');
      await addMatchingRow();
      await db.start();
      await db.sync();
      await (await db.connect('postgres')).query(`UPDATE argus.alerts SET data = '{"id": 3}'`);
      const found = await argus('verify', 'large', '--repair');
      expect(found.status).to.equal(1);
      expect(found.stdout).to.include('large: 1 missing, 1 extra');
      expect((await argus('verify')).status).to.equal(0);
    });

    for (const signal of ['SIGINT', 'SIGTERM'] as const) {
      it(`logs JSON, and stops cleanly on ${signal}`, async () => {
        const running = start(['run', '--monitor', '0', '--database-url', db.url]);
        await running.printed('stderr', /serving \/health/);
        const { status, stderr } = await running.stop(signal);
        expect(status).to.equal(0);
        expect(
          stderr
            .trim()
            .split('\n')
            .map((line) => (JSON.parse(line) as { msg: string }).msg),
        ).to.include('stopping');
      });
    }
  });
});
