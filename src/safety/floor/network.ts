import type { Verdict } from "../policy.ts";
import { byFloor, quote } from "../verdicts.ts";

const METADATA_HOSTS = [
  /^169\.254\.\d+\.\d+$/,
  /^\[(?:::ffff:|::|64:ff9b::)a9fe:[\da-f]+\]$/,
  /^\[fd00:ec2::[\da-f]+\]$/,
  /^(?:100\.100\.100\.200|192\.0\.0\.192|168\.63\.129\.16)$/,
  /^(?:metadata|metadata\.goog|metadata\.google\.internal|instance-data(?:\.ec2\.internal)?)$/,
];

/** Parsing normalises every form of an address (decimal, hexadecimal, upper case). */
export function parseUrl(text: string): URL | undefined {
  const url = URL.parse(/^(?:https?:|[a-z][\w+.-]*:\/\/)/i.test(text.trim()) ? text : `http://${text.trim()}`);
  if (url?.hostname.endsWith(".")) url.hostname = url.hostname.slice(0, -1);
  return url ?? undefined;
}

export function networkFloor(address: string): Verdict | undefined {
  const host = parseUrl(address)?.hostname ?? "";
  if (!METADATA_HOSTS.some((pattern) => pattern.test(host))) return undefined;
  return byFloor(
    "credentials",
    `${quote(host)} is a cloud metadata address, which exposes credentials. Ask the user for what you need.`,
  );
}
