import { bookScenario } from '../rulebook/scenario.js';
import { REQUESTS } from './requests.js';

export const weblog = bookScenario(
  REQUESTS,
  'A rule book over web requests, with sliding windows',
  'The rules are generated. Of every ten, four look for known paths, agents, addresses or headers, two search the ' +
    'logged message, two are rates over sliding windows of a minute to six hours, one joins accounts or hosts, and ' +
    'one has only common terms. The history spans two hours and a batch one minute, and rows leave their windows ' +
    'while the timing runs.',
);
