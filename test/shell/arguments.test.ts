import { expect } from 'chai';
import { parseAddress, parseCount } from '../../src/cli/core/arguments.js';
import { chooseUrl } from '../../src/cli/core/database.js';
import { describeError, redact } from '../../src/cli/core/errors.js';

describe('choosing the database', () => {
  it('prefers the option, then DATABASE_URL, then the PG* variables', () => {
    const env = { DATABASE_URL: 'postgres:///second', PGDATABASE: 'third' };
    expect(chooseUrl('postgres:///first', env)).to.equal('postgres:///first');
    expect(chooseUrl(undefined, env)).to.equal('postgres:///second');
    expect(chooseUrl(undefined, { ...env, DATABASE_URL: '' })).to.equal('postgres:///');
  });

  it('suggests --embedded when none is named', () => {
    expect(() => chooseUrl(undefined, { PGPASSWORD: 'x', PG_BINDIR: '/bin' })).to.throw('--embedded');
  });

  it('does not pass over an empty or malformed option', () => {
    for (const option of ['', 'host=db'])
      expect(() => chooseUrl(option, { PGDATABASE: 'other' })).to.throw('--database-url is not a PostgreSQL URL');
  });
});

describe('option values', () => {
  it('reads an address with or without a host', () => {
    expect(['9187', 'localhost:1', '[::1]:0'].map(parseAddress)).to.eql([
      { host: undefined, port: 9187 },
      { host: 'localhost', port: 1 },
      { host: '::1', port: 0 },
    ]);
    for (const text of ['', 'localhost', ':1', '65536']) expect(() => parseAddress(text), text).to.throw('Give a port');
  });

  it('takes only a positive whole number as a count', () => {
    expect(parseCount('12')).to.equal(12);
    for (const text of ['0', '-1', '1.5', 'two']) expect(() => parseCount(text), text).to.throw('whole number');
  });
});

describe('error messages', () => {
  it('hide passwords and leave JSON valid', () => {
    expect(redact('postgres://app:p@ss/w:rd@db/shop')).to.equal('postgres://app:***@db/shop');
    expect(redact(`postgres://db/shop?password=secret&x=1 or password='a b'`)).to.equal(
      'postgres://db/shop?password=***&x=1 or password=***',
    );
    expect(JSON.parse(redact(JSON.stringify({ url: 'http://db:1/', to: 'a@b', note: '"password=secret"' })))).to.eql({
      url: 'http://db:1/',
      to: 'a@b',
      note: '"password=***"',
    });
  });

  it('give the cause and remedy of a failure on several addresses', () => {
    const refused = Object.assign(new Error('refused'), { code: 'ECONNREFUSED' });
    expect(describeError(new AggregateError([refused]))).to.match(/^refused\nCheck the host and port/);
  });
});
