import { expect } from 'chai';
import { CompileError, type Ksql, ksql } from './reference-ksql.js';
import { aggregate, classifier, column, matchNumber } from './reference-navigation.js';
import { count, isToken, ref, total } from './reference-occurrences.js';
import { either, exclude, label, type Pattern, permute, repeat, sequence, variablesOf } from './reference-pattern.js';
import { type Recognize, recognize, SkipError } from './reference-recognize.js';
import { binary, numeric, type Row } from './reference-values.js';
import { LOOSE_STAYS, NASDAQ, RFID, SIGMOD, STAYS, tokensOf, W_SHAPES } from './samples.js';

describe('the reference for MATCH_RECOGNIZE', () => {
  /** A letter satisfies the variable of its name, and X takes anything. Gives each output row's measures. */
  function run(pattern: Pattern, letters: string, options: Partial<Recognize> = {}) {
    const define = Object.fromEntries(
      variablesOf(pattern)
        .filter((name) => name !== 'X')
        .map((name) => [name, binary(column('c'), '=', name.toLowerCase())]),
    );
    const query = {
      orderBy: 'n',
      measures: { from: column('n', { end: 'FIRST' }), to: column('n') },
      pattern,
      define,
      ...options,
    };
    const rows = [...letters].map((c, i) => ({ n: i + 1, c, v: i + 5 }));
    return recognize(query, rows)
      .map(({ data }) =>
        Object.keys(query.measures)
          .map((name) => data[name] ?? '_')
          .join('-'),
      )
      .join(' ');
  }
  const classified = { allRows: '', measures: { c: classifier() } } as const;

  it('follows the order of preference', () => {
    expect(run(sequence(repeat(repeat('A', 0, 1), 2), 'B'), 'abb')).to.equal('1-2 3-3');
    expect(run(repeat('A', 2, 2), 'aaaaa')).to.equal('1-2 3-4');
    expect(run(sequence('A', repeat('X', 0, Infinity, true), 'B'), 'abab')).to.equal('1-2 3-4');
    expect(run(sequence('A', repeat('X', 0), 'B'), 'abab')).to.equal('1-4');
    expect(run(either('A', sequence('A', 'B')), 'ab')).to.equal('1-1');
    expect(run(repeat(either(repeat('B', 0, 1), 'A'), 0), 'ba')).to.equal('1-1 _-_');
    expect(run(permute('B', 'X', 'A'), 'aab', classified)).to.equal('X A B');
    expect(run(either(sequence({ kind: '^' }, 'A'), sequence('A', { kind: '$' })), 'aaa')).to.equal('1-1 3-3');
    expect(run(repeat('A', 1), 'aaaaa', { within: 2 })).to.equal('1-3 4-5');
  });

  it('gives all rows', () => {
    const measures = {
      m: matchNumber,
      n: aggregate('COUNT', '*'),
      all: aggregate('COUNT', '*', { semantics: 'FINAL' }),
    };
    expect(
      run(repeat('A', 1), 'aaa', { allRows: '', measures: { v: column('v', { end: 'FIRST', offset: 1 }) } }),
    ).to.equal('_ 6 6');
    expect(run(repeat('A', 0), 'baa', { allRows: '', measures })).to.equal('1-0-0 2-1-2 2-2-2');
    expect(run(repeat('A', 0), 'baa', { allRows: 'OMIT EMPTY MATCHES', measures })).to.equal('2-1-2 2-2-2');
    expect(run(sequence('A', 'B'), 'abc', { allRows: 'WITH UNMATCHED ROWS', skip: 'TO NEXT ROW', measures })).to.equal(
      '1-1-2 1-2-2 _-_-_',
    );
    expect(run(sequence('A', exclude('B'), 'C'), 'abc', { allRows: '', measures })).to.equal('1-1-3 1-3-3');
  });

  it('skips', () => {
    const pattern = sequence('X', repeat('A', 1, 2), repeat('B', 0, 1));
    expect(run(pattern, 'aaaa', { skip: { to: 'FIRST', of: 'A' } })).to.equal('1-3 2-4 3-4');
    expect(run(pattern, 'aaaa', { skip: { to: '', of: 'U' }, subsets: { U: ['A', 'B'] } })).to.equal('1-3 3-4');
    for (const of of ['X', 'B']) expect(() => run(pattern, 'aaaa', { skip: { to: 'LAST', of } })).to.throw(SkipError);
  });
});

