import { verify, type VerifyOptions } from '../engine/verify.js';

type Finding = Awaited<ReturnType<typeof verify>>[number];

function isFault({ missing, extra, error }: Finding): boolean {
  return error !== undefined || missing + extra > 0;
}

/** A difference fails the command even when it is repaired: whoever scheduled the check should hear that there was one. */
export async function verifyAndReport(databaseUrl: string, options: VerifyOptions): Promise<void> {
  const findings = await verify(databaseUrl, options);
  const faults = findings.filter(isFault);
  for (const { name, missing, extra, error } of faults) {
    console.log(`${name}: ${error ?? `${missing} missing, ${extra} extra${options.repair ? ' (repaired)' : ''}`}`);
  }
  console.log(`${findings.length - faults.length} of ${findings.length} profiles agree with their queries.`);
  if (!options.repair && faults.some(({ error }) => error === undefined)) console.log('Run "argus verify --repair" to mend the others.');
  if (faults.length > 0) process.exitCode = 1;
}
