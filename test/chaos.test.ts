import { runChaos } from './chaos/chaos.js';

describe('under crashes and cut connections', () => {
  it('alerts equal the query, and no event is lost or repeated', () => runChaos(1, 12)).timeout(180_000);
});
