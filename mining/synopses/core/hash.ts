import xxhash from 'xxhash-wasm';

const hasher = await xxhash();

/** Up to this many characters, copying a text into WebAssembly costs several times as much as hashing it here. */
const SHORT = 32;

/** MurmurHash3's finaliser: a permutation of the 32-bit integers in which every bit affects every other. */
export function mix(bits: number): number {
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return bits ^ (bits >>> 16);
}

/** 53 bits, the most that a number holds exactly. Saved states depend on it, so it must never change. */
export function hash(text: string): number {
  if (text.length > SHORT) return Number(hasher.h64(text) >> 11n);
  let low = 0x243f6a88;
  let high = 0x13198a2e;
  for (let i = 0; i < text.length; i += 2) {
    const units = i + 1 < text.length ? text.charCodeAt(i) | (text.charCodeAt(i + 1) << 16) : text.charCodeAt(i);
    low = Math.imul(low ^ (low >>> 15) ^ units, 0x9e3779b1);
    high = Math.imul(high ^ (high >>> 13) ^ units, 0x85ebca77);
  }
  low = mix(low + mix(high + text.length));
  return (mix(high ^ low) >>> 11) * 2 ** 32 + (low >>> 0);
}

/**
 * MurmurHash3 (x86, 32 bits, seed 0) of the text as UTF-16LE.
 * Quicker than `hash`, for where one collision in 2^32 pairs does no harm.
 */
export function hash32(text: string): number {
  const { length } = text;
  let bits = 0;
  for (let i = 1; i < length; i += 2) {
    bits ^= scramble(text.charCodeAt(i - 1) | (text.charCodeAt(i) << 16));
    bits = (Math.imul((bits << 13) | (bits >>> 19), 5) + (0xe6546b64 | 0)) | 0;
  }
  if (length & 1) bits ^= scramble(text.charCodeAt(length - 1));
  return mix(bits ^ (2 * length));
}

function scramble(block: number): number {
  block = Math.imul(block, 0xcc9e2d51);
  return Math.imul((block << 15) | (block >>> 17), 0x1b873593);
}

/** Many 32-bit hashes from one: `mix` its low bits, plus each multiple of this. */
export function stepOf(hashed: number): number {
  return (hashed * 2 ** -21) | 1;
}

/** A whole number from 0 to `width` - 1, from the top of a 32-bit hash. */
export function reduce(bits: number, width: number): number {
  return ((bits >>> 0) * width * 2 ** -32) | 0;
}
