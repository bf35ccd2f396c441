// The program behind EngineProcess: loads the engine, and starts it on the database that its parent names.
import { pino } from 'pino';
import { type EngineOptions, startEngine } from '../../src/service/engine.js';
import { eventually } from './wait.js';

const logger = pino({ level: 'warn', base: null }, { write: (line) => void process.send!(line) });

process.once('disconnect', () => process.exit());
// A listener that stays keeps the channel, and so this process, alive.
process.on('message', (options: EngineOptions) => void eventually(() => startEngine({ ...options, logger })));
process.send!('loaded');
