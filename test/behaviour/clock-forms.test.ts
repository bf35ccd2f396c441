import { checkCatalogue } from '../tools/catalogue.js';

const where = (condition: string) => `SELECT id FROM t WHERE ${condition}`;
const each = (values: string[], query: (value: string) => string) => ({ query: values.map(query) });
const WAITS = ["interval '1 hour'", "interval '90 min'", "interval '2 days'"];

describe('the ways of writing the clock', () => {
  checkCatalogue({
    'coalesce with now()': each(WAITS, (wait) => where(`coalesce(done, now()) - ts > ${wait}`)),
    'CASE with now()': where("CASE WHEN done IS NULL THEN now() ELSE done END > ts + interval '1 hour'"),
    'CASE between two windows': where(
      "ts > CASE k WHEN 0 THEN now() - interval '1 hour' WHEN 1 THEN now() - interval '2 hours' END",
    ),
    'least with now()': where('extract(epoch FROM least(done, now()) - ts) / 60 > 60'),
    'greatest with now()': where("ts + interval '5 hours' > greatest(done, now() + interval '3 hours')"),
    'an open-ended BETWEEN': where('now() BETWEEN ts AND coalesce(done, now())'),
    'a distance from now': each(['1800', '3600'], (seconds) =>
      where(`abs(extract(epoch FROM now() - ts)) < ${seconds}`),
    ),
    'a range that contains now':
      'SELECT id, 1 AS x FROM t WHERE period @> now() UNION ALL SELECT id, 2 FROM t WHERE NOT now() <@ period',
    'a range that ends now': each(WAITS, (wait) => where(`ts <@ tstzrange(now() - ${wait}, now(), '(]')`)),
    'ranges that overlap': where("NOT period && tstzrange(now() - interval '30 min', now())"),
    OVERLAPS: where("(ts, iv) OVERLAPS (now(), now() - interval '1 hour')"),
    'NOT OVERLAPS': where("NOT (ts, done) OVERLAPS (now() - interval '1 hour', now())"),
    'a short age': each(WAITS, (wait) => where(`age(now(), ts) > ${wait}`)),
    'a long age': where("age(now(), ts) > interval '1 month'"),
    'an age in seconds': each(['3600', '2700000'], (seconds) =>
      where(`extract(epoch FROM age(now(), ts)) > ${seconds}`),
    ),
    'an age in years': where('extract(year FROM age(now(), d)) < 1'),
    'rounded hours': where('round(extract(epoch FROM now() - ts) / 3600.0, 1) > 2.1'),
    'a truncated interval': where("date_trunc('hour', now() - ts) > interval '1 hour'"),
    'a divided interval': where("(now() - ts) / 2 > interval '1 hour'"),
    'milliseconds since 1970': where('extract(epoch FROM ts) * 1000 > extract(epoch FROM now()) * 1000 - 3600000'),
    'a subquery around now()': where("ts > (SELECT now() - interval '1 hour')"),
    'a bound named by VALUES':
      "WITH p (since) AS (VALUES (now() - interval '1 hour')) SELECT id FROM t, p WHERE ts > since",
    'a window from a table of settings': where("ts > now() - (SELECT lim * interval '1 hour' FROM dim WHERE no = 0)"),
    'the silence of another table': where("now() - (SELECT max(ts) FROM u) > interval '1 hour'"),
    'a window for each outer row': where('EXISTS (SELECT FROM u WHERE u.k = t.k AND u.ts > now() - t.iv)'),
    'a window for each row of an outer join': `SELECT name, count(id) AS n FROM dim
      LEFT JOIN t ON name = s AND ts > now() - lim * interval '1 hour'
       GROUP BY name`,
    'a follow-up that has happened by now': where(
      "NOT EXISTS (SELECT FROM u WHERE u.k = t.k AND u.ts BETWEEN t.ts AND least(now(), t.ts + interval '1 hour'))",
    ),
    'no follow-up to a recent row': where(
      "ts > now() - interval '2 hours' AND NOT EXISTS (SELECT FROM u WHERE u.k = t.k AND u.ts > t.ts)",
    ),
    'the longest and shortest wait':
      'SELECT k, min(now() - ts) AS least FROM t GROUP BY k HAVING max(extract(epoch FROM now() - ts)) > 12000',
    'an order by age': 'SELECT id FROM t ORDER BY now() - ts DESC, id LIMIT 3',
    'distinct ages': 'SELECT DISTINCT k, now() - ts AS age FROM t ORDER BY 2, 1 LIMIT 4',
    'ages under UNION ALL': `SELECT * FROM (SELECT id, now() - ts AS age FROM t
                                            UNION ALL SELECT id, now() - done FROM u) AS x
       WHERE age > interval '1 hour'`,
    'ages under an outer join': `SELECT id, idle FROM t LEFT JOIN (
      SELECT k, now() - max(ts) AS idle FROM u GROUP BY k) AS x USING (k)
       WHERE idle > interval '1 hour' OR idle IS NULL`,
    'now() as the next row': `SELECT id FROM (
      SELECT id, lead(ts, 1, now()) OVER (PARTITION BY k ORDER BY ts, id) - ts AS gap FROM t) AS x
       WHERE gap > interval '1 hour'`,
    'a series of recent hours': `SELECT h, count(id) AS n
      FROM generate_series(date_trunc('hour', now()) - interval '5 hours', date_trunc('hour', now()),
                           interval '1 hour') AS h
      LEFT JOIN t ON date_trunc('hour', ts) = h GROUP BY h`,
    'a series of recent days': `SELECT h, count(id) AS n
      FROM generate_series(current_date - 3, current_date, interval '1 day') AS h
       LEFT JOIN t ON d = h::date GROUP BY h`,
    'an aggregate of the date alone': 'SELECT k, max(current_date) AS today FROM t GROUP BY k',
    'a total of ages, which never rests': {
      query: "SELECT k FROM t GROUP BY k HAVING sum(now() - ts) > interval '3 hours'",
      reruns: true,
    },
  });
});
