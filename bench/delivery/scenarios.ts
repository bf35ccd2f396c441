import { addDestination, awaitDeliveries, type NewDestination, subscribe } from '../../src/delivery/index.js';
import { Receiver } from '../../test/delivery/receiver.js';
import type { Bench } from '../harness/bench.js';
import { figure, milliseconds, ratio, type Scenario } from '../harness/figures.js';
import type { Lab } from '../harness/lab.js';
import { elapsed, interleave, median } from '../harness/timing.js';

const ROWS_PER_TURN = 25;
const HANGING = 5;
const BURST = 20_000;

/** A running engine with one profile that every row matches. */
async function labWith(bench: Bench, destinations: Omit<NewDestination, 'name'>[]): Promise<Lab> {
  const lab = await bench.lab();
  await lab.sql('CREATE TABLE wires (id bigserial PRIMARY KEY, account integer, amount numeric)');
  await lab.watch([{ name: 'wire', query: 'SELECT id, account, amount FROM wires WHERE amount > 0' }]);
  for (const [i, destination] of destinations.entries())
    await addDestination(lab.url, { name: `destination ${i}`, ...destination });
  return lab;
}

function insert(rows: number): string {
  return `INSERT INTO wires (account, amount) SELECT i % 1000, i * 1.25 FROM generate_series(1, ${rows}) AS i`;
}

async function withReceivers<T>(count: number, work: (receivers: Receiver[]) => Promise<T>): Promise<T> {
  const receivers = await Promise.all(Array.from({ length: count }, () => new Receiver().start()));
  return work(receivers).finally(() => receivers.forEach((receiver) => receiver.stop()));
}

export const deliveryLatency: Scenario = {
  title: 'One row, from INSERT to its receiver',
  method:
    `Each run is the median of ${ROWS_PER_TURN} rows, inserted and awaited one at a time. ` +
    `The receivers are on loopback.`,
  run: (bench) =>
    withReceivers(3, async ([alone, crowded, hanging]) => {
      hanging.respond = () => undefined;
      const turn = (lab: Lab, arrival: () => Promise<unknown>) => async (): Promise<{ ms: number }> => {
        const times: number[] = [];
        while (times.length < ROWS_PER_TURN) times.push(await elapsed(() => lab.sql(insert(1)).then(arrival)));
        return { ms: median(times) };
      };
      const next =
        (receiver: Receiver, seen = 0) =>
        () =>
          receiver.received(++seen);
      const [plain, read] = [await labWith(bench, []), await labWith(bench, [])];
      const events = await subscribe(read.url);
      const { sync, iterator, webhook, beside } = await interleave({
        sync: turn(plain, () => plain.sync()),
        iterator: turn(read, () => events.next()),
        webhook: turn(await labWith(bench, [{ url: alone.url }]), next(alone)),
        beside: turn(
          await labWith(bench, [
            { url: crowded.url },
            ...Array.from({ length: HANGING }, () => ({ url: hanging.url })),
          ]),
          next(crowded),
        ),
      });
      await events.return();
      // The engines go before their receivers, or they would report the loss.
      await bench.clear();
      return [
        milliseconds('until argus.sync returns, with no destination', sync.ms),
        milliseconds('until the iterator yields', iterator.ms),
        milliseconds('until a signed webhook arrives', webhook.ms),
        milliseconds(`the same, beside ${HANGING} destinations that hang`, beside.ms),
        ratio('webhook against sync', webhook.ms, sync.ms),
      ];
    }),
};

export const deliveryThroughput: Scenario = {
  title: `A burst of ${BURST.toLocaleString('en')} alerts`,
  method:
    'One INSERT, timed until every message is recorded as delivered, after one row to warm up. ' +
    'The receivers are on loopback and share the cores.',
  run: (bench) =>
    withReceivers(1, async ([receiver]) => {
      const rows = bench.scaled(BURST);
      const deliver = async (settings: Partial<NewDestination>, messages: number): Promise<[Lab, number]> => {
        const lab = await labWith(bench, [{ url: receiver.url, ...settings }]);
        const burst = (count: number): Promise<void> => lab.time(insert(count)).then(() => awaitDeliveries(lab.url));
        await burst(1);
        const ms = await elapsed(() => burst(rows));
        const delivered = await lab.value<number>(
          `SELECT count(*)::integer - 1 FROM argus.deliveries WHERE state = 'delivered'`,
        );
        if (delivered !== messages) throw new Error(`${delivered} messages were delivered, and not ${messages}.`);
        await lab.stop();
        return [lab, ms];
      };
      const perSecond = (label: string, ms: number) => figure(label, (1000 * rows) / ms, 'alerts/s');
      const [lab, webhooks] = await deliver({}, rows);
      let read = 0;
      const reading = await elapsed(async () => {
        for await (const { seq } of await subscribe(lab.url, { consumer: 'reader', after: 1, follow: false }))
          read = seq - 1;
      });
      if (read !== rows) throw new Error(`The iterator read ${read} events of ${rows}.`);
      return [
        perSecond('signed webhooks, a request each', webhooks),
        perSecond('the same, with a cooldown', (await deliver({ cooldown: '1 hour' }, rows))[1]),
        perSecond("in Alertmanager's format, to a stand-in", (await deliver({ kind: 'alertmanager' }, rows))[1]),
        milliseconds('as one summary', (await deliver({ storm: 1 }, 1))[1]),
        perSecond('read from history by a named consumer', reading),
      ];
    }),
};
