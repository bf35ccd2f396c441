// What the kernel has counted for a process. Linux only.
import { readFileSync } from 'node:fs';

const MS_PER_TICK = 10;

export function peakMegabytes(pid: number): number {
  return Number(/VmHWM:\s*(\d+) kB/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

export function cpuMilliseconds(pid: number): number {
  const afterName = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  const [user, system] = afterName.slice(11, 13).map(Number);
  return (user + system) * MS_PER_TICK;
}
