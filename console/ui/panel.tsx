import type { ComponentChildren, JSX } from 'preact';
import { useKeys } from '../shell/keys.js';
import { Icon } from './icon.js';

/** The details of whatever is selected, beside its list. */
export function Panel({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}): JSX.Element {
  useKeys({ Escape: onClose });
  return (
    <aside aria-label={title}>
      <header>
        <h2>{title}</h2>
        <button class="quiet" aria-label="Close the panel" onClick={onClose}>
          <Icon name="close" />
        </button>
      </header>
      {children}
    </aside>
  );
}

/** Those with no value are left out. */
export function Facts({
  facts,
}: {
  facts: readonly (readonly [name: string, value: ComponentChildren])[];
}): JSX.Element {
  return (
    <dl>
      {facts.map(
        ([name, value]) =>
          value != null &&
          value !== false && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Lines({ title, lines }: { title: string; lines: readonly string[] }): JSX.Element | null {
  return lines.length > 0 ? (
    <section>
      <h3>{title}</h3>
      <ul class="lines">
        {lines.map((line, i) => (
          <li key={i}>{line}</li>
        ))}
      </ul>
    </section>
  ) : null;
}
