import { useLayoutEffect, useRef } from 'preact/hooks';

/**
 * Single-key shortcuts. Apart from Escape, they leave typing alone.
 * They work from the moment that their part of the page is drawn.
 */
export function useKeys(handlers: Partial<Record<string, () => void>>): void {
  const latest = useRef(handlers);
  latest.current = handlers;
  useLayoutEffect(() => {
    const press = (event: KeyboardEvent): void => {
      const field = (event.target as Element).closest<HTMLElement>(
        'input:not([type=checkbox]), textarea, select, [contenteditable]',
      );
      const handler = latest.current[event.key];
      if (!handler || event.ctrlKey || event.metaKey || event.altKey) return;
      if (field) return void (event.key === 'Escape' && field.blur());
      event.preventDefault();
      handler();
    };
    addEventListener('keydown', press);
    return () => removeEventListener('keydown', press);
  }, []);
}
