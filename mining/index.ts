export * from './core/aggregate.js';
export { createRandom, pick, type Random, uniform } from './core/random.js';
