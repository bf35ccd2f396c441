import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { addDestination, addSilence, listDestinations, testDestination } from '../../src/delivery/index.js';
import { useCleanup } from '../tools/cleanup.js';
import { systemProgram } from '../tools/programs.js';
import { eventually } from '../tools/wait.js';
import { Stage } from './stage.js';

interface Listed {
  labels: Record<string, string>;
  annotations: Record<string, string>;
}

describe('Alertmanager', () => {
  const stage = new Stage();
  const { db } = stage;
  const cleanup = useCleanup();

  /** A real server that knows no alerts, on loopback and with no cluster. */
  async function startAlertmanager(program: string, port = '0') {
    const folder = mkdtempSync(join(tmpdir(), 'argus-alertmanager-'));
    writeFileSync(join(folder, 'config.yml'), 'route: { receiver: nobody }\nreceivers: [{ name: nobody }]\n');
    const child = spawn(program, [
      `--config.file=${folder}/config.yml`,
      `--storage.path=${folder}`,
      `--web.listen-address=127.0.0.1:${port}`,
      '--cluster.listen-address=',
    ]);
    const ended = once(child, 'close');
    const stop = async () => {
      child.kill('SIGKILL');
      await ended;
      rmSync(folder, { recursive: true, force: true });
    };
    cleanup(stop);
    let log = '';
    child.stderr.on('data', (chunk) => (log += chunk));
    const url = await eventually(() => `http://${/"Listening on" address=(\S+)/.exec(log)?.[1] ?? expect.fail(log)}`);
    return { url, stop, active: async () => (await (await fetch(`${url}/api/v2/alerts`)).json()) as Listed[] };
  }

  it('is kept in line with the open alerts, through its own timeouts and a restart', async function () {
    db.expects(/^a delivery failed.*destination: am.*ECONN/);
    const program = systemProgram(this, 'prometheus-alertmanager');
    const server = await startAlertmanager(program);
    await stage.putMany(1, 600);
    await addDestination(db.url, {
      name: 'am',
      kind: 'alertmanager',
      url: server.url,
      resend: '250 ms',
      labels: { team: 'fraud' },
    });
    await eventually(async () => expect(await server.active()).to.have.length(600));

    await addSilence(db.url, { profile: stage.profile, duration: '1 hour', match: { id: 601 } });
    await stage.put(601);
    await sleep(1100);
    await eventually(async () => expect(await server.active()).to.have.length(600));

    await server.stop();
    await eventually(async () =>
      expect((await listDestinations(db.url))[0]).to.include({ name: 'am', state: 'failing' }),
    );
    const restarted = await startAlertmanager(program, new URL(server.url).port);
    await eventually(async () => expect(await restarted.active()).to.have.length(600));
  });

  it('takes any column, keeps one alert through an update, and ends it when it resolves', async function () {
    const server = await startAlertmanager(systemProgram(this, 'prometheus-alertmanager'));
    await addDestination(db.url, {
      name: 'am',
      kind: 'alertmanager',
      url: `${server.url}/api/v2/alerts/`,
      profiles: ['über*'],
      labels: { team: 'fraud' },
    });
    await db.add('über "limit"', `SELECT id, v AS "a b", note AS "a-b" FROM t WHERE scene = '${stage.profile}'`, {
      key: ['id'],
      severity: '',
      description: 'Too much',
    });
    await stage.put(1, 1);
    await stage.put(1, '9007199254740993', '');
    await stage.settled();
    const [{ id }] = await db.alerts('über "limit"');
    const active = await server.active();
    expect(active.map(({ labels }) => labels)).to.eql([
      { alertname: 'über "limit"', alert_id: id, database: db.name, team: 'fraud' },
    ]);
    expect(active[0].annotations).to.include({
      description: 'Too much',
      data_id: '1',
      data_a_b: '9007199254740993',
      data_a_b_: '',
    });
    await stage.drop(1);
    await stage.settled();
    expect(await server.active()).to.eql([]);
    expect(await testDestination(db.url, 'am')).to.eql({ status: 200, error: null });
  });
});
