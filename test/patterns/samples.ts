// The inputs of K*SQL's three classic queries.
import type { Row } from './reference-values.js';

const READINGS = {
  26: '0 Lab, 1000 Lab, 2000 Lab, 2100 Room2, 2200 Room12, 3000 Lab, 4700 Lab, 4800 Room7, 4900 Exit',
  2: '10 Lab, 4010 Lab, 4100 Decontamination, 4200 Exit',
  5: '20 Lab, 3620 Lab, 3700 Exit',
  7: '30 Lab, 5030 Lab, 5100 Decontamination, 5200 Lab, 8900 Lab, 9000 Exit',
  9: '0 Lab, 4000 Lab, 4100 Room2, 4200 Lab, 4300 Lab, 4400 Exit',
  11: '0 Lab, 2000 Lab, 2100 Exit, 3000 Lab, 5000 Lab, 5100 Exit',
};

export const RFID: Row[] = Object.entries(READINGS).flatMap(([badge, readings]) =>
  readings
    .split(', ')
    .map((reading) => ({ badgeid: Number(badge), ts: parseInt(reading), room: reading.split(' ')[1] })),
);

const stay = (badgeid: number, visits: number, lab_secs: number, span_secs: number) => ({
  badgeid,
  visits,
  lab_secs,
  span_secs,
});
export const STAYS = [stay(26, 2, 3700, 4700), stay(7, 1, 3700, 3700), stay(9, 2, 4100, 4300)];
/** When O may take any room but Decontamination. */
export const LOOSE_STAYS = [
  stay(26, 2, 3700, 4700),
  stay(7, 1, 3700, 3700),
  stay(9, 1, 4000, 4000),
  stay(11, 2, 4000, 5000),
];

function article(title: string, page: number, ...authors: string[]) {
  const list = authors.map((name, i) => `<author position="0${i}">${name}</author>`).join('');
  const pages = `<initPage>${page}</initPage><endPage>${page + 9}</endPage>`;
  return `<article><title>${title}</title>${pages}<authors>\n  ${list}\n</authors></article>`;
}

export const SIGMOD = `<SigmodRecord><issue><volume>11</volume><number>1</number><articles>
${article('Alpha', 0, 'Author A', 'Author Z', 'Author B')}
${article('Beta', 10, 'Author Z', 'Author A')}
${article('Gamma', 20, 'Author B', ' Author Z ')}
</articles></issue></SigmodRecord>`;

const PRICES = { YHOO: [20, 18, 16, 19, 15, 17, 21, 20], ORCL: [11, 9, 10, 8, 12, 7], MSFT: [30, 28, 29, 27, 31, 30] };

const ticks = PRICES.YHOO.flatMap((_, day) =>
  Object.entries(PRICES)
    .filter(([, prices]) => day < prices.length)
    .map(
      ([symbol, prices]) =>
        `<Stock symbol="${symbol}" date="d${day + 1}"><price>${prices[day]}</price>` +
        `<volume>${symbol === 'MSFT' && day === 3 ? 50 : 500}</volume></Stock>`,
    ),
);
export const NASDAQ = `<Stocks>${ticks.join('\n')}</Stocks>`;

export const W_SHAPES = [
  { symbol: 'YHOO', from_date: 'd2', to_date: 'd7', bottom1: '16', bottom2: '15' },
  { symbol: 'ORCL', from_date: 'd2', to_date: 'd5', bottom1: '9', bottom2: '8' },
];

/** The tokens of XML that has no entities, comments or empty tags, found without the loader. */
export function tokensOf(xml: string, firstIdx = 1): Row[] {
  const tokens = [...xml.matchAll(/<(\/?)(\w+)([^>]*)>|[^<]+/g)].flatMap(([text, slash, name, attributes]) => {
    if (!name) return text.trim() ? [['text', text.trim(), text.trim()]] : [];
    return [
      [slash ? 'close' : 'open', name, `<${slash}${name}>`],
      ...[...attributes.matchAll(/(\w+)="(.*?)"/g)].map(([, key, value]) => ['attr', key, value]),
    ];
  });
  return tokens.map(([type, token, value], i) => ({ idx: firstIdx + i, type, token, value }));
}
