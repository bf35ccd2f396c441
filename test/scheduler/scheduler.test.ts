import { expect } from 'chai';
import pg from 'pg';
import { Backoff } from '../../src/scheduler/backoff.js';
import { Patience } from '../../src/scheduler/patience.js';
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

  it('does not make a worker queue behind slow ones for the turn in which it shed a culprit', async () => {
    for (let i = 0; i < 4; i++) stage.runtime.scheduler.add(stage.add({ takesMs: 10_000 }), true);
    const worker = stage.add({ takesMs: 600, suspects: [2] });
    worker.raises = () => (worker.has(2) ? databaseError('22012') : undefined);
    stage.commit();
    await stage.pass(700);
    expect(worker.attempts.map(([, time]) => time)).to.eql([0, 600]);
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

  it('warns of a trouble that should pass once it has lasted for half a minute', async () => {
    stage.add({ takesMs: 5000, raises: () => databaseError('53100') });
    stage.commit();
    await stage.pass(30_000);
    expect(stage.warnings).to.eql([]);
    await stage.pass(10_000);
    expect(stage.warnings).to.eql(['a step keeps failing, and its alerts are waiting']);
  });

  it('rebuilds only the edited profile if its edit is refused', async () => {
    const worker = stage.add({ suspects: [1, 2] });
    stage.refuses = (text) => (text.includes('apply_revisions') ? databaseError('P0001') : undefined);
    stage.edit(2);
    await stage.pass();
    expect(worker.profiles).to.eql([1]);
  });

  it('keeps the backlog of those that are rebuilt for an error after their step was committed', async () => {
    const worker = stage.add({ suspects: [1, 2] });
    worker.raises = (step) => {
      worker.at = { step, clock: 0 };
      return databaseError('22012');
    };
    for (let i = 0; i < 3; i++) stage.commit();
    await stage.pass();
    expect(stage.callsOf('send_back').map((values) => values!.slice(0, 4))).to.eql([[[1, 2], 'error', 1, 1]]);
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

  for (const [title, isNewcomerSlow] of [
    ['the newcomer', true],
    ['another of them', false],
  ] as const) {
    it(`gives a merge up, rather than keep a worker waiting for a long turn of ${title}`, async () => {
      const [quick, other] = [
        stage.add({ sources: [1, 3] }),
        stage.add({ sources: [2], takesMs: isNewcomerSlow ? 200 : 9000 }),
      ];
      const newcomer = stage.add({ sources: [3], takesMs: isNewcomerSlow ? 9000 : 0 });
      stage.commit(2);
      await stage.pass(100);
      const met = stage.runtime.scheduler.meet(newcomer, [quick, other], () => Promise.resolve(true));
      await stage.pass();
      stage.commit(3);
      await stage.pass(300);
      stage.commit(1);
      await stage.pass(1000);
      expect(quick.at.step).to.equal(3);
      await stage.pass(9000);
      expect(await met).to.equal(false);
    });
  }
});

describe('the patience with a statement', () => {
  it('stays under a second for a full stride, however crowded the cores are', () => {
    expect([1, 8].map((crowding) => new Patience().forStep(50_000, crowding))).to.eql([900, 900]);
  });

  it('grows after a slow step that was nobody’s fault, until a step is quick again', () => {
    const patience = new Patience();
    patience.noteInnocent(30_000, 10_000);
    patience.noteStep(30_000, 10_000);
    expect(patience.forStep(30_000, 1)).to.equal(20_000);
    patience.noteStep(30_000, 200);
    expect(patience.forStep(30_000, 1)).to.equal(840);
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
