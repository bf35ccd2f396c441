export { type AlertFilter, listAlerts, showAlert, type TriagedAlert } from './alerts.js';
export { type ApplyOptions, applyProfiles, diffProfiles } from './apply.js';
export { backtest } from './backtest/backtest.js';
export type {
  BacktestEvent,
  BacktestOptions,
  BacktestPlan,
  BacktestResult,
  Day,
  Difference,
  IndexAdvice,
} from './backtest/types.js';
export { NotFoundError, QueryError } from './core/errors.js';
export { readProfile, readProfiles } from './files.js';
export {
  listProfiles,
  type Profile,
  type ProfileFilter,
  type ProfileState,
  type ProfileSummary,
  type ProfileVersion,
  showProfile,
} from './core/read.js';
export { type Edit, type SaveOptions, saveProfile } from './save.js';
export type { ProfileSpec, Settings } from './core/spec.js';
export { pauseProfiles, removeProfiles, resumeProfiles } from './switch.js';
export {
  acknowledge,
  type AlertId,
  assign,
  close,
  note,
  reopen,
  type TriageEvent,
  triageHistory,
  type TriageState,
} from './triage.js';
