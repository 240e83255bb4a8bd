import { basename } from 'node:path';
import type { Layout, Zone } from './layout';

const CANNOT_WRITE = /read-only file system|\bEROFS\b|device or resource busy|\bEBUSY\b/i;
const NOT_PERMITTED = /permission denied|operation not permitted|\bEACCES\b|\bEPERM\b/i;
const NOT_THERE = /no such file|\bENOENT\b/i;
const NO_NETWORK =
  /could not resolve|name resolution|network is unreachable|(could not|couldn't|cannot|failed to|unable to) connect|connection refused|\b(EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED)\b|fetch failed/i;

/** The system does not report what it blocked, so this infers it from the program's error messages. */
export function explainOutput(output: string, failed: boolean, layout: Layout, readOnly: boolean): string | undefined {
  if (/^(bwrap|sandbox-exec): /.test(output) && failed)
    return 'The sandbox could not start, so the command did not run.';
  if (CANNOT_WRITE.test(output)) {
    if (readOnly) return "The sandbox stopped a write. This agent's workspace is read-only.";
    return 'The sandbox stopped a write. Paths outside the workspace, .git, config files and denied paths are read-only.';
  }
  // Mounting an empty file instead would be worse: git diff would print the secret as removed lines.
  const tracked = /^fatal: cannot hash (.+)/m.exec(output)?.[1];
  if (tracked) return `The sandbox hides ${tracked}, which git tracks. Leave it out, as in: git diff -- ':!${tracked}'`;
  const hidden = hiddenPathIn(output, layout);
  if (hidden) return `The sandbox stopped access to ${hidden}.`;
  if (failed && NO_NETWORK.test(output)) {
    return "The sandbox probably stopped this: it has no network but allowed_hosts, and no access to this machine's servers.";
  }
  return failed && NOT_PERMITTED.test(output) ? 'The sandbox may have stopped this.' : undefined;
}

/** Programs name a path as it was given to them, so only its end is looked for. */
function hiddenPathIn(output: string, { zones }: Layout): string | undefined {
  const lines = output.split('\n');
  const [refusals, misses] = [NOT_PERMITTED, NOT_THERE].map((error) => lines.filter((line) => error.test(line)));
  const isNamed = ({ path, isFolder }: Zone) =>
    refusals?.some((line) => line.includes(path === '/run' ? path : basename(path))) ||
    (isFolder && misses?.some((line) => path !== '/run' && line.includes(lastTwoNames(path))));
  return zones.find((zone) => zone.access === 'none' && isNamed(zone))?.path;
}

const lastTwoNames = (folder: string) => `${folder.split('/').slice(-2).join('/')}/`;
