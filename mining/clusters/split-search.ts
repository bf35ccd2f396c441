// Finds whether a graph that has lost some vertices has fallen apart, without walking all of it.

interface Search {
  readonly members: number[];
  /** The members whose neighbours have not been looked at, from position `next`. */
  readonly frontier: number[];
  next: number;
  joined: boolean;
}

/**
 * The pieces that hold the seeds, but for one.
 * A search spreads from each seed in turn, and searches that meet become one.
 * It ends when only one is still spreading, so the largest piece is seldom walked.
 */
export function piecesCutOff(seeds: readonly number[], neighboursOf: (vertex: number) => number[]): number[][] {
  let spreading = seeds.map((seed): Search => ({ members: [seed], frontier: [seed], next: 0, joined: false }));
  const owners = new Map(seeds.map((seed, i) => [seed, spreading[i]]));
  const pieces: number[][] = [];
  let left = spreading.length;
  const join = (a: Search, b: Search): Search => {
    const [larger, smaller] = a.members.length >= b.members.length ? [a, b] : [b, a];
    for (const member of smaller.members) owners.set(member, larger);
    for (const member of smaller.members) larger.members.push(member);
    for (const member of smaller.frontier.slice(smaller.next)) larger.frontier.push(member);
    smaller.joined = true;
    left--;
    return larger;
  };
  const isSpreading = ({ joined, next, frontier }: Search): boolean => !joined && next < frontier.length;
  while (left > 1) {
    for (let search of spreading) {
      if (left <= 1 || !isSpreading(search)) continue;
      for (const vertex of neighboursOf(search.frontier[search.next++])) {
        const owner = owners.get(vertex);
        if (owner === search) continue;
        if (owner) {
          search = join(search, owner);
        } else {
          owners.set(vertex, search);
          search.members.push(vertex);
          search.frontier.push(vertex);
        }
      }
      if (!isSpreading(search) && left-- > 1) pieces.push(search.members);
    }
    spreading = spreading.filter(isSpreading);
  }
  return pieces;
}
