// One selective profile for each operator. A longer history has more days, not busier ones, so the
// size of a change's effect stays the same and any growth in time is the operator's own.

const NEXT_HOP = 'b.orig_account = a.benef_account AND b.tran_date = a.tran_date';
const LARGE = 'a.amount > 2000000';
const BY_BANK_AND_DAY = 'FROM transfers GROUP BY sbank_aba, tran_date';
const SENDERS = 'SELECT orig_account, tran_date FROM transfers WHERE amount > 1000000';
const RECEIVERS = 'SELECT benef_account, tran_date FROM transfers WHERE amount > 500000';

export const OPERATORS: Record<string, string> = {
  filter: `SELECT id, amount FROM transfers a WHERE ${LARGE}`,
  join: `SELECT a.id, b.id AS next FROM transfers a JOIN transfers b ON ${NEXT_HOP} WHERE ${LARGE}`,
  'LEFT JOIN': `SELECT a.id, b.id AS next FROM transfers a LEFT JOIN transfers b ON ${NEXT_HOP} WHERE ${LARGE}`,
  'FULL JOIN': `SELECT a.id, b.id AS next FROM (SELECT * FROM transfers WHERE amount > 2000000) a
                FULL JOIN (SELECT * FROM transfers WHERE amount > 1000000) b ON ${NEXT_HOP}`,
  EXISTS: `SELECT id FROM transfers a WHERE ${LARGE} AND EXISTS (SELECT FROM transfers b WHERE ${NEXT_HOP})`,
  'NOT EXISTS': `SELECT id FROM transfers a WHERE ${LARGE} AND NOT EXISTS (SELECT FROM transfers b WHERE ${NEXT_HOP})`,
  'NOT IN': `SELECT id FROM transfers a WHERE ${LARGE}
    AND benef_account NOT IN (SELECT orig_account FROM transfers WHERE amount > 500000)`,
  'scalar subquery': `SELECT id FROM transfers a WHERE ${LARGE}
                      AND amount > (SELECT 0.9 * max(amount) FROM transfers WHERE type_code = 1000)`,
  'set-returning function': `SELECT id, word FROM transfers a, LATERAL unnest(string_to_array(memo, ' ')) AS word
    WHERE ${LARGE}`,
  'sum and count': `SELECT sbank_aba, tran_date, sum(amount), count(*) ${BY_BANK_AND_DAY} HAVING sum(amount) > 5000000`,
  'min and max':
    'SELECT sbank_aba, min(amount), max(amount) FROM transfers GROUP BY sbank_aba HAVING max(amount) > 5000000',
  'count(DISTINCT)': `SELECT sbank_aba, tran_date, count(DISTINCT country) ${BY_BANK_AND_DAY}
    HAVING count(DISTINCT country) > 24`,
  percentile: `SELECT sbank_aba, tran_date ${BY_BANK_AND_DAY} HAVING percentile_disc(0.5) WITHIN
    GROUP (ORDER BY amount) > 25000`,
  ROLLUP:
    'SELECT country, type_code, sum(amount) FROM transfers GROUP BY ROLLUP (country, type_code) ' +
    'HAVING sum(amount) > 50000000',
  DISTINCT: 'SELECT DISTINCT country, type_code FROM transfers',
  'DISTINCT ON': 'SELECT DISTINCT ON (sbank_aba) sbank_aba, id FROM transfers ORDER BY sbank_aba, amount DESC, id',
  UNION: `${SENDERS} UNION ${RECEIVERS}`,
  INTERSECT: `${SENDERS} INTERSECT ${RECEIVERS}`,
  EXCEPT: `${SENDERS} EXCEPT ${RECEIVERS}`,
  'ORDER BY with LIMIT': 'SELECT id, amount FROM transfers ORDER BY amount DESC, id LIMIT 10',
  'top three of each group': `SELECT id, place FROM (
    SELECT id, row_number() OVER (PARTITION BY country ORDER BY amount DESC, id) AS place FROM transfers) t
                              WHERE place <= 3`,
  'window over a partition': `SELECT id FROM (
    SELECT id, amount, sum(amount) OVER (PARTITION BY sbank_aba, tran_date) AS total FROM transfers) t
                              WHERE amount > 0.9 * total AND total > 1000000`,
  lag: `SELECT id FROM (SELECT id, amount - lag(amount) OVER (PARTITION BY sbank_aba ORDER BY id) AS jump
                        FROM transfers) t WHERE jump > 2000000`,
  'bounded frame': `SELECT id FROM (
    SELECT id, sum(amount) OVER (PARTITION BY sbank_aba ORDER BY id ROWS 3 PRECEDING) AS recent FROM transfers) t
                    WHERE recent > 5000000`,
  'the clock': `SELECT orig_account, count(*) FROM transfers WHERE tran_date > now() - interval '100 years'
    AND amount > 500000
                GROUP BY orig_account HAVING count(*) >= 2`,
};
