import { execFileSync } from 'node:child_process';

/** An operating-system user, in the form that `spawn` takes. */
export interface Account {
  uid: number;
  gid: number;
}

const UNPRIVILEGED_USERS = ['postgres', 'nobody'];

function lookUp(user: string): Account | undefined {
  const id = (flag: string): number => Number(execFileSync('id', [flag, user], { encoding: 'utf8', stdio: 'pipe' }));
  try {
    return { uid: id('-u'), gid: id('-g') };
  } catch {
    return undefined;
  }
}

/** PostgreSQL refuses to run as root, so root borrows another account. Anyone else needs none. */
export function serverAccount(): Account | undefined {
  if (process.getuid?.() !== 0) return undefined;
  for (const user of UNPRIVILEGED_USERS) {
    const account = lookUp(user);
    if (account) return account;
  }
  throw new Error(
    'PostgreSQL cannot run as root, and there is no user "postgres" or "nobody". Run this as an ordinary user.',
  );
}
