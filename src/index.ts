export { RULES, type RuleName } from '../rete/rules/names.js';
export { type Engine, type EngineOptions, startEngine } from './engine/engine.js';
export { explain } from './engine/explain.js';
export { verify } from './engine/verify.js';
export { type Monitor, type MonitorOptions, startMonitor } from './monitor/server.js';
export { install } from './schema/install.js';
export { uninstall } from './schema/uninstall.js';
