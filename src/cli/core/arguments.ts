import { InvalidArgumentError } from 'commander';

export interface Address {
  host?: string;
  port: number;
}

export function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number, 1 or more.');
  return Number(text);
}

export function parseAddress(text: string): Address {
  const parts = /^(?:(?:\[(?<ipv6>.+)\]|(?<name>[^:]+)):)?(?<port>\d+)$/.exec(text)?.groups;
  if (!parts || Number(parts.port) > 65535)
    throw new InvalidArgumentError('Give a port, or a host and a port: 9187, 0.0.0.0:9187 or [::1]:9187.');
  return { host: parts.ipv6 ?? parts.name, port: Number(parts.port) };
}
