import { withConnection } from '../../database/database.js';
import { explain } from '../../inspection/explain.js';
import { verify, type VerifyOptions } from '../../inspection/verify.js';
import { showProfile } from '../../profiles/core/read.js';
import { EXIT } from '../core/exit.js';
import { report } from '../core/output.js';

type Finding = Awaited<ReturnType<typeof verify>>[number];

/** So that a misspelt name fails as it does in every other command. */
async function requireProfile(databaseUrl: string, name: string | undefined): Promise<void> {
  if (name !== undefined) await withConnection(databaseUrl, 'command', (client) => showProfile(client, name));
}

export async function explainAndReport(databaseUrl: string, name: string): Promise<void> {
  await requireProfile(databaseUrl, name);
  const plan = await explain(databaseUrl, name);
  report({ name, plan }, () => plan);
}

function isFault({ missing, extra, error }: Finding): boolean {
  return error !== undefined || missing + extra > 0;
}

/**
 * A difference fails the command even when it is repaired: whoever scheduled the check should hear that there was one.
 */
export async function verifyAndReport(databaseUrl: string, options: VerifyOptions): Promise<void> {
  await requireProfile(databaseUrl, options.name);
  const findings = await verify(databaseUrl, options);
  const faults = findings.filter(isFault);
  const isRepaired = options.repair === true;
  report(
    findings.map((finding) => ({
      ...finding,
      agrees: !isFault(finding),
      repaired: isRepaired && isFault(finding) && finding.error === undefined,
    })),
    () =>
      [
        ...faults.map(
          ({ name, missing, extra, error }) =>
            `${name}: ${error ?? `${missing} missing, ${extra} extra${isRepaired ? ' (repaired)' : ''}`}`,
        ),
        `${findings.length - faults.length} of ${findings.length} profiles agree with their queries.`,
        ...(!isRepaired && faults.some(({ error }) => error === undefined)
          ? ['Run "argus verify --repair" to mend the others.']
          : []),
      ].join('\n'),
  );
  if (faults.length > 0) process.exitCode = EXIT.failed;
}
