import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

/**
 * Runs a script that imports a conda-forge `library`, in the Python that the variable `LIBRARY_PYTHON` names.
 * JSON goes in and comes out.
 */
export async function runPython<Output>(library: string, script: URL, input: unknown): Promise<Output> {
  const variable = `${library.toUpperCase()}_PYTHON`;
  const remedy =
    `Set ${variable} to a Python that has it, for example: ` +
    `micromamba create -y -p ~/${library} -c conda-forge ${library} && export ${variable}=~/${library}/bin/python`;
  const python = process.env[variable];
  if (!python) throw new Error(`This scenario runs ${library} beside Argus. ${remedy}`);
  // -I keeps the script's folder off the import path, where the script would hide the library of the same name.
  const running = promisify(execFile)(python, ['-I', fileURLToPath(script)], { maxBuffer: Infinity });
  // If Python stops reading, its exit status gives the cause.
  running.child.stdin?.on('error', () => undefined).end(JSON.stringify(input));
  const { stdout } = await running.catch((error: Error & { code?: unknown; stderr?: string }) => {
    const missing = typeof error.code === 'string' || error.stderr?.includes(`No module named '${library}'`);
    throw new Error(
      missing ? `${python} cannot run ${library}. ${remedy}` : `${library} failed: ${error.stderr || error.message}`,
    );
  });
  return JSON.parse(stdout) as Output;
}
