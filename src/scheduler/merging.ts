const ALWAYS_MERGED = 64;
const GROWTH = 8;

/**
 * Whether a group or a feed of `size` profiles is to be built again, as one with `others`.
 * They merge as the digits of a counter carry, so there are few of them and a profile is moved few times.
 */
export function isWorthMerging(size: number, others: number): boolean {
  return size <= Math.max(ALWAYS_MERGED, GROWTH * others);
}
