/** The query is valid but has no incremental plan. The message is the `reason` in `argus.profile_status`. */
export class Unsupported extends Error {}

/**
 * These literals shape the plan (a LIMIT, a frame, a type's precision), so profiles that differ in them cannot share
 * one.
 */
export class Inseparable extends Error {
  constructor(readonly params: readonly number[]) {
    super('a literal cannot be a parameter');
  }
}
