// An application with an engine inside. It stops the engine when its input ends, and should then exit by itself.
import { text } from 'node:stream/consumers';
import { startEngine } from '../../src/service/engine.js';

const engine = await startEngine({ databaseUrl: process.env.DATABASE_URL! });
await text(process.stdin);
await engine.stop();
