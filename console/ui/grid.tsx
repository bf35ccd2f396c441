import type { JSX } from 'preact';
import type { Samples } from '../../src/console/core/api.js';
import { count } from './format.js';
import { Value } from './labels.js';

/** Some rows of a result. They need not all have the same columns. */
export function Grid({ title, samples }: { title: string; samples?: Samples }): JSX.Element | null {
  if (!samples?.rows.length) return null;
  const rows = samples.rows.map((row) => new Map(row));
  const columns = [...new Set(rows.flatMap((row) => [...row.keys()]))];
  return (
    <section>
      <h3>
        {title}
        {rows.length < samples.count && `: ${rows.length} of ${count(samples.count)}`}
      </h3>
      <div class="scroll" tabIndex={0}>
        <table class="grid" aria-label={title}>
          <thead>
            <tr>
              {columns.map((name) => (
                <th key={name}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row, i) => (
              <tr key={i}>
                {columns.map((name) => (
                  <td key={name} title={row.get(name) ?? undefined}>
                    {row.has(name) && <Value value={row.get(name) ?? null} />}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}
