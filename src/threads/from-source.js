// Where Argus runs from its TypeScript source, a thread starts here, since it has to register the loader for itself.
import { workerData } from 'node:worker_threads';
import { register } from 'tsx/esm/api';

register();
await import(workerData.main);
