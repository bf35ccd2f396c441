import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const GARBAGE_BYTES = 32 * 2 ** 20;
const PERCENT = { least: 40, most: 150 };
const LOOK_MS = 1000;
/** About 500 times V8's own. */
const WASM_BUDGET = 1e9;

/**
 * With memory to spare, V8 lets its heap grow to four times what is in use, and the engine often shares the database's
 * machine. A fixed lower ratio would make a small heap collect after every batch, so the ratio follows the size.
 */
function limitGarbage(): void {
  const percent = Math.round((100 * GARBAGE_BYTES) / getHeapStatistics().used_heap_size);
  setFlagsFromString(`--heap-growing-percent=${Math.min(PERCENT.most, Math.max(PERCENT.least, percent))}`);
}

/** Must be called before the SQL parser is loaded. */
export function limitMemory(): void {
  // After a few queries V8 would optimize the parser's huge functions, which takes 50 MB and more time than it saves.
  setFlagsFromString(`--wasm-tiering-budget=${WASM_BUDGET}`);
  limitGarbage();
  setInterval(limitGarbage, LOOK_MS).unref();
}
