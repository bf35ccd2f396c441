const WHOLE = new Intl.NumberFormat();
const ROUGH = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 2 });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

type Units = readonly (readonly [name: string, size: number])[];

const TIMES: Units = [
  ['µs', 0.001],
  ['ms', 1],
  ['s', 1000],
  ['min', 60_000],
  ['h', 3_600_000],
  ['d', 86_400_000],
];
const SIZES: Units = [
  ['B', 1],
  ['kB', 1024],
  ['MB', 1024 ** 2],
  ['GB', 1024 ** 3],
];

function scaled(value: number, units: Units): string {
  const [name, size] = units.findLast(([, least]) => value >= least) ?? units[0];
  return `${value / size < 10 ? ROUGH.format(value / size) : WHOLE.format(Math.round(value / size))} ${name}`;
}

export function count(value: number, noun?: string): string {
  return noun ? `${WHOLE.format(value)} ${noun}${value === 1 ? '' : 's'}` : WHOLE.format(value);
}

export function duration(milliseconds: number | null): string {
  return milliseconds === null ? '–' : milliseconds < 0.001 ? '0' : scaled(milliseconds, TIMES);
}

export function percent(share: number | null): string {
  return share === null ? '–' : share.toLocaleString(undefined, { style: 'percent', minimumFractionDigits: 1 });
}

export function bytes(value: number): string {
  return scaled(value, SIZES);
}

export function moment(time: string): string {
  return MOMENT.format(new Date(time));
}

export function ago(time: string): string {
  const passed = Date.now() - Date.parse(time);
  const [name, size] = TIMES.findLast(([, least]) => passed >= least) ?? TIMES[0];
  return passed < 5000 ? 'just now' : `${Math.floor(passed / size)} ${name} ago`;
}
