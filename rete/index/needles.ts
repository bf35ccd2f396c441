// Finds all of many needles in one pass over a text. Each needle is filed under four of its bytes, and the pass
// looks up the last four bytes at each position. Unlike an automaton, it takes a new needle without being built again.
// The pass looks only for the needles that something is filed under. The others are looked for in single rows.
import { remember } from '../../common/collections.js';
import { foldAscii, type Texts } from './cells.js';
import { removeFrom } from './lists.js';
import { keyAt, Sieve } from './sieve.js';

const WINDOW = 4;
const MAX_BYTES = 128;
const FIRST_PATIENCE = 64;
const STALE_SHARE = 256;
/** Stands for the byte after a window that ends its needle. */
const ANY_BYTE = 256;

export class Needle<Item> {
  /** What is filed under it. */
  readonly items: Item[] = [];
  /** The last row that a search reported it for. */
  reportedAt = -1;
  uses = 0;
  /** Where the bytes that it is filed under end. */
  end = 0;
  /** How often those bytes were found without the rest, and how often they may be before it is filed under others. */
  misses = 0;
  patience = FIRST_PATIENCE;

  constructor(
    /** Its bytes, with one character for each. */
    readonly text: string,
    readonly bytes: Buffer,
  ) {}

  occursIn({ bytes: text, starts, ends }: Texts, row: number): boolean {
    const { bytes } = this;
    for (let at = starts[row], last = ends[row] - bytes.length, first = bytes[0]; at <= last; at++)
      if (text[at] === first && startsAt(text, at, bytes)) return true;
    return false;
  }
}

const maskOf = (width: number): number => (-1 >>> (32 - 8 * width)) | 0;

function windowOf({ bytes }: Needle<unknown>, end: number): number {
  const width = Math.min(WINDOW, bytes.length);
  return bytes.readUIntBE(end - width, width) | 0;
}

/** A key for a window together with the byte after it. */
const followedBy = (window: number, byte: number): number => (Math.imul(window, 0x01000193) + byte) | 0;

function startsAt(text: Buffer, first: number, bytes: Buffer): boolean {
  let same = 0;
  while (same < bytes.length && text[first + same] === bytes[same]) same++;
  return same === bytes.length;
}

/** Room for the places in one stretch of text at which a needle may end. */
const places = new Int32Array(4096);

/** With many needles most windows are in use, so a second sieve looks at one byte more. */
interface Sieves {
  readonly windows: Sieve;
  readonly followed: Sieve;
}

/** The needles that are filed under windows of one width. Only needles shorter than a window have a narrower one. */
class Windows<Item> {
  readonly buckets = new Map<number, Needle<Item>[]>();
  #sieves: Sieves | undefined;
  /** A sieve forgets nothing, so it is made again after some of these. */
  #deletions = 0;

  constructor(readonly mask: number) {}

  #sift(needle: Needle<Item>): void {
    const window = windowOf(needle, needle.end);
    this.#sieves?.windows.add(window);
    this.#sieves?.followed.add(followedBy(window, needle.bytes.at(needle.end) ?? ANY_BYTE));
  }

  add(needle: Needle<Item>): void {
    remember(this.buckets, windowOf(needle, needle.end), () => []).push(needle);
    this.#sift(needle);
  }

  delete(needle: Needle<Item>): void {
    const window = windowOf(needle, needle.end);
    const others = this.buckets.get(window)?.filter((each) => each !== needle) ?? [];
    if (others.length > 0) this.buckets.set(window, others);
    else this.buckets.delete(window);
    if (++this.#deletions <= this.buckets.size / STALE_SHARE) return;
    [this.#sieves, this.#deletions] = [undefined, 0];
  }

  /** Made for the first search, since they are large, and most of the texts that rules name are never searched. */
  get sieves(): Sieves {
    if (this.#sieves) return this.#sieves;
    this.#sieves = { windows: new Sieve(), followed: new Sieve() };
    for (const bucket of this.buckets.values()) for (const needle of bucket) this.#sift(needle);
    return this.#sieves;
  }
}

export class Needles<Item> {
  readonly byText = new Map<string, Needle<Item>>();
  readonly #byWidth = new Map<number, Windows<Item>>();

  /** Texts that differ only in case, or only past the bytes that are compared, are one needle. */
  acquire(written: string): Needle<Item> {
    const text = foldAscii(Buffer.from(written).subarray(0, MAX_BYTES)).toString('latin1');
    const needle = remember(this.byText, text, () => new Needle<Item>(text, Buffer.from(text, 'latin1')));
    needle.uses++;
    return needle;
  }

  release(needle: Needle<Item>): void {
    if (--needle.uses === 0) this.byText.delete(needle.text);
  }

  delete(needle: Needle<Item>, item: Item): void {
    removeFrom(needle.items, item);
    if (needle.items.length > 0) return;
    const width = Math.min(WINDOW, needle.bytes.length);
    const windows = this.#byWidth.get(width);
    windows?.delete(needle);
    if (windows?.buckets.size === 0) this.#byWidth.delete(width);
  }

  /** A needle goes under its least used window, so that needles with a common part do not share one bucket. */
  add(needle: Needle<Item>, item: Item): void {
    if (needle.items.push(item) > 1) return;
    const { bytes } = needle;
    const width = Math.min(WINDOW, bytes.length);
    const windows = remember(this.#byWidth, width, () => new Windows<Item>(maskOf(width)));
    const load = (end: number): number => windows.buckets.get(windowOf(needle, end))?.length ?? 0;
    needle.end ||= (width + bytes.length) >> 1;
    for (let end = width; end < bytes.length; end++) if (load(end) < load(needle.end)) needle.end = end;
    windows.add(needle);
  }

  /** Files it under its next four bytes, since the present ones are common in the texts. */
  #move(needle: Needle<Item>): void {
    const { bytes } = needle;
    const windows = this.#byWidth.get(WINDOW);
    windows?.delete(needle);
    needle.end = needle.end < bytes.length ? needle.end + 1 : WINDOW;
    windows?.add(needle);
    [needle.misses, needle.patience] = [0, 2 * needle.patience];
  }

  /** Reports each place from `start` up to `end` at which a needle begins. */
  search(text: Buffer, start: number, end: number, found: (at: number, needle: Needle<Item>) => void): void {
    const impatient: Needle<Item>[] = [];
    for (const { buckets, sieves, mask } of this.#byWidth.values()) {
      for (let from = start; from < end; from += places.length) {
        const count = sieves.windows.sift(text, from, Math.min(end, from + places.length), mask, places);
        for (let i = 0; i < count; i++) {
          const window = keyAt(text, places[i]) & mask;
          const next = followedBy(window, text[places[i]] ?? ANY_BYTE);
          if (!sieves.followed.mayHave(next) && !sieves.followed.mayHave(followedBy(window, ANY_BYTE))) continue;
          const bucket = buckets.get(window);
          if (!bucket) continue;
          for (const needle of bucket) {
            const first = places[i] - needle.end;
            if (startsAt(text, first, needle.bytes)) found(first, needle);
            else if (++needle.misses === needle.patience) impatient.push(needle);
          }
        }
      }
    }
    for (const needle of impatient) if (needle.bytes.length > WINDOW) this.#move(needle);
  }
}
