// The program of a thread that matches patterns, one job at a time.
import { parentPort, workerData } from 'node:worker_threads';
import { HoldsUpOthers, PatternError } from '../../../../patterns/core/errors.js';
import { Jobs } from './jobs.js';
import type { Fault, Host, MatchRequest, Reply } from './messages.js';

const { signs } = workerData as { signs: Float64Array };
const reply = (message: Reply): void => parentPort?.postMessage(message);
let waiting: { resolve(answer: unknown): void; reject(error: Error): void } | undefined;

function ask<T>(call: keyof Host, argument?: unknown): Promise<T> {
  return new Promise((resolve, reject) => {
    waiting = { resolve, reject };
    reply({ call, argument });
  });
}

function faultOf(error: unknown): Fault {
  if (!(error instanceof PatternError))
    return { kind: 'other', message: error instanceof Error ? error.message : String(error) };
  const { message, profile } = error;
  return { kind: error instanceof HoldsUpOthers ? 'holds up' : 'pattern', message, profile };
}

const jobs = new Jobs(signs, {
  describe: () => ask('describe'),
  ruleIds: () => ask('ruleIds'),
  nextPage: () => ask('nextPage'),
  attempt: (question) => ask('attempt', question),
  query: (statement) => ask('query', statement),
});

parentPort?.on('message', (request: MatchRequest) => {
  if ('answer' in request) waiting?.resolve(request.answer);
  else if ('refused' in request) waiting?.reject(new Error('the main thread refused a call'));
  else
    jobs
      .run(request.job)
      .then((outcome) => reply({ outcome }))
      .catch((error: unknown) => reply({ fault: faultOf(error) }));
});
reply({ isReady: true });
