import { runChaos } from './chaos/chaos.js';

describe('under crashes, and cut and silent connections', () => {
  it('alerts equal the query, and no event is lost or repeated', () => runChaos(1, 10)).timeout(180_000);
});
