import type { JSX } from 'preact';

const PATHS = {
  alerts: 'M4 14h12l-1.5-2.5V8a4.5 4.5 0 0 0-9 0v3.5zM8.5 17h3',
  profiles: 'M3 4h14l-5.5 6.5V16l-3-1.5v-4z',
  editor: 'M7 6l-4 4 4 4M13 6l4 4-4 4',
  network: 'M2.5 3h5v4h-5zM2.5 13h5v4h-5zM12.5 8h5v4h-5zM7.5 5H10v10H7.5M10 10h2.5',
  streams: 'M2 7q2-3 4 0t4 0 4 0 4 0M2 13q2-3 4 0t4 0 4 0 4 0',
  models: 'M10 3v4M10 7l-5 5v5M10 7l5 5M15 12l-3 5M15 12l3 5',
  theme: 'M16 12A6.5 6.5 0 0 1 8 4a6.5 6.5 0 1 0 8 8z',
  close: 'M5 5l10 10M15 5L5 15',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