describe('the reference for K*SQL', () => {
  const run = (query: Ksql, rows: Row[]) => ksql(query, rows).map(({ data }) => data);
  const tags = (names: Record<string, string>) =>
    Object.entries(names).flatMap(([name, tag]) => [
      isToken(`Op${name}`, 'open', tag),
      isToken(`Cl${name}`, 'close', tag),
    ]);

  it('finds lab time without decontamination', () => {
    const lab_secs = total('SUM', binary(ref('R.LAST(L).ts'), '-', ref('R.FIRST(L).ts')));
    const query = (...barred: string[]): Ksql => ({
      select: {
        badgeID: ref('badgeID'),
        visits: count('R'),
        lab_secs,
        span_secs: binary(ref('LAST(R).LAST(L).ts'), '-', ref('FIRST(R).FIRST(L).ts')),
      },
      partitionBy: 'badgeid',
      orderBy: 'ts',
      pattern: sequence(repeat(label('R', repeat('L', 1), repeat('O', 0)), 1), 'X'),
      conjuncts: [
        binary(ref('L.room'), '=', 'Lab'),
        ...barred.map((room) => binary(ref('O.room'), '<>', room)),
        binary(ref('X.room'), '=', 'Exit'),
        binary(lab_secs, '>', 3600),
      ],
    });
    expect(run(query('Decontamination', 'Lab', 'Exit'), RFID)).to.have.deep.members(STAYS);
    expect(run(query('Decontamination'), RFID)).to.have.deep.members(LOOSE_STAYS);
    expect(() => run({ ...query(), conjuncts: [binary(ref('L.ts'), '<', ref('LAST(X).ts'))] }, RFID)).to.throw(
      CompileError,
    );
  });

  it('finds articles by their second author', () => {
    const any = repeat('E', 0);
    const query: Ksql = {
      select: { title: ref('Title.token'), from: ref('OpArt.idx'), to: ref('ClArt.idx') },
      orderBy: 'idx',
      pattern: sequence(
        'OpArt',
        'OpTitl',
        'Title',
        'ClTitl',
        any,
        'OpAuths',
        any,
        'OpAu',
        'Pos',
        'Author',
        'ClAu',
        any,
        'ClAuths',
        'ClArt',
      ),
      elements: ['E'],
      conjuncts: [
        ...tags({ Art: 'article', Titl: 'title', Auths: 'authors', Au: 'author' }),
        isToken('Pos', 'attribute', 'position', '01'),
        binary(ref('Author.token'), '=', 'Author Z'),
      ],
    };
    expect(run(query, tokensOf(SIGMOD))).to.eql([
      { title: 'Alpha', from: 10, to: 34 },
      { title: 'Gamma', from: 56, to: 76 },
    ]);
  });

  it('finds W shapes', () => {
    const ticks = (name: string, price: string) =>
      repeat(label(name, 'OpSt', 'Sym', 'Date', 'OpP', price, 'ClP', 'OpV', 'Volume', 'ClV', 'ClSt'), 1);
    const moves = (name: string, operator: '<' | '>', price: string) =>
      binary(numeric(ref(`Z.${name}.${price}.token`)), operator, numeric(ref(`Z.PREV(${name}).${price}.token`)));
    const query: Ksql = {
      select: {
        symbol: ref('FIRST(Z).FIRST(X).Sym.value'),
        from_date: ref('FIRST(Z).FIRST(X).Date.value'),
        to_date: ref('LAST(Z).LAST(Y).Date.value'),
        bottom1: ref('FIRST(Z).LAST(X).Price1.token'),
        bottom2: ref('LAST(Z).LAST(X).Price1.token'),
      },
      partitionBy: { path: 'Z.X.Sym.value', element: 'Stock', position: 1 },
      orderBy: 'idx',
      pattern: repeat(label('Z', ticks('X', 'Price1'), ticks('Y', 'Price2')), 2, 2),
      conjuncts: [
        ...tags({ St: 'Stock', P: 'price', V: 'volume' }),
        binary(numeric(ref('Volume.token')), '>=', 100),
        moves('X', '<', 'Price1'),
        moves('Y', '>', 'Price2'),
      ],
    };
    expect(run(query, tokensOf(NASDAQ))).to.have.deep.members(W_SHAPES);
  });
});
