import { useState } from 'preact/hooks';
import type { ProfileDetail } from '../../src/console/core/api.js';

export type Draft = Record<'name' | 'query' | 'severity' | 'key' | 'every' | 'description' | 'time', string> & {
  backfill: boolean;
};

function draftOf(profile?: ProfileDetail): Draft {
  const { name = '', query = '', severity, key, every, description, backfill = false } = profile ?? {};
  return {
    name,
    query,
    severity: severity ?? '',
    key: key?.join(', ') ?? '',
    every: every ?? '',
    description: description ?? '',
    time: '',
    backfill,
  };
}

export function listOf(text: string): string[] {
  return text
    .split(',')
    .map((each) => each.trim())
    .filter(Boolean);
}

/** Unsaved work outlasts a visit to another page, and a reload, until the profile itself changes. */
export function useDraft(profile?: ProfileDetail): {
  draft: Draft;
  isChanged: boolean;
  change: (part: Partial<Draft>) => void;
  discard: () => void;
} {
  const saved = JSON.stringify(draftOf(profile));
  const place = `argus-draft ${saved}`;
  const [draft, setDraft] = useState(() => JSON.parse(sessionStorage.getItem(place) ?? saved) as Draft);
  const change = (part: Partial<Draft>): void =>
    setDraft((old) => {
      sessionStorage.setItem(place, JSON.stringify({ ...old, ...part }));
      return { ...old, ...part };
    });
  return { draft, isChanged: JSON.stringify(draft) !== saved, change, discard: () => sessionStorage.removeItem(place) };
}
