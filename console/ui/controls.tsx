import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { useKeys } from '../shell/keys.js';

const TYPING_MS = 200;

interface Control {
  readonly label: string;
  readonly value?: string;
  readonly onChange: (value: string) => void;
}

/** By value. The first is the default, and a value of '' leaves the parameter out. */
type Choices = readonly (readonly [value: string, text: string])[];

export function Tabs({ label, value, choices, onChange }: Control & { choices: Choices }): JSX.Element {
  return (
    <div class="tabs" role="group" aria-label={label}>
      {choices.map(([each, text]) => (
        <button
          key={each}
          type="button"
          aria-pressed={each === (value ?? choices[0][0])}
          onClick={() => onChange(each)}
        >
          {text}
        </button>
      ))}
    </div>
  );
}

export function Select({ label, value = '', choices, onChange }: Control & { choices: Choices }): JSX.Element {
  return (
    <select aria-label={label} value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
      {choices.map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** It is left alone while it has the focus, so that a late answer cannot undo typing. */
export function Search({ label, value = '', onChange }: Control): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<ReturnType<typeof setTimeout> | undefined>(undefined);
  useKeys({ '/': () => input.current?.select() });
  useEffect(() => {
    if (input.current && input.current !== document.activeElement) input.current.value = value;
  }, [value]);
  useEffect(() => () => clearTimeout(timer.current), []);
  const typed = (text: string): void => {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => onChange(text.trim()), TYPING_MS);
  };
  return (
    <input
      ref={input}
      type="search"
      aria-label={label}
      placeholder={label}
      title="Key: /"
      aria-keyshortcuts="/"
      onInput={({ currentTarget }) => typed(currentTarget.value)}
    />
  );
}
