import { PostgreSQL, sql } from '@codemirror/lang-sql';
import { syntaxHighlighting } from '@codemirror/language';
import { type Diagnostic, setDiagnostics } from '@codemirror/lint';
import { Compartment, type EditorState } from '@codemirror/state';
import { keymap, placeholder } from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';
import { basicSetup, EditorView } from 'codemirror';
import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Problem } from '../../src/console/core/api.js';
import { get } from '../shell/client.js';
import { useLoad } from '../shell/load.js';

interface Props {
  readonly initial: string;
  readonly problem?: Problem;
  readonly onChange: (text: string) => void;
  readonly onRun: () => void;
}

const language = new Compartment();

/** PostgreSQL counts characters, and the editor UTF-16 units. */
function mark(state: EditorState, { message, line, column = 1 }: Problem): Diagnostic[] {
  if (!line) return [];
  const { from: start, to: end, text } = state.doc.line(Math.min(line, state.doc.lines));
  const from = start + [...text].slice(0, column - 1).join('').length;
  return [{ from, to: Math.max(state.wordAt(from)?.to ?? 0, Math.min(from + 1, end)), severity: 'error', message }];
}

export function Code(props: Props): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | undefined>(undefined);
  const latest = useRef(props);
  latest.current = props;
  const { value: schema } = useLoad((signal) => get<Record<string, string[]>>('tables', {}, signal), [], false);

  useEffect(() => {
    const editor = (view.current = new EditorView({
      parent: holder.current as HTMLElement,
      doc: props.initial,
      extensions: [
        keymap.of([{ key: 'Mod-Enter', run: () => (latest.current.onRun(), true) }]),
        basicSetup,
        language.of(sql({ dialect: PostgreSQL })),
        syntaxHighlighting(classHighlighter),
        placeholder('SELECT id, amount FROM transfers WHERE amount > 1000000'),
        EditorView.cspNonce.of(document.querySelector('script')?.nonce ?? ''),
        EditorView.contentAttributes.of({ 'aria-label': 'Query' }),
        EditorView.updateListener.of(
          ({ docChanged, state }) => docChanged && latest.current.onChange(state.doc.toString()),
        ),
      ],
    }));
    return () => editor.destroy();
  }, []);

  useEffect(
    () =>
      view.current?.dispatch({
        effects: language.reconfigure(sql({ dialect: PostgreSQL, schema, upperCaseKeywords: true })),
      }),
    [schema],
  );

  useEffect(() => {
    const editor = view.current as EditorView;
    const marks = props.problem ? mark(editor.state, props.problem) : [];
    editor.dispatch(
      setDiagnostics(editor.state, marks),
      ...marks.map(({ from }) => ({ selection: { anchor: from }, scrollIntoView: true })),
    );
    if (marks.length > 0) editor.focus();
  }, [props.problem]);

  return <div ref={holder} class="code card" />;
}
