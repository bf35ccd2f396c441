import type { Demo, DemoRound } from './demo.js';

const DAYS = 20;

const SCHEMA = `
  CREATE TABLE transfers (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    type_code     integer NOT NULL,
    tran_date     date NOT NULL,
    amount        numeric(14, 2) NOT NULL,
    sbank_aba     integer NOT NULL,
    orig_account  integer NOT NULL,
    rbank_aba     integer NOT NULL,
    benef_account integer NOT NULL
  );

  -- The needles. The last chain is too slow at its third hop, and must raise no chain alert.
  CREATE TABLE planted (day integer, amount numeric, sender integer, receiver integer);
  INSERT INTO planted VALUES
    (2, 2400000, 11017, 52230), (4, 1500000, 52230, 73411), (7, 1500000, 73411, 90008),
    (9, 5100000, 20442, 61375), (10, 4900000, 61375, 34129), (16, 4900000, 34129, 87764),
    (3, 1800000, 45001, 18206), (5, 1200000, 18206, 66093), (19, 1200000, 66093, 29550);
  INSERT INTO planted SELECT 12, 9900 - 10 * n, 77123, 40000 + n FROM generate_series(1, 4) AS n;
  SELECT setseed(0.4)`;

const ONE_DAY = `
  INSERT INTO transfers (type_code, tran_date, amount, sbank_aba, orig_account, rbank_aba, benef_account)
  SELECT 1000, date '2026-01-01' + ($1::integer - 1), amount, sender % 500, sender, receiver % 500, receiver
  FROM (SELECT exp(3 + 10 * random())::numeric, floor(1e5 * random())::integer, floor(1e5 * random())::integer
        FROM generate_series(1, 5000)
        UNION ALL
        SELECT amount, sender, receiver FROM planted WHERE day = $1) AS wires (amount, sender, receiver)`;

/** Generated wire transfers, and the laundering chain that is Example 4 of Chun Jin's ARGUS. */
export const wires: Demo = {
  introduction: `Replaying ${DAYS} days of generated wire transfers, with a few suspicious ones planted among them.`,
  schema: SCHEMA,
  profiles: [
    {
      name: 'large_wire',
      description: 'a transfer of more than two million',
      query: `
  SELECT id, amount FROM transfers WHERE amount > 2000000`,
    },
    {
      name: 'structuring',
      description: 'three or more transfers just under 10,000 from one account in a day',
      query: `
  SELECT orig_account, tran_date, count(*) AS wires, sum(amount) AS total
  FROM transfers WHERE amount BETWEEN 9000 AND 9999.99
  GROUP BY orig_account, tran_date HAVING count(*) >= 3`,
    },
    {
      name: 'laundering_chain',
      description: 'over half of a large transfer moves on through an intermediate bank, each hop within ten days',
      query: `
  SELECT r1.id AS first_hop, r2.id AS second_hop, r3.id AS third_hop, r1.amount
  FROM transfers r1, transfers r2, transfers r3
  WHERE r1.type_code = 1000 AND r2.type_code = 1000 AND r3.type_code = 1000
    AND r1.amount > 1000000
    AND r1.rbank_aba = r2.sbank_aba AND r1.benef_account = r2.orig_account
    AND r2.amount > 0.5 * r1.amount
    AND r1.tran_date <= r2.tran_date AND r2.tran_date <= r1.tran_date + 10
    AND r2.rbank_aba = r3.sbank_aba AND r2.benef_account = r3.orig_account
    AND r2.amount = r3.amount
    AND r2.tran_date <= r3.tran_date AND r3.tran_date <= r2.tran_date + 10`,
    },
  ],
  *batches(): Iterable<DemoRound> {
    for (let day = 1; day <= DAYS; day++)
      yield { label: `day ${String(day).padStart(2)}`, statement: { text: ONE_DAY, values: [day] } };
  },
};
