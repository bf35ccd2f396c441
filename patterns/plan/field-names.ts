// The fields that an input may have beside its columns. They are apart from the planner, so that matching need not load
// the SQL parser.

/** The count of rows that have arrived, which breaks ties where no integer key does. */
export const ARRIVAL = '#arrival';
export const IDENTITY = '#identity';
