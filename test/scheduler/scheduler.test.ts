import { expect } from 'chai';
import pg from 'pg';
import { Backoff } from '../../src/scheduler/backoff.js';
import { type FakeWorker, Stage, VirtualClock } from './stage.js';

const databaseError = (code: string) => Object.assign(new pg.DatabaseError('it went wrong', 0, 'error'), { code });
const stepsOf = ({ attempts }: FakeWorker) => attempts.map(([step]) => step);

describe('the scheduler, in virtual time', () => {
  let stage: Stage;
  beforeEach(() => void (stage = new Stage()));
  afterEach(() => stage.runtime.end());

  it('takes the steps that concern a worker in order, and passes the others with no work', async () => {
    const worker = stage.add();
    for (const source of [1, 1, 2, 2]) stage.commit(source);
    await stage.pass();
    expect(stepsOf(worker)).to.eql([1, 2]);
    expect(worker.at.step).to.equal(4);
  });

  it('takes a worker that does not replay straight to the newest step', async () => {
    const worker = stage.add({ kind: 'rerun', replay: undefined });
    for (let i = 0; i < 3; i++) stage.commit();
    await stage.pass();
    expect(stepsOf(worker)).to.eql([3]);
  });

  it('applies an edit exactly between the steps before and after it', async () => {
    const worker = stage.add({ takesMs: 100 });
    stage.commit();
    stage.edit(2);
    stage.commit();
    await stage.pass(50);
    expect(worker.profiles).to.eql([1, 2]);
    await stage.pass(100);
    expect([worker.at.step, worker.profiles, stage.timeline.revisions]).to.eql([1, [1], []]);
  });

  it('serves a sync once every worker has reached it, though newer steps keep coming', async () => {
    stage.add();
    stage.add({ takesMs: 200 });
    stage.commit();
    const isServed = stage.sync();
    await stage.pass(150);
    expect(isServed()).to.equal(false);
    stage.commit();
    await stage.pass(50);
    expect(isServed()).to.equal(true);
  });

  it('lets a quick worker wait for slow ones only once, and for half a second', async () => {
    for (let i = 0; i < 2; i++) stage.add({ takesMs: 3000 });
    const quick = stage.add();
    for (let i = 0; i < 3; i++) {
      stage.commit();
      await stage.pass(3000);
    }
    expect(quick.attempts).to.eql([
      [1, 500],
      [2, 3000],
      [3, 6000],
    ]);
  });

  it('keeps slots for quick workers, however many are known to be slow', async () => {
    for (let i = 0; i < 12; i++) stage.add({ takesMs: 1000 });
    stage.commit();
    await stage.pass(5000);
    const quick = stage.add({ at: stage.timeline.horizon });
    for (let i = 0; i < 2; i++) {
      stage.commit();
      await stage.pass(600);
    }
    expect(quick.attempts.map(([, time]) => time)).to.eql([5000, 5600]);
  });

  it('gives every worker its turn under steady writes', async () => {
    const workers = Array.from({ length: 6 }, (_, i) => stage.add({ takesMs: i < 2 ? 200 : 50 }));
    for (let i = 0; i < 40; i++) {
      stage.commit();
      await stage.pass(50);
    }
    const turns = workers.map(({ attempts }) => attempts.length);
    expect(Math.max(...turns) - Math.min(...turns)).to.be.at.most(3);
  });

  it('waits out a conflict, and rebuilds nobody', async () => {
    const worker = stage.add({ raises: () => (stage.clock.now() < 200 ? databaseError('40001') : undefined) });
    stage.commit();
    await stage.pass(400);
    expect(worker.attempts.map(([, time]) => time)).to.eql([0, 100, 200]);
    expect(stage.callsOf('send_back')).to.eql([]);
  });

  for (const [code, cause, from] of [
    ['22012', 'error', 2],
    ['AR001', 'limit', 2],
    ['55P03', 'lock', 1],
  ] as const) {
    it(`rebuilds those to blame for the cause "${cause}" as of step ${from}, and goes on with the rest`, async () => {
      const worker = stage.add({ suspects: [2] });
      worker.raises = (step) => (step === 2 && worker.has(2) ? databaseError(code) : undefined);
      for (let i = 0; i < 3; i++) stage.commit();
      await stage.pass();
      expect(stage.callsOf('send_back').map((values) => values!.slice(0, 4))).to.eql([[[2], cause, 1, from]]);
      expect([stepsOf(worker), worker.profiles]).to.eql([[1, 2, 2, 3], [1]]);
    });
  }

  it('stops at a gap, and rebuilds its readers from the present', async () => {
    const worker = stage.add({ suspects: [1, 2] });
    stage.commit();
    stage.commit(1, 'g');
    await stage.pass();
    expect(stepsOf(worker)).to.eql([1]);
    expect(stage.callsOf('send_back').map((values) => values!.slice(0, 4))).to.eql([[[1, 2], 'gap', 1, null]]);
    expect(stage.runtime.scheduler.all('lane')).to.eql([]);
  });

  it('merges workers only at one moment, and holds none of them for a newcomer that is far behind', async () => {
    const running = stage.add();
    for (let i = 0; i < 5; i++) stage.commit();
    await stage.pass();
    const newcomer = stage.add({ takesMs: 200 });
    let positions: number[] = [];
    const merge = () => Promise.resolve((positions = [newcomer.at.step, running.at.step]).length > 0);
    const met = stage.runtime.scheduler.meet(newcomer, [running], merge);
    await stage.pass(300);
    stage.commit();
    await stage.pass(2000);
    expect([await met, positions, running.attempts.at(-1)]).to.eql([true, [6, 6], [6, 300]]);
  });
});

describe('the wait before a retry', () => {
  function waits(failures: number, tookMs: number, mayBeMended = false) {
    const clock = new VirtualClock();
    const backoff = new Backoff(clock);
    return Array.from({ length: failures }, () => {
      clock.advance(tookMs);
      backoff.noteFailure(tookMs);
      const failedAt = clock.now();
      while (!backoff.isDue(mayBeMended)) clock.advance(250);
      return clock.now() - failedAt;
    });
  }

  it('grows with each failure, up to half a minute', () => {
    expect(waits(3, 0)).to.eql([500, 1000, 1500]);
    expect(waits(100, 0).at(-1)).to.equal(30_000);
  });

  it('is short once the cause may be gone, but keeps retries to a fifth of the time', () => {
    expect(waits(3, 0, true)).to.eql([250, 250, 250]);
    expect(waits(2, 10_000, true)).to.eql([50_000, 50_000]);
  });
});
