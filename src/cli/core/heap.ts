import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const GARBAGE_BYTES = 100 * 2 ** 20;
const PERCENT = { least: 40, most: 300 };
const LOOK_MS = 1000;

/**
 * With memory to spare, V8 lets its heap grow to four times what is in use, and the engine often shares the database's
 * machine. A fixed lower ratio would make a small heap collect after every batch, so the ratio follows the size.
 */
export function limitGarbage(): void {
  setInterval(() => {
    const percent = Math.round((100 * GARBAGE_BYTES) / getHeapStatistics().used_heap_size);
    setFlagsFromString(`--heap-growing-percent=${Math.min(PERCENT.most, Math.max(PERCENT.least, percent))}`);
  }, LOOK_MS).unref();
}
