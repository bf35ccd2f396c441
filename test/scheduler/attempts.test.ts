import { expect } from 'chai';
import { Attempts } from '../../src/upkeep/attempts.js';
import { VirtualClock } from './stage.js';

describe('a family that has not moved to its new plan', () => {
  /** The seconds at which it is tried, when it is looked at every five. */
  function tries(hasPlan: boolean, groupingAt: (second: number) => string = () => 'a') {
    const clock = new VirtualClock();
    const [attempts, seconds] = [new Attempts(clock), [] as number[]];
    for (let second = 0; second < 100; second += 5, clock.advance(5000)) {
      if (attempts.isRetryDue('family', groupingAt(second)) === false) continue;
      attempts.note('family', groupingAt(second));
      if (!hasPlan) attempts.giveUp('family');
      seconds.push(second);
    }
    return seconds;
  }

  it('is tried again, ever more rarely', () => {
    expect(tries(true)).to.eql([0, 10, 25, 50, 95]);
  });

  it('waits for its profiles to change, if it has no plan', () => {
    expect(tries(false, (second) => (second < 60 ? 'a' : 'b'))).to.eql([0, 60]);
  });
});
