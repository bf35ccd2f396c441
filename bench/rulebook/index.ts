import { PAYMENTS } from './payments.js';
import { RESPELLED } from './respelled.js';
import { bookScenario } from './scenario.js';

export const rulebook = bookScenario(
  PAYMENTS,
  'A rule book over card payments, hardly two rules of one shape',
  'The rules are generated. Of every ten, seven are filters with a rare term in each branch, one has only common ' +
    'terms, one joins the customer, and one counts by key and hour.',
  true,
);

export const respelled = bookScenario(
  RESPELLED,
  'The payment rules, spelled in other ways',
  'The rules are generated: those of the payment book, with each term, tree, join and grouping written in one of ' +
    'the other ways that SQL allows.',
);
