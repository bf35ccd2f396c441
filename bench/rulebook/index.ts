import { PAYMENTS } from './payments.js';
import { bookScenario } from './scenario.js';

export const rulebook = bookScenario(
  PAYMENTS,
  'A rule book over card payments, hardly two rules of one shape',
  'The rules are generated. Of every ten, seven are filters with a rare term in each branch, one has only common ' +
    'terms, one joins the customer, and one counts by key and hour.',
  true,
);
